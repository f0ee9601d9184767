"""Installs Paddle. Start at install_job.py."""
