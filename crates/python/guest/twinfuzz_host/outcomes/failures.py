"""Tells `native/src/callee/` which ending an exception stands for, and which fields it has."""

from __future__ import annotations

import enum
import numbers
import opcode

from ..errors import OutOfFuel, Unsupported
from ..signatures.members import attributes_of
from ..signatures.records import is_platform_class

# The numbers of `twinfuzz_wire::Ending`.
ERROR = 1
DEFECT = 2
ACCIDENT = 3
PANIC = 5
CRASH = 7
TIMEOUT = 8
MEMORY = 9
UNSUPPORTED = 12
ENDINGS: list[tuple[tuple[type, ...], int]] = [
    ((OutOfFuel,), TIMEOUT),
    ((Unsupported,), UNSUPPORTED),
    ((MemoryError,), MEMORY),
    ((RecursionError, SystemExit, KeyboardInterrupt), CRASH),
    ((NameError, ImportError), DEFECT),
]
# Python raises these for a mistake in the code, rather than in its input.
ACCIDENTS = (TypeError, AttributeError)
RAISE = opcode.opmap["RAISE_VARARGS"]
MAX_DATA_DEPTH = 4


def ending_of(cls: type) -> tuple[int, str, bool]:
    """Gives the ending and the name of a class, and whether `examine` must look at each instance."""
    if cls.__name__ == "PanicException":
        return PANIC, "", False
    ending = next((ending for classes, ending in ENDINGS if issubclass(cls, classes)), ERROR)
    return ending, cls.__name__, cls in ACCIDENTS or not is_platform_class(cls)


def examine(error: BaseException) -> tuple[int, object]:
    """Gives the ending of an error, and its fields that are not text: its public attributes, else its arguments."""
    is_deliberate = was_raised(error)
    if type(error) in ACCIDENTS and not is_deliberate:
        return ACCIDENT, None
    public = {name: value for name, value in attributes_of(error).items() if not name.startswith("_")}
    if public:
        return ERROR, {name: value for name, value in public.items() if is_data(value)} or None
    arguments = [value for value in error.args if is_data(value)] if is_deliberate else []
    return ERROR, arguments or None


def was_raised(error: BaseException) -> bool:
    """Whether a `raise` statement made it. An extension module leaves no traceback, and raises only on purpose."""
    entry = error.__traceback__
    if entry is None:
        return True
    while entry.tb_next:
        entry = entry.tb_next
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == RAISE


def is_data(value: object, depth: int = MAX_DATA_DEPTH) -> bool:
    """Whether it is plain data other than a message."""
    if isinstance(value, (list, tuple, set, frozenset)):
        return depth > 0 and all(isinstance(item, str) or is_data(item, depth - 1) for item in value)
    return value is None or isinstance(value, (numbers.Number, enum.Enum))
