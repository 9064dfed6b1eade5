"""Agents that are optimistic in the face of uncertainty."""
