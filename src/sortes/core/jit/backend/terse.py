"""Indexing, loops and reference counts, in a fifth of the LLVM code that Numba writes for them.

The optimiser makes the same of both, but these are most of all that there is to compile.
"""

import functools
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering
from numba.core.datamodel import default_manager
from numba.core.runtime.context import NRTContext

# The fields of Numba's models of an array, of a range and of its iterator.
OWNER, _PARENT, _SIZE, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = range(7)
_ARRAY_FIELDS = {"size": _SIZE, "shape": _SHAPE}
_START, _STOP = 0, 1
_NEXT, _STEP, _LEFT = 0, 2, 3
_NUMBERS = types.Number, types.Boolean


@functools.cache
def holds_arrays(kind: Any) -> bool:
    return bool(default_manager[kind].contains_nrt_meminfo())


class _Owners(NRTContext):  # type: ignore[misc]
    """Numba takes a value wholly apart to find the owners of its arrays."""

    def get_meminfos(self, builder: Any, kind: Any, value: Any) -> Any:
        if getattr(value, "is_disowned", False) or not holds_arrays(kind):
            return []
        if type(kind) is types.Array:
            return [(kind, builder.extract_value(value, OWNER))]
        if not isinstance(kind, types.BaseTuple):
            return super().get_meminfos(builder, kind, value)
        return [
            owner
            for i, member in enumerate(kind)
            if holds_arrays(member)
            for owner in self.get_meminfos(builder, member, builder.extract_value(value, i))
        ]


