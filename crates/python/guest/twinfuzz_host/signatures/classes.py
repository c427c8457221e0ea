"""Lists what the objects of a class offer, as `twinfuzz_value::ClassSignature` has it, and how to use each member."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import json
import operator
import textwrap
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Sequence
from types import GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any, NamedTuple

from ..errors import SetupError, printable
from ..importing.target import TargetFunction
from .annotations import Hint, NoneType, UnreadableType, alternatives, environment_of, signature_of
from .makers import makers_of
from .members import PROPERTIES, function_of
from .records import declared, is_platform_class
from .signature import Signature

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = (
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
)
# For each role, what callers write to use the special method of that name.
OPERATORS: dict[str, Callable[..., object]] = {
    **{role: getattr(operator, f"__{role}__") for role in COMPARISONS + ARITHMETIC},
    **{f"i{role}": getattr(operator, f"__i{role}__") for role in ARITHMETIC},
    **{role: getattr(operator, role) for role in ("contains", "getitem", "setitem", "delitem", "neg", "pos", "invert")},
    **{"len": len, "str": str, "bool": bool, "int": int, "float": float, "bytes": bytes, "abs": abs},
    # Callers cannot tell one kind of iterator from another, so both are given as generators.
    "iter": lambda value: (item for item in value),
    "reversed": lambda value: (item for item in reversed(value)),
    "next": lambda value: next(value, None),
}
# These special methods are called as they are.
OTHER_ROLES = {
    *("call", "copy", "enter", "exit", "format", "fspath", "getattr"),
    *("ceil", "complex", "divmod", "floor", "index", "rdivmod", "round", "trunc"),
    *(f"r{role}" for role in ARITHMETIC),
}
# The standard classes whose methods a subclass means to offer are in these modules.
CONTAINER_MODULES = ("builtins", "collections", "collections.abc")


class Member(NamedTuple):
    name: str
    # The name of a `MemberKind`.
    kind: str
    # Gives, for the receiver, the function that takes the arguments.
    bind: Callable[[Any], Callable[..., object]]
    # The function that has its parameters, apart from the receiver.
    function: Any
    role: str | None = None
    is_implied: bool = False
    inherited_from: str | None = None


def unbound(function: Any) -> Any:
    """Gives a method's function as one without the parameter for the receiver."""
    return MethodType(function, object())


def applying(function: Callable[..., object], *arguments: object) -> Callable[[Any], Callable[..., object]]:
    return lambda receiver: functools.partial(function, receiver, *arguments)


def stored() -> object:
    """Stands for the getter of an attribute, which has no code."""
    return None


def store(value: Any) -> None:
    """Stands for the setter of a compiled class, which has no signature."""


def is_written(function: Any) -> bool:
    """Whether a special method is in the class's source, and not made by `dataclass`, `total_ordering` or pyo3."""
    written = function_of(function)
    return written is not None and written.__code__.co_filename[0] != "<" and written.__module__ != "functools"


def special_member(cls: type, name: str, value: Any) -> Iterator[Member]:
    role = name.strip("_")
    # An iterator is its own `iter`, and may have no end.
    is_own_iterator = role == "iter" and hasattr(cls, "__next__")
    if callable(value) and (role in OPERATORS or role in OTHER_ROLES) and not is_own_iterator:
        bind = applying(OPERATORS[role]) if role in OPERATORS else operator.attrgetter(name)
        kind = "operator" if role in OPERATORS else "method"
        yield Member(name, kind, bind, unbound(value), role, role in COMPARISONS and not is_written(value))


def named_member(cls: type, name: str, value: Any, setters: Sequence[str]) -> Iterator[Member]:
    """Yields a method, or a property and its setter. Constants and inner classes are no members."""
    read = applying(getattr, name)
    if isinstance(value, PROPERTIES):
        getter = value.fget if isinstance(value, property) else value.func
        yield Member(name, "property", read, unbound(getter) if getter else stored)
        if setter := getattr(value, "fset", None):
            yield Member(f"set_{name}", "setter", applying(setattr, name), unbound(setter))
    elif isinstance(value, MemberDescriptorType) or name in getattr(cls, "_fields", ()):
        yield Member(name, "attribute", read, stored)
    elif isinstance(value, type) or not hasattr(value, "__get__"):
        return
    elif isinstance(value, GetSetDescriptorType) or not callable(function := getattr(cls, name, None)):
        yield Member(name, "property", read, stored)
        if f"{cls.__name__}.{name}" in setters:
            yield Member(f"set_{name}", "setter", applying(setattr, name), store)
    elif isinstance(value, staticmethod) or inspect.ismethod(function) or inspect.isbuiltin(function):
        yield Member(name, "static", operator.attrgetter(name), function)
    else:
        yield Member(name, "method", operator.attrgetter(name), unbound(function))


def assigned_attributes(cls: type, ignored_methods: Sequence[str] = ()) -> list[str]:
    """Names the attributes that the methods of a class assign on their receiver."""
    names: list[str] = []
    with contextlib.suppress(OSError, TypeError, SyntaxError, RecursionError):
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0]
        for method in definition.body:
            if not isinstance(method, (ast.FunctionDef, ast.AsyncFunctionDef)) or method.name in ignored_methods:
                continue
            receivers = [parameter.arg for parameter in method.args.posonlyargs + method.args.args][:1]
            if isinstance(vars(cls).get(method.name), (staticmethod, classmethod)):
                continue
            for node in ast.walk(method):
                if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Store):
                    continue
                if isinstance(node.value, ast.Name) and node.value.id in receivers:
                    names.append(node.attr)
    return names


