"""The one sentence that says what to do: ship an arm, keep going, or stop with no winner."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sortes.core import text
from sortes.online.arms_report import BOUNDLESS_LIFT, Advice, ArmRow


class Rival(NamedTuple):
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
    rivals: Sequence[Rival],
    *,
    minimize: bool,
    paused: bool,
) -> Conclusion:
    """`paused` is whether the leader is."""
    name = _name(leader)
    subject = f"{name}, which is paused," if paused else name
    if arms == 1:
        return Conclusion("continue", f"{name} is the only arm, so there is nothing to compare.")
    if not rivals:
        reason = _lead(leader, control, minimize)
        return Conclusion("ship", f"{subject} is the winner: stop and ship {name}, which {reason}.")
    if not leader.trials and not any(rival.row.trials for rival in rivals):
        return Conclusion("continue", "No winner yet: keep going, since there are no trials.")
    if all(rival.close for rival in rivals):
        gain = max(rival.gain for rival in rivals) / abs(leader.mean)
        return Conclusion(
            "stop",
            f"No winner: stop, since no arm can be more than {_percent(gain)} better than {name}.",
        )
    rivals = [rival for rival in rivals if not rival.close]
    if all(rival.awaited for rival in rivals):
        return Conclusion(
            "continue",
            f"No winner yet: {subject} leads, but keep going until the rewards that may still come "
            "are in.",
        )
    if paused or all(rival.paused for rival in rivals):
        stopped = name if paused else _name(rivals[0].row)
        return Conclusion(
            "continue",
            f"No winner yet: {name} leads, but {stopped} is paused, so resume or remove it.",
        )
    if not leader.barely_tried and all(rival.row.barely_tried for rival in rivals):
        others = f"{_name(rivals[0].row)} is" if len(rivals) == 1 else f"{len(rivals):,} arms are"
        lead = "leads" if len(rivals) == arms - 1 else "beats the rest"
        return Conclusion(
            "continue", f"No winner yet: {name} {lead}, but keep going, as {others} barely tried."
        )
    needs = [rival.more_trials for rival in rivals if not (rival.paused or rival.row.barely_tried)]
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
