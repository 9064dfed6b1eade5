"""What a `Learner` has found: the best policy of the MDP that it has seen."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np

from sortes.core import text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.labels import Label
from sortes.online.learner.engine import Record
from sortes.planning.model.mdp import MDP
from sortes.planning.solution import STATES_SHOWN
from sortes.planning.solve import solve


@dataclass(frozen=True)
class StateRow:
    state: Label
    action: Label | None
    """The best of the actions tried; None where none was."""
    visits: int
    action_visits: int
    untried: int
    """How many available actions were never taken."""


@dataclass(frozen=True)
class LearnerReport:
    steps: int
    mean_reward: float | None
    """Of the steps so far."""
    gain: float | None
    """Of the policy, were the frequencies seen the true chances. An episode's end is a step."""
    states: tuple[StateRow, ...]

    @property
    def policy(self) -> dict[Label, Label | None]:
        return {row.state: row.action for row in self.states}

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "states": [asdict(row) for row in self.states]}

    def __str__(self) -> str:
        header = "state", "action", "visits", "of that action", "untried actions"
        table = text.table(header, map(astuple, self.states[:STATES_SHOWN]), labels=2)
        hidden = len(self.states) - STATES_SHOWN
        return (
            f"{self.steps:,} steps; mean reward {text.cell(self.mean_reward)}; "
            f"estimated gain of this policy {text.cell(self.gain)}\n\n{table}"
            + (f"\n... and {hidden:,} more states" if hidden > 0 else "")
        )


def learner_report(
    states: Sequence[Label], actions: Sequence[Label], allowed: Bools, records: list[Record]
) -> LearnerReport:
    # The extra row is for the state between episodes.
    visits, rewards = np.zeros((2, len(states) + 1, len(actions)))
    for record in records:
        pair = record.state, record.action
        visits[pair], rewards[pair] = sum(record.moves.values()), record.mean_reward
    steps = visits[:-1].sum()
    policy, gain = _best_policy(records, visits, rewards) if steps else (np.zeros(0, int), None)
    untried = (allowed & (visits[:-1] == 0)).sum(axis=1).tolist()
    rows = [
        StateRow(state, None, 0, 0, count) for state, count in zip(states, untried, strict=True)
    ]
    for place in np.flatnonzero(visits[:-1].any(axis=1)).tolist():
        seen, best = visits[place], policy[place]
        counts = int(seen.sum()), int(seen[best]), untried[place]
        rows[place] = StateRow(states[place], actions[best], *counts)
    mean_reward = float((visits * rewards)[:-1].sum() / steps) if steps else None
    return LearnerReport(int(steps), mean_reward, gain, tuple(rows))


def _best_policy(records: list[Record], visits: Floats, rewards: Floats) -> tuple[Ints, float]:
    """All the states that were never left count as one more, which pays the least and leads to
    the state most visited.
    """
    low, width = rewards[visits > 0].min(), np.ptp(rewards[visits > 0]) or 1.0
    left = np.flatnonzero(visits.any(axis=1))
    weights = visits[left].sum(axis=1)
    numbers = np.full(len(visits), left.size)
    numbers[left] = np.arange(left.size)
    outcomes = [
        (numbers[state], action, numbers[target], times / visits[state, action], mean)
        for state, action, mean, _, moves in records
        for target, times in moves.items()
    ]
    outcomes.append((left.size, 0, weights.argmax(), 1, low))
    state, action, target, chance, reward = map(np.array, zip(*outcomes, strict=True))
    solution = solve(MDP.from_outcomes(state, action, target, chance, (reward - low) / width))
    gain = low + width * np.average(solution.gain[:-1], weights=weights)
    return solution.policy[numbers], float(gain)
