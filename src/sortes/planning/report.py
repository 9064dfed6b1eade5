"""A solution beside the analysis of its model: what `sortes solve` prints and draws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from sortes.core import files, text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.planning.analysis.hitting_times import communication, diameter
from sortes.planning.analysis.markov_chain import mixing_time, stationary_law
from sortes.planning.solution import GainSolution, Solution, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")

# Unless asked, leave out what would take more than about a second.
_QUICK_STATES, _QUICK_WORK = 1000, 10**7


@dataclass(frozen=True, eq=False)
class SolutionReport:
    """A figure is None if it was left out, or cannot be certified."""

    solution: Solution
    communication: str
    figures: dict[str, float | None]
    stationary_law: Floats | None
    full: bool

    @classmethod
    def create(cls, solution: Solution, *, full: bool = False) -> "SolutionReport":
        """With `full`, find the diameter and mixing time of a large model too, and list it all."""
        mdp, kind, distribution = solution.mdp, communication(solution.mdp), None
        quick = (
            mdp.states <= _QUICK_STATES and mdp.states * mdp.choices.next_states.size <= _QUICK_WORK
        )
        gaps = solution.gaps[np.isfinite(solution.gaps) & (solution.gaps > 2 * solution.error)]
        figures = {
            "diameter": _try(lambda: diameter(mdp), full or quick or kind != "communicating"),
            "least_gap": float(gaps.min()) if gaps.size else 0.0,
        }
        if isinstance(solution, GainSolution):
            wanted = full or mdp.states <= _QUICK_STATES
            figures["bias_span"] = solution.bias_span
            figures["mixing_time"] = _try(lambda: mixing_time(mdp, solution), wanted)
            distribution = _try(lambda: stationary_law(mdp, solution), full or mdp.states <= 10**5)
        return cls(solution, kind, figures, distribution, full)

    def to_dict(self) -> dict[str, Any]:
        """What is infinite is "inf", and the gap of an action that does not exist is null."""
        distribution = self.stationary_law
        return {
            **self.solution.to_dict(),
            "communication": self.communication,
            **{name: plain(figure) for name, figure in self.figures.items()},
            "stationary_law": None if distribution is None else distribution.tolist(),
            "gaps": plain(self.solution.gaps),
        }

    def __str__(self) -> str:
        mdp, distribution = self.solution.mdp, self.stationary_law
        left_out = "out of reach" if self.full else "left out (see --full)"
        facts = [f"{mdp.states:,} states, {mdp.actions:,} actions, {self.communication}"]
        facts += [
            f"{name.replace('_', ' ').capitalize()}: {left_out if x is None else text.cell(x)}"
            for name, x in self.figures.items()
        ]
        table = self.solution.table(
            {} if distribution is None else {"share": distribution.round(12)}, whole=self.full
        )
        return "\n".join([self.solution.headline(), *facts, "", table])

    def plot(self, path: files.PathLike | None = None, floor: Any = None) -> "Figure":
        """Each state's value and best action. `floor` is a mask that lays states out as a map."""
        from sortes.planning.plot import draw

        return draw(self.solution, self.stationary_law, floor, path)


def _try(compute: Callable[[], T], wanted: bool) -> T | None:
    try:
        return compute() if wanted else None
    except InputError:
        return None
