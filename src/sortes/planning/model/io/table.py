"""Reading a model from an .npz file or from a table."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Ints
from sortes.core.errors import InputError, option, unknown
from sortes.core.labels import Label
from sortes.planning.model.io.npz import read_archive
from sortes.planning.model.terminal_states import with_self_loops, with_terminal_state
from sortes.planning.model.validation import CheckedModel, from_columns


def read_model(
    source: Any,
    *,
    reward: str | None = None,
    cost: str | None = None,
    start: Label | None = None,
    transitions: str | None = None,
    actions_first: bool | None = None,
    **table_options: Any,
) -> CheckedModel:
    """An MDP from an .npz file, or from a table with a row for each outcome.

    Arrays and columns with usual names are found; `transitions`, `reward` and `cost` name others.
    `start` is a state, or an array of the file; `actions_first` says that its transitions are
    (A, S, S). For tables there are also `state`, `action`, `next_state`, `probability` and `done`,
    which name columns; `ends`, the states that need no rows; and the reader's `where`, `sheet` and
    `decimal`.
    """
    if reward is not None and cost is not None:
        raise InputError("name the rewards or the costs, not both")
    table_options = {key: value for key, value in table_options.items() if value is not None}
    if isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".npz"):
        if table_options:
            raise InputError(f"{next(iter(table_options))} is for tables, not for .npz files")
        return read_archive(source, transitions, reward, cost, start, actions_first)
    if actions_first:
        raise InputError(f"{option('actions_first')} is for .npz files, not for tables")
    if transitions is not None:
        raise InputError("transitions names an array of an .npz file; a table has a probability")
    return _read_table(source, reward, cost, start, **table_options)


def _read_table(
    source: Any,
    reward: str | None,
    cost: str | None,
    start: Label | None,
    *,
    state: str | None = None,
    action: str | None = None,
    next_state: str | None = None,
    probability: str | None = None,
    done: str | None = None,
    ends: Any = (),
    where: Any = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> CheckedModel:
    from sortes.tables import read_table

    table = read_table(source, where=where, sheet=sheet, decimal=decimal)
    state, action = table.column("state", state), table.column("action", action)
    next_state = table.column("next_state", next_state)
    probability, done = table.column("probability", probability), table.optional("done", done)
    cost = table.cost(reward, cost)
    paid = cost or table.column("reward", reward)
    numbers = [probability, paid, *filter(None, [done])]
    rows = table.read(labels=[state, action, next_state], numbers=numbers)

    finished = np.zeros(len(rows), bool) if done is None else _is_marked(rows, done)
    origins, after = rows.labels(state), rows.coded[next_state]
    if (unsaid := after.equal_to("") & ~finished).any():
        raise rows.error(int(unsaid.argmax()), f"{next_state} is empty")
    after = after.spelled_as(origins)
    _check_spelling(rows, origins, after)
    # A row that is done needs no next state, and any will do in its place.
    after = after._replace(names=[origins.names[0] if n == "" else n for n in after.names])
    states, (sources, next_states) = _numbered(origins, after)
    actions, (chosen,) = _numbered(rows.labels(action))
    probs, rewards = rows.numbers(probability, 0, 1.001), rows.numbers(paid, -np.inf, np.inf)
    columns = sources, chosen, next_states, probs, rewards
    indices = {str(name): index for index, name in enumerate(states)}
    declared = [_index("end", name, indices) for name in checks.one_or_several("ends", ends)]
    stuck = ~np.isin(next_states, sources)
    if (cut_off := stuck & ~finished & ~np.isin(next_states, declared)).any():
        name = states[next_states[cut_off.argmax()]]
        raise rows.error(
            int(cut_off.argmax()),
            f"the next state {name!r} has no rows of its own; "
            f"if it is an end, say so with {option('ends', flag='--end')}",
        )
    first = 0 if start is None else _index("start state", start, indices)
    columns, states = with_terminal_state(columns, finished, states)
    columns = with_self_loops(columns, np.unique(next_states[stuck]), np.arange(len(actions)))
    try:
        return from_columns(*columns, states, actions).checked(states[first], minimize=bool(cost))
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None


def _is_marked(rows: Any, column: str) -> Bools:
    """An empty cell is false."""
    marks = np.nan_to_num(rows.values[column])
    rows.require((marks >= 0) & (marks <= 1), column, "must be true or false")
    return np.asarray(marks > 0)


def _check_spelling(rows: Any, origins: Any, after: Any) -> None:
    """A slip in a state's name would take an action from it, and give that to a new state."""
    twins = origins.look_alikes() or ()
    for name, other in zip(twins, reversed(twins), strict=True):
        if name not in after.names:
            raise rows.error(
                int(origins.equal_to(name).argmax()),
                f"nothing leads to the state {name!r}; spell it {other!r}, or less like that",
            )


def _numbered(*columns: Any) -> tuple[Sequence[Label], list[Ints]]:
    """The names in these columns, whole numbers in order and others as they come; and the codes."""
    texts = [[str(name) for name in column.names] for column in columns]
    names: list[Any] = list(dict.fromkeys(text for column in texts for text in column))
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        names = sorted(map(int, names))
    indices = {str(name): index for index, name in enumerate(names)}
    recoded = (np.array([indices[text] for text in column]) for column in texts)
    return names, [new[column.codes] for new, column in zip(recoded, columns, strict=True)]


def _index(what: str, name: Any, indices: dict[str, int]) -> int:
    from sortes.tables import spelled

    if (text := spelled(name)) not in indices:
        raise unknown(what, name, indices)
    return indices[text]
