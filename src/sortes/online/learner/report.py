"""What a `Learner` has found: the best policy of the MDP that it has seen."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import SortesError
from sortes.core.labels import Label
from sortes.core.report import Report, columns_of
from sortes.online.learner.engine import END, PairCounts
from sortes.planning.evaluation import evaluate_policy
from sortes.planning.model.empirical import empirical_mdp
from sortes.planning.solution import STATES_SHOWN
from sortes.planning.solve import solve

# Of policies with the same return, the quickest is reported. For that, the return is discounted
# by one part in this many over an episode of the mean length.
_TIE_BREAKING_EPISODES = 1000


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
class LearnerReport(Report):
    """`gain` and `episode_return` are the policy's, were the frequencies seen the true ones."""

    steps: int
    mean_reward: float | None
    """Of the steps so far."""
    gain: float | None
    """The average reward per step. An episode's end counts as a step."""
    states: tuple[StateRow, ...]
    episode_return: float | None = None
    """Discounted, if there is a discount. None unless the policy's episodes end."""

    @property
    def policy(self) -> dict[Label, Label | None]:
        return {row.state: row.action for row in self.states}

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "states": [asdict(row) for row in self.states]}

    def __str__(self) -> str:
        header = "state", "action", "visits", "of that action", "untried actions"
        rows = (
            (str(row.state), None if row.action is None else str(row.action), *astuple(row)[2:])
            for row in self.states[:STATES_SHOWN]
        )
        hidden = len(self.states) - STATES_SHOWN
        more = f"\n... and {hidden:,} more states" if hidden > 0 else ""
        return f"{self._heading()}\n\n{text.table(header, rows, labels=2)}{more}"

    def _columns(self) -> dict[str, Any]:
        return columns_of(self.states, StateRow)

    def _heading(self) -> str:
        estimate = f"gain of this policy {text.cell(self.gain)}"
        if self.episode_return is not None:
            estimate = f"return of this policy {text.cell(self.episode_return)} per episode"
        mean = text.cell(self.mean_reward)
        return f"{self.steps:,} steps; mean reward {mean}; estimated {estimate}"


class _Transitions(NamedTuple):
    """The arguments of `empirical_mdp`. The state after the last ends an episode."""

    state: Ints
    action: Ints
    next_state: Ints
    times: Floats
    reward: Floats


def learner_report(
    states: Sequence[Label],
    actions: Sequence[Label],
    available: Bools,
    pairs: list[PairCounts],
    discount: float | None,
) -> LearnerReport:
    # The extra row is that of END.
    visits, rewards = np.zeros((2, len(states) + 1, len(actions)))
    if pairs:
        froms, taken, means, _, next_states = zip(*pairs, strict=True)
        visits[froms, taken] = [sum(times.values()) for times in next_states]
        rewards[froms, taken] = means
    visits, rewards, steps = visits[:END], rewards[:END], visits[:END].sum()
    untried = (available & (visits == 0)).sum(axis=1).tolist()
    rows = [StateRow(state, None, 0, 0, n) for state, n in zip(states, untried, strict=True)]
    if not steps:
        return LearnerReport(0, None, None, tuple(rows))
    policy, gain, episode_return = _best_policy(pairs, visits.sum(axis=1), discount)
    for state, (seen, best) in enumerate(zip(visits.tolist(), policy.tolist(), strict=False)):
        if any(seen):
            counts = int(sum(seen)), int(seen[best]), untried[state]
            rows[state] = StateRow(states[state], actions[best], *counts)
    mean_reward = float((visits * rewards).sum() / steps)
    return LearnerReport(int(steps), mean_reward, gain, tuple(rows), episode_return)


def _best_policy(
    pairs: list[PairCounts], visits: Floats, discount: float | None
) -> tuple[Ints, float, float | None]:
    """The policy, its gain, and its return per episode. `visits` are those of each state."""
    states = visits.size
    rows = [
        (state % (states + 1), action, next_state % (states + 1), times, mean)
        for state, action, mean, _, next_states in pairs
        for next_state, times in next_states.items()
    ]
    seen = _Transitions(*map(np.array, zip(*rows, strict=True)))
    ends = seen.times[seen.next_state == states].sum()
    # The solver's tolerance is absolute. Where episodes end, rewards cannot be shifted.
    low = 0.0 if ends else seen.reward.min()
    scale = np.abs(seen.reward - low).max() or 1.0
    seen = seen._replace(reward=(seen.reward - low) / scale)
    within = seen.state < states
    model = empirical_mdp(states, *_Transitions._make(column[within] for column in seen))
    if not ends:
        solution = solve(model, discount=discount, horizon=None)
        found: Any = solution if discount is None else evaluate_policy(model, solution.policy)
        gain = np.average(found.gain[:states], weights=visits)
        return solution.policy, float(low + scale * gain), None

    near_one = 1 - max(ends / visits.sum() / _TIE_BREAKING_EPISODES, 1e-7)
    policy = solve(model, discount=near_one if discount is None else discount).policy
    starts: Any = np.bincount(seen.next_state[~within], seen.times[~within], states)
    starts = starts if starts.any() else visits
    gain = float(scale) * _gain_with_restarts(seen, policy, visits)
    with suppress(SortesError):
        values: Any = evaluate_policy(model, policy, discount=1 if discount is None else discount)
        value = np.average(values.values[:states][starts > 0], weights=starts[starts > 0])
        if math.isfinite(value):
            return policy, gain, float(scale * value)
    return policy, gain, None


def _gain_with_restarts(seen: _Transitions, policy: Ints, visits: Floats) -> float:
    model = empirical_mdp(visits.size + 1, *seen)
    actions = np.zeros(model.states, np.int64)
    actions[: visits.size] = policy[: visits.size]
    gains: Any = evaluate_policy(model, actions).gain
    return float(np.average(gains[: visits.size], weights=visits))
