"""Fast calls from Python: a state is laid out in memory in native form, and passed by address.

Numba would write code to unpack each of its arrays, which takes long to compile and to run.
"""

import functools
import struct
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from sortes.core.jit.backend import addresses
from sortes.core.jit.backend.entries import Entry
from sortes.core.jit.marks import CompileError, compiled


def bound(function: Any, state: Any, examples: tuple[Any, ...], nogil: bool) -> Callable[..., Any]:
    if numba.config.DISABLE_JIT:
        return functools.partial(function, state)
    entry = entry_for(function, state, examples, nogil)
    compiled_call, kind = entry.call(), entry.kinds[0]
    memory = np.zeros(addresses.size_of(kind) // 8 + 1, np.uint64)
    _lay_out(state, kind, memory.data.cast("B"), 0)
    call = functools.partial(compiled_call, memory.ctypes.data)
    call.keeps_alive = state, memory  # type: ignore[attr-defined]
    return call


def entry_for(function: Any, state: Any, examples: tuple[Any, ...], nogil: bool) -> Entry:
    try:
        kind, *others = map(numba.typeof, (state, *examples))
    except ValueError as error:
        raise CompileError(f"a state holds numbers, arrays and other states: {error}") from error
    return Entry(function, (kind, *others), (types.intp, *others), _taking_address, nogil)


def _lay_out(value: Any, kind: Any, memory: Any, offset: int) -> None:
    if isinstance(kind, types.BaseTuple):
        for i, (member, member_kind) in enumerate(zip(value, kind, strict=True)):
            _lay_out(member, member_kind, memory, offset + addresses.offset_of(kind, i))
    elif isinstance(kind, types.Array):
        # The fields of Numba's ArrayModel. With no owner, it counts no references.
        header = 0, id(value), value.size, value.itemsize, value.ctypes.data
        layout = f"PPnnP{2 * value.ndim}n"
        struct.pack_into(layout, memory, offset, *header, *value.shape, *value.strides)
    elif isinstance(kind, types.Number | types.Boolean):
        native = as_dtype(kind).type(value).tobytes()
        memory[offset : offset + len(native)] = native
    elif kind != types.none:
        raise CompileError(f"a state holds numbers, arrays and other states, not {kind}")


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
