"""Describes a function so that two processes can tell whether they hold the same one.

Run as a script with a folder, a module and a name, it prints the description of what a new import has under that name.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys
from types import CodeType, FunctionType, MethodType

# Closures may refer to each other, so they are followed only this far.
DEPTH = 6
# It sets the description apart from what the module prints while it is imported.
MARK = "\ntwinfuzz identity: "


def describe(value: object, depth: int = DEPTH) -> str:
    """Gives where a value's code is written, and the constants and functions that it was made with."""
    parts: list[object] = []
    if depth == 0:
        return ""
    if isinstance(value, (bool, int, float, str, bytes)) or value is None:
        return ascii(value)
    if isinstance(value, CodeType):
        return ascii((os.path.realpath(value.co_filename), value.co_firstlineno, value.co_name))
    if isinstance(value, type):
        return ascii(value.__qualname__)
    if isinstance(value, tuple):
        parts += value
    elif isinstance(value, FunctionType):
        parts += [value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).values()]
        parts += [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, MethodType):
        parts += [value.__func__, value.__self__]
    elif isinstance(value, functools.partial):
        parts += [value.func, value.args, *value.keywords.items()]
    elif isinstance(value, property):
        parts.append(value.fget)
    elif callable(value):
        parts += [getattr(value, "__qualname__", None), getattr(value, "__wrapped__", None)]
    return f"{type(value).__name__}({', '.join(describe(part, depth - 1) for part in parts)})"


if __name__ == "__main__":
    sys.path[0], module, name = sys.argv[1:]
    found: object = importlib.import_module(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    print(MARK + describe(found), flush=True)
    # The module may have started threads, which must not keep this process alive.
    os._exit(0)
