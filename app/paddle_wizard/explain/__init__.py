"""Turns a log, or an exception, into causes and fixes."""
