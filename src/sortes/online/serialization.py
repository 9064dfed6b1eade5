"""The saved form of the online classes: one JSON object that names its format and version."""

import json
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from sortes.core import checks, files
from sortes.core.errors import InputError


class Savable(ABC):
    """Saved data holds what was learned, in terms that do not depend on a compiled layout."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]

    def to_dict(self) -> dict[str, Any]:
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
        text = json.dumps(self.to_dict(), allow_nan=False)
        with files.replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles go through the saved form too."""
        return type(self).from_dict, (self.to_dict(),)

    @abstractmethod
    def _contents(self) -> dict[str, Any]:
        """Plain JSON values."""

    @classmethod
    @abstractmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        """Check every value: compiled code will trust the shapes and ranges."""
