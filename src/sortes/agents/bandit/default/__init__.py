"""The default `thompson` for bandits."""
