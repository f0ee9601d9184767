"""The small commands, which need no folder of their own."""
