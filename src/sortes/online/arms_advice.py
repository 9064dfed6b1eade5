"""The one sentence that says what to do: ship an arm, keep going, or stop with no winner."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sortes.core import text
from sortes.online.arms_report import BOUNDLESS_LIFT, Advice, ArmRow


class Challenger(NamedTuple):
    """An arm that the leader has not beaten, with its entries of the `Outlook`."""

    row: ArmRow
    close: bool
    gain: float
    more_trials: float
    awaited: bool
    paused: bool


class Conclusion(NamedTuple):
    advice: Advice
    verdict: str
    more_trials: int | None = None


def conclude(
    arms: int,
    leader: ArmRow,
    control: ArmRow,
    challengers: Sequence[Challenger],
    *,
    minimize: bool,
    paused: bool,
) -> Conclusion:
    """`paused` is whether the leader is."""
    name = _name(leader)
    subject = f"{name}, which is paused," if paused else name
    if arms == 1:
        return Conclusion("continue", f"{name} is the only arm, so there is nothing to compare.")
    if not challengers:
        reason = _lead(leader, control, minimize)
        return Conclusion("ship", f"{subject} is the winner: stop and ship {name}, which {reason}.")
    if not leader.trials and not any(arm.row.trials for arm in challengers):
        return Conclusion("continue", "No winner yet: keep going, since there are no trials.")
    if all(arm.close for arm in challengers):
        gain = max(arm.gain for arm in challengers) / abs(leader.mean)
        return Conclusion(
            "stop",
            f"No winner: stop, since no arm can be more than {_percent(gain)} better than {name}.",
        )
    challengers = [arm for arm in challengers if not arm.close]
    if all(arm.awaited for arm in challengers):
        return Conclusion(
            "continue",
            f"No winner yet: {subject} leads, but keep going until the rewards that may still come "
            "are in.",
        )
    if paused or all(arm.paused for arm in challengers):
        stopped = name if paused else _name(challengers[0].row)
        return Conclusion(
            "continue",
            f"No winner yet: {name} leads, but {stopped} is paused, so resume or remove it.",
        )
    if not leader.barely_tried and all(arm.row.barely_tried for arm in challengers):
        count = len(challengers)
        others = f"{_name(challengers[0].row)} is" if count == 1 else f"{count:,} arms are"
        lead = "leads" if count == arms - 1 else "beats the rest"
        return Conclusion(
            "continue", f"No winner yet: {name} {lead}, but keep going, as {others} barely tried."
        )
    needs = [arm.more_trials for arm in challengers if not (arm.paused or arm.row.barely_tried)]
    if leader.barely_tried or not needs or not all(map(math.isfinite, needs)):
        return Conclusion(
            "continue", "No winner yet: keep going, since it is too early to compare the arms."
        )
    more = math.ceil(float(f"{max(needs):.2g}"))
    return Conclusion(
        "continue",
        f"No winner yet: {name} leads, but keep going, for about {more:,} more visitors.",
        more,
    )


def left_out(strays: Sequence[ArmRow]) -> str:
    """What follows the verdict if it does not cover every arm."""
    subject = f"{_name(strays[0])} is" if len(strays) == 1 else f"{len(strays):,} arms are"
    return f" {subject} left out, with too few trials to compare."


def _lead(winner: ArmRow, control: ArmRow, minimize: bool) -> str:
    least, most = (
        (-winner.lift_high, -winner.lift_low) if minimize else (winner.lift_low, winner.lift_high)
    )
    if winner is control or not least > 0:
        return "beats every other arm"
    size = (
        f"{_percent(least)} to {_percent(most)}"
        if most < BOUNDLESS_LIFT
        else f"at least {_percent(least)}"
    )
    return f"is {size} {'lower' if minimize else 'better'} than {_name(control)}"


def _percent(share: float) -> str:
    return f"{100 * share:,.0f}%" if share >= 0.1 else f"{round(100 * share, 4):.2g}%"


def _name(row: ArmRow) -> str:
    """Spaces of any script stay as they are, and only control characters are spelled out."""
    return "".join(c if c.isspace() and c > "\x9f" else text.cell(c) for c in str(row.arm))
