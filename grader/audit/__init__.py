"""Make an assignment, and test it before it goes out."""
