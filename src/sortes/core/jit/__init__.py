"""Compilation.

Marked code stays plain Python, so it also runs interpreted. `specialize`, `kernel` and `bind`
are the ways into its compiled form, which is kept on disk under a fingerprint of its code.
"""

from sortes.core.jit.calls import (
    bind,
    cache_folder,
    entry_of,
    has_users_code,
    kernel,
    specialize,
    take_failed_line,
)
from sortes.core.jit.interpreting import small_kernels_interpreted
from sortes.core.jit.marks import CompileError, compiled, compiled_as, compiling, is_compiled
from sortes.core.jit.primitives import peek, restore

__all__ = [
    "CompileError",
    "bind",
    "cache_folder",
    "compiled",
    "compiled_as",
    "compiling",
    "entry_of",
    "has_users_code",
    "is_compiled",
    "kernel",
    "peek",
    "restore",
    "small_kernels_interpreted",
    "specialize",
    "take_failed_line",
]
