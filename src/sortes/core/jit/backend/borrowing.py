"""Compiling without reference counts on arguments, which the caller keeps alive anyway.

Numba counts a reference to each array of a state whenever the state changes hands, and copies the
state into each variable that names it. With dozens of arrays, that can cost more than the work.
Here a variable that names an argument's state, or a state within it, is only a location in memory,
and a function that makes no new array counts no references at all.
"""

from typing import Any, NamedTuple

from llvmlite.ir import Instruction
from numba import types
from numba.core import errors, ir, ir_utils

from sortes.core.jit import marks
from sortes.core.jit.backend import addresses, failures
from sortes.core.jit.backend.terse import OWNER, TerseLower, holds_arrays

# Expressions whose arrays are their operands' arrays, or views of them.
_BORROWING = {"getattr", "build_tuple", "exhaust_iter", "getiter", "iternext", "pair_first", "cast"}


def disown(builder: Any, kind: Any, value: Any, path: tuple[int, ...] = ()) -> Any:
    """The same value, whose arrays have no owner to count on."""
    if isinstance(kind, types.Array):
        value = builder.insert_value(value, addresses.ADDRESS(None), (*path, OWNER))
        value.is_disowned = not path
    elif isinstance(kind, types.BaseTuple):
        for i, member in enumerate(kind):
            value = disown(builder, member, value, (*path, i))
    return value


def _operands(step: Instruction) -> list[Any]:
    return [*step.operands, *(value for value, _ in getattr(step, "incomings", ()))]


class _Location(NamedTuple):
    argument: int
    offset: int
    kind: Any


class Borrower(TerseLower):
    passing = False
    counting = True

    @property
    def is_ours(self) -> bool:
        return marks.is_ours(self.func_ir.func_id.func)

    def extract_function_arguments(self) -> Any:
        typed = zip(self.fndesc.argtypes, super().extract_function_arguments(), strict=True)
        # An argument may outlive the call: in the result, or in whatever a user's code keeps.
        self.disowning = self.is_ours and not holds_arrays(self.fndesc.restype)
        # A generator outlives the call that hands it its arguments.
        self.definitions = {} if self.generator_info else ir_utils.build_definitions(self.blocks)
        self.locations: dict[str | None, _Location | None] = {}
        statements = (inst for block in self.blocks.values() for inst in block.body)
        self.counting = not self.disowning or any(map(self.may_allocate, statements))
        self.fnargs = [self.receive(kind, value) for kind, value in typed]
        return self.fnargs

    def assigns_arrays(self, inst: Any) -> bool:
        kind = self.typeof(inst.target.name) if isinstance(inst, ir.Assign) else types.none
        return holds_arrays(kind)

    def may_allocate(self, inst: Any) -> bool:
        if not (self.assigns_arrays(inst) and isinstance(source := inst.value, ir.Expr)):
            return False
        if source.op == "static_getitem" and isinstance(
            self.typeof(source.value.name), types.BaseTuple
        ):
            return False
        if source.op in ("getitem", "static_getitem"):
            index = self.fndesc.calltypes[source].args[1]
            indices = index if isinstance(index, types.BaseTuple) else [index]
            return not all(isinstance(i, types.Integer | types.SliceType) for i in indices)
        if source.op == "getattr" and not isinstance(
            self.typeof(inst.target.name), types.BoundFunction
        ):
            return not isinstance(self.typeof(source.value.name), types.BaseTuple)
        return source.op not in _BORROWING

    def incref(self, kind: Any, value: Any) -> None:
        if self.counting:
            super().incref(kind, value)

    def decref(self, kind: Any, value: Any) -> None:
        if self.counting:
            super().decref(kind, value)

    def is_counted(self, name: str) -> bool:
        return self.counting and super().is_counted(name)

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
        if isinstance(inst, ir.SetAttr) and isinstance(
            self.typeof(inst.target.name), types.BaseTuple
        ):
            raise errors.TypingError(
                f"the field {inst.attr} of a state cannot be assigned; keep a number that changes "
                f"in an array of one element, and write {inst.attr}[0]",
                inst.loc,
            )
        name = inst.target.name if isinstance(inst, ir.Assign) else None
        if self.location_named(inst.value if isinstance(inst, ir.Del) else name):
            return
        first, known = self.builder.block, len(self.function.blocks)
        # Numba's own code for an expression counts the references that it hands out, too.
        self.context.enable_nrt = self.counting or not self.assigns_arrays(inst)
        super().lower_inst(inst)
        self.context.enable_nrt = True
        if marks.is_users(self.func_ir.func_id.func) and not isinstance(inst, ir.Return):
            failures.mark_early_exits(
                self.context, [first, *self.function.blocks[known:]], inst.loc
            )

    def post_lower(self) -> None:
        super().post_lower()
        # Most states are only passed on, and merely to spell out the read of one takes long.
        steps = [step for block in self.function.blocks for step in block.instructions]
        used = {id(operand) for step in steps for operand in _operands(step)}
        for step in steps:
            if hasattr(step, "fixed_address") and id(step) not in used:
                step.parent.instructions.remove(step)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        location = self.location_of(expression)
        if location is None:
            callee = self.typeof(expression.func.name) if expression.op == "call" else None
            self.passing = isinstance(callee, types.Function | types.BoundFunction)
            value = super().lower_expr(kind, expression)
            self.passing = False
            return value
        value = self.read(location)
        if self.disowning:
            value = disown(self.builder, location.kind, value)
        else:
            self.incref(location.kind, value)
        return self.context.cast(self.builder, value, location.kind, kind)

    def loadvar(self, name: str) -> Any:
        location = self.location_named(name)
        if location is None:
            return super().loadvar(name)
        value = self.read(location)
        # Anything but a call takes a copy, and would count references to it.
        copying = self.disowning and not self.passing
        return disown(self.builder, location.kind, value) if copying else value

    def read(self, location: _Location) -> Any:
        start = self.fnargs[location.argument].fixed_address
        address = addresses.shifted(self.builder, start, location.offset)
        return addresses.read(self.builder, address, location.kind)

    def location_named(self, name: str | None) -> _Location | None:
        """Where a variable's state lies, if it only ever names that one."""
        if name not in self.locations:
            self.locations[name] = self.find_location(name)
        return self.locations[name]

    def find_location(self, name: str | None) -> _Location | None:
        if len(self.definitions.get(name, ())) != 1:
            return None
        kind = self.typeof(name)
        kind = kind.this if isinstance(kind, types.BoundFunction) else kind
        location = addresses.goes_by_address(kind) and self.location_of(self.definitions[name][0])
        return location if location and location.kind == kind else None

    def location_of(self, source: Any) -> _Location | None:
        if isinstance(source, ir.Arg):
            return _Location(source.index, 0, self.fndesc.argtypes[source.index])
        if isinstance(source, ir.Var):
            return self.location_named(source.name)
        is_attribute = isinstance(source, ir.Expr) and source.op == "getattr"
        if not (is_attribute and (whole := self.location_named(source.value.name))):
            return None
        if source.attr not in whole.kind.fields:
            return whole if marks.is_compiled(whole.kind.instance_class, source.attr) else None
        member = whole.kind.fields.index(source.attr)
        offset = whole.offset + addresses.offset_of(whole.kind, member)
        return _Location(whole.argument, offset, whole.kind[member])
