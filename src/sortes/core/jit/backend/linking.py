"""Compiling a function only as far as linking it needs.

Left alone, Numba links, optimises and assembles every function together with all that it calls, so
the cost grows as depth times size. Here that is done once, for the entry point.
"""

import functools
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import codegen
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry

from sortes.core.jit.backend.pipeline import Compiler

# Numba's own min, max, int, np.zeros and the like, which are small and many.
_HELPER_MODULES = ("numba.cpython.builtins", "numba.np.arrayobj")


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    codegen = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """This function and all that it reaches, each once."""
        whole = self._final_module.clone()
        for library in self._reached({}):
            is_part = isinstance(library, _Part)
            module = library._final_module if is_part else library._get_module_for_linking()
            whole.link_in(module, preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        return whole

    def _reached(self, found: dict[Any, None]) -> dict[Any, None]:
        for library in self._linking_libraries:
            if library not in found:
                found[library] = None
                if isinstance(library, _Part):
                    library._reached(found)
        return found

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class PartCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


@functools.cache
def compile_helpers_as_parts() -> None:
    cpu_target.target_context.refresh()
    for template in builtin_registry.functions:
        if getattr(getattr(template, "_overload_func", None), "__module__", "") in _HELPER_MODULES:
            template._jit_options = template._jit_options | {
                "pipeline_class": PartCompiler,
                "no_cfunc_wrapper": True,
            }


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    """An entry point, linked with all that it reaches."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # The names of parts are unique only in one process, and a loader would take a namesake.
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and function.name[:3] == "_ZN":
                function.name = f"{function.name}.{self.name}"
        # Numba would first inline all the code unsimplified, to prune counts that we never make.
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class EntryCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
