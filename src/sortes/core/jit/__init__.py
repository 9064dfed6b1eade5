"""Compilation.

Marked code stays plain Python, so it also runs interpreted. `specialize`, `kernel` and `bind`
are the ways into its compiled form, which is kept on disk under a fingerprint of its code.
"""

from sortes.core.jit.calls import CompileError, bind, kernel, specialize
from sortes.core.jit.marks import compiled, is_compiled
from sortes.core.jit.primitives import peek, restore

__all__ = [
    "CompileError",
    "bind",
    "compiled",
    "is_compiled",
    "kernel",
    "peek",
    "restore",
    "specialize",
]
