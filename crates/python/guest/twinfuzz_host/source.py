"""Finds the bytes of a module's text that a node of its syntax tree stands for."""

from __future__ import annotations

import ast
from itertools import accumulate
from typing import Any

Span = tuple[int, int]


class Source:
    def __init__(self, text: str) -> None:
        self.source = text.encode()
        self.line_starts = [0, 0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]

    def span(self, node: Any) -> Span:
        """A node without an end column ends with its line."""
        start = self.line_starts[node.lineno] + node.col_offset
        if node.end_col_offset is None:
            return start, self.line_starts[node.end_lineno + 1] - 1
        return start, self.line_starts[node.end_lineno] + node.end_col_offset

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source[start:end].decode(errors="replace")

    def is_placed_truly(self, node: ast.expr) -> bool:
        """Before Python 3.12, the positions of expressions in an f-string can be wrong."""
        try:
            return ast.dump(ast.parse(f"({self.text(node)})", mode="eval").body) == ast.dump(node)
        except (SyntaxError, ValueError, IndexError):
            return False
