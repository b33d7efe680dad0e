"""The tools that `use = "NAME"` stands for."""
