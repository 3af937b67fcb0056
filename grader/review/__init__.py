"""`grader review`: a local page for all that needs a person."""
