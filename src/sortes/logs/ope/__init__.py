"""Off-policy evaluation: `evaluate` and `replay`."""
