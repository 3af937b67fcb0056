"""Step 8: files for learning platforms, made from results alone."""
