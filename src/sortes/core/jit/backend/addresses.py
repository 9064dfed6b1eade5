"""Passing a state to compiled code by its address.

Numba passes a tuple as all its scalars: seven an array, and so hundreds for a large state, at every
call. Writing, linking and optimising all that is most of the time that it would take to compile.
"""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager, models
from numba.core.registry import cpu_target

from sortes.core.jit import marks

ADDRESS = ir.IntType(8).as_pointer()


@functools.cache
def goes_by_address(kind: Any) -> bool:
    """Our states, and those made of them.

    Users' other tuples are left alone: code that takes them may be on disk, in the usual form.
    """
    is_state = isinstance(kind, types.BaseNamedTuple) and len(kind) > 0
    return is_state and (marks.is_ours(kind.instance_class) or any(map(goes_by_address, kind)))


def read(builder: Any, address: Any, kind: Any) -> Any:
    """The value at an address that nothing writes to. If it is only passed on, it is never read."""
    value = builder.load(address, typ=default_manager[kind].get_value_type())
    value.fixed_address = address
    return value


def shifted(builder: Any, address: Any, offset: int) -> Any:
    return builder.gep(address, [cgutils.intp_t(offset)], inbounds=True) if offset else address


@functools.cache
def offset_of(kind: Any, member: int) -> int:
    layout = default_manager[kind].get_value_type()
    if isinstance(layout, ir.ArrayType):
        return member * size_of(kind.dtype)
    return int(layout.get_element_offset(cpu_target.target_context.target_data, member))


@functools.cache
def size_of(kind: Any) -> int:
    return int(cpu_target.target_context.get_abi_sizeof(default_manager[kind].get_value_type()))


def promise_unchanged(argument: Any, kind: Any) -> None:
    """Let LLVM keep what it has read of a state in registers."""
    # llvmlite's list of attributes lacks readonly.
    set.update(argument.attributes, ("noalias", "captures(none)", "readonly"))
    argument.attributes.dereferenceable, argument.attributes.align = size_of(kind), 8


class _ByAddress:
    fe_type: Any

    def get_argument_type(self) -> Any:
        return ADDRESS

    def as_argument(self, builder: Any, value: Any) -> Any:
        if hasattr(value, "fixed_address"):
            return value.fixed_address
        copy = cgutils.alloca_once_value(builder, value)
        copy.align = 8
        return builder.bitcast(copy, ADDRESS)

    def from_argument(self, builder: Any, address: Any) -> Any:
        return read(builder, address, self.fe_type)


def _register(category: type, usual: type) -> None:
    by_address = type("ByAddress", (_ByAddress, usual), {})

    def model(manager: Any, kind: Any) -> Any:
        return (by_address if goes_by_address(kind) else usual)(manager, kind)

    default_manager.register(category, model)


_register(types.NamedTuple, models.TupleModel)
_register(types.NamedUniTuple, models.UniTupleModel)
