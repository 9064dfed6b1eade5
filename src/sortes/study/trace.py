"""One run of a posterior sampler, epoch by epoch, in the terms of Agrawal and Jia's proof."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sortes.agents.mdp.common.policies import AverageRewardPolicy
from sortes.agents.registry import AGENTS
from sortes.core import checks, files, jit, text
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.report import Report
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.interfaces.base import REALIZED_REGRET, Agent, Environment
from sortes.interfaces.capabilities import offers
from sortes.numerics.random.rng import Rng
from sortes.planning.analysis import hitting_times
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.driver import PlanningError
from sortes.study.engine.gymnasium import as_problem
from sortes.study.engine.job import Job

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Steps between two looks for Ctrl-C.
_STRIDE = 10**6


@dataclass(frozen=True, eq=False)
class Trace(Report):
    """Each array has an entry for each epoch. The two terms add up to the realized regret."""

    agent: str
    gain: float
    diameter: float
    epoch_bound: float
    """SA log₂ T."""
    starts: Ints
    lengths: Ints
    sampled_gains: Floats
    optimism: Floats
    """Length × (true gain - sampled gain): at most 0 where the sample is optimistic."""
    concentration: Floats
    """Length × sampled gain - reward received."""
    sampled_diameters: Floats
    """Of the extended MDP; inf where too long to certify, and NaN if not asked for."""

    @property
    def epochs(self) -> int:
        return self.starts.size

    def to_dict(self) -> dict[str, Any]:
        """A diameter that is not finite is None."""
        numbers = {name: value for name, value in vars(self).items() if name != "agent"}
        finite = {name: np.ma.masked_invalid(value).tolist() for name, value in numbers.items()}
        return {"agent": self.agent, **finite}

    def _heading(self) -> str:
        return f"{self.agent}: the true gain is {text.cell(self.gain)}"

    def _columns(self) -> dict[str, Any]:
        return {
            "start": self.starts,
            "length": self.lengths,
            "sampled_gain": self.sampled_gains,
            "optimism": self.optimism,
            "concentration": self.concentration,
            "sampled_diameter": self.sampled_diameters,
        }

    def __str__(self) -> str:
        lines: list[tuple[str, Any]] = [
            ("epochs", self.epochs),
            ("SA log2 T", self.epoch_bound),
            ("true gain", self.gain),
            ("last sampled gain", float(self.sampled_gains[-1])),
            ("optimistic epochs", int((self.optimism <= 0).sum())),
            ("optimism term", float(self.optimism.sum())),
            ("concentration term", float(self.concentration.sum())),
            ("realized regret", float((self.optimism + self.concentration).sum())),
            ("largest sampled diameter", float(self.sampled_diameters.max())),
            ("2D", 2 * self.diameter),
        ]
        return text.table((self.agent, "value"), lines)

    def plot(self, path: files.PathLike | None = None) -> "Figure":
        from sortes.core.figures import drawing

        with drawing(path, (9.0, 6.0)) as figure:
            self.draw(figure)
        return figure

    def draw(self, figure: "Figure") -> None:
        """Four panels: gains, the two terms, diameters and the count of epochs."""
        gains, terms, diameters, epochs = figure.subplots(2, 2, sharex=True).flat
        begins, ends = self.starts + 1, self.starts + self.lengths
        mark: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
        edges = np.append(begins, ends[-1])
        steps: dict[str, Any] = {"baseline": None, "linewidth": 1.8}
        gains.stairs(self.sampled_gains, edges, label="sampled", **steps)
        gains.axhline(self.gain, label="true", **mark)
        terms.plot(ends, self.optimism.cumsum(), label="optimism")
        terms.plot(ends, self.concentration.cumsum(), label="concentration")
        terms.plot(ends, (self.optimism + self.concentration).cumsum(), label="regret, their sum")
        diameters.stairs(self.sampled_diameters, edges, label="extended MDP", **steps)
        diameters.axhline(2 * self.diameter, label="2D", **mark)
        epochs.stairs(np.arange(self.epochs) + 1, edges, label="begun", **steps)
        pairs = self.epoch_bound / math.log2(max(ends[-1], 2))
        epochs.plot(ends, pairs * np.log2(ends), label="SA log₂ t", **mark)
        titles = "Gain", "Terms of the regret", "Diameter", "Epochs"
        for axes, title in zip((gains, terms, diameters, epochs), titles, strict=True):
            axes.set(title=title, xscale="log")
            axes.legend()
        figure.supxlabel("steps", fontsize="medium")


def trace(
    env: Environment | str,
    agent: Agent | str = "opsrl:preset=lecture:known_rewards=true",
    steps: int = 100_000,
    seed: int | None = 0,
    *,
    diameters: bool = True,
) -> Trace:
    """Follow the first run that `simulate` would step through, for a posterior sampler.

    `diameters=False` skips the diameters, which take most of the time.
    """
    env, agent = as_problem(env), AGENTS.resolve(agent, allow_files=True)
    if not isinstance(env, TabularEnvironment) or env.horizon is not None:
        raise InputError(f"a trace needs a continuing MDP, not {env.spec():.80}")
    steps, diameters = checks.integer("steps", steps, 1), checks.flag("diameters", diameters)
    job = Job(env, agent, np.array([steps]), checks.seed(seed), fast_forward=False)
    interaction: Any = job.start()
    sampler = interaction.agent
    if not isinstance(getattr(sampler, "policy", None), AverageRewardPolicy):
        raise InputError(
            f"a trace needs a posterior sampler, such as opsrl, psrl or tsde, not {agent.name}"
        )
    rng = Rng.from_seed(job.seed)
    interaction.env.reset(rng)
    true_diameter = _diameter(env.played) if diameters else math.nan

    run_steps = jit.bind(_run_to_next_epoch, (interaction, rng), 0)
    epochs: list[tuple[int, float, float, float]] = []
    now = 0
    while now < steps:
        played, regret = run_steps(min(steps - now, _STRIDE))
        now += played
        if sampler.policy.solved[0] > len(epochs):
            sampled = _diameter(_extended(sampler.model)) if diameters else math.nan
            # An agent that plans on a scale of its own converts the gain itself.
            gain = sampler.gain() if offers(sampler, "gain") else sampler.policy.gain[0]
            epochs.append((now - 1, regret, gain, sampled))

    starts, regrets_before, sampled_gains, sampled_diameters = map(
        np.array, zip(*epochs, strict=True)
    )
    gain, lengths = interaction.env.optimal_reward(), np.diff(starts, append=steps)
    regrets = np.diff(regrets_before, append=interaction.tracker.regrets[REALIZED_REGRET])
    optimism = lengths * (gain - sampled_gains)
    return Trace(
        agent=agent.display_name() or agent.spec(),
        gain=gain,
        diameter=true_diameter,
        epoch_bound=interaction.tracker.visits.size * math.log2(max(steps, 2)),
        starts=starts,
        lengths=lengths,
        sampled_gains=sampled_gains,
        optimism=optimism,
        concentration=regrets - optimism,
        sampled_diameters=sampled_diameters,
    )


def _run_to_next_epoch(run: tuple[Any, Rng], limit: int) -> tuple[int, float]:
    """Stop after an epoch's first step. Returns the steps played, and the regret before it."""
    interaction, rng = run
    solved, played, regret = interaction.agent.policy.solved[0], 0, 0.0
    while played < limit and interaction.agent.policy.solved[0] == solved:
        regret = interaction.tracker.regrets[REALIZED_REGRET]
        played += interaction.run_steps(np.int64(1), rng)
    return played, regret


def _extended(model: SparseMDP) -> MDP:
    """The MDP in which each of a state's choices is an action of its own."""
    choices = int(model.count[0])
    lengths, states = np.diff(model.offsets[: choices + 1]), transforms.choice_states(model)
    state, action = (
        np.repeat(c, lengths) for c in (states, np.arange(choices) - model.first[states])
    )
    columns = [state, action, model.next_states[: state.size], model.probs[: state.size]]
    if model.shared.size:
        sharing = np.flatnonzero(model.shared_prob[:choices])
        shared = np.broadcast_arrays(
            states[sharing, None],
            (sharing - model.first[states[sharing]])[:, None],
            np.arange(model.shared.size),
            np.outer(model.shared_prob[sharing], model.shared),
        )
        columns = [np.append(old, new) for old, new in zip(columns, shared, strict=True)]
    state, action, next_state, prob = columns
    return MDP.from_outcomes(state, action, next_state, prob, 0.0)


def _diameter(mdp: MDP) -> float:
    try:
        return hitting_times.diameter(mdp, tolerance=1e-3)
    except PlanningError:
        return math.inf
