"""Experiments from the papers that the lecture cites."""

from collections.abc import Iterator

import numpy as np

from sortes.core import figures
from sortes.envs.assortment import RandomAssortment
from sortes.envs.bandit.bernoulli import Bernoulli
from sortes.envs.mdp.riverswim import RiverSwim
from sortes.study.reproduce.chernoff_ucb import ChernoffUCB
from sortes.study.reproduce.context import FigureContext, final_regret, short
from sortes.study.reproduce.findings import Estimate, Finding, at_most, near
from sortes.study.results.result import Comparison

# Arms, gap, steps, the regret read off Figure 1 of Chapelle and Li (2011), and our runs.
_CHAPELLE_LI = (
    (10, 0.1, 1e6, 415, 200),
    (100, 0.1, 1e7, 5200, 20),
    (10, 0.02, 1e7, 1700, 60),
    (100, 0.02, 1e8, 21_500, 6),
)
_OSBAND_RUNS = 20
_RATE = "Lai-Robbins rate"


def chapelle_li(context: FigureContext) -> Iterator[Finding]:
    """Chapelle and Li (2011): Thompson sampling has the optimal slope, and loses less than UCB.

    Feedback comes every 100 rounds. The published values are read off a plot by eye, so they are
    allowed to be 10% off.
    """
    panels = context.panels(2, 2)
    for axes, (arms, gap, steps, regret, runs) in zip(panels, _CHAPELLE_LI, strict=True):
        env, title = Bernoulli([0.5, *[0.5 - gap] * (arms - 1)]), f"{arms} arms, gap {gap}"
        thompson = context.simulate(env, "beta-thompson", steps, runs, batch=100)
        # UCB cannot skip rounds, and its runs vary less.
        ucb = context.compare(env, {"UCB": ChernoffUCB()}, steps, max(runs // 5, 4), batch=100)[
            "UCB"
        ]
        study = Comparison([thompson, ucb])
        axes.plot(
            steps, regret, "k*", markersize=9, clip_on=False, zorder=3, label="Thompson, published"
        )
        study.plot(ax=axes, title=title, log_y=False, lai_robbins=False)
        times = ucb.times
        axes.plot(times, env.lai_robbins() * np.log(times), "k--", linewidth=1, label=_RATE)
        axes.set(xlim=(100, steps), ylim=(0, None))
        what = f"regret, {title}, T = {short(steps)}"
        yield near(what, final_regret(thompson), regret, "their figure", within=0.1)
        ratio = Estimate.ratio_of(thompson.regret[: ucb.runs, -1], ucb.regret[:, -1])
        yield at_most(f"regret of Thompson / UCB, {title}", ratio, 1, "their claim")
    figures.share_legend(context.figure)


def mnl(context: FigureContext) -> Iterator[Finding]:
    """Agrawal et al. (2017): on assortments of 10 from 1,000 items, Thompson sampling beats UCB.

    Only the order of their curves is compared. It owes much to the constants of the proofs: the
    second panel, which is ours, makes them 50 times smaller, and UCB then loses the least.
    """
    proven = ["mnl-correlated", "mnl-ucb"]
    scaled = [f"{agent}:scale=0.02" for agent in proven]
    env = RandomAssortment(items=1000, capacity=10)
    study = context.compare(env, ["mnl-thompson", *proven, *scaled], steps=2e5, runs=24)
    titles = "the constants of the proofs", "constants 50 times smaller"
    for axes, baselines, title in zip(context.panels(2), (proven, scaled), titles, strict=True):
        shown = [study[agent] for agent in ("mnl-thompson", *baselines)]
        Comparison(shown).plot(ax=axes, title=title, log_y=False)
    for agent in ("mnl-thompson", "mnl-correlated"):
        ratio = Estimate.ratio_of(study[agent].regret[:, -1], study["mnl-ucb"].regret[:, -1])
        yield at_most(f"regret of {agent} / mnl-ucb", ratio, 1, "their claim")


def osband(context: FigureContext) -> Iterator[Finding]:
    """Osband, Russo and Van Roy (2013), Table 1: on RiverSwim, PSRL loses far less than UCRL2.

    Their errors are those of 20 runs at our spread. Their UCRL2 leaves the number of states out of
    its confidence width, and so explores less than the published algorithm, which is run here.
    """
    agents = {"psrl": "psrl:prior=sparse:rewards=normal-gamma", "ucrl2": "ucrl2"}
    episodic = context.compare(RiverSwim(horizon=20), {"psrl": agents["psrl"]}, steps=1e4, runs=400)
    continuing = context.compare(RiverSwim(), agents, steps=1e4, runs=400)
    left, right = context.panels(2)
    for axes, study, label, regret in (
        (left, episodic, "psrl", 68.8),
        (right, continuing, "psrl", 106),
        (right, continuing, "ucrl2", 3640),
    ):
        result = study[label]
        legend = "published" if label == "psrl" else None
        axes.plot(result.steps, regret, "ko", clip_on=False, label=legend)
        totals = result.realized_regret[:, -1]
        their_error = float(totals.std()) / _OSBAND_RUNS**0.5
        what = f"realized regret of {label}, {result.setup.kind}"
        yield near(what, Estimate.mean_of(totals), regret, "their table", error=their_error)
    episodic.plot(ax=left, realized=True, title="episodes of 20 steps")
    continuing.plot(ax=right, realized=True, log_y=True, title="continuing")
