"""What a process holds in memory of an experiment."""
