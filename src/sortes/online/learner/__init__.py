"""`Learner`."""
