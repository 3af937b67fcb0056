"""Step 8: tables and pages, made from results alone."""
