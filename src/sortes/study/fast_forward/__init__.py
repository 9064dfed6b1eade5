"""Exact fast-forward: runs with the distribution of stepping, in which most steps are skipped."""
