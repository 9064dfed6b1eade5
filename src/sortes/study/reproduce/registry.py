"""The figures by name, in the order of the lecture."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence

from sortes.core import checks, figures, files
from sortes.study.reproduce import (
    anti_concentration,
    bandit_proof,
    bandit_rates,
    exploration,
    mdp_long_run,
    mdp_rates,
    opsrl_trace,
    published,
)
from sortes.study.reproduce.context import FigureContext
from sortes.study.reproduce.findings import Finding, Reproduction

_FORMATS = ("png", "pdf", "svg")
# Each draws on the figure and yields its findings. Its docstring starts with the claim.
FIGURES: dict[str, Callable[[FigureContext], Iterator[Finding]]] = {
    "greedy-trap": exploration.greedy_trap,
    "posteriors": exploration.posteriors,
    "chapelle-li": published.chapelle_li,
    "mnl": published.mnl,
    "lai-robbins": bandit_rates.lai_robbins,
    "worst-case": bandit_rates.worst_case,
    "mismatched-prior": bandit_rates.mismatched_prior,
    "two-arms": bandit_proof.two_arms,
    "many-arms": bandit_proof.many_arms,
    "anti-concentration": anti_concentration.anti_concentration,
    "opsrl-trace": opsrl_trace.opsrl_trace,
    "mdp-scaling": mdp_rates.mdp_scaling,
    "mdp-long-run": mdp_long_run.mdp_long_run,
    "osband": published.osband,
}


def describe(name: str) -> tuple[str, str]:
    """A figure's claim, and a note on how to read its findings."""
    claim, _, note = (inspect.getdoc(FIGURES[name]) or "").partition("\n")
    return claim, note.strip()


def reproduce(
    names: Sequence[str],
    folder: files.PathLike,
    *,
    formats: Sequence[str] = ("png",),
    size: tuple[float, float] | str | None = None,
    seed: int = 0,
    quick: bool = False,
    workers: int | None = None,
    share_of_runs: float = 1.0,
) -> Iterator[Reproduction]:
    """Draw each figure in `folder`, as NAME.png or in other formats, and yield what it measured."""
    chosen = [checks.one_of("figure", name.lower(), FIGURES) for name in names]
    formats = [checks.one_of("format", suffix.lower(), _FORMATS) for suffix in formats]
    seed, inches = checks.seed(seed), None if size is None else figures.check_size(size)
    out = files.folder(folder)
    for name in chosen:
        paths = [out / f"{name}.{suffix}" for suffix in formats]
        with figures.drawing(paths[0], copies=paths[1:]) as figure:
            context = FigureContext(figure, seed, quick, workers, inches, share_of_runs)
            findings = tuple(FIGURES[name](context))
        if quick:
            findings = tuple(dataclasses.replace(finding, agrees=None) for finding in findings)
        yield Reproduction(name, *describe(name), paths[0], findings)
