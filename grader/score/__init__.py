"""Step 6: turn verdicts into points."""
