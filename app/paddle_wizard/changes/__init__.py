"""What every job that changes something shares: one resolution, a list of steps, and the review."""
