"""What lowering knows at one point of a function, and the signals by which it changes course.

The intermediate language shares nothing, so each variable holds a copy of its object. To notice where that would be
wrong, every mutable object has a token, and each value lists the tokens of the objects that it may be or hold. A change
through one variable makes the other holders of that token stale. If one of them is read again, the function is lowered
anew: first with such variables as references to one place, and if that is not enough with the object as opaque.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .ir import Expr, Failure, Local, Location
from .sources import Scope, SourceFile, scope_of
from .types import Deferred, Type, join, join_all


class Unsupported(Exception):
    """A job has no program at all."""

    def __init__(self, reason: str, file: str | None = None, line: int | None = None) -> None:
        self.described = {"reason": reason, "file": file, "line": line}


class Unmodelled(Exception):
    """The nearest call, operator or statement around the code must become an `Unknown`."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason


class GiveUp(Exception):
    """The whole function must become one `Unknown`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Retry(Exception):
    """The function must be lowered again, with the `Facts` that were just learnt."""


class Unreachable(Exception):
    """No path goes on from here."""


class Token(NamedTuple):
    """Stands for the mutable objects that one piece of code has made."""

    # The user's expression or parameter. It is the same each time that the function is lowered.
    site: object
    detail: object
    serial: int = 0


Tokens = frozenset[Token]
NO_TOKENS: Tokens = frozenset()
# A value with this token may hold one object in two places.
TANGLED = Token(None, "tangled")


def gathered(groups: Iterable[Tokens]) -> Tokens:
    """Gives the tokens of a container with these parts."""
    whole = NO_TOKENS
    for group in groups:
        whole |= group | {TANGLED} if whole & group else group
    return whole


@dataclass(eq=False)
class Variable:
    name: str
    # What `Facts` calls it.
    key: object
    is_temporary: bool
    # The parameter whose object it holds for the caller, if any.
    argument: int | None = None
    # It has a local for each type that it is given.
    locals: dict[Type, Local] = field(default_factory=dict)
    # For a reference, the indices of its place.
    indices: dict[int, Local] = field(default_factory=dict)


class Step(NamedTuple):
    """Leads from a value to the one of its `Type.inner` at `position`."""

    position: int
    # For an item, its index.
    item: Expr | None = None
    # Whether it only picks a member of a union, and so stays at the same object.
    is_member: bool = False

    @property
    def identity(self) -> object:
        return self.position, self.item and self.item.detail


class Place(NamedTuple):
    root: Variable
    steps: tuple[Step, ...] = ()

    @property
    def identity(self) -> object:
        """Two places with the same identity are one, unless an index is computed."""
        return self.root, [
            step.identity if not step.item or not step.item.operands else object() for step in self.steps
        ]


class Value(NamedTuple):
    """The result of an expression. Its effects have been emitted already, so `expr` is pure."""

    expr: Expr
    type: Type
    # Where the object is held, if it can be changed and that is known.
    place: Place | None = None
    # The objects that it may be, and those that it may hold.
    top: Tokens = NO_TOKENS
    inner: Tokens = NO_TOKENS

    @property
    def tokens(self) -> Tokens:
        return self.top | self.inner


class Problem(NamedTuple):
    """Why a variable cannot be read as it stands."""

    # A `stale` copy, an object that has `escaped` to unknown code, a reference whose object has `moved`, or a variable
    # that paths store in a `mixed` way.
    kind: str
    tokens: Tokens = NO_TOKENS
    types: frozenset[Type] = frozenset()
    reason: str = ""
    at: Location | None = None


class Binding(NamedTuple):
    # The type of its storage, and the part of that which it can have here.
    type: Type
    view: Type
    local: Local | None = None
    # For a reference, where its object is.
    place: Place | None = None
    top: Tokens = NO_TOKENS
    inner: Tokens = NO_TOKENS
    # What can be read in place of the local.
    literal: Expr | None = None
    is_natural: bool = False
    problem: Problem | None = None

    @property
    def identity(self) -> object:
        if self.problem:
            return self.problem.kind
        return (*self[:3], self.place and self.place.identity, *self[4:])

    def joined(self, other: Binding) -> Binding:
        if self is other:
            return self
        problems = [it.problem for it in (self, other) if it.problem]
        places = [it.place and it.place.identity for it in (self, other)]
        if not problems and (self.type != other.type or self.local is not other.local or places[0] != places[1]):
            problems = [Problem("moved" if self.place or other.place else "mixed")]
        if problems:
            types = problems[0].types | problems[-1].types | {self.type, other.type}
            return self._replace(problem=problems[0]._replace(types=types))
        return self._replace(
            view=join(self.view, other.view),
            top=self.top | other.top,
            inner=self.inner | other.inner,
            literal=self.literal if self.literal is other.literal else None,
            is_natural=self.is_natural and other.is_natural,
        )


# A variable that is missing may have no value.
Environment = dict[Variable, Binding]


def joined(environments: Iterable[Environment | None]) -> Environment | None:
    """Gives what holds after any of the paths. `None` stands for no path."""
    result = None
    for other in environments:
        if other is not None and result is not None:
            result = {name: binding.joined(other[name]) for name, binding in result.items() if name in other}
        elif other is not None:
            result = dict(other)
    return result


@dataclass
class Facts:
    """What earlier attempts at one function have learnt. They only grow."""

    # By a variable's key and a type, the wider type in which it stores such values.
    wider: dict[tuple[object, Type], Type] = field(default_factory=dict)
    # The keys of the variables that may be read without a value.
    optional: set[object] = field(default_factory=set)
    # Whether an assignment makes a reference where it can, and the keys of the variables for which it never does.
    by_reference: bool = False
    copied: set[object] = field(default_factory=set)
    # The sites whose objects are opaque, each with the reason and its location.
    shared: dict[object, tuple[str, Location | None]] = field(default_factory=dict)

    def storage(self, key: object, ty: Type) -> Type:
        while (key, ty) in self.wider:
            ty = self.wider[key, ty]
        return ty

    def widen(self, key: object, types: Iterable[Type]) -> bool:
        """Has a variable store all these types as one, and tells whether that is news."""
        widest = join_all(types)
        narrower = [ty for ty in types if ty != widest and self.storage(key, ty) != self.storage(key, widest)]
        self.wider.update({(key, self.storage(key, ty)): widest for ty in narrower if self.storage(key, ty) == ty})
        return bool(narrower)


class Definition(NamedTuple):
    """A function's code, with what its free names mean."""

    node: Any
    file: SourceFile
    # The loaded function that it is, or is written in. A manifest's expression has none.
    function: Any
    label: str