def members_of(cls: type, setters: Sequence[str] = ()) -> list[Member]:
    """Lists the constructor, and then all that is public."""
    members = [Member("__init__", "constructor", lambda _: cls, cls)]
    own_bases = [base for base in cls.__mro__ if not is_platform_class(base)]
    is_record = issubclass(cls, (tuple, BaseException))
    seen: set[str] = set()
    for base in cls.__mro__[:-1]:
        is_standard = base not in own_bases
        if is_standard and (is_record or base.__module__ not in CONTAINER_MODULES):
            continue
        # Steps name members by index, and pyo3 gives its attributes another order in each process.
        in_order = sorted(vars(base).items(), key=lambda it: it[0] if isinstance(it[1], GetSetDescriptorType) else "")
        for name, value in in_order:
            if name in seen:
                continue
            seen.add(name)
            if name.startswith("__") and name.endswith("__"):
                found = list(special_member(cls, name, value))
            else:
                found = [] if name.startswith("_") else list(named_member(cls, name, value, setters))
            members += (it._replace(inherited_from=base.__name__) if is_standard else it for it in found)
    fields = [name for name, hint in declared(cls, {}).items() if "InitVar" not in str(hint.annotation)]
    taken = {member.name for member in members}
    for name in dict.fromkeys([*fields, *(name for base in own_bases for name in assigned_attributes(base))]):
        is_users = not any(
            name in vars(base).get("__annotations__", ()) for base in cls.__mro__ if base not in own_bases
        )
        if not name.startswith("_") and name not in taken and is_users:
            members.append(Member(name, "attribute", applying(getattr, name), stored))
    if "default" not in seen and has_only_defaults(cls):
        # It stands for `Class()`, for which Rust has `Default` beside a `new` that takes every argument.
        members.append(Member("default", "static", lambda _: cls, stored, "default", is_implied=True))
    return members


def has_only_defaults(cls: type) -> bool:
    """Whether the constructor has parameters, and a default for each."""
    try:
        parameters = signature_of(cls).parameters.values()
    except (TypeError, ValueError):
        return False
    return bool(parameters) and all(parameter.default is not parameter.empty for parameter in parameters)


def classes_in(hint: Hint) -> list[Any]:
    """Gives the members of a union, or the one type that the hint is."""
    try:
        return [member.origin for member in alternatives(hint)]
    except UnreadableType:
        return []


def completion_of(signature: Signature) -> str | None:
    """Gives the code that runs a call whose result is lazy. `src/script.rs` defines the names in it."""
    function, returned = signature.written, classes_in(signature.returned)
    if inspect.iscoroutinefunction(function):
        return "asyncio.run($)"
    if inspect.isasyncgenfunction(function) or returned in ([AsyncIterator], [AsyncGenerator]):
        return "asyncio.run(collect($))"
    return "list($)" if inspect.isgeneratorfunction(function) or returned in ([Iterator], [Generator]) else None


class MemberSignature:
    """A member with its signature, or with the reason that it has none."""

    def __init__(self, cls: type, member: Member) -> None:
        self.cls, self.member = cls, member
        self.signature: Signature | None = None
        self.problem = ""
        try:
            self.signature = Signature(TargetFunction(member.function, None, cls), f"{cls.__name__}.{member.name}")
        except SetupError as error:
            self.problem = printable(str(error))

    def is_own(self, classes: list[Any]) -> bool:
        """Whether an annotation with these classes means an object of the member's own class."""
        bases = [base for base in self.cls.__mro__ if not is_platform_class(base)]
        return len(classes) == 1 and classes[0] in bases

    def describe(self, declared_by_module: Callable[[Signature], dict[str, Any]]) -> dict[str, Any]:
        """Gives a `twinfuzz_value::Member`, as serde reads it."""
        member, signature = self.member, self.signature
        described = {
            "name": member.name,
            "kind": member.kind,
            "role": member.role,
            "constructs": member.kind == "constructor",
            "is_implied": member.is_implied,
            "inherited_from": member.inherited_from,
        }
        if signature is None:
            return {**described, "signature": {"Err": self.problem}}
        environment = environment_of(signature.defining, self.cls)
        shapes = signature.shapes
        for parameter, given, passed in zip(signature.description["parameters"], signature.given, signature.parameters):
            parameter["makers"] = makers_of(shapes.steps, shapes.records, passed.step)
            classes = classes_in(Hint(given.annotation, environment))
            compares = member.role in COMPARISONS and parameter["shape"]["kind"] == "any"
            parameter["takes_object"] = member.kind != "constructor" and (compares or self.is_own(classes))
        returned = [cls for cls in classes_in(signature.returned) if cls is not NoneType]
        return {
            **described,
            "returns_object": self.is_own(returned),
            "completion": None if member.role in ("iter", "reversed") else completion_of(signature),
            "signature": {"Ok": json.dumps({**signature.description, **declared_by_module(signature)})},
        }


def signatures_of(found: TargetFunction) -> list[MemberSignature]:
    """Gives the members of a target that is a class. `Class.__init__` names only its constructor, and so has none."""
    cls = found.function
    if not isinstance(cls, type) or found.owner is cls:
        return []
    return [MemberSignature(cls, member) for member in members_of(cls, found.setters)]
