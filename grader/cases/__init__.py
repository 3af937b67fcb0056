"""Step 2: turn an assignment into calls with known right answers."""
