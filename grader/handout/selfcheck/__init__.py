"""The self-check. It runs on a student's machine: Python 3.9 and the standard library."""
