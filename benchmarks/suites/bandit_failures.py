from benchmarks.tuning.bandit_failures import __doc__, main

__all__ = ["__doc__", "main"]
