"""The study file: opening it, its views, and writing runs to it."""
