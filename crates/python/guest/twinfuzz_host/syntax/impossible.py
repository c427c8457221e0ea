"""Finds the statements with which code says that a branch cannot be taken. No input is expected to reach them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from .nodes import last_name

IMPOSSIBLE = re.compile(
    r"unreachable|impossible|not reach|(never|not|n't) (ever )?(happen|occur|be reached|(get|be) here)", re.IGNORECASE
)
# These words mean "unreachable" only where every other case has been tried. Elsewhere they may refuse an input.
LEFT_OVER = re.compile(r"unknown|unexpected|unhandled|exhaustive", re.IGNORECASE)


def is_assert_never(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and last_name(node) == "assert_never"


def fallbacks(node: Any) -> list[ast.stmt]:
    """Gives the last statement of what runs when no other branch was taken: an `else`, a `case _`, a function's end."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return node.body[-1:]
    if isinstance(node, (ast.If, ast.For, ast.AsyncFor, ast.While)):
        return node.orelse[-1:]
    if hasattr(node, "cases"):
        last = node.cases[-1]
        is_wildcard = type(last.pattern).__name__ == "MatchAs" and not last.pattern.pattern and not last.guard
        return list(last.body[-1:]) if is_wildcard else []
    return []


def is_impossible(node: ast.AST, is_fallback: bool) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, (ast.Expr, ast.Return, ast.Assign)):
        return is_assert_never(node.value)
    if isinstance(node, ast.Raise) and node.exc and last_name(node.exc) == "AssertionError":
        message = " ".join(str(part.value) for part in ast.walk(node.exc) if isinstance(part, ast.Constant))
        return bool(IMPOSSIBLE.search(message) or (is_fallback and (not message or LEFT_OVER.search(message))))
    return is_assert_never(node.exc if isinstance(node, ast.Raise) else node)


def impossible_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Yields each statement that says it cannot be reached, and each call of `assert_never`."""
    last_resorts: set[ast.AST] = set()
    # The walk comes to a node before its children.
    for node in ast.walk(tree):
        last_resorts.update(fallbacks(node))
        if is_impossible(node, node in last_resorts):
            yield node
