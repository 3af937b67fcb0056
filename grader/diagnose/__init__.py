"""Step 5: name the mistake behind wrong answers."""
