"""Small edits of a student's code, tried and traced inside their own process."""
