"""The tasks beside the main path."""
