"""Finds what is wrong with an environment, and repairs it."""
