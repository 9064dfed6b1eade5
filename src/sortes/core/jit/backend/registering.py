"""Telling Numba about the marked functions and methods, and how to compile each."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any

from numba import extending, types
from numba.core import ir
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, builtin_registry

from sortes.core.jit import marks
from sortes.core.jit.backend import addresses, primitives, vectors  # noqa: F401 (they register)
from sortes.core.jit.backend.linking import PartCompiler
from sortes.core.jit.backend.pipeline import Compiler, signatures

_INDICES = types.Integer, types.Boolean, types.Array

_registering = threading.RLock()
_compiled_forms: list[dict[Any, Any]] = []


def register_marked() -> None:
    with _registering:
        while marks.pending:
            function, inline = marks.pending.popleft()
            _register(function, inline)
            _lower_method(function)


def forget_compiled() -> None:
    """Have each marked function compiled anew when it is next needed."""
    for forms in (signatures, *_compiled_forms):
        forms.clear()


def options(function: Callable[..., Any]) -> dict[str, Any]:
    return {
        "error_model": "numpy",
        "fastmath": False,
        "no_cfunc_wrapper": True,
        # A slip in a user's own agent should raise IndexError, not corrupt memory.
        "boundscheck": not marks.is_ours(function),
        "pipeline_class": Compiler,
    }


def _register(function: Callable[..., Any], inline: bool) -> None:
    body = getattr(function, "py_func", function)
    settings = options(body) | {"forceinline": inline, "no_cpython_wrapper": True}
    # A user's function may `print`, which a part cannot.
    if marks.is_ours(body):
        settings["pipeline_class"] = PartCompiler
    extending.overload(function, jit_options=settings, strict=False)(
        functools.wraps(body)(lambda *args, **kwargs: body)
    )
    builtin_registry.functions[-1]._impl_cache = forms = _WhoeverCalls()
    _compiled_forms.append(forms)


class _WhoeverCalls(dict[Any, Any]):
    """Numba files a compiled function under its caller's flags too, and so compiles it anew."""

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key[:3])

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key[:3], value)


def _lower_method(method: Callable[..., Any]) -> None:
    """For when it is called as a method, if it is one."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        resolved = function.get_call_type(context.typing_context, signature.args, {})
        call = context.get_function(function, resolved)
        context.add_linking_libs(getattr(call, "libs", ()))
        if len(args) < len(signature.args):  # Numba drops a `self` that has no fields.
            args = [context.get_constant_null(signature.args[0]), *args]
        return call(builder, args)

    extending.lower_builtin(("method", method), types.VarArg(types.Any))(lower)


def _check_result(method: Any, result: Any) -> None:
    """Blame a method that should give an index. Numba would blame the line that uses it."""
    if method.__name__ == "act" and not isinstance(result, _INDICES):
        where = ir.Loc(method.__code__.co_filename, _last_line(method))
        raise TypingError(f"act must return an int, not {result}; try int(...)", where)


def _last_line(function: Any) -> int:
    return int(max(line for *_, line in function.__code__.co_lines() if line))


class _Methods(AttributeTemplate):  # type: ignore[misc]
    # Not overload_method: that would hide a same-named field of every NamedTuple.
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        method = marks.methods.get(owner.instance_class, {}).get(name)
        return None if method is None else _bound(method, owner)


@functools.cache
def _bound(method: Any, owner: Any) -> Any:
    parameters = inspect.signature(method)

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = ("method", method)

        def generic(self, args: Any, kwargs: Any) -> Any:
            ordered = parameters.bind(owner, *args, **kwargs).args
            function = self.context.resolve_value_type(method)
            signature = function.get_call_type(self.context, ordered, {})
            _check_result(method, signature.return_type)
            return signature.replace(pysig=parameters).as_method()

    return types.BoundFunction(Call, owner)


extending.infer_getattr(_Methods)
