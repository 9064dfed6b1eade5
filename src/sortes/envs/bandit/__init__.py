"""Multi-armed bandit problems."""
