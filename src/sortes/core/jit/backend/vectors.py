"""What each operation of `numerics/simd/vector.py` becomes in LLVM code."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from sortes.numerics.simd.vector import (
    SIMD_WIDTH,
    bits,
    load,
    load_all,
    lowest_bit,
    multiply_add,
    reinterpret,
    replace,
    sqrt,
    store,
    store_all,
    swap,
    where,
)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"lanes({scalar})")


_I32, _I64, _F64 = ir.IntType(32), ir.IntType(64), ir.DoubleType()
_ELEMENTS = {types.float64: _F64, types.uint64: _I64, types.boolean: ir.IntType(1)}
_FLOATS, _WORDS, _MASK = map(_Vector, _ELEMENTS)
_IDS = ir.Constant(ir.VectorType(_I64, SIMD_WIDTH), list(range(SIMD_WIDTH)))

extending.register_model(_Vector)(
    lambda manager, kind: extending.models.PrimitiveModel(
        manager, kind, ir.VectorType(_ELEMENTS[kind.scalar], SIMD_WIDTH)
    )
)


class _Call:
    """One call that is being turned into LLVM code."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.context, self.builder, self.kinds, self.args = context, builder, signature.args, args
        self.result = signature.return_type

    def scalar(self, i: int, kind: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.args[i], self.kinds[i], kind)

    def lanes(self, i: int, kind: _Vector) -> Any:
        return self.args[i] if self.kinds[i] == kind else self.spread(self.scalar(i, kind.scalar))

    def spread(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, SIMD_WIDTH), None)
        first = self.builder.insert_element(empty, value, _I32(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(_I32, SIMD_WIDTH)(None))

    def intrinsic(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, args)

    def window(self) -> tuple[Any, Any, str]:
        """The address of array[start], the mask of the lanes inside, and their name in LLVM."""
        array = self.context.make_array(self.kinds[0])(self.context, self.builder, self.args[0])
        start = self.scalar(1)
        remaining = self.spread(self.builder.sub(array.nitems, start))
        name = f"v{SIMD_WIDTH}{'f' if self.kinds[0].dtype == types.float64 else 'i'}64.p0"
        inside = self.builder.icmp_signed("<", _IDS, remaining)
        return self.builder.gep(array.data, [start]), inside, name


def _define(
    function: Any, typer: Callable[..., Any], emit: Callable[[_Call], Any], *overloads: Any
) -> None:
    extending.type_callable(function)(lambda _: typer)
    for kinds in overloads or [(types.VarArg(types.Any),)]:
        extending.lower_builtin(function, *kinds)(lambda *call: emit(_Call(*call)))


def _vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Vector)), None)


def _vector_of(array: Any) -> Any:
    fits = array.ndim == 1 and array.layout == "C" and array.dtype in (types.float64, types.uint64)
    return _Vector(array.dtype) if fits else None


def _emit_load(call: _Call) -> Any:
    address, inside, name = call.window()
    fill = call.lanes(2, call.result)
    return call.intrinsic(f"masked.load.{name}", fill.type, address, _I32(8), inside, fill)


def _emit_store(call: _Call) -> Any:
    address, inside, name = call.window()
    call.intrinsic(f"masked.store.{name}", ir.VoidType(), call.args[2], address, _I32(8), inside)
    return call.context.get_dummy_value()


def _emit_store_all(call: _Call) -> Any:
    address = call.builder.bitcast(call.window()[0], call.args[2].type.as_pointer())
    call.builder.store(call.args[2], address, align=8)
    return call.context.get_dummy_value()


def _emit_multiply_add(call: _Call) -> Any:
    terms = [call.lanes(i, _FLOATS) for i in range(3)]
    return call.intrinsic(f"fma.v{SIMD_WIDTH}f64", terms[0].type, *terms)


def _emit_swap(call: _Call) -> Any:
    order = ir.VectorType(_I32, SIMD_WIDTH)(
        [i ^ call.kinds[1].literal_value for i in range(SIMD_WIDTH)]
    )
    return call.builder.shuffle_vector(call.args[0], call.args[0], order)


def _define_operator(name: str, on_floats: str | None, on_words: str) -> None:
    def emit(call: _Call) -> Any:
        instruction = on_floats if call.result == _FLOATS else on_words
        return getattr(call.builder, str(instruction))(
            *(call.lanes(i, call.result) for i in (0, 1))
        )

    for function in (getattr(operator, name), getattr(operator, f"i{name.rstrip('_')}")):
        _define(function, lambda a, b: _vector_among(a, b), emit, *_OPERANDS)


def _define_comparison(name: str, symbol: str) -> None:
    _define(
        getattr(operator, name),
        lambda a, b: _MASK if _FLOATS in (a, b) else None,
        lambda c: c.builder.fcmp_ordered(symbol, c.lanes(0, _FLOATS), c.lanes(1, _FLOATS)),
        *_OPERANDS,
    )


_OPERANDS = (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)
for _operator in (
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", "udiv"),
    ("and_", None, "and_"),
    ("or_", None, "or_"),
    ("xor", None, "xor"),
    ("lshift", None, "shl"),
    ("rshift", None, "lshr"),
):
    _define_operator(*_operator)
for _comparison in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "==")):
    _define_comparison(*_comparison)

_define(load, lambda array, start, fill: _vector_of(array), _emit_load)
_define(store, lambda array, start, x: types.none if x == _vector_of(array) else None, _emit_store)
_define(
    load_all,
    lambda array, start: _vector_of(array),
    lambda c: c.builder.load(c.window()[0], align=8, typ=c.context.get_value_type(c.result)),
)
_define(store_all, lambda array, start, x: types.none, _emit_store_all)
_define(multiply_add, lambda a, b, c: _FLOATS, _emit_multiply_add)
_define(
    where,
    lambda mask, yes, no: _vector_among(yes, no, _FLOATS),
    lambda c: c.builder.select(c.args[0], c.lanes(1, c.result), c.lanes(2, c.result)),
)
_define(
    sqrt, lambda x: x, lambda c: c.intrinsic(f"sqrt.v{SIMD_WIDTH}f64", c.args[0].type, c.args[0])
)
_define(
    reinterpret,
    lambda x: _WORDS if x == _FLOATS else _FLOATS,
    lambda c: c.builder.bitcast(c.args[0], c.context.get_value_type(c.result)),
)
_define(
    replace,
    lambda x, lane, value: x,
    lambda c: c.builder.insert_element(c.args[0], c.scalar(2, c.result.scalar), c.scalar(1)),
)
_define(swap, lambda x, by: x if isinstance(by, types.IntegerLiteral) else None, _emit_swap)
_define(
    bits,
    lambda mask: types.int64,
    lambda c: c.builder.zext(c.builder.bitcast(c.args[0], ir.IntType(SIMD_WIDTH)), _I64),
)
_define(
    lowest_bit, lambda flags: types.int64, lambda c: c.builder.cttz(c.scalar(0), cgutils.true_bit)
)
_define(
    operator.getitem,
    lambda x, lane: x.scalar if isinstance(x, _Vector) else None,
    lambda c: c.builder.extract_element(c.args[0], c.scalar(1)),
    (_Vector, types.Integer),
)
