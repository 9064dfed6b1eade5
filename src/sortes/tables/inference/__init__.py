"""Inferring a table's header, column roles, numbers and dates."""
