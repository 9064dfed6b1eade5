"""The ways in which a live call can fail that a caller may want to tell apart."""

from sortes.core.errors import InputError, SortesError


class NotFoundError(InputError):
    """There is no such experiment or decision."""


class ConflictError(InputError):
    """The request contradicts what is already stored."""


class StoreError(SortesError):
    """The database failed. The call was stored whole or not at all, and is safe to retry."""
