"""Pictures of models, for `show` and for handouts."""
