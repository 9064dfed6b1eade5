"""The compiled solvers that the criteria share."""
