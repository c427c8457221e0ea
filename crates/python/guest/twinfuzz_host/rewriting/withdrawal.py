"""Compiles a rewritten module, and withdraws from it whatever keeps it from compiling.

Rewritten code is deeper than the user's, so it can pass a limit of the compiler, and a mutant can be invalid. Such a
mutant is withdrawn alone, and reported as unviable. If that is not enough, its whole piece (a function, lambda or
table) is left as the user wrote it, without probes. Each withdrawal keeps its reason, for the log.
"""

from __future__ import annotations

import ast
import marshal
from collections import deque
from collections.abc import Callable, Container
from types import CodeType
from typing import Any, NamedTuple

from ..errors import message_of
from ..syntax.nodes import copy_with
from .sites import mutant_of
from .statements import Rewriter

# Each attempt compiles one piece. This many are enough to find a few invalid mutants among thousands.
MAX_ATTEMPTS = 64
# The compiler refuses a tree with one of these.
COMPILE_ERRORS = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, SystemError)


class Compiled(NamedTuple):
    rewriter: Rewriter
    # The code of each of the rewriter's `modules`.
    codes: list[CodeType]
    # Why each mutant was withdrawn, by its index.
    unviable: dict[int, str]
    # Why each piece was left as the user wrote it, by its name.
    skipped: dict[str, str]


class PieceFailed(Exception):
    """Withdrawing mutants cannot make a piece compile. The message says why."""


def compiled(module: ast.Module, path: str) -> CodeType:
    code = compile(module, path, "exec", dont_inherit=True)
    # The cache must be able to hold it.
    marshal.dumps(code)
    return code


def compile_error(piece: Any) -> str | None:
    """Compiles a piece by itself, and gives the compiler's complaint if it has one."""
    statement = ast.copy_location(ast.Expr(piece), piece) if isinstance(piece, ast.expr) else piece
    try:
        compiled(ast.Module([statement], []), "<piece>")
    except COMPILE_ERRORS as error:
        return describe_error(error)
    return None


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {message_of(error)}"


def mutant_of_case(node: Any) -> int | None:
    """Gives the mutant that a `case` is a copy for. Its switch comes first in the guard."""
    guard = getattr(node, "guard", None)
    return mutant_of(guard.values[0] if isinstance(guard, ast.BoolOp) else guard)


def without(node: Any, mutants: Container[int | None]) -> Any:
    """Copies rewritten code, leaving out these mutants."""
    if isinstance(node, list):
        kept = []
        for item in node:
            if isinstance(item, ast.If) and mutant_of(item.test) in mutants:
                kept += without(item.orelse, mutants)
            elif mutant_of_case(item) not in mutants:
                kept.append(without(item, mutants))
        return kept
    while isinstance(node, ast.IfExp) and mutant_of(node.test) in mutants:
        node = node.orelse
    if not isinstance(node, ast.AST):
        return node
    return copy_with(node, **{name: without(value, mutants) for name, value in ast.iter_fields(node)})


def unviable_in(piece: ast.AST) -> dict[int, str]:
    """Bisects for the mutants that break a piece, and gives the compiler's complaint about each.

    It starts with all of them withdrawn, and puts back each group that compiles. If only mutant 2 of 0 to 3 is invalid,
    it tries [0, 1, 2, 3], [0, 1], [2, 3], [2] and [3].
    """
    withdrawn = {number for number in map(mutant_of, ast.walk(piece)) if number is not None}
    if error := compile_error(without(piece, withdrawn) if withdrawn else piece):
        raise PieceFailed(f"it does not compile with probes ({error})")
    unviable: dict[int, str] = {}
    suspects = deque([sorted(withdrawn)])
    for _ in range(MAX_ATTEMPTS):
        group = suspects.popleft()
        error = compile_error(without(piece, withdrawn.difference(group)))
        if error is None:
            withdrawn.difference_update(group)
        elif len(group) > 1:
            suspects += group[: len(group) // 2], group[len(group) // 2 :]
        else:
            unviable[group[0]] = error
        if not suspects:
            return unviable
    raise PieceFailed(f"too many of its mutants do not compile ({compile_error(piece)})")


def compile_rewritten(new_rewriter: Callable[[], Rewriter], tree: ast.Module, path: str) -> Compiled:
    """Rewrites and compiles, and starts over each time a piece must be skipped.

    It raises only for a failure that lies in no one piece.
    """
    skipped_pieces: set[int] = set()
    reasons: dict[str, str] = {}
    while True:
        rewriter = new_rewriter()
        rewriter.skipped_pieces = frozenset(skipped_pieces)
        try:
            modules = rewriter.modules(tree)
        except Exception as error:
            if rewriter.unfinished_piece is None:
                raise
            skipped_pieces.add(rewriter.unfinished_piece)
            reasons[rewriter.piece_names[rewriter.unfinished_piece]] = f"rewriting it failed ({describe_error(error)})"
            continue
        try:
            return Compiled(rewriter, [compiled(module, path) for module in modules], {}, reasons)
        except COMPILE_ERRORS:
            broken = {key: piece for key, piece in rewriter.pieces.items() if compile_error(piece)}
        unviable: dict[int, str] = {}
        for key, piece in broken.items():
            try:
                unviable.update(unviable_in(piece))
            except PieceFailed as failure:
                skipped_pieces.add(key)
                reasons[rewriter.piece_names[key]] = str(failure)
        if skipped_pieces == rewriter.skipped_pieces:
            codes = [compiled(without(module, unviable), path) for module in modules]
            return Compiled(rewriter, codes, unviable, reasons)
