"""The default `thompson` for contextual bandits."""
