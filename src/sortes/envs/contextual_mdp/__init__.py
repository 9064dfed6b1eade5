"""MDPs whose transitions depend on a context."""
