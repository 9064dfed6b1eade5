"""Fast calls from Python: a state is laid out in memory in native form, and passed by address.

Numba would write code to unpack each of its arrays, which takes long to compile and to run.
"""

import functools
import struct
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple, Self, cast

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from sortes.core.jit import tree
from sortes.core.jit.backend import addresses
from sortes.core.jit.backend.entries import Entry
from sortes.core.jit.marks import CompileError, compiled

_STATES_HOLD = "a state holds numbers, arrays and other states"


class Binding(NamedTuple):
    """All that depends only on the types of a state and of the other arguments."""

    entry: Entry
    size: int
    leaves: list[tuple[int, Any]]
    """The offset of each array or constant in the native form, and its struct format or dtype."""

    @classmethod
    def create(cls, function: Any, args: tuple[Any, ...], nogil: bool) -> Self:
        try:
            kind, *others = map(numba.typeof, args)
        except ValueError as error:
            raise CompileError(f"{_STATES_HOLD}: {error}") from error
        entry = Entry(function, (kind, *others), (types.intp, *others), _taking_address, nogil)
        return cls(entry, addresses.size_of(kind), list(_native_leaves(kind, 0)))

    def bind(self, state: Any) -> Callable[..., Any]:
        if numba.config.DISABLE_JIT:
            return functools.partial(self.entry.function, state)
        memory = np.zeros(self.size // 8 + 1, np.uint64)
        native = memory.data.cast("B")
        for (_, value), (offset, form) in zip(tree.leaves(state), self.leaves, strict=True):
            if isinstance(form, struct.Struct):
                # The fields of Numba's ArrayModel. With no owner, it counts no references.
                header = 0, id(value), value.size, value.itemsize, value.ctypes.data
                form.pack_into(native, offset, *header, *value.shape, *value.strides)
            elif form is not None:
                native[offset : offset + form.itemsize] = form.type(value).tobytes()
        call = functools.partial(self.entry.call(), memory.ctypes.data)
        call.keeps_alive = state, memory  # type: ignore[attr-defined]
        return call


def _native_leaves(kind: Any, offset: int) -> Iterator[tuple[int, Any]]:
    if isinstance(kind, types.BaseTuple):
        for i, member in enumerate(kind):
            yield from _native_leaves(member, offset + addresses.offset_of(kind, i))
    elif isinstance(kind, types.Array):
        yield offset, struct.Struct(f"PPnnP{2 * kind.ndim}n")
    elif isinstance(kind, types.Number | types.Boolean | types.NoneType):
        yield offset, None if kind == types.none else as_dtype(kind)
    else:
        raise CompileError(f"{_STATES_HOLD}, not {kind}")


def _taking_address(function: Callable[..., Any], kinds: tuple[Any, ...]) -> FunctionType:
    """`function` with its first argument replaced by the address of one."""
    compiled(function)
    kind, arity = kinds[0], len(kinds) - 1

    @extending.intrinsic  # type: ignore[untyped-decorator]
    def run(typing: Any, address: Any, others: Any) -> Any:
        target = typing.resolve_value_type(function)
        inner = target.get_call_type(typing, (kind, *others), {})

        def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
            state = addresses.read(builder, builder.inttoptr(args[0], addresses.ADDRESS), kind)
            call = context.get_function(target, inner)
            context.add_linking_libs(call.libs)
            return call(builder, [state, *cgutils.unpack_tuple(builder, args[1], arity)])

        return inner.return_type(address, others), lower

    # Written out because *args would cost a Python tuple on every call.
    args = "".join(f"a{i}, " for i in range(arity))
    source = f"def call(address, {args}): return run(address, ({args}))"
    namespace: dict[str, Any] = {"__name__": __name__, "run": run}
    exec(compile(source, __file__, "exec"), namespace)
    return cast(FunctionType, namespace["call"])
