"""Agents that learn values or a policy without a model."""
