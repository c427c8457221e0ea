"""Builds the expressions of `twinfuzz_ir`, and writes them as serde reads them.

The constructors compute what they can, so that a model's tests of a literal argument leave no trace.
"""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..introspection import UNSET
from .types import BOOL, FLOAT, INT, LETTER, NEVER, NONE, STR, Collection, Type, fields_ir

TESTS = {
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
}
INTEGER_OPERATORS: dict[str, Any] = {
    **{"Add": operator.add, "Subtract": operator.sub, "Multiply": operator.mul, "Negate": operator.neg},
    **{"Min": min, "Max": max, "Abs": abs, "Power": pow, "ShiftLeft": operator.lshift},
}
# A power or a shift of literals is computed up to this exponent.
LARGEST_EXPONENT = 256
LARGEST_EXACT_FLOAT = 2**53
# These give no negative number if they are given none.
NATURAL_OPERATORS = {"Add", "Multiply", "Min", "FloorDivide", "ShiftLeft", "ShiftRight", "BitOr", "BitXor", "Power"}
# These need something of their operands, so they must stay behind the test for it.
PARTIAL_OPERATORS = {"Index", "Slice", "Repeat", "Digits", "Cast", "ToInteger", "Power", "ShiftLeft", "ShiftRight"}
PARTIAL_OPERATORS |= {"FloorDivide", "FloorRemainder", "Divide", "SquareRoot"}
PURE_KINDS = {"Literal", "Local", "Constant", "Make", "Variant", "Part", "Apply", "Block", "If", "Match", "Message"}


class Location(NamedTuple):
    line: int
    start: int
    end: int


@dataclass(eq=False)
class Local:
    name: str
    type: Type
    # Whether the source lacks it, so that it may be optimised away.
    is_temporary: bool


class Failure(NamedTuple):
    cls: Any
    is_accident: bool = False
    names: tuple[str | None, ...] = ()
    types: tuple[Type, ...] = ()

    def ir(self) -> Any:
        kind = "Accident" if self.is_accident else "Error"
        return {"class": kind, "name": self.cls.__name__, "fields": fields_ir(self.names, self.types)}


@dataclass(eq=False)
class Expr:
    """An expression. `kind` names a `twinfuzz_ir::Node`, or one of five more.

    A `Place` has the indices of its steps as operands. A `Constant` calls a named constant. A `Message` is any text.
    `Impossible` is where no input leads, and a `Mark` only has a location.
    """

    kind: str
    type: Type
    operands: Sequence[Expr] = ()
    detail: Any = None
    at: Location | None = None
    # Its value in Python, if that is known.
    known: Any = field(default=UNSET)
    # Whether it is an integer that is never negative.
    is_natural: bool = False

    @functools.cached_property
    def is_pure(self) -> bool:
        """Whether evaluating it does nothing but give a value."""
        if self.type == NEVER:
            return self.kind == "Impossible"
        return self.kind in PURE_KINDS and all(operand.is_pure for operand in self.operands)

    @property
    def is_atom(self) -> bool:
        """Whether it costs nothing to repeat."""
        if self.kind == "Part" or self.op in ("Length", "Range") or self.is_unit:
            return all(operand.is_atom for operand in self.operands)
        return self.kind in ("Literal", "Local", "Constant")

    @property
    def op(self) -> str | None:
        return self.detail if self.kind == "Apply" and isinstance(self.detail, str) else None

    @property
    def is_unit(self) -> bool:
        return self.kind == "Make" and not self.operands

    def walk(self) -> Iterable[Expr]:
        worklist = [self]
        while worklist:
            expr = worklist.pop()
            yield expr
            worklist += expr.operands

    def reads(self) -> set[Local]:
        return {expr.detail for expr in self.walk() if expr.kind == "Local"}

    def writes(self) -> set[Local]:
        return {local for expr in self.walk() for local in expr.binds()}

    def binds(self) -> list[Local]:
        """Gives the locals that this very node assigns."""
        if self.kind == "Match":
            return [local for _, bindings in self.detail for local in bindings if local]
        return [self.detail[0]] if self.kind == "Place" else [self.detail] if self.kind == "For" else []

    def located(self, at: Location | None) -> Expr:
        if self.at or not at:
            return self
        return Expr(self.kind, self.type, self.operands, self.detail, at, self.known, self.is_natural)


def unit(ty: Type = NONE) -> Expr:
    return Expr("Make", ty)