@dataclass(eq=False)
class Target:
    """A label, or a function, that code can leave with a value."""


class Jump(NamedTuple):
    # A failure is `None` if it can be any.
    to: Target | Failure | None
    environment: Environment
    value: Value | None = None
    # The statements that will hand over the value, once its type is known.
    pending: list[Expr] | None = None


@dataclass(eq=False)
class Frame:
    """One run of a function's code, or of a comprehension. Each call that is inlined has its own."""

    definition: Definition
    site: object
    caller: Frame | None = None
    # The frame in which its code is written, if that is no module.
    parent: Frame | None = None
    variables: dict[str, Variable] = field(default_factory=dict)
    exit: Target = field(default_factory=Target)
    # Where `break` and `continue` lead.
    loops: tuple[Target, Target] | None = None
    # In a generator, what takes each item.
    consumer: Callable[[Value], None] | None = None
    # In a handler, the failure that it has caught, with its fields.
    caught: tuple[Failure, list[Expr]] | None = None

    @property
    def scope(self) -> Scope:
        return scope_of(self.definition.node)

    @property
    def is_model(self) -> bool:
        return self.definition.file.shown is None


@dataclass(eq=False)
class Closure(Deferred):
    """A lambda or an inner function."""

    node: ast.AST
    frame: Frame
    defaults: dict[str, Value]

    def __str__(self) -> str:
        return "function"


@dataclass(eq=False)
class Lazy(Deferred):
    """An iterator, or a view. Its code is lowered once, inside the one loop that consumes it."""

    each: Callable[[Callable[[Value], None]], None]
    # Unknown code gets it as this code, applied to these variables and to what the closure refers to.
    code: str
    held: list[Variable]
    closure: Closure | None
    # It is bound until the items are taken, and goes stale if a collection changes that the iterator watches.
    unspent: Variable
    is_iterator: bool

    def __str__(self) -> str:
        return "iterator" if self.is_iterator else "view"


@dataclass(eq=False)
class Building(Deferred):
    """The object that a constructor is filling. Each of its attributes is a variable."""

    made: type
    attributes: dict[str, Variable]


@dataclass(eq=False)
class Caught(Deferred):
    """The exception in a handler. Its text is not modelled, so it can only go into a message."""

    failure: Failure


class Test(NamedTuple):
    """A condition, and what holds after each outcome that it can have. `expr` may have effects."""

    expr: Expr
    if_true: Environment | None
    if_false: Environment | None
    # What was tested for its truth, if that is no boolean.
    value: Value | None = None


class Summary(NamedTuple):
    """What a caller needs to know of a function of the program."""

    name: str
    parameters: tuple[Type, ...]
    result: Type
    # In terms of the tokens of its parameters: what it changes, what its result is and holds, and what each parameter
    # comes to hold.
    changed: Tokens
    top: Tokens
    inner: Tokens
    gained: tuple[Tokens, ...]
    failures: tuple[Failure | None, ...]
    # Why each parameter that it takes as opaque is that.
    shared: dict[object, tuple[str, Location | None]]


def argument_tokens(position: int) -> tuple[Token, Token]:
    """Gives the tokens of an argument itself, and of all that it holds."""
    return Token(position, "top"), Token(position, "inner")
