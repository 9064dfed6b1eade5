"""How an experiment allocates its traffic."""
