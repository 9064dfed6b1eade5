"""`analyze`: which arm is best."""
