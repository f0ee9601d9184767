"""The user's own job: the models that a toolkit loads, and the proof that it does its work."""
