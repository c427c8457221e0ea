"""Numbers the places that rewritten code counts. Code is compiled, and cached, with a placeholder for each."""

from __future__ import annotations

import ast
import zlib
from enum import IntEnum
from types import CodeType
from typing import Any, TypeVar

import twinfuzz_native

from .configuring import CONFIGURING
from .remade import REMAKER

Node = TypeVar("Node", bound=ast.AST)

MARK = "\0twinfuzz "
# What `Site.compare` and `Site.binary` take.
COMPARISONS = (ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.Gt, ast.GtE, ast.In, ast.NotIn, ast.Is, ast.IsNot)
HOLD, BOUNDARY = 16, 32
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


class Kind(IntEnum):
    """`Kind` in site.rs explains them."""

    BRANCH = 0
    BLOCK = 1
    SEQUEL = 2
    MUTANT = 3
    BOUNDARY = 4


LOGGER, REMAKING, WATCHING = -1, -2, -3


def at(where: Any, node: Node) -> Node:
    """`node`, placed where `where` is."""
    placed: Any = node
    placed.lineno, placed.col_offset = where.lineno, where.col_offset
    placed.end_lineno, placed.end_col_offset = where.end_lineno, where.end_col_offset
    return node


def changed(node: Node, **fields: Any) -> Node:
    """A shallow copy. A tree is rewritten several ways, so nothing changes it."""
    copy = node.__class__.__new__(node.__class__)
    copy.__dict__.update(node.__dict__, **fields)
    return copy


def placeholder(where: ast.AST, kind: int, number: int) -> ast.expr:
    return at(where, ast.Constant(f"{MARK}{kind:d} {number}"))


def count(where: ast.AST, kind: Kind, number: int) -> ast.expr:
    return at(where, ast.UnaryOp(ast.USub(), placeholder(where, kind, number)))


def choose(where: ast.AST, kind: Kind, number: int) -> ast.expr:
    return at(where, ast.UnaryOp(ast.UAdd(), placeholder(where, kind, number)))


def mutant_of(node: object) -> int | None:
    """The index of the mutant that `node` is the switch of, if it is one."""
    is_choice = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd)
    text = getattr(getattr(node, "operand", None), "value", None) if is_choice else None
    if not isinstance(text, str) or not text.startswith(MARK):
        return None
    kind, number = map(int, text[len(MARK) :].split())
    return number if kind >= Kind.MUTANT else None


def invoke(where: Any, method: str, *arguments: ast.expr | int) -> ast.expr:
    """A call of a method of the site that logs for `where`."""
    label = zlib.crc32(f"{method} {where.lineno} {where.col_offset} {where.end_lineno} {where.end_col_offset}".encode())
    function = at(where, ast.Attribute(placeholder(where, LOGGER, label), method, ast.Load()))
    given = [at(where, ast.Constant(argument)) if isinstance(argument, int) else argument for argument in arguments]
    return at(where, ast.Call(function, given, []))


def remaker(where: ast.AST, method: str, *arguments: ast.expr) -> ast.expr:
    function = at(where, ast.Attribute(placeholder(where, REMAKING, 0), method, ast.Load()))
    return at(where, ast.Call(function, list(arguments), []))


def watched(statement: ast.stmt, named: list[ast.expr]) -> ast.stmt:
    """A call under `Configuring.watch`, which is given its function and those arguments that are only names."""
    function = at(statement, ast.Attribute(placeholder(statement, WATCHING, 0), "watch", ast.Load()))
    call = at(statement, ast.Call(function, [at(statement, ast.Name("__name__", ast.Load())), *named], []))
    return at(statement, ast.With([ast.withitem(call, None)], [statement]))


def bind(code: CodeType, unit: int, counters: int, salt: int) -> CodeType:
    """Replaces each placeholder by its site. Mutants are numbered after the counters."""
    made: dict[str, object] = {f"{MARK}{REMAKING} 0": REMAKER, f"{MARK}{WATCHING} 0": CONFIGURING}

    def bound(constant: Any) -> Any:
        if type(constant) is CodeType:
            return constant.replace(co_consts=tuple(map(bound, constant.co_consts)))
        if type(constant) is not str or not constant.startswith(MARK):
            return constant
        if constant not in made:
            kind, number = map(int, constant[len(MARK) :].split())
            if kind == LOGGER:
                made[constant] = twinfuzz_native.site(unit, 0, Kind.BRANCH, number ^ salt)
            else:
                made[constant] = twinfuzz_native.site(unit, number + counters * (kind >= Kind.MUTANT), kind, 0)
        return made[constant]

    result: CodeType = bound(code)
    return result
