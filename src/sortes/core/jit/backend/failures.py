"""Saying where a user's code went wrong, when it does not compile and when it raises."""

import ctypes
import dis
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

_PACKAGE = str(Path(__file__).resolve().parents[3])
_SYMBOL = "sortes_failed_line"

# Compiled code has no traceback. As an error passes through a user's line, it leaves that here.
_failed_line = ctypes.c_char_p()
binding.add_symbol(_SYMBOL, ctypes.addressof(_failed_line))


def take_failed_line() -> str | None:
    line, _failed_line.value = _failed_line.value, None
    return None if line is None else line.decode(errors="replace")


def mark_early_exits(context: Any, blocks: list[Any], location: Any) -> None:
    """Make those of `blocks` that return, with an error, note `location` unless a callee has."""
    for block in blocks:
        if isinstance(block.terminator, ir.Ret):
            builder, module = ir.IRBuilder(), block.parent.module
            builder.position_before(block.terminator)
            cell = module.globals.get(_SYMBOL)
            if cell is None:
                cell = ir.GlobalVariable(module, cgutils.voidptr_t, _SYMBOL)
            line = context.insert_const_string(module, f"{location.filename}, line {location.line}")
            noted = builder.load(cell)
            builder.store(builder.select(cgutils.is_null(builder, noted), line, noted), cell)


def _undefined_name(function: Any) -> str | None:
    """Numba reports an undefined name with no line."""
    known = function.__globals__.keys() | function.__builtins__.keys()
    for step in dis.get_instructions(function):
        if step.opname == "LOAD_GLOBAL" and step.argval not in known and step.positions:
            line = f"{function.__code__.co_filename}, line {step.positions.lineno}"
            return f"the name {step.argval!r} is not defined ({line})"
    return None


def explain(error: Exception, functions: Iterable[Any]) -> str:
    """The innermost cause out of Numba's long report, and the innermost line that is the user's."""
    if "NameError" in str(error):
        for found in filter(None, map(_undefined_name, functions)):
            return found
    report = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    cause = re.split(r"Failed in nopython mode pipeline.*", report)[-1].strip()
    summary = " ".join(re.split(r"\n\s*(?:There are|During:|File )", cause)[0].split())
    lines = [
        (str(Path(file).resolve()), number)
        for file, number in re.findall(r'File "(.+)", line (\d+)', cause)
    ]
    lines.sort(key=lambda line: line[0].startswith(_PACKAGE) or "site-packages" in line[0])
    return summary[:400] + (" ({}, line {})".format(*lines[0]) if lines else "")
