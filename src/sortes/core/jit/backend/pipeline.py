"""Numba's compiler, with our lowering, and without the work that it would repeat or waste."""

import functools
import hashlib
from types import CodeType
from typing import Any

from numba import types
from numba.core import (
    compiler,
    compiler_machinery,
    funcdesc,
    postproc,
    transforms,
    typed_passes,
    untyped_passes,
)
from numba.core.targetconfig import ConfigStack

from sortes.core.jit import marks
from sortes.core.jit.backend.borrowing import Borrower

# They serve closures, `with` blocks, array expressions and Numba's own extensions.
_PASSES_THAT_OURS_SKIPS = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    typed_passes.NopythonRewrites,
    typed_passes.DumpParforDiagnostics,
)

signatures: dict[tuple[Any, ...], tuple[Any, Any]] = {}
"""For a function and its arguments' types: the signature, and the key of the code that has it."""


class _BorrowingPass(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "sortes_lowering"
    lowering_class = Borrower


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_BorrowingPass)


class _Flags(compiler.Flags):  # type: ignore[misc]
    """Numba compares flags at each call that it types, and spells out every default to do so."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Flags) and self._values == other._values

    def __hash__(self) -> int:
        return len(self._values)


class Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.flags = _Flags(self.state.flags)
        self.state.targetctx.mangler = _short_name
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        skipped = _PASSES_THAT_OURS_SKIPS if _is_plain(self.state.func_id.func) else ()
        swap = {typed_passes.NativeLowering: _BorrowingPass}
        pipeline.passes = [
            (swap.get(step, step), name) for step, name in pipeline.passes if step not in skipped
        ]
        pipeline.finalize()
        return [pipeline]


def _is_plain(function: Any) -> bool:
    return marks.is_ours(function) and not any(
        isinstance(constant, CodeType) for constant in function.__code__.co_consts
    )


def _short_name(name: str, kinds: Any, *, abi_tags: Any = (), uid: int | None = None) -> Any:
    """Numba spells out the arguments' types, which for a state takes kilobytes."""
    # The uid alone could name another form of the function, in code that a user has cached.
    digest = hashlib.sha256(repr((kinds, abi_tags)).encode()).hexdigest()[:16]
    return funcdesc.default_mangler(name, (), abi_tags=(digest,), uid=uid)


_find_signature = types.Function.get_call_type


@functools.wraps(_find_signature)
def _signature(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """Numba tries each of a function's templates anew, several times for every `+` in the code."""
    if keywords or not isinstance(ConfigStack.top_or_none(), _Flags):
        return _find_signature(function, context, args, keywords)
    key = function._code, *(getattr(arg, "_code", arg) for arg in args)
    if key not in signatures:
        signature = _find_signature(function, context, args, keywords)
        signatures[key] = signature, function.get_impl_key(signature)
    signature, function._impl_keys[signature.args] = signatures[key]
    return signature


types.Function.get_call_type = _signature
_analyse = postproc.PostProcessor.run


@functools.wraps(_analyse)
def _analyse_lazily(processor: Any, *args: Any, **options: Any) -> None:
    """After each pass Numba finds every block's live variables, which only its last one needs."""
    code = processor.func_ir
    if args or any(options.values()) or code.is_generator or not _is_plain(code.func_id.func):
        _analyse(processor, *args, **options)
    else:
        code.blocks = transforms.canonicalize_cfg(code.blocks)
        code.variable_lifetime = postproc.VariableLifetime(code.blocks)


postproc.PostProcessor.run = _analyse_lazily
