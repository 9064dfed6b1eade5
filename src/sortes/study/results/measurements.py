"""The numbers that one agent's runs on one problem gave."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.interfaces.base import MAX_ARMS_WITH_TOTALS

Setting = bool | int | float | str | None


@dataclass(frozen=True)
class Setup:
    """What it takes to repeat a result, besides its checkpoints and number of runs."""

    title: str
    problem: str
    agent: str
    """The agent's spec, with every setting spelled out."""
    kind: str
    seed: int
    batch: int
    fast_forward: bool
    sortes_version: str
    lai_robbins: float | None
    """The constant of the lower bound on regret / ln T, for a bandit with fixed means."""
    delay: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    label: str
    setup: Setup
    times: Ints
    """(checkpoints,) step counts; the last is `steps`."""
    regret: Floats
    """(runs, checkpoints) sums of the optimality gaps of the actions taken."""
    realized_regret: Floats
    """(runs, checkpoints) what an optimal agent expects to earn, less the reward received."""
    visits: Ints
    """(runs, arms) or (runs, states, actions), at the end of each run."""
    display_name: str
    """What tables and plots call the agent. It is the label, unless that would mislead."""
    totals: Floats | None = None
    """(runs, arms) the sum of each arm's rewards, in a bandit."""
    means: Floats | None = None
    """(runs, arms) the true means of a bandit's arms, at the end of each run."""
    reward: Floats | None = None
    """(runs, checkpoints) the reward received, where the optimum is unknown and regret is NaN."""
    episodes: Ints | None = None
    """(runs, checkpoints) the episodes begun, in a Gymnasium environment without a table."""
    problem_settings: dict[str, Setting] = field(default_factory=dict)
    """In a sweep, the values of the problem's settings that vary."""
    agent_settings: dict[str, Setting] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return int(self.times[-1])

    @property
    def runs(self) -> int:
        return len(self.regret)

    def curves(self, realized: bool = False) -> Floats:
        """What tables and plots show."""
        if self.reward is not None:
            return self.reward if self.episodes is None else self.reward / self.episodes
        return self.realized_regret if realized else self.regret

    def measure(self, realized: bool = False) -> str:
        """The name of `curves`."""
        if self.reward is not None:
            return "reward" if self.episodes is None else "reward per episode"
        return "realized regret" if realized else "regret"

    def wrong_arm_probability(self, rule: Literal["mean", "trials"] = "mean") -> float:
        """How often the arm that a run recommends at its end is not a best one.

        It recommends the tried arm with the highest mean reward, or the one with the most trials,
        and breaks ties at random.
        """
        checks.one_of("rule", rule, ("mean", "trials"))
        if self.means is None or self.totals is None:
            raise InputError(
                f"a recommended arm needs a bandit of at most {MAX_ARMS_WITH_TOTALS:,} arms, "
                "whose means are known"
            )
        observed = np.where(self.visits > 0, self.totals / np.maximum(self.visits, 1), -np.inf)
        scores = observed if rule == "mean" else self.visits
        chosen = scores == scores.max(axis=1, keepdims=True)
        wrong = self.means < self.means.max(axis=1, keepdims=True)
        return float(np.mean((chosen & wrong).sum(axis=1) / chosen.sum(axis=1)))
