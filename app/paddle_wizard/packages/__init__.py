"""Indexes, wheels, uv's resolver and the cache."""
