"""The pages of the main path."""
