"""Finds the statements with which code says that a branch cannot be taken. No input is expected to reach them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

IMPOSSIBLE = re.compile(
    r"unreachable|impossible|not reach|(never|not|n't) (ever )?(happen|occur|be reached|(get|be) here)", re.IGNORECASE
)
# These say so only where every other case has been tried: elsewhere they may refuse an input.
LEFT_OVER = re.compile(r"unknown|unexpected|unhandled|exhaustive", re.IGNORECASE)


def name_of(node: ast.AST | None) -> str | None:
    """The last name of what is called or raised."""
    named = node.func if isinstance(node, ast.Call) else node
    return getattr(named, "attr", None) or getattr(named, "id", None)


def is_assert_never(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and name_of(node) == "assert_never"


def fallbacks(node: Any) -> list[ast.stmt]:
    """The last statement of what runs when no other branch was taken: an `else`, a `case _` or a function's end."""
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
    if isinstance(node, ast.Raise) and node.exc and name_of(node.exc) == "AssertionError":
        message = " ".join(str(part.value) for part in ast.walk(node.exc) if isinstance(part, ast.Constant))
        return bool(IMPOSSIBLE.search(message) or (is_fallback and (not message or LEFT_OVER.search(message))))
    return is_assert_never(node.exc if isinstance(node, ast.Raise) else node)


def impossible_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Those statements, and each call of `assert_never`."""
    last_resorts: set[ast.AST] = set()
    # The walk comes to a node before its children.
    for node in ast.walk(tree):
        last_resorts.update(fallbacks(node))
        if is_impossible(node, node in last_resorts):
            yield node
