"""One module per command, named after it. Each imports its work only when it runs."""
