"""The structure of an MDP: connectivity, hitting times and Markov chains."""
