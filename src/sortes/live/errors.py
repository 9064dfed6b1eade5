"""The ways in which a live call can fail that a caller may want to tell apart."""

from sortes.core.errors import InputError, SortesError


class NotFoundError(InputError):
    """There is no such experiment, decision or unit."""


class NoExperimentError(NotFoundError):
    """There is no experiment of that name. The message names those that there are."""


class ConflictError(InputError):
    """The request contradicts what is already stored."""


class StoreError(SortesError):
    """The database failed. The call was stored whole or not at all, and is safe to retry."""


class BusyError(StoreError):
    """Another writer holds the lock, and nothing was stored."""


class UnreachableError(StoreError):
    """The database server does not answer, or is still starting."""
