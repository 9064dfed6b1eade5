"""Finite MDPs."""
