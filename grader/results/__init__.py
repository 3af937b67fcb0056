"""Step 7: what a grading found, and the folder that keeps it."""
