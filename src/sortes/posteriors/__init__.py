"""Posteriors of rewards and transitions, as compiled states."""
