"""The form of a live experiment's export, which `live` writes and `logs` recognises."""

COLUMNS = ("id", "time", "arm", "propensity", "reward", "status", "unit", "eligible")
PENDING = ("pending", "pending_high")
"""The probability that a decision with no reward will pay after all, and a cautious bound on it."""
SETTINGS = "settings"
"""Its first cell holds the `LogSettings`, and the others are empty."""
AFTER_END = "after_end"
"""In an experiment that has ended, the total of a decision that has had a reward since."""
COST = "cost"
"""The name of the reward's column where lower is better."""
CONTEXT_PREFIX = "context_"
"""Each feature follows the other columns, with this before its name."""
WAITING = "waiting"
"""The status of a decision that has no reward yet, and does not count as a zero."""
UNCOUNTED = "uncounted"
"""The status of a decision that came after the experiment's end. Its reward is empty."""
STAND_IN = "stand-in"
"""The status of a unit's further decision, made while the arm of its trial was unavailable."""
