"""Compilation.

Marked code stays plain Python, so it also runs interpreted. `specialize`, `kernel` and `bind`
are the ways into its compiled form, which is kept on disk under a fingerprint of its code.
"""

from sortes.core.jit.calls import (
    bind,
    has_users_code,
    kernel,
    needs_compiling,
    specialize,
    take_failed_line,
)
from sortes.core.jit.marks import CompileError, compiled, compiling, is_compiled
from sortes.core.jit.primitives import peek, restore

__all__ = [
    "CompileError",
    "bind",
    "compiled",
    "compiling",
    "has_users_code",
    "is_compiled",
    "kernel",
    "needs_compiling",
    "peek",
    "restore",
    "specialize",
    "take_failed_line",
]
