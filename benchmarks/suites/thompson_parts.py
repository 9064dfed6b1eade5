from benchmarks.tuning.thompson_parts import __doc__, main

__all__ = ["__doc__", "main"]
