"""Markov chains and hidden Markov models on the lecture's dicts."""
