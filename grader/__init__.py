"""Grade a class's Markov chain and HMM code."""
