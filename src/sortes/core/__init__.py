"""Compilation, settings, errors, files and reports."""
