"""What each part of the default `thompson` is worth, on the families that it was tuned on.

A cell has the mean and then the worst of the problems' ratios of regret to the textbook agent's,
with one part taken out. A ratio counts as at most 8 in the mean. Long runs have 1e6 rounds.
"""

from benchmarks.harness import show
from benchmarks.tuning.bandit_problems import FAMILIES
from benchmarks.tuning.thompson_search import MAX_RATIO, ratios
from sortes.agents.bandit.default.hyperparameters import Hyperparameters

NEVER, NONE = 1e6, 1e-6
# Each part's settings, and a word in the names of the families that it cannot affect.
WITHOUT = {
    "nothing": ({}, None),
    "narrow draws and optimism": ({"spread": 1, "optimism": 0}, None),
    "optimism that grows": ({"patience": NEVER}, None),
    "the shared prior": ({"vague_arms": NEVER}, None),
    "pooled noise": ({"noise_pooling": NONE}, "clicks"),
    "doubt of an arm's noise and skew": ({"noise_trust": NEVER}, "clicks"),
    "an unseen reward at the top": ({"top_patience": NEVER}, "clicks"),
    "an unseen jackpot": ({"jackpot": NONE}, "clicks"),
    "a heavy tail": ({"heavy_tail": NONE}, "clicks"),
}


def row(part):
    settings, unaffected = WITHOUT[part]
    yield part
    for name in FAMILIES:
        if unaffected and unaffected in name:
            yield ""
        else:
            found = ratios(Hyperparameters(**settings), name)
            yield f"{found.clip(0, MAX_RATIO).mean():.2f} / {found.max():,.1f}"


def main(data):
    show(("without", *FAMILIES), (list(row(part)) for part in WITHOUT))
