"""Step 4: decide whether an answer is right. Standard library only: handouts ship it."""
