"""Finding the Pythons on a computer, and adding one."""
