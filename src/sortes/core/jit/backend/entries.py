"""Entry points: compiled code that Python calls, kept on disk."""

import functools
import gc
import logging
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from sortes.core.jit import marks
from sortes.core.jit.backend import cache, failures, registering
from sortes.core.jit.backend.linking import EntryCompiler, compile_helpers_as_parts
from sortes.core.jit.fingerprint import Fingerprint
from sortes.core.jit.marks import CompileError

_COLLECTION_THRESHOLD = 100_000

_dispatchers: dict[tuple[Any, ...], Any] = {}
_ours: dict["Entry", Any] = {}
_last_seen: dict[Any, Any] = {}


class Entry(NamedTuple):
    """`adapt(function, kinds)`, compiled for `signature`. `function` gets arguments of `kinds`."""

    function: Any
    kinds: tuple[Any, ...]
    signature: tuple[Any, ...]
    adapt: Callable[[Any, tuple[Any, ...]], FunctionType]
    nogil: bool

    def call(self) -> Any:
        """The compiled function: from memory, from disk, or compiled now."""
        # A user's globals and helpers may have changed since the last call. Ours are constants.
        if self in _ours:
            return _ours[self]
        with marks.compiling, global_compiler_lock:
            name, code = self._identify()
            key = name, self.signature
            if key not in _dispatchers:
                _dispatchers[key] = self._build(name, code)
            call = _dispatchers[key].overloads[self.signature].entry_point
            if all(map(marks.is_ours, self._roots())):
                _ours[self] = call
        return call

    def needs_compiling(self) -> bool:
        if self in _ours or numba.config.DISABLE_JIT:
            return False
        name, _ = self._identify()
        return (name, self.signature) not in _dispatchers and not cache.has(name)

    def _roots(self) -> list[Any]:
        return [self.function, *dict.fromkeys(_classes(self.kinds))]

    def _identify(self) -> tuple[str, Fingerprint]:
        code = Fingerprint(self._roots())
        identity = code.digest, code.lines(), self.kinds, self.signature, self.nogil
        code.cacheable &= all(map(_is_importable, _classes(self.signature)))
        # Such code may differ from its namesakes in what the digest cannot spell out.
        objects = () if code.cacheable else tuple(map(id, code.definitions))
        return cache.name_for(*map(str, (*identity, objects))), code

    def _build(self, name: str, code: Fingerprint) -> Any:
        body = self.adapt(self.function, self.kinds)
        body.__qualname__ = f"{self.function.__name__}_{name}"
        options = registering.options(self.function) | {"pipeline_class": EntryCompiler}
        dispatcher = numba.njit(nogil=self.nogil, **options)(body)
        if code.cacheable and not all(map(marks.is_ours, self._roots())):
            # Our own code needs none of what this imports, which takes a third of a second.
            dispatcher.targetctx.refresh()
        stored = cache.load(name) if code.cacheable else None
        if stored is not None:
            dispatcher.add_overload(stored)
            return dispatcher
        _announce()
        _forget_if_changed(code)
        registering.register_marked()
        compile_helpers_as_parts()
        try:
            _compile(dispatcher, self.signature)
        except Exception as error:
            raise CompileError(failures.explain(error, code.users_functions())) from error
        result = dispatcher.overloads[self.signature]
        if code.cacheable and all(map(_is_importable, _classes([result.signature.return_type]))):
            cache.save(name, result)
        return dispatcher


def specialized(function: Any, args: tuple[Any, ...]) -> Any:
    if numba.config.DISABLE_JIT:
        return getattr(function, "py_func", function)
    kinds = tuple(map(numba.typeof, args))
    return Entry(function, kinds, kinds, _twin, nogil=True).call()


def _twin(function: Any, kinds: tuple[Any, ...]) -> FunctionType:
    body = getattr(function, "py_func", function)
    return FunctionType(body.__code__, body.__globals__, None, body.__defaults__, body.__closure__)


def _forget_if_changed(code: Fingerprint) -> None:
    """Numba keeps each function as it first compiled it, with the globals of that moment."""
    if any(_last_seen.get(item, now) != now for item, now in code.definitions.items()):
        registering.forget_compiled()
        for dispatcher in code.dispatchers:
            dispatcher._reset_overloads()
    _last_seen.update(code.definitions)
    for item in code.definitions:
        # A method may have been replaced since its class was marked.
        if item in marks.methods:
            marks.compiled(item)


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    # Compiling makes millions of objects, which the collector would walk again and again.
    usual = gc.get_threshold()
    gc.set_threshold(*(count and max(count, _COLLECTION_THRESHOLD) for count in usual))
    try:
        dispatcher.compile(signature)
    finally:
        gc.set_threshold(*usual)


# CPython maps and unmaps 16 kB of stack whenever calls cross the end of the last, which Numba's
# do 100,000 times. A frame this large gets a piece of twice its size, in which they all fit.
_compile.__code__ = _compile.__code__.replace(co_stacksize=2**17)


@functools.cache
def _announce() -> None:
    logging.getLogger("sortes.compile").info("Compiling; later runs load the result from disk.")


def _is_importable(cls: type) -> bool:
    imported = getattr(sys.modules.get(cls.__module__), cls.__qualname__, None)
    return imported is cls and cls.__module__ != "__main__"


def _classes(kinds: Any) -> Iterator[type]:
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes(kind)
