"""Builds, copies and walks the nodes of syntax trees."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, TypeVar, Union

Node = TypeVar("Node", bound=ast.AST)
Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*DEFINITIONS, ast.ClassDef, ast.Lambda)


def located(where: Any, node: Node) -> Node:
    """Gives a new node the position of `where`, so that tracebacks still point at the user's line."""
    placed: Any = node
    placed.lineno, placed.col_offset = where.lineno, where.col_offset
    placed.end_lineno, placed.end_col_offset = where.end_lineno, where.end_col_offset
    return node


def copy_with(node: Node, **fields: Any) -> Node:
    """Makes a shallow copy with other fields. One tree is rewritten several ways, so it is never changed in place."""
    copy = node.__class__.__new__(node.__class__)
    copy.__dict__.update(node.__dict__, **fields)
    return copy


def parsed(code: str, where: ast.AST) -> Any:
    """Parses one statement, and gives all its nodes the position of `where`."""
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        if "lineno" in node._attributes:
            located(where, node)
    return statement


def negation(node: ast.expr) -> ast.expr:
    return located(node, ast.UnaryOp(ast.Not(), node))


def walk_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes of a scope, but does not descend into the functions and classes in it."""
    worklist = list(ast.iter_child_nodes(scope))
    while worklist:
        node = worklist.pop()
        yield node
        if not isinstance(node, SCOPES):
            worklist += ast.iter_child_nodes(node)


def dotted_name(node: ast.AST) -> str:
    """Gives `a.b.c` for that expression. A part that is not a name is empty, so `f().c` gives `.c`."""
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST | None) -> str | None:
    """Gives `Refused` for `errors.Refused(reason)`, and for `errors.Refused`."""
    named = node.func if isinstance(node, ast.Call) else node
    return getattr(named, "attr", None) or getattr(named, "id", None)


def is_load(node: ast.AST) -> bool:
    """Whether it is a name that is read, and not assigned or deleted."""
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def is_negative_literal(node: ast.AST) -> bool:
    is_minus = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    return is_minus and type(getattr(getattr(node, "operand", None), "value", None)) in (int, float)


def is_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) or is_negative_literal(node)
