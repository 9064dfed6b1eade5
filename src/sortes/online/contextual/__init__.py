"""`ContextualBandit`."""
