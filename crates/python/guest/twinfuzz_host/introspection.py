"""Small facts about classes and code objects that several subpackages need."""

from __future__ import annotations

import functools
from types import CodeType

# The bits of `type.__flags__` for a class that was made at run time, and for one whose attributes cannot be set.
HEAP_TYPE = 1 << 9
IMMUTABLE_TYPE = 1 << 8
# A class with one of these attributes had its special methods written by `dataclass`, attrs or `namedtuple`.
GENERATED_CLASS_MARKS = ("__dataclass_fields__", "__attrs_attrs__", "_fields")
# The type of a function under `functools.cache` or `lru_cache`.
CACHE_TYPE = type(functools.cache(len))
# Stands for an attribute or a key that is absent, where `None` could be its value.
UNSET = object()


def mro_names(cls: type) -> list[str]:
    """Names a class and its bases, as in `numpy.ndarray`, so that no module is imported only to test for one."""
    return [f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__]


def is_private(name: str) -> bool:
    """Whether a name starts with an underscore and is not special, as `__eq__` is."""
    return name[0] == "_" and not name.endswith("__")


def codes_in(code: CodeType) -> list[CodeType]:
    """Gives a code object and all those nested in it, outermost first."""
    codes = [code]
    for inner in codes:
        codes += (constant for constant in inner.co_consts if type(constant) is CodeType)
    return codes


def code_key(code: CodeType) -> tuple[str, int]:
    """Gives a name and a line, which are the same for a function's original code and its rewritten code."""
    return code.co_name, code.co_firstlineno


def codes_by_key(module: CodeType) -> dict[tuple[str, int], list[CodeType]]:
    """Indexes a module's code objects by `code_key`. Two lambdas on one line share a key."""
    table: dict[tuple[str, int], list[CodeType]] = {}
    for code in codes_in(module):
        table.setdefault(code_key(code), []).append(code)
    return table
