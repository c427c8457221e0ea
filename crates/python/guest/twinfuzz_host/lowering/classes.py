"""Reads from a loaded class what its instances do: where an attribute comes from, and how they compare and print."""

from __future__ import annotations

import abc
import dataclasses
import enum
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MemberDescriptorType, WrapperDescriptorType
from typing import Any

from ..introspection import UNSET
from ..runtime.hooks import Fields
from ..signatures import records
from .state import Caught
from .types import (
    BINARY,
    FLOAT,
    MAPS,
    NEVER,
    OPAQUE,
    SETS,
    Collection,
    Encoded,
    Instance,
    Members,
    Scalar,
    Static,
    Tuple,
    Type,
    Union,
)

ORDERINGS = ("__lt__", "__le__", "__gt__", "__ge__")
# Values of two classes can be equal only if both are in one of these groups.
FAMILIES: list[Any] = [(int, float), str, tuple, BINARY, SETS, MAPS]
# `enum` and attrs copy these from a built-in class into the user's.
COPIED_METHODS = ("__str__", "__repr__", "__format__", "__setattr__")


is_platform_class: Callable[[Any], bool] = functools.cache(records.is_platform_class)


def class_attribute(cls: type, name: str) -> Any:
    """Looks a name up as an instance would, without binding it. It gives `UNSET` if there is none."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), UNSET)


def is_generated(function: object) -> bool:
    """Whether `dataclass`, attrs or `namedtuple` wrote the method."""
    return isinstance(function, FunctionType) and function.__code__.co_filename.startswith("<")


def overrides(cls: type, *names: str) -> bool:
    """Whether a class outside Python's own replaces one of these methods, be it with `None` or a built-in one."""
    for name in names:
        owner = next((base for base in cls.__mro__ if name in vars(base)), object)
        method = getattr(vars(owner).get(name), "__func__", vars(owner).get(name))
        is_copied = name in COPIED_METHODS and hasattr(method, "__objclass__")
        is_standard = getattr(method, "__module__", None) in ("enum", "collections") or is_copied
        is_made = is_generated(method) or is_generated(getattr(method, "__wrapped__", None))
        if not is_platform_class(owner) and not is_standard and not is_made:
            return True
    return False


def is_ordinary(cls: type) -> bool:
    """Whether an instance is nothing but the attributes that are assigned to it."""
    bases = [base for base in cls.__mro__ if is_platform_class(base) and not issubclass(base, BaseException)]
    is_simple = all(base.__name__ in ("object", "ABC", "Generic", "Protocol") for base in bases)
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    hooks: tuple[str, ...] = ("__getattribute__", "__getattr__", "__setattr__", "__del__", "__new__", "__class__")
    # Some built-ins call these methods of a tuple, and others go past them.
    hooks += ("__iter__", "__len__", "__getitem__", "__reversed__") if is_named_tuple else ()
    has_plain_type = type(cls) in (type, abc.ABCMeta) and not getattr(cls, "__abstractmethods__", None)
    return (
        has_plain_type and (is_simple or is_named_tuple) and not is_platform_class(cls) and not overrides(cls, *hooks)
    )


def is_frozen(cls: type) -> bool:
    return issubclass(cls, tuple) or not hasattr(class_attribute(cls, "__setattr__"), "__objclass__")


def is_stored(cls: type, name: str) -> bool:
    """Whether assigning to that attribute of an instance only stores the value."""
    found = class_attribute(cls, name)
    if isinstance(found, MemberDescriptorType):
        return not is_platform_class(found.__objclass__)
    return not hasattr(type(found), "__set__") and bool(cls.__dictoffset__)


def generated_fields(cls: Any) -> dict[str, tuple[Any, Any]] | None:
    """Gives each field's default and factory, for a class whose generated constructor only stores its fields."""
    if not is_ordinary(cls) or issubclass(cls, BaseException):
        return None
    if issubclass(cls, tuple):
        getters = {type(class_attribute(cls, name)).__name__ for name in cls._fields}
        is_plain = getters <= {"_tuplegetter"} and not overrides(cls, "__init__")
        return with_defaults_of(cls.__new__, dict.fromkeys(cls._fields, (UNSET, UNSET))) if is_plain else None
    init = class_attribute(cls, "__init__")
    # A subclass may have fields of its own, and the constructor of its base.
    declaring = (base for base in cls.__mro__ if vars(base).keys() & {"__dataclass_fields__", "__attrs_attrs__"})
    if not is_generated(init) or vars(next(declaring, cls)).get("__init__") is not init:
        return None
    fields = {}
    if dataclasses.is_dataclass(cls):
        for it in dataclasses.fields(cls):
            default, factory = (UNSET if x is dataclasses.MISSING else x for x in (it.default, it.default_factory))
            fields[it.name] = default, factory
    elif hasattr(cls, "__attrs_attrs__") and not hasattr(cls, "__attrs_pre_init__"):
        for it in cls.__attrs_attrs__:
            if it.validator or it.converter or it.on_setattr or getattr(it.default, "takes_self", False):
                return None
            has_value = type(it.default).__name__ not in ("_Nothing", "Factory")
            fields[it.name] = it.default if has_value else UNSET, getattr(it.default, "factory", UNSET)
    code = init.__code__
    parameters = set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount])
    is_filled = all(name in parameters or found != (UNSET, UNSET) for name, found in fields.items())
    is_plain = parameters <= fields.keys() and is_filled and all(is_stored(cls, it) for it in fields)
    return with_defaults_of(init, fields) if is_plain else None


