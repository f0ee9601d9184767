"""Offline bundles: their format, making one, and whether one fits."""
