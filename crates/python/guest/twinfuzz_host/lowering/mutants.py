"""Applies one mutant to a function's syntax tree, by asking the mutation operators for it again."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ..rewriting.operators import Mutation, MutationOperators
from ..syntax.nodes import DEFINITIONS, copy_with, last_name
from .sources import COMPREHENSIONS, FUNCTIONS, SourceFile, body_of, scope_of
from .state import Unsupported


def path_to(file: SourceFile, offset: int) -> list[Any]:
    """Gives the classes around a byte and then the outermost function whose body has it, or nothing."""

    def search(node: ast.AST) -> list[Any]:
        if isinstance(node, FUNCTIONS):
            body = body_of(node)
            return [node] if file.source.span(body[0])[0] <= offset < file.source.span(body[-1])[1] else []
        for child in ast.iter_child_nodes(node):
            if path := search(child):
                return [node, *path] if isinstance(node, ast.ClassDef) else path
        return []

    return search(file.tree)


def mutations_in(function: Any, operators: MutationOperators, offset: int) -> Iterator[tuple[ast.AST, Mutation]]:
    """Yields what may replace each node that holds the byte."""
    for node in ast.walk(function):
        if type(node).__name__ == "match_case":
            case: Any = node
            arm = operators.of_arm(case.pattern)
            yield node, arm._replace(node=copy_with(case, guard=arm.node))
        if not isinstance(node, (ast.expr, ast.stmt)) and type(node).__name__ != "MatchSingleton":
            continue
        start, end = operators.span(node)
        if not start <= offset < end:
            continue
        if isinstance(node, ast.expr):
            yield from ((node, it) for it in (*operators.of_expression(node, set()), *operators.of_condition(node)))
        elif isinstance(node, ast.stmt):
            yield from ((node, it) for it in operators.of_statement(node, may_disable=True))
        if isinstance(node, DEFINITIONS) and (body := node.body[ast.get_docstring(node, clean=False) is not None :]):
            yield from (
                (node, it._replace(node=copy_with(node, body=[it.node]))) for it in operators.of_body(node, body)
            )


def is_called_implicitly(function: Any) -> bool:
    """Whether it is a special method or a property."""
    decorators = [last_name(it) or "" for it in getattr(function, "decorator_list", ())]
    return getattr(function, "name", "").startswith("__") or any("property" in name for name in decorators)


def replaced(node: Any, old: ast.AST, new: ast.AST) -> Any:
    if node is old:
        return new
    if isinstance(node, list):
        return [replaced(item, old, new) for item in node]
    if not isinstance(node, ast.AST) or not any(inner is old for inner in ast.walk(node)):
        return node
    return copy_with(node, **{name: replaced(value, old, new) for name, value in ast.iter_fields(node)})


def mutated(file: SourceFile, operators: MutationOperators, mutant: dict[str, Any]) -> dict[ast.AST, Any]:
    """Gives each function that holds the mutant, with the copy that has it switched on."""
    span = mutant["span"]["start"], mutant["span"]["end"]
    path = path_to(file, span[0])
    if not path:
        raise Unsupported("a mutant of a constant or a default", file.shown)
    function = path[-1]
    for node in ast.walk(function):
        if isinstance(node, (*FUNCTIONS, *COMPREHENSIONS)):
            scope_of(node)
    wanted = mutant["operator"], span, mutant["replacement"]
    found = [(node, it.node) for node, it in mutations_in(function, operators, span[0]) if it[:3] == wanted]
    if len(found) != 1:
        raise Unsupported("a mutant that cannot be told from its description", file.shown, function.lineno)
    old, new = found[0]
    holders = [node for node in ast.walk(function) if isinstance(node, FUNCTIONS) and old in ast.walk(node)]
    if any(old in ast.walk(node.args) for node in holders):
        raise Unsupported("a mutant of a default", file.shown, function.lineno)
    return {node: replaced(node, old, new) for node in holders}
