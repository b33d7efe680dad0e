"""The commands, one module per area. Each parses, calls the library and prints."""
