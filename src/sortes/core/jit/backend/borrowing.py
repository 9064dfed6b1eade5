"""Compiling without reference counts on arguments, which the caller keeps alive anyway.

Numba counts a reference to each array of a state whenever the state changes hands, and copies the
state into each variable that names it. With dozens of arrays, that can cost more than the work.
Here a variable that names an argument's state, or a state within it, is only a place in memory.
"""

from typing import Any, NamedTuple

from numba import types
from numba.core import compiler, compiler_machinery, ir, ir_utils, lowering, typed_passes

from sortes.core.jit import marks
from sortes.core.jit.backend import addresses


def disown(builder: Any, kind: Any, value: Any, path: tuple[int, ...] = ()) -> Any:
    """The same value, whose arrays have no owner to count on."""
    if isinstance(kind, types.Array):
        return builder.insert_value(value, addresses.ADDRESS(None), (*path, 0))
    if isinstance(kind, types.BaseTuple):
        for i, member in enumerate(kind):
            value = disown(builder, member, value, (*path, i))
    return value


class _Place(NamedTuple):
    argument: int
    offset: int
    kind: Any


class _Borrower(lowering.Lower):  # type: ignore[misc]
    passing = False

    def extract_function_arguments(self) -> Any:
        typed = zip(self.fndesc.argtypes, super().extract_function_arguments(), strict=True)
        # An argument may outlive the call: in the result, or in whatever a user's code keeps.
        result = self.context.data_model_manager[self.fndesc.restype]
        is_ours = marks.is_ours(self.func_ir.func_id.func)
        self.disowning = is_ours and not result.contains_nrt_meminfo()
        # A generator outlives the call that hands it its arguments.
        self.definitions = {} if self.generator_info else ir_utils.build_definitions(self.blocks)
        self.fnargs = [self.receive(kind, value) for kind, value in typed]
        return self.fnargs

    def receive(self, kind: Any, value: Any) -> Any:
        if not addresses.goes_by_address(kind):
            return disown(self.builder, kind, value) if self.disowning else value
        addresses.promise_unchanged(value.fixed_address, kind)
        if self.disowning and not self.flags.no_cpython_wrapper:
            # Straight from Python. Disown it whole, for the functions that it will be passed to.
            model = self.context.data_model_manager[kind]
            copy = model.as_argument(self.builder, disown(self.builder, kind, value))
            return model.from_argument(self.builder, copy)
        return value

    def lower_inst(self, inst: Any) -> None:
        name = inst.target.name if isinstance(inst, ir.Assign) else None
        if not self.place_named(inst.value if isinstance(inst, ir.Del) else name):
            super().lower_inst(inst)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        place = self.place_of(expression)
        if place is None:
            callee = self.typeof(expression.func.name) if expression.op == "call" else None
            self.passing = isinstance(callee, types.Function | types.BoundFunction)
            value = super().lower_expr(kind, expression)
            self.passing = False
            return value
        value = self.read(place)
        if self.disowning:
            value = disown(self.builder, place.kind, value)
        else:
            self.incref(place.kind, value)
        return self.context.cast(self.builder, value, place.kind, kind)

    def loadvar(self, name: str) -> Any:
        place = self.place_named(name)
        if place is None:
            return super().loadvar(name)
        value = self.read(place)
        # Anything but a call takes a copy, and would count references to it.
        copying = self.disowning and not self.passing
        return disown(self.builder, place.kind, value) if copying else value

    def read(self, place: _Place) -> Any:
        start = self.fnargs[place.argument].fixed_address
        address = addresses.shifted(self.builder, start, place.offset)
        return addresses.read(self.builder, address, place.kind)

    def place_named(self, name: str | None) -> _Place | None:
        """Where a variable's state lies, if it only ever names that one."""
        if len(self.definitions.get(name, ())) != 1:
            return None
        kind = self.typeof(name)
        kind = kind.this if isinstance(kind, types.BoundFunction) else kind
        place = addresses.goes_by_address(kind) and self.place_of(self.definitions[name][0])
        return place if place and place.kind == kind else None

    def place_of(self, source: Any) -> _Place | None:
        if isinstance(source, ir.Arg):
            return _Place(source.index, 0, self.fndesc.argtypes[source.index])
        if isinstance(source, ir.Var):
            return self.place_named(source.name)
        is_attribute = isinstance(source, ir.Expr) and source.op == "getattr"
        if not (is_attribute and (whole := self.place_named(source.value.name))):
            return None
        if source.attr not in whole.kind.fields:
            return whole if marks.is_compiled(whole.kind.instance_class, source.attr) else None
        member = whole.kind.fields.index(source.attr)
        offset = whole.offset + addresses.offset_of(whole.kind, member)
        return _Place(whole.argument, offset, whole.kind[member])


class _BorrowingPass(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "sortes_lowering"
    lowering_class = _Borrower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_BorrowingPass)


class BorrowingCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        swap = {typed_passes.NativeLowering: _BorrowingPass}
        pipeline.passes = [(swap.get(step, step), name) for step, name in pipeline.passes]
        pipeline.finalize()
        return [pipeline]
