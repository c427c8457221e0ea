"""Makes the nodes through which rewritten code reaches its sites, and later binds them to native objects.

A native object can be neither compiled nor cached. So the rewriter puts a marked string in each site's place, and
`bind` swaps the constants of the finished code. `native/src/site.rs` implements the sites.
"""

from __future__ import annotations

import ast
import zlib
from enum import IntEnum
from types import CodeType
from typing import Any

import twinfuzz_native

from ..isolation.import_calls import IMPORT_CALL_WATCHER
from ..runtime.recompute import RECOMPUTER
from ..syntax.nodes import located

# A placeholder is this prefix, a kind and a number.
MARK = "\0twinfuzz "
# `Site.compare` takes an operator's index here.
COMPARISONS = (ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.Gt, ast.GtE, ast.In, ast.NotIn, ast.Is, ast.IsNot)
# Flags on that index. The first keeps the right operand for the next link of a chain. The second marks the comparison
# of a boundary mutant, which is infected only if the operands are equal.
HOLD = 16
BOUNDARY = 32
# `Site.binary` takes an operator's index here.
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


class SiteKind(IntEnum):
    """`SiteKind` in `native/src/site.rs` explains each, and must have the same order."""

    EDGE = 0
    EDGE_AND_PROBE = 1
    BLOCK_PROBE = 2
    MUTANT = 3
    BOUNDARY = 4


# The other kinds of placeholder: a site that only logs operands, `RECOMPUTER` and `IMPORT_CALL_WATCHER`.
LOGGER = -1
RECOMPUTING = -2
WATCHING = -3


def placeholder(where: ast.AST, kind: int, number: int) -> ast.expr:
    return located(where, ast.Constant(f"{MARK}{kind:d} {number}"))


def count(where: ast.AST, kind: SiteKind, number: int) -> ast.expr:
    """Makes `-site`, which counts a hit and gives `None`."""
    return located(where, ast.UnaryOp(ast.USub(), placeholder(where, kind, number)))


def choose(where: ast.AST, kind: SiteKind, number: int) -> ast.expr:
    """Makes `+site`, which counts a hit and tells whether to run the slow body, or whether the mutant is on."""
    return located(where, ast.UnaryOp(ast.UAdd(), placeholder(where, kind, number)))


def mutant_of(node: object) -> int | None:
    """Gives the index of the mutant that `node` is the switch of, if it is one."""
    is_choice = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd)
    text = getattr(getattr(node, "operand", None), "value", None) if is_choice else None
    if not isinstance(text, str) or not text.startswith(MARK):
        return None
    kind, number = map(int, text[len(MARK) :].split())
    return number if kind >= SiteKind.MUTANT else None


def site_call(where: Any, method: str, *arguments: ast.expr | int) -> ast.expr:
    """Makes `site.method(arguments)`. The site's label in the operand log is a hash of the position of `where`."""
    label = zlib.crc32(f"{method} {where.lineno} {where.col_offset} {where.end_lineno} {where.end_col_offset}".encode())
    function = located(where, ast.Attribute(placeholder(where, LOGGER, label), method, ast.Load()))
    given = [
        located(where, ast.Constant(argument)) if isinstance(argument, int) else argument for argument in arguments
    ]
    return located(where, ast.Call(function, given, []))


def recomputer_call(where: ast.AST, method: str, *arguments: ast.expr) -> ast.expr:
    """Makes `RECOMPUTER.method(arguments)`."""
    function = located(where, ast.Attribute(placeholder(where, RECOMPUTING, 0), method, ast.Load()))
    return located(where, ast.Call(function, list(arguments), []))


def watched(statement: ast.stmt, named: list[ast.expr]) -> ast.stmt:
    """Wraps a call in `with IMPORT_CALL_WATCHER.watch(…)`, which is given the function and the arguments in `named`."""
    function = located(statement, ast.Attribute(placeholder(statement, WATCHING, 0), "watch", ast.Load()))
    call = located(statement, ast.Call(function, [located(statement, ast.Name("__name__", ast.Load())), *named], []))
    return located(statement, ast.With([ast.withitem(call, None)], [statement]))


def bind(code: CodeType, unit: int, counters: int, salt: int) -> CodeType:
    """Replaces each placeholder by its site.

    Mutants are numbered after the unit's `counters`. `salt` keeps the operand labels of different units apart.
    """
    made: dict[str, object] = {f"{MARK}{RECOMPUTING} 0": RECOMPUTER, f"{MARK}{WATCHING} 0": IMPORT_CALL_WATCHER}

    def bound(constant: Any) -> Any:
        if type(constant) is CodeType:
            return constant.replace(co_consts=tuple(map(bound, constant.co_consts)))
        if type(constant) is not str or not constant.startswith(MARK):
            return constant
        if constant not in made:
            kind, number = map(int, constant[len(MARK) :].split())
            if kind == LOGGER:
                made[constant] = twinfuzz_native.site(unit, 0, SiteKind.EDGE, number ^ salt)
            else:
                index = counters + number if kind >= SiteKind.MUTANT else number
                made[constant] = twinfuzz_native.site(unit, index, kind, 0)
        return made[constant]

    result: CodeType = bound(code)
    return result
