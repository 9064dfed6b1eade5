"""Finding the agent or environment that a spec names, among ours or in a user's file."""

import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

from sortes.core import files
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.settings import Settings, split_spec

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Registry(Generic[S]):
    """The subclasses of `base` that `package` exports. Each is imported only when asked for."""

    what: str
    package: str
    base: type[S]

    def classes(self) -> dict[str, type[S]]:
        package = importlib.import_module(self.package)
        members = (getattr(package, name) for name in package.__all__)
        return {member.name: member for member in members if self._is_entry(member)}

    def resolve(self, given: S | str | Mapping[str, Any], *, allow_files: bool = False) -> S:
        """An object, a spec, or a mapping of `name` and settings, as an object.

        `allow_files` admits `mine.py:MyClass:key=value`, which runs that file. Never set it for a
        spec that comes from saved data or a request.
        """
        if isinstance(given, self.base):
            return given
        if isinstance(given, str):
            name, options = split_spec(given)
        elif isinstance(given, Mapping) and isinstance(given.get("name"), str):
            name, options = given["name"], {k: v for k, v in given.items() if k != "name"}
        else:
            raise InputError(
                f"an {self.what} must be a spec or an instance of sortes.{self.base.__name__}, "
                f"not {short_repr(given)}"
            )
        return self.find(name, allow_files=allow_files).from_options(options)

    def find(self, name: str, *, allow_files: bool = False) -> type[S]:
        in_file = re.fullmatch(r"(.+\.py)(?::(\w+))?", name) if allow_files else None
        return self._find_in_file(*in_file.groups()) if in_file else self._find(name)

    def _find(self, name: str) -> type[S]:
        if ":" in name and ".py" not in name:
            raise InputError(f"write each setting as key=value, in {short_repr(name)}")
        package = importlib.import_module(self.package)
        for exported in package.__all__:
            if _letters(exported) == _letters(name) and self._is_entry(getattr(package, exported)):
                return getattr(package, exported)  # type: ignore[no-any-return]
        raise unknown(self.what, name, self.classes())

    def _find_in_file(self, path: str, name: str | None) -> type[S]:
        module = _import_file(files.existing(path).resolve())
        defined = {
            key: member
            for key, member in vars(module).items()
            if self._is_entry(member) and member.__module__ == module.__name__
        }
        if name is None and len(defined) != 1:
            raise InputError(
                f"{path} defines {len(defined)} subclasses of sortes.{self.base.__name__}; "
                f"it needs one, or a choice such as {path}:{next(iter(defined), 'MyClass')}"
            )
        if name is not None and name not in defined:
            raise unknown(f"{self.what} in {path}", name, defined)
        return defined[name or next(iter(defined))]  # type: ignore[no-any-return]

    def _is_entry(self, member: Any) -> bool:
        is_class = isinstance(member, type)
        return is_class and issubclass(member, self.base) and not inspect.isabstract(member)


def _letters(name: str) -> str:
    return re.sub(r"[-_]", "", name).lower()


def _import_file(path: Path) -> ModuleType:
    """Import a user's file as `import` would, so that its neighbours and workers can too."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name, source = path.stem, path.read_bytes()
    taken = (
        None if not name.isidentifier() or name == "__main__" else importlib.util.find_spec(name)
    )
    if taken is None or Path(taken.origin or "").resolve() != path:
        name = f"user_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    return run_as_module(name, path, source)


def run_as_module(name: str, path: Path, source: bytes) -> ModuleType:
    """The module of a user's file, run anew only if its source has changed."""
    if getattr(sys.modules.get(name), "__source__", None) == source:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # From source: a .pyc can miss an edit made within a second of the last.
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f"{path}, line {frames[-1].lineno}" if frames else path
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    vars(module)["__source__"] = source
    return module
