"""What runs inside the student's process. It never holds an expected value."""
