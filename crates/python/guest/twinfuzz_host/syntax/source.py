"""Maps the nodes of a syntax tree to bytes of the module's text. Reports and mutants' ids are made from those."""

from __future__ import annotations

import ast
from itertools import accumulate
from typing import Any

Span = tuple[int, int]


class Source:
    def __init__(self, text: str) -> None:
        self.source = text.encode()
        # Lines count from 1, hence the extra entry. `ast` gives columns in bytes of UTF-8.
        self.line_starts = [0, 0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]

    def span(self, node: Any) -> Span:
        """Gives the start and end of a node. One without an end column ends with its line."""
        start = self.line_starts[node.lineno] + node.col_offset
        if node.end_col_offset is None:
            return start, self.line_starts[node.end_lineno + 1] - 1
        return start, self.line_starts[node.end_lineno] + node.end_col_offset

    def text(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source[start:end].decode(errors="replace")

    def has_true_position(self, node: ast.expr) -> bool:
        """Whether the node's span holds its text. Before Python 3.12, positions inside an f-string can be wrong."""
        try:
            return ast.dump(ast.parse(f"({self.text(node)})", mode="eval").body) == ast.dump(node)
        except (SyntaxError, ValueError, IndexError):
            return False
