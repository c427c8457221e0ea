"""Finds the branch that each forced condition skips. The engine groups the survivors in a branch with that mutant."""

from __future__ import annotations

import ast
from typing import Any

from ..syntax.source import Source, Span


def skipped_branches(tree: ast.Module, source: Source) -> dict[tuple[str, Span], Span]:
    """Gives the span of each branch, by the operator and the span of the mutant that skips it."""
    branches: dict[tuple[str, Span], Span] = {}

    def add(operator: str, changed: ast.AST | None, branch: Any) -> None:
        nodes = branch if isinstance(branch, list) else [branch]
        if changed and nodes:
            branches[operator, source.span(changed)] = source.span(nodes[0])[0], source.span(nodes[-1])[1]

    for node in ast.walk(tree):
        if isinstance(node, (ast.If, ast.IfExp, ast.While)):
            add("force-false", node.test, node.body)
            add("force-true", node.test, node.orelse)
        for case in getattr(node, "cases", ()):
            add("force-false", case.guard, case.body)
            add("disable-arm", case.pattern, case.body)
    return branches
