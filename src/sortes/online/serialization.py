"""The parts that the saved forms share: the agent's name, and a copy of its state.

A saved form gives what was learned as sums and counts, which any release can start from. Beside
them it holds the state's own arrays, so that the release that wrote them goes on exactly where it
was: in the middle of an epoch, say, or between two steps of forgetting.
"""

import base64
import functools
import math
import sys
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortes.agents.registry import AGENTS
from sortes.core.errors import PARSE_ERRORS, InputError, short_repr
from sortes.core.jit.marks import is_ours
from sortes.core.settings import split_spec
from sortes.interfaces.base import Agent
from sortes.interfaces.capabilities import Indexes, offers

Parts = list[tuple[str, Any]]
_CONSTANT = int | float | np.generic | None


def write_agent(agent: Agent) -> dict[str, str]:
    owner = type(agent)
    written = {"agent": agent.spec(defaults=True)}
    if not is_ours(owner):
        written["agent_class"] = f"{owner.__module__}:{owner.__name__}"
    return written


def read_agent(contents: dict[str, Any]) -> Agent:
    """A user's own class must be imported already: a saved file never decides what code runs."""
    if "agent_class" not in contents:
        return _built_in(contents["agent"])
    module, _, name = contents["agent_class"].partition(":")
    owner = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if not (isinstance(owner, type) and issubclass(owner, Agent)):
        raise InputError(
            f"its agent is the class {short_repr(name)} of {short_repr(module)}; import that first"
        )
    return owner.from_options(split_spec(contents["agent"])[1])


def saved_parts(state: Any) -> Parts:
    """Raises InputError if they could not be checked at loading."""
    return list(_saved_parts(state, "state", set()))


def write_state(parts: Parts, basis: bytes) -> dict[str, Any]:
    """The arrays of a state. `basis` is what they follow from, and must be the same at loading."""
    arrays: dict[str, NDArray[Any]] = {}
    for path, part in parts:
        if isinstance(part, np.ndarray):
            arrays[path] = part
        elif isinstance(part, Indexes):
            arrays[path] = part.array
        else:
            arrays |= {f"{path}.{name}": array for name, array in part.state_dict().items()}
    data = b"".join(array.tobytes() for array in arrays.values())
    return {
        "arrays": [[path, array.dtype.str, list(array.shape)] for path, array in arrays.items()],
        "data": base64.b64encode(data).decode(),
        "crc32": zlib.crc32(data, zlib.crc32(basis)),
    }


def read_state(state: Any, saved: Any, basis: bytes) -> bool:
    """Fill a new state from `write_state`, and say whether the two fitted.

    If they did not, the state may be partly filled, and must be dropped.
    """
    try:
        data = base64.b64decode(saved["data"], validate=True)
        if saved["crc32"] != zlib.crc32(data, zlib.crc32(basis)):
            return False
        arrays, offset = {}, 0
        for path, dtype, shape in saved["arrays"]:
            arrays[path] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[path].nbytes
        for path, part in saved_parts(state):
            if offers(part, "load_state_dict"):
                names = part.state_dict()
                part.load_state_dict({name: arrays.pop(f"{path}.{name}") for name in names})
            else:
                _fill(part, arrays.pop(path))
    except PARSE_ERRORS:
        return False
    return not arrays


@functools.lru_cache(maxsize=64)
def _built_in(spec: str) -> Agent:
    return AGENTS.resolve(spec)


def _fill(part: Indexes | NDArray[Any], given: NDArray[Any]) -> None:
    array = part.array if isinstance(part, Indexes) else part
    if (given.shape, given.dtype.str) != (array.shape, array.dtype.str):
        raise ValueError("an array has another shape")
    if isinstance(part, Indexes) and not ((part.low <= given) & (given <= part.high)).all():
        raise ValueError("an index is out of range")
    array[...] = given.view(array.dtype)


def _saved_parts(
    part: Any, path: str, seen: set[int], checked: bool = False
) -> Iterator[tuple[str, Any]]:
    """Each array, `Indexes` and part that loads itself, once.

    A user's own code is `checked` for indexes out of bounds, so its integers need no range.
    """
    if isinstance(part, np.ndarray):
        if part.flags.writeable and id(part) not in seen:
            if not (checked or _holds_no_integers(part.dtype)):
                raise InputError(f"{path} holds indexes, and no state_dict gives their range")
            seen.add(id(part))
            yield path, part
    elif isinstance(part, Indexes) or offers(part, "load_state_dict"):
        yield path, part
    elif isinstance(part, tuple) or offers(part, "state_dict"):
        if type(part) is not tuple:
            checked = not is_ours(type(part))
        for name, member in _members(part):
            if not isinstance(member, _CONSTANT):
                yield from _saved_parts(member, f"{path}.{name}", seen, checked)
    else:
        raise InputError(f"{path} is a {type(part).__name__} with no method state_dict")


def _members(part: Any) -> Any:
    if offers(part, "state_dict"):
        return part.state_dict().items()
    return zip(getattr(part, "_fields", range(len(part))), part, strict=True)


def _holds_no_integers(dtype: np.dtype[Any]) -> bool:
    if dtype.names:
        return all(_holds_no_integers(dtype[name]) for name in dtype.names)
    return dtype.kind in "bf"
