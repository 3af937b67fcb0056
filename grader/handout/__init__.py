"""What students are given: the statement, the template and a self-check."""
