"""Proves that an environment's Paddle computes correctly."""
