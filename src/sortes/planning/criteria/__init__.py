"""One module for each optimality criterion."""
