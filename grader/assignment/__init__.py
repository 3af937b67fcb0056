"""Step 1: read an assignment, its models and its FASTA files."""
