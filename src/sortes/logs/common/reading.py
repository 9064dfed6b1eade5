"""What every job on a bandit's log must see to: its reward, its blanks, and its experiments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools
from sortes.core.errors import InputError, option, short_repr
from sortes.core.roles import spoken
from sortes.logs.common.export_format import STAND_IN, UNCOUNTED, WAITING
from sortes.logs.common.grouping import group
from sortes.logs.common.repeats import NONE, Repeats
from sortes.tables import Categorical, Rows, Table, spelled
from sortes.tables.columns import MISSING, NotANumberError
from sortes.tables.inference import column_names
from sortes.tables.inference.sentinels import find_sentinel

_BLANKS = [*MISSING, "-", "–", "—"]
# What analytics tools, spreadsheets and databases write where a label is missing.
NO_LABEL = ["(not set)", "(blank)", "(empty)", "--", "#N/A", "\\N", "NULL", "NaN", "nan"]


@dataclass(frozen=True)
class Spelling:
    """How a table writes its outcomes."""

    blank: str | None = None
    """Whether a blank outcome counts as "zero", or its row is to "skip"."""
    success_value: Any = None
    """The word for a reward of 1. Any other is then 0."""
    missing: Any = None
    """The numbers that stand for a blank reward, or the word none."""

    def __post_init__(self) -> None:
        if self.blank is not None:
            checks.one_of("meaning of a blank", self.blank, ("zero", "skip"))

    def sentinels(self) -> list[float]:
        given = [] if self.missing is None else checks.one_or_several("numbers", self.missing)
        try:
            return [float(spelled(number)) for number in given if spelled(number) != NONE]
        except ValueError:
            cause = f"takes numbers or the word {NONE}, not {short_repr(self.missing)}"
            raise InputError(f"{option('missing')} {cause}") from None


class Log(NamedTuple):
    rows: Rows
    experiments: Categorical
    notes: list[str]


def take_reward(
    table: Table, reward: str | None, cost: str | None, minimize: bool | None, advice: str = ""
) -> tuple[str, bool]:
    """The column of rewards or of costs, and whether less of it is better."""
    if minimize is not None:
        minimize = checks.flag("minimize", minimize)
    if cost is not None and (reward is not None or minimize is False):
        other = option("minimize", False) if reward is None else option("reward")
        raise InputError(f"{option('cost')} cannot go with {other}")
    only_costs = reward is None and table.candidates("cost") and not table.candidates("reward")
    if cost is not None or only_costs:
        return table.column("cost", cost), minimize is not False
    column = table.column("reward", reward, advice=advice)
    if minimize is None and column_names.candidates("cost", [column]):
        raise InputError(
            f"{table.name}: if less of {column!r} is better, say {option('cost', column)} in place "
            f"of {option('reward')}; if more is, add {option('minimize', False)}"
        )
    return column, bool(minimize)


def read_log(
    table: Table,
    spelling: Spelling,
    repeats: Repeats,
    *,
    reward: str | None,
    outcomes: Sequence[str] = (),
    by: Sequence[str] = (),
    pool: bool = False,
    keep_waiting: bool = False,
    **request: Any,
) -> Log:
    """Read as `Table.read` does, but mix experiments only if told to `pool` them.

    `reward` and the other `outcomes` are among the request's numbers and counts. They come back
    with no blank, unless it is a reward that is still due and `keep_waiting` is set.
    """
    identifiers = [] if pool else table.candidates("experiment")
    status = table.candidates("status")[:1] if reward else []
    required = [*(table.taken[role] for role in ("arm", "period") if role in table.taken), *by]
    request["labels"] = [*request["labels"], *by, *identifiers, *status]
    request |= {"words": list(repeats.weights), "event_ids": repeats.event_id}
    rows, notes = _read(table, spelling, reward, outcomes, request)
    if not by:
        check_spellings(table, rows, "arm")

    for word, what in ((UNCOUNTED, "made after the end"), (STAND_IN, "stand-ins")):
        if status and word in rows.coded[status[0]].names:
            left_out = rows.coded[status[0]].equal_to(word)
            if left_out.all():
                raise InputError(f"{table.name}: all its decisions are left out as {what}")
            notes.append(f"Decisions left out as {what}: {rows.count(left_out):,}.")
            rows = rows.keep(~left_out)
    due = np.zeros(len(rows), bool)
    if reward and status and WAITING in rows.coded[status[0]].names:
        due = rows.coded[status[0]].equal_to(WAITING) & np.isnan(rows.values[reward])
        if due.all():
            raise InputError(f"{table.name}: every decision is still waiting for its reward")
    columns = [*outcomes, reward] if reward else outcomes
    skipped = _fill_blanks(rows, spelling.blank, columns, required, table.taken.get("period"), due)
    skipped |= _without_arm(table, rows, spelling.blank)
    if skipped.any():
        notes.append(f"Rows left out for a blank cell: {rows.count(skipped):,}.")
    if due.any() and not keep_waiting:
        notes.append(f"Decisions left out as still waiting for a reward: {rows.count(due):,}.")
        skipped |= due
    if skipped.all():
        raise InputError(f"{table.name}: every row has a blank cell")
    if skipped.any():
        rows = rows.keep(~skipped)
    experiments = _experiments(rows, by, identifiers)
    if (kept := repeats.originals(table, rows, experiments.codes)) is not None:
        copies = len(rows) - kept.size
        notes.append(f"Rows left out as copies with the same {repeats.event_id!r}: {copies:,}.")
        rows, experiments = rows.keep(kept), experiments.keep(kept)
    return Log(rows, experiments, notes)


def check_spellings(table: Table, rows: Rows, role: str) -> None:
    """One arm, state or action spelled in two ways would have its rows split between two."""
    column = table.taken[role]
    labels = rows.coded[column]
    pair = labels.look_alikes() if role in table.guessed else None
    if pair and rows.count(np.ones(len(rows), bool)) > len(labels.names):
        raise rows.error(
            int(labels.equal_to(pair[0]).argmax()),
            f"the {spoken(role)} {short_repr(pair[0])} looks like {short_repr(pair[1])}; spell "
            f"them alike, or say {option(role, column)} if they are different",
        )


def _read(
    table: Table,
    spelling: Spelling,
    reward: str | None,
    outcomes: Sequence[str],
    request: dict[str, Any],
) -> tuple[Rows, list[str]]:
    worded = spelling.success_value is not None
    if (worded or spelling.sentinels()) and not reward:
        given = option("success_value" if worded else "missing")
        raise InputError(f"{given} is for rows of events, not for counts")
    if worded:
        request["numbers"] = [column for column in request["numbers"] if column != reward]
        request["words"].append(reward)
    try:
        rows = table.read(**request, gaps=_BLANKS if spelling.blank else [""])
    except NotANumberError as error:
        if error.column in (reward, *outcomes) and error.text.strip().lower() in _BLANKS:
            raise InputError(f"{error}; {_blank_advice()}") from None
        if error.column == reward and not any(map(str.isdigit, error.text)):
            advice = f"give the word that means success with {option('success_value')}"
            raise InputError(f"{error}; {advice}") from None
        raise
    if worded and reward:
        return _from_words(rows, reward, spelling.success_value)
    if reward:
        _blank_sentinels(rows, reward, spelling)
    return rows, []


def _blank_sentinels(rows: Rows, column: str, spelling: Spelling) -> None:
    """Blank the numbers that the user calls missing, and ask about any other that seems to be."""
    if known := spelling.sentinels():
        if spelling.blank is None:
            raise InputError(f"{option('missing')} makes cells blank; {_blank_advice()}")
        rows.values[column] = np.where(
            np.isin(rows.values[column], known), np.nan, rows.values[column]
        )
    elif spelling.missing:
        return
    if (number := find_sentinel(rows.values[column])) is not None:
        raise rows.error(
            int((rows.values[column] == number).argmax()),
            f"{column} has {number:.0f}, which is unlike its other numbers; if it is real, say "
            f"{option('missing', NONE)}; if it stands for a blank, add "
            f"{option('missing', int(number))}, and {_blank_advice()}",
        )


def _without_arm(table: Table, rows: Rows, blank: str | None) -> Bools:
    """Refuse the rows whose arm is a placeholder, or return them as the ones to skip."""
    column, missing = table.taken["arm"], np.zeros(len(rows), bool)
    arms = rows.coded[column]
    for name in (name for name in NO_LABEL if name in arms.names and column not in table.filters):
        missing |= arms.equal_to(name)
        if blank != "skip":
            raise rows.error(
                int(missing.argmax()),
                f"{name!r} looks like no arm; leave out such rows with {option('blank', 'skip')}, "
                f"or name each arm to keep with {option('where', {column: 'ARM'})}",
            )
    return missing


def _from_words(rows: Rows, column: str, success_value: Any) -> tuple[Rows, list[str]]:
    names, codes = rows.coded[column]
    words = [str(name).casefold() for name in names]
    success = spelled(success_value).strip().casefold()
    failures = [word for word in dict.fromkeys(words) if word not in (success, *_BLANKS)]
    if success not in words:
        raise InputError(
            f"{rows.source.name}: {column} is never {short_repr(success_value)}; "
            f"it holds {', '.join(map(short_repr, names[:10]))}"
        )
    if column in names and column.casefold() != success:
        row = int(rows.coded[column].equal_to(column).argmax())
        raise rows.error(row, "this repeats the names of the columns; delete it")
    # "None" is a likelier word for a failure than for a blank.
    blanks = set(_BLANKS) - {success, "none"}
    rewards = np.array([np.nan if word in blanks else word == success for word in words], float)
    listed = ", ".join(map(short_repr, failures[:10])) + (", ..." if len(failures) > 10 else "")
    notes = [f"These counted as failures: {listed}."] if len(failures) > 1 else []
    return replace(rows, values=rows.values | {column: rewards[codes]}), notes


def _fill_blanks(
    rows: Rows,
    blank: str | None,
    outcomes: Sequence[str],
    labels: Sequence[str],
    period: str | None,
    due: Bools,
) -> Bools:
    """Make blank outcomes zero, or refuse them, or return their rows as the ones to skip."""
    skipped = np.zeros(len(rows), bool)
    if blank == "zero" and len(outcomes) > 1:
        # A row with no counts at all is a footer, and no arm that was never tried.
        skipped |= np.isnan([rows.values[column] for column in outcomes]).all(axis=0)
    for column in outcomes:
        blanks = np.isnan(rows.values[column])
        if not blanks.any():
            continue
        blanks &= ~due
        if blank == "zero":
            rows.values[column] = np.where(blanks, 0, rows.values[column])
        elif blank == "skip":
            skipped |= blanks
        elif blanks.any():
            cause = f"{column} must be a number, not an empty cell or NaN; {_blank_advice()}"
            raise rows.error(int(blanks.argmax()), cause)
    for column in labels:
        if "" in rows.coded[column].names:
            blanks = rows.coded[column].equal_to("")
            if blank != "skip":
                advice = f"fill it in, or leave out such rows with {option('blank', 'skip')}"
                if column == period:
                    # A time that only buyers have must not cost the others their rows.
                    advice = f"ignore the periods with {option('pool', True)}, {advice}"
                elif blank == "zero":
                    advice += f", or name each to keep with {option('where', {column: 'NAME'})}"
                raise rows.error(int(blanks.argmax()), f"{column} is empty; {advice}")
            skipped |= blanks
    return skipped


def _blank_advice() -> str:
    return (
        f"say {option('blank', 'zero')} if such a cell means 0, "
        f"or {option('blank', 'skip')} to leave out its row"
    )


def _experiments(rows: Rows, by: Sequence[str], identifiers: Sequence[str]) -> Categorical:
    experiments = Categorical([""], np.zeros(len(rows), np.int32))
    for index, column in enumerate(by):
        experiments = _joined(experiments, rows.labels(column)) if index else rows.labels(column)
    for column in identifiers:
        found = rows.coded[column]
        if len(found.names) > 1 and len(_joined(experiments, found).names) > len(experiments.names):
            raise InputError(
                f"{rows.source.name} holds {len(found.names):,} experiments, in the column "
                f"{column!r}; pick one with {option('where', {column: found.names[0]})}, "
                f"or analyze each with {option('by', column)}"
            )
    return experiments


def _joined(first: Categorical, second: Categorical) -> Categorical:
    keys, codes = group(first.codes.astype(np.int64) * len(second.names) + second.codes)
    pairs = zip(*np.divmod(keys, len(second.names)), strict=True)
    return Categorical(
        [f"{first.names[i]} / {second.names[j]}" for i, j in pairs], codes.astype(np.int32)
    )