def literal(value: Any, ty: Type | None = None) -> Expr:
    ty = ty or {bool: BOOL, int: INT, float: FLOAT, str: STR}[type(value)]
    if ty == STR and any("\ud800" <= letter <= "\udfff" for letter in value):
        return Expr("Make", STR, [literal(ord(letter), LETTER) for letter in value])
    return Expr("Literal", ty, detail=value, known=value, is_natural=type(value) is int and value >= 0)


def read(local: Local) -> Expr:
    return Expr("Local", local.type, detail=local)


def assign(local: Local, value: Expr) -> Expr:
    return Expr("Assign", NONE, [value, Expr("Place", local.type, detail=(local, []))])


def dead_end(statements: Sequence[Expr]) -> Expr:
    """Makes a block of statements whose end no path reaches."""
    is_evident = statements and statements[-1].type == NEVER
    return Expr("Block", NEVER, [*statements] if is_evident else [*statements, impossible()])


def impossible() -> Expr:
    return Expr("Impossible", NEVER)


def block(statements: Sequence[Expr], result: Expr | None = None) -> Expr:
    """Makes a block. Without a result it is a statement."""
    if result is None:
        last = statements[-1].type if statements else NONE
        return Expr("Block", NONE, list(statements)) if last in (NONE, NEVER) else block(statements, unit())
    if not statements:
        return result
    return Expr("Block", result.type, [*statements, result], is_natural=result.is_natural)


def part(whole: Expr, index: int, ty: Type) -> Expr:
    if whole.kind == "Make" and whole.is_pure:
        return whole.operands[index]
    return Expr("Part", ty, [whole], index)


def negation(test: Expr) -> Expr:
    if test.op in ("Equal", "NotEqual"):
        return replace(test, detail="Equal" if test.detail == "NotEqual" else "NotEqual")
    if test.op == "Not":
        return test.operands[0]
    return literal(not test.detail) if test.kind == "Literal" else Expr("Apply", BOOL, [test], "Not")


def choice(test: Expr, then: Expr, otherwise: Expr, ty: Type) -> Expr:
    if test.kind == "Literal":
        return then if test.detail else otherwise
    if then.kind == otherwise.kind == "Literal" and then.detail is True and otherwise.detail is False:
        return test
    return Expr("If", ty, [test, then, otherwise], is_natural=then.is_natural and otherwise.is_natural)


def apply(op: Any, ty: Type, *operands: Expr) -> Expr:
    """Applies a `twinfuzz_ir::Op` to pure operands."""
    if isinstance(op, str) and (short := computed(op, ty, operands) or simplified(op, ty, operands)):
        return short
    naturals = [operand.is_natural for operand in operands]
    is_natural = ty == INT and (
        op in ("Length", "Abs")
        or (op in ("Max", "BitAnd") and any(naturals))
        or (op in NATURAL_OPERATORS and all(naturals))
        or (op == "FloorRemainder" and naturals[1])
    )
    return Expr("Apply", ty, operands, op, is_natural=is_natural)


def computed(op: str, ty: Type, operands: Sequence[Expr]) -> Expr | None:
    """Computes an operator whose operands are known. Arithmetic on named constants stays, to keep their names."""
    known = [operand.known for operand in operands]
    if any(value is UNSET for value in known):
        return None
    if op in TESTS and all(type(value) in (bool, int, float, str) for value in known):
        return literal(TESTS[op](*known))
    if op == "Length":
        return literal(len(known[0]))
    if op in ("IsNan", "IsInfinite"):
        return literal(known[0] != known[0] if op == "IsNan" else abs(known[0]) == float("inf"))
    if any(operand.kind != "Literal" for operand in operands):
        return None
    if op == "ToFloat" and abs(known[0]) <= LARGEST_EXACT_FLOAT:
        return literal(float(known[0]))
    if op == "Negate" and ty == FLOAT:
        return literal(-known[0])
    if op == "Cast" and ty in (INT, LETTER):
        return literal(known[0], ty) if ty == INT or 0 <= known[0] <= 0x10FFFF else None
    if op == "Index" and 0 <= known[1] < len(known[0]):
        return literal(ord(known[0][known[1]]), LETTER)
    if op in INTEGER_OPERATORS and ty == INT:
        if op not in ("Power", "ShiftLeft") or 0 <= known[1] <= LARGEST_EXPONENT:
            return literal(INTEGER_OPERATORS[op](*known))
    return None