def with_defaults_of(constructor: Any, fields: dict[str, tuple[Any, Any]]) -> dict[str, tuple[Any, Any]]:
    """Gives the fields the defaults that their constructor has now, as code may assign its `__defaults__`."""
    parameters = list(inspect.signature(constructor).parameters.values())[1:]
    changed = {
        it.name: (UNSET if it.default is it.empty else it.default, UNSET)
        for it in parameters
        if it.name in fields and fields[it.name][1] is UNSET
    }
    return {**fields, **changed}


def compares_fields(cls: Any, method: str) -> bool:
    """Whether that comparison of two instances is the one of all their fields in order."""
    if cls is Fields or issubclass(cls, tuple) or is_platform_class(cls):
        return not overrides(cls, method, "__ne__") if cls is not Fields else method == "__eq__"
    if not is_generated(vars(cls).get(method)) or (overrides(cls, "__ne__") and not hasattr(cls, "__attrs_attrs__")):
        return False
    if dataclasses.is_dataclass(cls):
        return all(it.compare for it in dataclasses.fields(cls))
    return method == "__eq__" and all(it.eq and not it.eq_key for it in getattr(cls, "__attrs_attrs__", [None]))


def family_of(ty: Type) -> object:
    return next((family for family in FAMILIES if issubclass(ty.cls, family)), ty.cls)


def has_plain_equality(ty: Type) -> bool:
    """Whether `==` on two of its values is `Op::Equal`, apart from NaN inside a container."""
    if isinstance(ty, Union):
        families = [family_of(member) for member in ty.members if member.cls]
        is_plain = len(set(families)) == len(ty.members)
    elif isinstance(ty, Instance):
        is_plain = compares_fields(ty.cls, "__eq__") and not issubclass(ty.cls, BaseException)
    elif isinstance(ty, Members):
        is_plain = not overrides(ty.cls, "__eq__", "__ne__")
    elif isinstance(ty, Encoded):
        constants = [case.constant for case in ty.cases if not case.fields]
        is_plain = len(set(constants)) == len(constants) and (len(constants) == len(ty.cases) or len(ty.cases) <= 2)
    elif isinstance(ty, (Collection, Tuple)):
        is_plain = ty.cls not in (*SETS, *MAPS) and ty.cls.__eq__ is not object.__eq__
    else:
        is_plain = isinstance(ty, Scalar) and (ty.cls is not None or ty == NEVER)
    return is_plain and all(map(has_plain_equality, ty.inner()))


def is_key(ty: Type) -> bool:
    """Whether a dict or a set finds its values by plain equality alone."""
    classes = [inner.cls for inner in ty.walk() if inner.cls]
    is_hashable = all(cls.__hash__ is not None and not overrides(cls, "__hash__") for cls in classes)
    return is_hashable and not ty.reaches_mutable and has_plain_equality(ty)


def is_ordered(ty: Type) -> bool:
    """Whether `<` never fails on its values, and is a total order if none holds a NaN."""
    if isinstance(ty, Instance):
        is_total = compares_fields(ty.cls, "__lt__") and compares_fields(ty.cls, "__eq__")
    elif isinstance(ty, Union):
        is_total = all(member.cls in (bool, int, float) for member in ty.members)
    elif isinstance(ty, Members):
        is_total = has_content(ty.cls)
    else:
        is_total = ty == NEVER or isinstance(ty, Encoded) or ty.cls in (bool, int, float, str, bytes, list, tuple)
    return is_total and all(map(is_ordered, ty.inner()))


def has_content(cls: type) -> bool:
    """Whether an enum's members also are integers or texts, and act as those under every operator."""
    bases = [base for base in cls.__mro__ if not is_platform_class(base)]
    methods = FunctionType, WrapperDescriptorType
    names = {name for base in bases for name, value in vars(base).items() if isinstance(value, methods)}
    special = [name for name in names - {"__str__", "__repr__", "__new__", "__init__"} if name.startswith("__")]
    return issubclass(cls, enum.Enum) and issubclass(cls, (int, str)) and not overrides(cls, *special)


def is_printable(ty: Type) -> bool:
    """Whether its values are turned into text by Python's own code, which does not fail."""
    for inner in ty.walk():
        cls = inner.failure.cls if isinstance(inner, Caught) else inner.cls
        if isinstance(inner, Static):
            cls = type(inner.value) if type(inner.value) in (type, enum.EnumMeta, FunctionType) else None
        if inner == OPAQUE or (cls is None and inner.is_static):
            return False
        if cls and overrides(cls, "__str__", "__repr__", "__format__"):
            return False
    return True


def printed_fields(ty: Instance) -> list[str]:
    """Names the attributes that Python's own text of an instance has."""
    cls = ty.cls
    declared = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else getattr(cls, "__attrs_attrs__", ())
    hidden = {it.name for it in declared if not it.repr}
    return [] if cls.__repr__ is object.__repr__ else [name for name in ty.names if name not in hidden]


def holds_float(ty: Type) -> bool:
    return FLOAT in ty.walk()
