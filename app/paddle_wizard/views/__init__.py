"""A machine and a plan in plain words, for both front ends."""
