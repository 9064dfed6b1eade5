"""What `Bandit`, `ContextualBandit`, `AssortmentBandit` and `Learner` have in common.

Each is an `OnlineAgent`, which checks a caller's names and values under its lock. It passes them on
as indexes to an `Engine`, which holds the agent's state and trusts them.
"""

import copy
import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from sortes.agents.registry import AGENTS
from sortes.core import checks, files, jit
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import tree
from sortes.core.jit.marks import is_ours
from sortes.interfaces.base import Agent, Problem
from sortes.interfaces.capabilities import offers
from sortes.interfaces.python_rng import PythonRng
from sortes.numerics.random.rng import Rng
from sortes.online import forks, serialization

TRIAL_CHOICES = 10_000


class OnlineAgent(ABC):
    """Its saved form is one JSON object, which names its format and version."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]

    def __init__(self, agent: Agent | str, seed: int | None) -> None:
        self._agent = AGENTS.resolve(agent)
        self._rng, self._lock = Rng.from_seed(checks.seed(seed)), threading.RLock()
        forks.watch(self, self._lock, self._rng if seed is None else None)

    def to_dict(self) -> dict[str, Any]:
        with self._lock:
            return {"format": self.FORMAT, "version": self.VERSION, **self._contents()}

    @classmethod
    def from_dict(cls, saved: Any, *, seed: int | None = None, source: str = "the data") -> Self:
        """Rebuild from `to_dict`. The random draws are new, unless `seed` fixes them."""
        if not isinstance(saved, dict) or str(saved.get("format")) != cls.FORMAT:
            raise InputError(f"{source} is not a saved {cls.__name__}")
        files.check_version(source, saved.get("version"), cls.VERSION)
        checks.seed(seed)
        with files.as_corrupt_file(source):
            return cls._from_contents(saved, seed)

    def save(self, path: files.PathLike) -> None:
        """Write a file for `sortes.load`. An earlier file is replaced whole or not at all."""
        text = json.dumps(self.to_dict(), allow_nan=False, check_circular=False)
        with files.replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles go through the saved form too."""
        return type(self).from_dict, (self.to_dict(),)

    @cached_property
    def _written_agent(self) -> dict[str, str]:
        return serialization.write_agent(self._agent)

    @abstractmethod
    def _contents(self) -> dict[str, Any]:
        """Plain JSON values. The lock is held."""

    @classmethod
    @abstractmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        """Check every value: compiled code will trust the shapes and ranges."""


class Engine:
    """An agent's state on one problem. Each call into it is compiled when first needed.

    A state that is an ordinary Python object runs through the same calls, interpreted.
    """

    def __init__(self, agent: Agent, problem: Problem, rng: Rng) -> None:
        agent.check_kind(problem)
        self.name, self.rng, self.state = agent.name, rng, agent.start(problem)
        self.whole_state: Any = self.state
        """What is saved: the state, and whatever a subclass keeps beside it."""
        self._saved_parts: serialization.Parts | None = None
        self._calls: dict[Any, Callable[..., Any]] = {}
        self.require("act", "update", to="play")
        self.is_plain = not jit.is_compiled(type(self.state), "act")
        if self.is_plain:
            self.rng = PythonRng(*rng)
        self._is_users = not is_ours(type(agent))
        if self._is_users and not self.is_plain:
            tree.check_state(self.state, type(self.state).__name__)

    def offers(self, method: str) -> bool:
        return offers(self.state, method)

    def require(self, *methods: str, to: str) -> None:
        for method in methods:
            if not self.offers(method):
                raise InputError(f"{self.name} cannot {to}: its state has no method {method}")

    def bind(self, function: Any, bound: Any, *examples: Any) -> Callable[..., Any]:
        """`function(bound, *args)` as a function of `args`, whose types are those of `examples`."""
        if function in self._calls:
            return self._calls[function]
        if self.is_plain:
            return partial(function, bound)
        try:
            call = jit.bind(function, bound, *examples)
        except jit.CompileError as error:
            raise InputError(f"{self.name} does not compile: {error}") from error
        self._calls[function] = partial(_blaming, self.name, call) if self._is_users else call
        return self._calls[function]

    def write_state(self, basis: bytes, optional: bool) -> dict[str, Any] | None:
        """Where the arrays could not be checked at loading, None if they are `optional`."""
        try:
            # A built-in state keeps its arrays, but a user's may replace them.
            if self._saved_parts is None or self._is_users:
                self._saved_parts = serialization.saved_parts(self.whole_state)
        except InputError as error:
            if optional:
                return None
            raise InputError(f"this agent cannot be saved: {error}") from None
        return serialization.write_state(self._saved_parts, basis)

    def count_choices(self, choose: Callable[[int], Ints], arms: int) -> Floats:
        """The share of each arm in many trial choices, which leave the state as it was."""
        state, rng = copy_state(self.state), tree.copy_of(self.rng)
        try:
            return np.bincount(choose(TRIAL_CHOICES), minlength=arms) / TRIAL_CHOICES
        finally:
            restore_state(self.state, state)
            jit.restore(self.rng, rng)


def copy_state(state: Any) -> Any:
    """Of a compiled state, or of an ordinary object."""
    return tree.copy_of(state) if isinstance(state, tuple) else copy.deepcopy(state)


def restore_state(state: Any, original: Any) -> None:
    if isinstance(state, tuple):
        jit.restore(state, original)
    else:
        state.__dict__ = copy.deepcopy(vars(original))


def _blaming(agent: str, call: Callable[..., Any], *args: Any) -> Any:
    """Compiled code has no traceback, so its errors are given the user's line."""
    try:
        return call(*args)
    except (InputError, IndexError) as error:
        line = jit.take_failed_line()
        raise InputError(f"{agent}: {error}" + (f" ({line})" if line else "")) from error
