"""How long rewards take to come, and so how much of the silence already means a zero.

Waiting for the window would teach a client that reports only successes nothing but successes, and
counting all silence as zeros would punish slow arms. So each open decision counts as a trial by
the chance F(age) that its success would have come by now, after Vernade, Cappé and Perchet (2017).
They take F as known; here each arm's is the law of the delays that it has shown.
"""

from bisect import bisect_left
from typing import Any

import numpy as np

from sortes.core.arrays import Floats

# Bins of delay in seconds, from a millisecond to 35 years.
_EDGES = (1e-3 * 2 ** (np.arange(81) / 2)).tolist()
_FEWEST_DELAYS = 5
# Zeros, sent or silent, are an exception while there are fewer than this many for each success.
_RARE = 0.05
_MUCH_LONGER = 4.0


class Delays:
    """A success here is any reward other than zero."""

    def __init__(self) -> None:
        self._histograms = np.zeros((2, 0, len(_EDGES)))
        """Of the zeros and of the successes, by arm."""
        self._longest: list[float] = []

    def add_arms(self, count: int) -> None:
        self._histograms = np.pad(self._histograms, ((0, 0), (0, count), (0, 0)))
        self._longest += [0.0] * count

    def add(self, arm: int, reward: float, delay: float) -> None:
        self._histograms[int(reward != 0), arm, bisect_left(_EDGES, delay, hi=len(_EDGES) - 1)] += 1
        if reward != 0:
            self._longest[arm] = max(self._longest[arm], delay)

    def presumed_zeros(self, ages: Floats, made: Floats, silent: Floats) -> Floats:
        """How many of each arm's open, silent decisions to count as zeros for now.

        `made` and `silent` are (cohorts, arms), oldest first, and `ages` are the cohorts'. The
        count is negative for an arm whose zeros come well ahead of its successes: so many of the
        zeros must wait for the successes of their age.
        """
        zeros, successes = counts = self._histograms.sum(axis=2)
        answered, unanswered = (made - silent).sum(axis=0), silent.sum(axis=0)
        if successes.sum() < _FEWEST_DELAYS or not unanswered.any():
            return np.zeros(successes.size)
        if zeros.sum() < _RARE * successes.sum():
            return self._unsent_zeros(ages, made, silent)

        # From a client that sends zeros, silence more likely means a hold-up. Only decisions that
        # are long overdue count, and only once a later decision of the same arm has had its reward.
        shown, due = np.flatnonzero(successes * unanswered), np.zeros(successes.size)
        overtaken = (made - silent).cumsum(axis=0) < answered
        due[shown] = self._due(shown, ages / _MUCH_LONGER, made * overtaken)
        presumed = (due - answered).clip(0, unanswered)
        of_zeros, of_successes = self._histograms @ np.log(_EDGES) / counts.clip(1)
        lagging = shown[(of_successes - of_zeros)[shown] > np.log(_MUCH_LONGER)]
        early = answered[lagging] - self._due(lagging, ages, made)
        most = (zeros * np.minimum(unanswered / successes.clip(1), 1))[lagging]
        presumed[lagging] -= early.clip(0, most)
        return np.asarray(np.rint(presumed))

    def _unsent_zeros(self, ages: Floats, made: Floats, silent: Floats) -> Floats:
        """For a client that sends next to no zeros: it leaves them out, or there are none."""
        successes, answers = self._histograms[1], made - silent
        answered, unanswered = answers.sum(axis=0), silent.sum(axis=0)
        shown = np.flatnonzero(successes.sum(axis=1) * unanswered)

        def overdue(ages: Floats) -> Floats:
            due = _arrived(ages, successes.sum(axis=0), max(self._longest)) @ made
            due[shown] = self._due(shown, ages, made)
            return np.asarray(np.rint(due - answered).clip(0, unanswered))

        heard = np.trim_zeros(answers.sum(axis=1), "b").size
        presumed, overtaken = overdue(ages), silent[:heard].sum(axis=0)
        if np.minimum(presumed, overtaken).sum() >= _RARE * answered.sum():
            return presumed
        # Nearly every decision has paid, as with revenues or costs, so the latest silence is more
        # likely a hold-up. What counts has been overtaken, and is long overdue or past all delays.
        longest = np.where(successes.any(axis=1), self._longest, max(self._longest))
        hopeless = (silent * (ages[:, None] > longest))[:heard].sum(axis=0)
        return overdue(ages / _MUCH_LONGER).clip(hopeless, overtaken)

    def _due(self, arms: Any, ages: Floats, made: Floats) -> list[Floats]:
        """How many trials each of these arms' decisions amount to."""
        histograms, longest = self._histograms[1], self._longest
        return [_arrived(ages, histograms[arm], longest[arm]) @ made[:, arm] for arm in arms]

    def to_dict(self) -> dict[str, Any]:
        return {"histograms": self._histograms.astype(int).tolist(), "longest": self._longest}

    def restore(self, saved: dict[str, Any]) -> None:
        self._histograms[:], self._longest = saved["histograms"], saved["longest"]


def _arrived(ages: Floats, histogram: Floats, longest: float) -> Floats:
    """The share of the delays that are within each age."""
    bins = bisect_left(_EDGES, longest)
    shares = histogram.cumsum()[:bins] / histogram.sum()
    return np.asarray(np.interp(ages, [0.0, *_EDGES[:bins], longest], [0.0, *shares, 1.0]))
