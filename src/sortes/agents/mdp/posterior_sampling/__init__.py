"""Agents that follow an MDP sampled from the posterior."""
