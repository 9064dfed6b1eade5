"""The statistics of a verdict: which arm wins, by how much, and whether to stop.

docs/verdicts.md describes the method as a whole.
"""
