"""Reading the files in which a project says what it needs."""
