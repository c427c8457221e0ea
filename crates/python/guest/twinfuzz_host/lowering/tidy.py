"""Puts expressions back together, so that a function can be read beside its source.

Lowering gives most intermediate results a temporary, and starts each statement with a mark. This removes those that
nothing needs, and never changes the order of effects.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from . import ir
from .ir import Expr, Local, Location
from .types import NONE

# These evaluate all their operands in order, and the others only their first one for certain.
STRICT = {"Make", "Variant", "Part", "Apply", "Call", "Unknown", "Raise", "Block", "Return", "Exit"}
HEADED = {"Assign", "If", "Match", "For"}


def tidy(body: Expr, parameters: Sequence[Local]) -> Expr:
    while True:
        tidier = Tidier(body, parameters)
        body = tidier.visit(body)
        if not tidier.has_changed:
            return without_marks(body)


def substituted(expr: Expr, local: Local, value: Expr) -> Expr:
    if expr.kind == "Local" and expr.detail is local:
        return value.located(expr.at)
    operands = [substituted(operand, local, value) for operand in expr.operands]
    return replace(expr, operands=operands) if any(a is not b for a, b in zip(operands, expr.operands)) else expr


def count_reads(expr: Expr, local: Local) -> int:
    return sum(inner.kind == "Local" and inner.detail is local for inner in expr.walk())


def is_total(expr: Expr) -> bool:
    """Whether it can be evaluated anywhere."""
    is_partial = (inner.kind == "Impossible" or inner.op in ir.PARTIAL_OPERATORS for inner in expr.walk())
    return expr.is_pure and not any(is_partial)


def comes_first(expr: Expr, local: Local, written: set[Local]) -> bool:
    """Whether the expression surely reads the local, and before that only computes with what is not `written`."""
    if expr.kind == "Local":
        return expr.detail is local
    for operand in expr.operands if expr.kind in STRICT else expr.operands[:1] if expr.kind in HEADED else ():
        if count_reads(operand, local):
            return comes_first(operand, local, written)
        if not is_total(operand) or operand.reads() & written:
            break
    return False


class Tidier:
    """Makes one pass. Its counts may grow stale, but only so that they are too high."""

    def __init__(self, body: Expr, parameters: Sequence[Local]) -> None:
        self.has_changed = False
        self.reads: Counter[Local] = Counter(parameters)
        self.writes: Counter[Local] = Counter(parameters)
        self.exits: Counter[object] = Counter()
        whole = {id(expr.operands[1]) for expr in body.walk() if expr.kind == "Assign"}
        for expr in body.walk():
            self.writes.update(expr.binds())
            if expr.kind == "Local":
                self.reads[expr.detail] += 1
            elif expr.kind == "Place" and (expr.detail[1] or id(expr) not in whole):
                self.reads[expr.detail[0]] += 1
            elif expr.kind == "Exit":
                self.exits[expr.detail] += 1

    def visit(self, expr: Expr) -> Expr:
        operands = [self.visit(operand) for operand in expr.operands]
        if expr.kind == "Labeled" and not self.exits[expr.detail]:
            self.has_changed = True
            return operands[0].located(expr.at)
        if expr.kind != "Block":
            return replace(expr, operands=operands)
        statements = []
        for operand in operands:
            is_nested = operand.kind == "Block" and operand.operands
            statements += [operand.operands[0].located(operand.at), *operand.operands[1:]] if is_nested else [operand]
        statements = self.statements(statements)
        if len(statements) == 1:
            return statements[0].located(expr.at)
        return replace(expr, operands=statements)

    def statements(self, statements: list[Expr]) -> list[Expr]:
        for position in reversed(range(len(statements) - 1)):
            statement, later = statements[position], statements[position + 1 :]
            shorter = later if statement.is_unit else self.without_temporary(statement, later)
            if shorter is not None:
                statements[position:] = shorter
                self.has_changed = True
        if len(statements) > 1 and statements[-1].is_unit and statements[-1].type == NONE == statements[-2].type:
            statements.pop()
        return statements

    def without_temporary(self, statement: Expr, later: list[Expr]) -> list[Expr] | None:
        """Gives statements that do the same without the temporary that the first assigns, if it finds any."""
        if statement.kind != "Assign":
            return None
        value, (local, steps) = statement.operands[0], statement.operands[1].detail
        if steps or not local.is_temporary:
            return None
        if not self.reads[local]:
            return later if value.is_pure else [value.located(statement.at), *later]
        if self.writes[local] > 1:
            return None
        if self.reads[local] == 1 and comes_first(later[0], local, value.writes()):
            return [substituted(later[0], local, value.located(statement.at)), *later[1:]]
        if not value.is_pure or not (value.is_atom or self.reads[local] == 1):
            return None
        changed, left, read = [], self.reads[local], value.reads()
        for position, user in enumerate(later):
            uses = count_reads(user, local)
            left -= uses
            # An assignment takes effect only after its value is read.
            is_last_value = not left and user.kind == "Assign" and not count_reads(user.operands[1], local)
            if read & (user.operands[0] if is_last_value else user).writes():
                return None
            if uses and not value.is_atom and any(inner.kind in ("For", "While") for inner in user.walk()):
                return None
            changed.append(substituted(user, local, value) if uses else user)
            if not left:
                for other in read:
                    self.reads[other] += count_reads(value, other) * (self.reads[local] - 1)
                return changed + later[position + 1 :]
        return None


def starts_inside(expr: Expr, span: Location) -> bool:
    """Whether the first that is evaluated of an expression includes code from inside the span."""
    if expr.at and span.start <= expr.at.start and expr.at.end <= span.end:
        return True
    return bool(expr.operands) and starts_inside(expr.operands[0], span)


def without_marks(expr: Expr) -> Expr:
    """Drops each mark that is followed by code from inside it, which then shows that the place is reached."""
    operands = [without_marks(operand) for operand in expr.operands]
    if expr.kind != "Block":
        return replace(expr, operands=operands)
    kept: list[Expr] = []
    for statement in reversed(operands):
        if statement.kind == "Mark" and statement.at and kept:
            kept[-1] = kept[-1].located(statement.at)
            if starts_inside(kept[-1], statement.at):
                continue
        kept.append(statement)
    return kept[0].located(expr.at) if len(kept) == 1 else replace(expr, operands=kept[::-1])
