"""Step 3: run student code in isolation. Nothing else touches it."""
