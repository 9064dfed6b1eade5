"""What `restore` and `peek` become in LLVM code."""

from collections.abc import Callable
from typing import Any

from numba import extending, types
from numba.core import cgutils
from numba.core.errors import NumbaError

from sortes.core.jit.primitives import peek, restore


def builtin(function: Callable[..., Any], typer: Callable[..., Any]) -> Any:
    """Declare the result type of `function`; returns the decorator for the code it becomes."""
    extending.type_callable(function)(lambda _: typer)
    return extending.lower_builtin(function, types.VarArg(types.Any))


def _copy(context: Any, builder: Any, kind: Any, target: Any, source: Any) -> None:
    if isinstance(kind, types.Array) and kind.mutable:
        if kind.layout == "A":
            raise NumbaError("the arrays of a state must be contiguous; use .copy() on a slice")
        field = context.data_model_manager[kind].get
        to, of = field(builder, target, "data"), field(builder, source, "data")
        item_bytes = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        cgutils.raw_memmove(builder, to, of, field(builder, target, "nitems"), item_bytes)
    elif isinstance(kind, types.BaseTuple):
        for i, member in enumerate(kind):
            _copy(
                context, builder, member, *(builder.extract_value(v, i) for v in (target, source))
            )


def _lower_restore(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _copy(context, builder, signature.args[0], *args)
    return context.get_dummy_value()


def _lower_peek(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cell = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.load_atomic(cell.data, "monotonic", 8)


builtin(restore, lambda state, original: types.none if state == original else None)(_lower_restore)
builtin(peek, lambda cell: types.int64 if cell.dtype == types.int64 else None)(_lower_peek)