def simplified(op: str, ty: Type, operands: Sequence[Expr]) -> Expr | None:
    first, last = operands[0], operands[-1]
    is_zero = [operand.type == INT and operand.known == 0 and operand.kind == "Literal" for operand in operands]
    if op in ("Less", "GreaterEqual") and first.is_natural and last.known is not UNSET and last.known <= 0:
        return literal(op == "GreaterEqual")
    if op in ("Add", "Subtract") and is_zero[1] or op == "Max" and is_zero[1] and first.is_natural:
        return first
    if op == "Min" and is_zero[0] and last.is_natural:
        return first
    if op == "Length" and first.kind == "Make":
        return literal(len(first.operands))
    if op == "Length" and first.op == "Range":
        return apply("Max", INT, apply("Subtract", INT, first.operands[1], first.operands[0]), literal(0))
    if op == "Index" and first.op == "Range":
        return apply("Add", INT, last, first.operands[0])
    if op == "Index" and first.kind == "Make" and last.known in range(len(first.operands)):
        item: Expr = first.operands[last.known]
        return item
    if op == "Concat" and first.type == last.type == ty:
        return last if first.is_unit or first.known == "" else first if last.is_unit or last.known == "" else None
    if op == "Cast" and isinstance(ty, Collection) and first.type.ir() == ty.ir() and first.kind != "Constant":
        return replace(first, type=ty)
    return None


class Writer:
    """Writes the body of one function, and numbers its locals and labels as they come up."""

    def __init__(self, parameters: Iterable[Local]) -> None:
        self.locals = {local: number for number, local in enumerate(parameters)}
        self.labels: dict[object, int] = {}

    def local(self, local: Local) -> int:
        return self.locals.setdefault(local, len(self.locals))

    def expr(self, expr: Expr) -> Any:
        return {"node": self.node(expr), "ty": expr.type.ir(), "at": expr.at and expr.at._asdict()}

    def place(self, place: Expr) -> Any:
        local, steps = place.detail
        indices = iter(place.operands)
        return {"local": self.local(local), "steps": [step or {"Item": self.expr(next(indices))} for step in steps]}

    def arguments(self, operands: Sequence[Expr]) -> list[Any]:
        return [{"InOut": self.place(it)} if it.kind == "Place" else {"Value": self.expr(it)} for it in operands]

    def node(self, expr: Expr) -> Any:
        kind, detail = expr.kind, expr.detail
        if kind == "Literal":
            return {kind: literal_ir(detail)}
        if kind == "Local":
            return {kind: self.local(detail)}
        if kind in ("Call", "Constant"):
            return {"Call": [detail, self.arguments(expr.operands)]}
        if kind == "Assign":
            return {kind: [self.place(expr.operands[1]), self.expr(expr.operands[0])]}
        if kind == "Unknown":
            return {kind: {**detail, "arguments": self.arguments(expr.operands)}}
        if kind == "Message":
            return {"Unknown": {"reason": "a message", "code": "message", "effect": "Message", "arguments": []}}
        if kind == "Impossible":
            return {"Raise": [{"class": "Panic", "name": None, "fields": []}, []]}
        if kind in ("Labeled", "Exit"):
            detail = self.labels.setdefault(detail, len(self.labels))
        operands = [self.expr(operand) for operand in expr.operands]
        if kind in ("Make", "Block", "If", "While", "Mark"):
            return {"Block" if kind == "Mark" else kind: operands}
        if kind in ("Variant", "Apply", "Raise"):
            return {kind: [detail.ir() if kind == "Raise" else detail, operands]}
        if kind in ("For", "Labeled", "Exit"):
            return {kind: [self.local(detail) if kind == "For" else detail, *operands]}
        if kind == "Match":
            arms = [
                {"variant": variant, "bindings": [it and self.local(it) for it in bindings], "body": body}
                for (variant, bindings), body in zip(detail, operands[1:])
            ]
            return {kind: [operands[0], arms, operands[-1] if len(operands) > len(arms) + 1 else None]}
        if kind == "Attempt":
            return {kind: [operands[0], [failure.ir() for failure in detail]]}
        return {kind: operands[0] if kind == "Return" else [operands[0], detail]}


def literal_ir(value: object) -> Any:
    if isinstance(value, float):
        return {"Float": struct.unpack("<Q", struct.pack("<d", value))[0]}
    if isinstance(value, (bool, str)):
        return {"Bool" if isinstance(value, bool) else "Text": value}
    return {"Int": str(value)}
