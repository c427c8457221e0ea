"""The table of models, and the primitives that they are built from. `intrinsics.py` lowers those."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any, TypeVar

Model = TypeVar("Model", bound=Callable[..., Any])
MODELS: dict[object, Any] = {}
# Hashing one of these runs none of the user's code.
KEY_TYPES = (type, BuiltinFunctionType, FunctionType, MethodDescriptorType, WrapperDescriptorType)
# The default of a parameter for which `None` is a value.
MISSING: Any = object()


def model(*real: object) -> Callable[[Model], Model]:
    """Files a function as the model of these functions or classes."""

    def file(function: Model) -> Model:
        MODELS.update(dict.fromkeys(real, function))
        return function

    return file


def method(names: str, *classes: type) -> Callable[[Model], Model]:
    """Files a function as the model of the methods with these names, in each of the classes."""
    return model(*(getattr(cls, name) for cls in classes for name in names.split()))


def model_of(real: object) -> Any:
    return MODELS.get(real) if type(real) in KEY_TYPES else None


def op(name: str, *operands: object) -> Any:
    """Applies a `twinfuzz_ir::Op`, as in `op("Min", a, b)` or `op("Round Down", x)`. Test first for what it needs."""


def require(condition: object) -> Any:
    """Makes the whole call unknown, unless the types alone make the condition true."""


def unknown(like: object, reason: str, *operands: object) -> Any:
    """Gives a value of the type of `like` that depends only on the operands. A proof gives up if an input gets here."""


def is_known(value: object) -> Any:
    """Whether it is a literal or a named constant."""


def is_key(value: object) -> Any:
    """Whether its type is hashable, and is compared by Python's own code."""


def has_keys(collection: object) -> Any:
    """Whether `is_key` holds for the items of a set, or for the keys of a mapping."""


def is_ordered(items: object) -> Any:
    """Whether `<` on the items never fails, and is a total order unless they hold a NaN."""


def is_letter(text: object) -> Any:
    """Whether its type says that it is one character."""


def is_users(value: object, name: str) -> Any:
    """Whether the user's class defines this method of the value."""


def may_hold_float(value: object) -> Any:
    """Whether its type has a float anywhere."""


def holds_nan(value: object) -> Any:
    """Whether there is a NaN anywhere in it."""


def same(left: object, right: object) -> Any:
    """Compares as a container compares its items."""


def special(name: str, receiver: object, *arguments: object) -> Any:
    """Calls a special method."""


def attribute(value: object, name: str) -> Any:
    """Reads an attribute whose name is known."""


def content(value: object) -> Any:
    """Gives the integer or text that a boolean or an enum's member also is, and any other value as it is."""


def shown(value: object, spec: str, conversion: str = "") -> Any:
    """Gives `f"{value!conversion:spec}"`, for a format that is known."""


def length(collection: object) -> Any:
    """Counts the items. Those of a mapping, here and below, are tuples of a key and a value."""


def at(collection: object, index: int) -> Any:
    """Gives the item itself, which must exist."""


def cut(collection: object, start: int, end: int) -> Any:
    """Gives a slice. It needs `0 <= start <= end <= length`."""


def joined(first: object, second: object) -> Any:
    """Gives a collection of the first one's class with the items of both."""


def repeated(single: object, count: int) -> Any:
    """Repeats a collection of one item. The count must not be negative."""


def backwards(collection: object) -> Any:
    """Gives a collection with the items in reverse."""


def integers(start: int, end: int) -> Any:
    """Gives `range(start, end)`."""


def make(kind: object, items: object, factory: object = None) -> Any:
    """Puts the items into a new collection of a class, or of another collection's class. They must fit it."""


def each(collection: object) -> Iterator[Any]:
    """Iterates over the items as they are stored, which for a set is not Python's order."""
    raise NotImplementedError


def watch(collection: object) -> Any:
    """Starts to look out for changes to a collection."""


def require_unchanged(watch: object) -> Any:
    """Makes the whole call unknown if the code since `watch` can change that collection."""


def put(collection: object, index: int, item: object) -> Any:
    """Replaces an item that exists."""


def put_value(mapping: object, index: int, value: object) -> Any:
    """Replaces the value of an entry that exists."""


def splice(collection: object, start: int | None, end: int | None, items: object) -> Any:
    """Replaces a slice in place. `None` stands for the end."""


def letter(code: int) -> Any:
    """Gives the character with this code point, which must be one."""


def code_of(text: object) -> Any:
    """Gives the code point of the first character, which must exist."""


def factory_of(mapping: object) -> Any:
    """Gives the factory of a `defaultdict`, and `None` for any other mapping."""


def record(cls: type, **fields: object) -> Any:
    """Makes an instance of a standard class, which cannot be changed."""
