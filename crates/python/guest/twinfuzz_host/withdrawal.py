"""Compiles a rewritten module, and withdraws from it whatever keeps it from compiling.

Rewritten code is deeper than the user's, so it can pass a limit of the compiler, and a mutant can be invalid. A mutant
is withdrawn alone. If that is not enough, its function, lambda or table is left as the user wrote it.
"""

from __future__ import annotations

import ast
import marshal
from collections import deque
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from .rewrite import Rewriter
from .sites import changed, mutant_of

# Each attempt compiles one function. So many find a few invalid mutants among thousands.
MOST_ATTEMPTS = 64
# How the compiler refuses a tree.
REFUSALS = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, SystemError)


class Compiled(NamedTuple):
    rewriter: Rewriter
    # One for each of the rewriter's `modules`.
    codes: list[CodeType]
    # The indices of the mutants that were withdrawn.
    unviable: set[int]


def compiled(module: ast.Module, path: str) -> CodeType:
    code = compile(module, path, "exec", dont_inherit=True)
    # The cache must be able to hold it.
    marshal.dumps(code)
    return code


def compiles(piece: Any) -> bool:
    statement = ast.copy_location(ast.Expr(piece), piece) if isinstance(piece, ast.expr) else piece
    try:
        compiled(ast.Module([statement], []), "<piece>")
    except REFUSALS:
        return False
    return True


def mutant_of_case(node: Any) -> int | None:
    """The mutant that a `case` is a copy for. Its switch comes first in the guard."""
    guard = getattr(node, "guard", None)
    return mutant_of(guard.values[0] if isinstance(guard, ast.BoolOp) else guard)


def without(node: Any, mutants: set[int]) -> Any:
    """A copy of rewritten code that lacks those mutants."""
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
    return changed(node, **{name: without(value, mutants) for name, value in ast.iter_fields(node)})


def unviable_in(piece: ast.AST) -> set[int] | None:
    """Bisects for the mutants that break a piece. `None` if they are too many, or if its probes break it."""
    withdrawn = {number for number in map(mutant_of, ast.walk(piece)) if number is not None}
    if not withdrawn or not compiles(without(piece, withdrawn)):
        return None
    suspects = deque([sorted(withdrawn)])
    for _ in range(MOST_ATTEMPTS):
        group = suspects.popleft()
        if compiles(without(piece, withdrawn.difference(group))):
            withdrawn.difference_update(group)
        elif len(group) > 1:
            suspects += group[: len(group) // 2], group[len(group) // 2 :]
        if not suspects:
            return withdrawn
    return None


def compile_rewritten(new_rewriter: Callable[[], Rewriter], tree: ast.Module, path: str) -> Compiled:
    """Raises only for a failure that lies in no one piece."""
    left_alone: set[int] = set()
    while True:
        rewriter = new_rewriter()
        rewriter.left_alone = frozenset(left_alone)
        try:
            modules = rewriter.modules(tree)
        except Exception:
            if rewriter.unfinished_piece is None:
                raise
            left_alone.add(rewriter.unfinished_piece)
            continue
        try:
            return Compiled(rewriter, [compiled(module, path) for module in modules], set())
        except REFUSALS:
            broken = {key: piece for key, piece in rewriter.pieces.items() if not compiles(piece)}
        unviable: set[int] = set()
        for key, piece in broken.items():
            found = unviable_in(piece)
            if found is None:
                left_alone.add(key)
            else:
                unviable |= found
        if left_alone == rewriter.left_alone:
            return Compiled(rewriter, [compiled(without(module, unviable), path) for module in modules], unviable)