class TerseLower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self.context.nrt = _Owners(self.context, self.context.enable_nrt)

    def alloca(self, name: str, kind: Any) -> Any:
        # Numba would also have LLVM measure each variable, for a debugger.
        return cgutils.alloca_once(self.builder, self.context.get_value_type(kind), name=name)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars or self.is_counted(name):
            super().storevar(value, name)
        else:
            self._alloca_var(name, self.typeof(name))
            self.builder.store(value, self.getvar(name))

    def delvar(self, name: str) -> None:
        if self.is_counted(name):
            super().delvar(name)

    def is_counted(self, name: str) -> bool:
        return holds_arrays(self.typeof(name))

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        op = expression.op
        if op == "call" and self.is_simple_range(expression):
            return self.simple_range(expression, kind)
        if op not in ("getattr", "getiter", "iternext", "pair_first", "pair_second"):
            return super().lower_expr(kind, expression)
        name, builder = expression.value.name, self.builder
        operand = self.typeof(name)
        if op == "getattr" and type(operand) is types.Array and expression.attr in _ARRAY_FIELDS:
            value = builder.extract_value(self.loadvar(name), _ARRAY_FIELDS[expression.attr])
            own = self.context.typing_context.resolve_getattr(operand, expression.attr)
            return self.context.cast(builder, value, own, kind)
        if op == "getiter" and getattr(self._blk_local_varmap.get(name), "steps_by_one", False):
            return self.simple_iterator(self.loadvar(name), kind)
        if op == "iternext" and isinstance(operand, types.RangeIteratorType):
            return self.advance(self.loadvar(name), kind)
        if op.startswith("pair") and not holds_arrays(operand):
            return builder.extract_value(self.loadvar(name), int(op == "pair_second"))
        return super().lower_expr(kind, expression)

    def is_simple_range(self, call: ir.Expr) -> bool:
        is_range = getattr(self.typeof(call.func.name), "typing_key", None) is range
        return is_range and len(call.args) in (1, 2)

    def simple_range(self, call: ir.Expr, kind: Any) -> Any:
        signature = self.fndesc.calltypes[call]
        number = self.context.get_value_type(signature.return_type.dtype)
        ends = [
            self.context.cast(self.builder, self.loadvar(end.name), self.typeof(end.name), to)
            for end, to in zip(call.args, signature.args, strict=True)
        ]
        value = self.pack(signature.return_type, *(number(0), *ends)[-2:], number(1))
        value.steps_by_one = True
        return self.context.cast(self.builder, value, signature.return_type, kind)

    def simple_iterator(self, span: Any, kind: Any) -> Any:
        start, stop = (self.builder.extract_value(span, field) for field in (_START, _STOP))
        left = self.builder.sub(stop, start)
        cells = [cgutils.alloca_once_value(self.builder, number) for number in (start, left)]
        return self.pack(kind, cells[0], stop, start.type(1), cells[1])

    def advance(self, iterator: Any, kind: Any) -> Any:
        """The next number of a range, and whether there is one."""
        builder = self.builder
        next_cell, step, left_cell = (
            builder.extract_value(iterator, field) for field in (_NEXT, _STEP, _LEFT)
        )
        number, left = builder.load(next_cell), builder.load(left_cell)
        builder.store(builder.add(number, step), next_cell)
        builder.store(builder.sub(left, left.type(1), flags=["nsw"]), left_cell)
        return self.pack(kind, number, builder.icmp_signed(">", left, left.type(0)))

    def pack(self, kind: Any, *fields: Any) -> Any:
        value = self.context.get_constant_undef(kind)
        for i, field in enumerate(fields):
            value = self.builder.insert_value(value, field, i)
        return value

    def lower_getitem(
        self, kind: Any, expression: Any, array: Any, index: Any, signature: Any
    ) -> Any:
        if not self.is_plain_index(array, index):
            return super().lower_getitem(kind, expression, array, index, signature)
        whole, item = self.loadvar(array.name), signature.return_type
        address = self.address(whole, self.typeof(array.name).ndim, index)
        if isinstance(item, types.Array):
            value = self.row(whole, address, item)
        else:
            value = self.context.unpack_value(self.builder, item, address)
        return self.context.cast(self.builder, value, item, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind, given = self.typeof(array.name), self.typeof(value.name)
        is_plain = self.is_plain_index(array, index) and isinstance(given, _NUMBERS)
        if not is_plain or len(_members(self.typeof(index.name))) < kind.ndim:
            return super().lower_setitem(array, index, value, signature)
        address = self.address(self.loadvar(array.name), kind.ndim, index)
        cast = self.context.cast(self.builder, self.loadvar(value.name), given, kind.dtype)
        return self.context.pack_value(self.builder, kind.dtype, cast, address)

    def is_plain_index(self, array: ir.Var, index: ir.Var) -> bool:
        """Whether `array[index]` is an unchecked number or row of a C-ordered array."""
        kind, indices = self.typeof(array.name), _members(self.typeof(index.name))
        return (
            type(kind) is types.Array
            and (kind.layout, kind.aligned) == ("C", True)
            and not self.context.enable_boundscheck
            and isinstance(kind.dtype, _NUMBERS)
            and {type(types.unliteral(i)) for i in indices} == {types.Integer}
        )

    def address(self, array: Any, axes: int, index: ir.Var) -> Any:
        """Where `array[index]` starts. A negative index counts from the end."""
        builder, index_type, given = self.builder, self.typeof(index.name), self.loadvar(index.name)
        kinds = _members(index_type)
        is_tuple = isinstance(index_type, types.BaseTuple)
        indices = cgutils.unpack_tuple(builder, given, len(kinds)) if is_tuple else [given]
        offset = None
        for axis in range(axes):
            length = builder.extract_value(array, (_SHAPE, axis))
            offset = builder.mul(offset, length) if axis else None
            if axis < len(kinds):
                i = self.context.cast(builder, indices[axis], kinds[axis], types.intp)
                if kinds[axis].signed and getattr(kinds[axis], "literal_value", -1) < 0:
                    is_negative = builder.icmp_signed("<", i, i.type(0))
                    i = builder.select(is_negative, builder.add(i, length), i)
                offset = builder.add(offset, i) if axis else i
        return builder.gep(builder.extract_value(array, _DATA), [offset])

    def row(self, array: Any, address: Any, kind: Any) -> Any:
        """The view of the last axes of `array` that starts at `address`."""
        builder, field = self.builder, functools.partial(self.builder.extract_value, array)
        axes = range(array.type.elements[_SHAPE].count)[-kind.ndim :]
        shape, strides = ([field((part, axis)) for axis in axes] for part in (_SHAPE, _STRIDES))
        size = functools.reduce(builder.mul, shape)
        header = field(OWNER), field(_PARENT), size, field(_ITEM_SIZE), address
        view = self.pack(kind, *header, *(cgutils.pack_array(builder, n) for n in (shape, strides)))
        view.is_disowned = getattr(array, "is_disowned", False)
        self.incref(kind, view)
        return view


def _members(kind: Any) -> list[Any]:
    return list(kind) if isinstance(kind, types.BaseTuple) else [kind]
