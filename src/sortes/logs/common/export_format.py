"""The form of a live experiment's export, which `live` writes and `logs` recognises."""

COLUMNS = ("id", "time", "arm", "propensity", "reward", "status", "unit", "eligible")
PENDING = ("pending", "pending_high")
"""The probability that a decision with no reward will pay after all, and a cautious bound on it."""
COST = "cost"
"""The name of the reward's column where lower is better."""
CONTEXT_PREFIX = "context_"
"""Each feature follows the other columns, with this before its name."""
WAITING = "waiting"
"""The status of a decision that has no reward yet, and does not count as a zero."""
