"""Reading a log of transitions, and the rewards that go with it."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option
from sortes.core.labels import Label
from sortes.logs.common.grouping import group, sums
from sortes.logs.common.reading import NO_LABEL, check_spellings
from sortes.logs.common.repeats import NONE, Repeats, is_word
from sortes.logs.plan.reward_table import KEYS, RewardTable
from sortes.posteriors.arm_stats import ArmStats, pool
from sortes.tables import Categorical, Rows, Table

MAX_PAIRS = 2 * 10**6
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Transitions:
    """Each distinct transition once, sorted. A pair is state * len(actions) + action."""

    states: list[Label]
    actions: list[Label]
    pairs: Ints
    next_states: Ints
    """The next state; len(states) where the episode was marked as done."""
    rewards: ArmStats
    available: Bools
    """(states, actions): the pairs that could be chosen, seen or not."""
    listed_rewards: Floats
    """(states, actions): the reward that a second table gives, or NaN."""
    sign: float
    """-1 if the user gave costs. Everything here is a reward."""

    @property
    def origins(self) -> Ints:
        return self.pairs // len(self.actions)

    @property
    def chosen(self) -> Ints:
        return self.pairs % len(self.actions)

    @cached_property
    def departures(self) -> Floats:
        """How often each state was left."""
        return sums(self.origins, self.rewards.trials, len(self.states))

    @cached_property
    def arrivals(self) -> Floats:
        """How often each state was reached, and last, how often an episode was marked as done."""
        return sums(self.next_states, self.rewards.trials, len(self.states) + 1)

    def starts(self) -> Floats:
        """Episodes begin in the states that are left more often than they are reached."""
        return np.maximum(self.departures - self.arrivals[:-1], 0.0)


def read_transitions(
    table: Table,
    rewards: Table | None,
    given: dict[str, str | None],
    blank: str | None,
    named: Collection[str],
) -> Transitions:
    """`given` may name the columns of state, action, next_state, reward, cost, count and done.

    `named` are the states that the user called ends or restarts, which are then no blanks.
    """
    keys = [table.column(role, given[role]) for role in KEYS]
    done = table.optional("done", given["done"])
    count = (
        None if is_word(table, given["count"], NONE) else table.optional("count", given["count"])
    )
    reward_column, sign = _reward_column(rewards or table, given, own_table=rewards is not None)
    numbers = [column for column in (done, None if rewards else reward_column) if column]
    repeats = Repeats.create(table, None, weights_given=bool(count or given["count"]))
    counts = [count] if count else []
    rows = table.read(
        labels=keys, numbers=numbers, counts=counts, words=repeats.weights,
        event_ids=repeats.event_id,
    )  # fmt: skip
    repeats.check_weights(table, rows, None)
    # Rows that share an id and differ are the steps of one machine or episode.
    if (kept := repeats._replace(unit_given=True).originals(table, rows)) is not None:
        copies = len(rows) - kept.size
        _log.info("%s: left out %d copies with the same %r", table.name, copies, repeats.event_id)
        rows = rows.keep(kept)
    for role in KEYS:
        check_spellings(table, rows, role)
    weights = rows.numbers(count, 0, checks.MAX_COUNT, whole=True) if count else np.ones(len(rows))
    if not weights.any():
        raise InputError(f"{table.name}: every {count} is 0")
    ended = rows.numbers(done, 0, 1, whole=True) > 0 if done else np.zeros(len(rows), bool)
    blanks = _blank_next_states(rows, keys, named, blank, (weights > 0) & ~ended)
    ended |= blanks
    if not (used := (weights > 0) & ~(blanks & (blank == "skip"))).all():
        if not used.any():
            raise InputError(f"{table.name}: every {keys[2]} is blank")
        rows, weights, ended = rows.keep(used), weights[used], ended[used]

    states, origins, next_states = _common_states(rows, keys[0], keys[2], ended)
    actions = rows.labels(keys[1]).in_order()
    logged = states, actions.names, rows.coded[keys[2]].names
    reward_table = RewardTable.read(rewards, table, reward_column, logged) if rewards else None
    names = actions.names + (reward_table.other_actions(actions.names) if reward_table else [])
    shape = len(states), len(names)
    if shape[0] * shape[1] > MAX_PAIRS:
        raise InputError(
            f"{table.name} has {shape[0]:,} states and {shape[1]:,} actions, and a plan can have "
            f"{MAX_PAIRS:,} pairs at most; put the states into bins"
        )

    pairs = origins * shape[1] + actions.codes
    if reward_table is None:
        available, listed = np.ones(shape, bool), np.full(shape, np.nan)
        earned = rows.numbers(reward_column)
    else:
        available, listed = reward_table.by_pair(states, names)
        earned = reward_table.by_row(rows, keys)
    if not (reward_table and reward_table.keyed[0]):
        # Nothing then says that a state which was never left has any actions.
        never_left = np.bincount(origins, minlength=shape[0]) == 0
        available[never_left], listed[never_left] = False, np.nan
    cells, indices = group(pairs * (shape[0] + 1) + np.where(ended, shape[0], next_states))
    if not (count or given["count"]) and cells.size == len(rows):
        _refuse_summary(table)
    stats = pool(ArmStats.from_sums(weights, sign * weights * earned, np.zeros(len(rows))), indices)
    return Transitions(
        states, names, *np.divmod(cells, shape[0] + 1), stats, available, sign * listed, sign
    )


def _blank_next_states(
    rows: Rows, keys: list[str], named: Collection[str], blank: str | None, needed: Bools
) -> Bools:
    """A query that looks one row ahead leaves a blank after each history, finished or not."""
    states, (names, codes) = {*rows.coded[keys[0]].names, *named}, rows.coded[keys[2]]
    blanks = np.array([name in ("", *NO_LABEL) and name not in states for name in names])[codes]
    if (blanks := blanks & needed).any() and blank is None:
        raise rows.error(
            int(blanks.argmax()),
            f"{keys[2]} is blank; say {option('blank', 'skip')} if the log merely stops there, or "
            f"{option('blank', 'end')} if the episode ended",
        )
    return np.asarray(blanks)


def _refuse_summary(table: Table) -> None:
    """Where no transition comes twice, another column may say how much each one counts."""
    if found := table.candidates("probability"):
        raise InputError(
            f"{table.name} gives each transition once, with {found[0]!r}: that is a model, not a "
            "log; use `sortes solve`"
        )
    if found := table.candidates("trials"):
        raise InputError(
            f"{table.name} gives each transition once; if {found[0]!r} says how often it happened, "
            f"say {option('count', found[0])}"
        )


def _reward_column(
    table: Table, given: dict[str, str | None], own_table: bool
) -> tuple[str, float]:
    """The column of rewards or of costs, and the sign that makes it a reward."""
    roles = [role for role in ("reward", "cost") if given[role] is not None]
    roles = roles or [role for role in ("reward", "cost") if table.candidates(role)]
    either = f"{option('reward')} or {option('cost')}"
    if len(roles) > 1:
        raise InputError(f"{table.name} has rewards and costs; name one with {either}")
    if not roles and not own_table:
        raise InputError(
            f"{table.name} has no rewards: name their column with {either}, "
            f"or give a table of state, action and reward with {option('rewards')}"
        )
    role = roles[0] if roles else "reward"
    return table.column(role, given[role]), 1.0 if role == "reward" else -1.0


def _common_states(
    rows: Rows, state: str, next_state: str, ended: Bools
) -> tuple[list[Label], Ints, Ints]:
    """One numbering for both columns. What follows the end of an episode is not a state."""
    origins, going_on = rows.labels(state), rows.keep(~ended) if ended.any() else rows
    next_states = going_on.labels(next_state).spelled_as(origins)
    left = {str(name) for name in origins.names}
    folded = {name.casefold(): name for name in left}
    for name in map(str, next_states.names):
        if name not in left and name.casefold() in folded:
            raise going_on.error(
                int(next_states.equal_to(name).argmax()),
                f"the next state {name!r} is never left; is it {folded[name.casefold()]!r}?",
            )
    known = {str(name): name for name in (*next_states.names, *origins.names)}
    order = list(dict.fromkeys(map(str, (*origins.names, *next_states.names))))
    merged = Categorical(
        [known[name] for name in order], np.arange(len(order), dtype=np.int32)
    ).in_order()
    indices = dict(zip(order, merged.codes.tolist(), strict=True))

    def renumbered(column: Categorical) -> Ints:
        return np.array([indices[str(name)] for name in column.names], np.int64)[column.codes]

    after = np.zeros(len(rows), np.int64)
    after[~ended] = renumbered(next_states)
    return merged.names, renumbered(origins), after
