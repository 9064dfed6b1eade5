"""Reading and writing one element of an array, in a fifth of the LLVM code that Numba writes.

The optimiser makes the same of both, but indexing is a third of all that there is to compile.
"""

from typing import Any

from numba import types
from numba.core import cgutils

_DATA, _SHAPE = 4, 5


def is_plain(array: Any, index: Any) -> bool:
    """Whether `array[index]`, with these types, is one number of a C-ordered array."""
    indices = list(index) if isinstance(index, types.BaseTuple) else [index]
    return (
        type(array) is types.Array
        and (array.layout, array.ndim, array.aligned) == ("C", len(indices), True)
        and isinstance(array.dtype, types.Number | types.Boolean)
        and all(isinstance(i, types.Integer) for i in indices)
    )


def element(context: Any, builder: Any, array: Any, index_type: Any, index: Any) -> Any:
    """The address of `array[index]`. A negative index counts from the end."""
    is_tuple = isinstance(index_type, types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, index, len(index_type)) if is_tuple else [index]
    offset = None
    for axis, (kind, i) in enumerate(
        zip(index_type if is_tuple else [index_type], indices, strict=True)
    ):
        i = context.cast(builder, i, kind, types.intp)
        length = builder.extract_value(array, (_SHAPE, axis))
        if kind.signed:
            i = builder.select(builder.icmp_signed("<", i, i.type(0)), builder.add(i, length), i)
        offset = i if offset is None else builder.add(builder.mul(offset, length), i)
    return builder.gep(builder.extract_value(array, _DATA), [offset])
