"""Looking at an environment, changing it under a journal, and taking a change back."""
