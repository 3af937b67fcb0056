"""Using a model outside a grading: solving sequences with it, and showing it."""
