"""Posteriors over an MDP's transitions and rewards."""
