"""`plan`: a policy from a log of transitions."""
