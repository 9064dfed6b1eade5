"""Numerical tools that know nothing of bandits."""
