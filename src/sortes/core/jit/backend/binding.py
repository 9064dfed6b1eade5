"""Fast calls from Python: a state is parked in memory in native form, and passed by address."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils

from sortes.core.jit.backend import addresses
from sortes.core.jit.backend.entries import entry
from sortes.core.jit.backend.primitives import builtin
from sortes.core.jit.calls import specialize
from sortes.core.jit.marks import compiled


def bound(function: Any, state: Any, examples: tuple[Any, ...]) -> Callable[..., Any]:
    if numba.config.DISABLE_JIT:
        return functools.partial(function, state)
    kind, *others = map(numba.typeof, (state, *examples))
    adapt = functools.partial(_unparking, kind=kind, arity=len(others))
    parked = entry(function, (kind, *others), (types.intp, *others), adapt, nogil=False)
    memory = np.zeros(addresses.size_of(kind) // 8 + 1, np.uint64)
    specialize(_park, memory.ctypes.data, state)(memory.ctypes.data, state)
    call = functools.partial(parked, memory.ctypes.data)
    call.keeps_alive = state, memory  # type: ignore[attr-defined]
    return call


def _write(address: int, state: Any) -> None:
    raise NotImplementedError("only compiled code can park a state")


def _lower_write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[1], builder.inttoptr(args[0], args[1].type.as_pointer()))
    return context.get_dummy_value()


builtin(_write, lambda address, state: types.none)(_lower_write)


def _park(address: int, state: Any) -> None:
    _write(address, state)


def _unparking(function: Callable[..., Any], kind: Any, arity: int) -> FunctionType:
    """`function` with its first argument, of type `kind`, replaced by the address of one."""
    compiled(function)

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
