"""`Bandit`."""
