"""Find the submissions that look alike, for a person to judge."""
