"""The compiled side of a contextual bandit. Rows are encoded contexts, and arms are places."""

from typing import Any, NamedTuple

from sortes.core.arrays import Bools, Floats, Ints
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.numerics.random.rng import Rng
from sortes.online.contextual.layout import Layout


class Tray(NamedTuple):
    """The rounds of one call. Writing here is quicker than passing arrays."""

    rows: Floats
    arms: Ints
    rewards: Floats
    eligible: Bools


class Desk(NamedTuple):
    agent: Any
    layout: Layout
    tray: Tray
    rng: Rng


def is_good(row: Floats) -> bool:
    good = True
    for value in row:
        good &= abs(value) <= LARGEST_FEATURE
    return good


def choose(desk: Desk, count: int) -> int:
    """An arm for each of the tray's first rows; returns the last."""
    tray, arm = desk.tray, 0
    for i in range(count):
        context = desk.layout.spread_out(tray.rows[i])
        arm = tray.arms[i] = desk.agent.choose(context, tray.eligible, desk.rng)
    return arm


def update(desk: Desk, count: int) -> None:
    agent, tray = desk.agent, desk.tray
    for i in range(count):
        # Products are taken in between, so that they are of what the agent has admitted.
        desk.layout.complete(tray.arms[i], agent.admit(tray.arms[i], tray.rows[i]))
        agent.learn(tray.arms[i], tray.rewards[i])


def predict(bound: tuple[Any, Layout], rows: Floats, means: Floats, sds: Floats) -> None:
    chooser, layout = bound
    for i in range(rows.shape[0]):
        chooser.predict(layout.spread_out(rows[i]), means[i], sds[i])


def floors(bound: tuple[Any, Layout], rows: Floats, eligible: Bools, out: Floats) -> None:
    agent, layout = bound
    for i in range(rows.shape[0]):
        agent.floors(layout.spread_out(rows[i]), eligible, out[i])


def rebuild(bound: tuple[Any]) -> None:
    bound[0].rebuild()


def spread_out(bound: tuple[Layout], row: Floats) -> None:
    bound[0].spread_out(row)
