"""Contextual bandit problems."""
