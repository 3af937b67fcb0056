"""Sequence sets for students, and their answer keys."""
