"""Step 2: turn a download into one submission per student."""
