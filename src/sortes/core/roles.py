"""Finding which of a file's columns or arrays plays which role, by their usual names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sortes.core.errors import InputError, option


class Roles(ABC):
    """Each role goes to the name that the user gave, or else to the only one that suits it."""

    def __init__(self, name: str, names: Iterable[str]) -> None:
        self.name = name
        """The file, as messages call it."""
        self._names = list(names)
        self.taken: dict[str, str] = {}
        """The name that each role has been given."""
        self.guessed: set[str] = set()
        """The roles that the user left to be found."""

    @abstractmethod
    def named(self, name: Any) -> str:
        """The name that a user means by `name`. An unknown one is refused."""

    @abstractmethod
    def _usual(self, role: str, names: Sequence[str]) -> list[str]:
        """Those of `names` that are usual for `role`."""

    def unused(self) -> list[str]:
        taken = set(self.taken.values())
        return [name for name in self._names if name not in taken]

    def candidates(self, role: str) -> list[str]:
        """The names, not yet taken, that are usual for `role`."""
        return self._usual(role, self.unused())

    def optional(
        self, role: str, given: Any = None, fits: Callable[[str], bool] | None = None
    ) -> str | None:
        """Take the name `given`, or the only usual one, or the only one that `fits`, if any."""
        found = self.candidates(role) if given is None else [self.named(given)]
        if not found and fits is not None:
            found = list(filter(fits, self.unused()))
        if len(found) > 1:
            raise InputError(
                f"{self.name}: the {spoken(role)} could be in {' or '.join(map(repr, found))}; "
                f"say which with {option(role)}"
            )
        for other, name in self.taken.items():
            if found == [name] and other != role:
                raise InputError(
                    f"{name!r} cannot be both the {spoken(other)} and the {spoken(role)}"
                )
        if found:
            self.taken[role] = found[0]
            self.guessed |= {role} if given is None else set()
        return next(iter(found), None)

    def cost(self, reward: Any, cost: Any) -> str | None:
        """The name of the costs, for a model that has them in place of rewards."""
        both_usual = self.candidates("cost") and self.candidates("reward")
        if reward is None and cost is None and both_usual:
            either = f"{option('reward')} or {option('cost')}"
            raise InputError(f"{self.name} has rewards and costs; say which with {either}")
        return self.optional("cost", cost) if reward is None else None

    def took(self) -> str:
        """What was taken for what, for the user to check."""
        took = ", ".join(f"{name!r} as {spoken(role)}" for role, name in self.taken.items())
        return f"{self.name}: took {took}"


def spoken(role: str) -> str:
    return role.replace("_", " ")
