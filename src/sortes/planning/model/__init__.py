"""Finite MDPs and policies, and their sparse form."""
