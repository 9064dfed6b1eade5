"""Other ways to play a bandit match: with feedback in batches, and with most rounds skipped."""
