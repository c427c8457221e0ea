"""Rewrites expressions to count branches, log operands and switch mutants."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

from . import sites
from .mutants import Change, Operators, is_negative_literal
from .rounding import TRACKED_NAMES
from .sites import Kind, Node, at, changed, invoke
from .tracing import WATCHED_NAMES

UNTOUCHED_FIELDS = {"annotation", "returns", "type_params", "pattern", "ctx", "op", "ops"}
NOT_NUMBERS = (ast.JoinedStr, ast.List, ast.ListComp, ast.Tuple, ast.Set, ast.Dict)


class Mode(IntEnum):
    # Code that runs on import: only the functions in it change.
    OUTSIDE = 0
    # Counts branches.
    FAST = 1
    # Also has probes and logs operands.
    TRACED = 2
    # Also has mutants. Each is a `TRACED` copy of one node, so the code grows with depth and not exponentially.
    MUTABLE = 3


class ExpressionRewriter:
    def __init__(self, operators: Operators | None, messages: Iterable[int]) -> None:
        self.operators = operators
        self.messages = set(messages)
        self.counters: dict[tuple[int, str], int] = {}
        self.blocks: dict[int, dict[str, int]] = {}
        self.mutants: list[dict[str, Any]] = []
        # What is being rewritten.
        self.function = -1
        self.local_names: set[str] = set()
        self.context: ast.AST = ast.Pass()
        self.boundary: ast.AST | None = None

    def counter(self, node: ast.AST, role: str) -> int:
        return self.counters.setdefault((id(node), role), len(self.counters))

    def list_block(self, number: int, first_line: int, last_line: int | None) -> None:
        lines = {"first_line": first_line, "last_line": last_line or first_line}
        self.blocks[number] = {"function": self.function, "probe": number, **lines}

    def switch(self, where: ast.AST, change: Change, context: ast.AST) -> ast.expr:
        """Lists a mutant, and gives the test of whether it is on."""
        self.mutants.append(
            {
                "function": self.function,
                "probe": len(self.mutants),
                "operator": change.operator,
                "span": {"start": change.span[0], "end": change.span[1]},
                "replacement": change.replacement,
                "context": change.label or context,
            }
        )
        kind = Kind.BOUNDARY if change.operator == "boundary" else Kind.MUTANT
        return sites.choose(where, kind, len(self.mutants) - 1)

    def mode_for(self, node: ast.AST, mode: Mode) -> Mode:
        return min(mode, Mode.TRACED) if id(node) in self.messages else mode

    def visit(self, node: Any, mode: Mode) -> Any:
        """Rewrites the parts of any node."""
        fields = {}
        for name in node._fields:
            value = None if name in UNTOUCHED_FIELDS else getattr(node, name, None)
            if isinstance(value, list) and value:
                fields[name] = [self.part(item, mode) for item in value]
            elif isinstance(value, ast.AST):
                fields[name] = self.part(value, mode)
        return changed(node, **fields) if fields else node

    def part(self, node: Any, mode: Mode) -> Any:
        if isinstance(node, ast.expr):
            return self.expression(node, mode)
        return self.visit(node, mode) if isinstance(node, ast.AST) else node

    def lambda_(self, node: ast.Lambda) -> ast.expr:
        raise NotImplementedError

    def expression(self, node: ast.expr, mode: Mode, tested: bool = False) -> ast.expr:
        """`tested`: only its truth matters."""
        if isinstance(node, ast.Lambda):
            return self.lambda_(node)
        if mode == Mode.OUTSIDE:
            outside: ast.expr = self.visit(node, mode)
            return outside
        mode = self.mode_for(node, mode)
        around = self.context
        if not (isinstance(node, (ast.Constant, ast.Name, ast.Attribute)) or is_negative_literal(node)):
            self.context = node
        result = self.unmutated(node, mode, tested)
        if mode == Mode.MUTABLE and self.operators:
            result = self.with_mutants(node, result, self.operators.of_expression(node, self.local_names), tested)
        self.context = around
        return result

    def with_mutants(self, node: ast.expr, result: ast.expr, changes: Iterable[Change], tested: bool) -> ast.expr:
        for change in changes:
            self.boundary = change.node if change.operator == "boundary" else None
            mutated = self.expression(change.node, Mode.TRACED, tested)
            result = at(node, ast.IfExp(self.switch(node, change, self.context), mutated, result))
        return result

    def condition(self, node: ast.expr, mode: Mode) -> ast.expr:
        around, self.context = self.context, node
        mode = min(self.mode_for(node, mode), Mode.TRACED if isinstance(node, ast.Constant) else mode)
        result = self.expression(node, mode, tested=True)
        if mode == Mode.MUTABLE and self.operators:
            result = self.with_mutants(node, result, self.operators.of_condition(node), tested=True)
        self.context = around
        return result

    def branch(self, node: ast.expr, rewritten: ast.expr, mode: Mode, kind: Kind = Kind.BRANCH) -> ast.expr:
        """Counts each evaluation of `node`. A mutant's own nodes get no counter, so mutants change no numbers."""
        if mode != Mode.FAST and (id(node), "branch") not in self.counters:
            return rewritten
        return at(node, ast.BoolOp(ast.Or(), [sites.count(node, kind, self.counter(node, "branch")), rewritten]))

    def unmutated(self, node: ast.expr, mode: Mode, tested: bool) -> ast.expr:
        if isinstance(node, ast.Constant) or is_negative_literal(node):
            return node
        if isinstance(node, ast.BoolOp):
            last = node.values[-1]
            values = [self.expression(value, mode, tested or value is not last) for value in node.values]
            later = [self.branch(value, new, mode) for value, new in zip(node.values[1:], values[1:])]
            return changed(node, values=[values[0], *later])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return changed(node, operand=self.expression(node.operand, mode, tested=True))
        if isinstance(node, ast.Compare):
            return self.comparison(node, mode)
        if isinstance(node, ast.IfExp):
            arms = {
                "body": self.arm(node, node.body, mode, tested),
                "orelse": self.arm(node, node.orelse, mode, tested),
            }
            return changed(node, test=self.condition(node.test, mode), **arms)
        rewrite: Callable[[Any, Mode], ast.expr] = getattr(self, "rewrite_" + type(node).__name__, self.visit)
        result = rewrite(node, mode)
        return invoke(node, "truth", result) if tested and mode >= Mode.TRACED else result

    def arm(self, whole: ast.IfExp, node: ast.expr, mode: Mode, tested: bool) -> ast.expr:
        last_line = node.end_lineno or node.lineno
        has_own_lines = last_line < whole.test.lineno or node.lineno > (whole.test.end_lineno or 0)
        result = self.branch(
            node, self.expression(node, mode, tested), mode, Kind.BLOCK if has_own_lines else Kind.BRANCH
        )
        if has_own_lines:
            self.list_block(self.counter(node, "branch"), node.lineno, last_line)
        return result

    def comparison(self, node: ast.Compare, mode: Mode) -> ast.expr:
        flags = sites.BOUNDARY if node is self.boundary else 0
        left = self.expression(node.left, mode)
        rights = [self.expression(right, mode) for right in node.comparators]
        rights[1:] = [self.branch(right, new, mode) for right, new in zip(node.comparators[1:], rights[1:])]
        if mode == Mode.FAST or all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
            return changed(node, left=left, comparators=rights)
        links = []
        for operator, where, right in zip(node.ops, node.comparators, rights):
            how = sites.COMPARISONS.index(type(operator)) | flags | (0 if right is rights[-1] else sites.HOLD)
            links.append(invoke(where, "compare", left, right, how))
            left = invoke(where, "held")
        return links[0] if len(links) == 1 else at(node, ast.BoolOp(ast.And(), links))

    def rewrite_BinOp(self, node: ast.BinOp, mode: Mode) -> ast.expr:
        result: ast.BinOp = self.visit(node, mode)
        if mode >= Mode.TRACED and may_round(node.op, node.left, node.right):
            return invoke(node, "binary", result.left, result.right, sites.ARITHMETIC.index(type(node.op)))
        return result

    def unmutated_name(self, node: ast.expr, mode: Mode) -> ast.expr:
        """What is called, subscripted or asked for an attribute is no number."""
        return (
            self.unmutated(node, mode, False) if isinstance(node, (ast.Name, ast.Attribute)) else self.part(node, mode)
        )

    def rewrite_Attribute(self, node: ast.Attribute, mode: Mode) -> ast.expr:
        return changed(node, value=self.unmutated_name(node.value, mode))

    def rewrite_Call(self, node: ast.Call, mode: Mode) -> ast.expr:
        function = self.unmutated_name(node.func, mode)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if mode >= Mode.TRACED and (name in WATCHED_NAMES or name in TRACKED_NAMES):
            function = invoke(node, "callee", function)
        # The first argument of `cast` is a type.
        arguments = [
            self.expression(argument, min(mode, Mode.TRACED) if name == "cast" and not position else mode)
            for position, argument in enumerate(node.args)
        ]
        return changed(node, func=function, args=arguments, keywords=[self.visit(word, mode) for word in node.keywords])

    def rewrite_Subscript(self, node: ast.Subscript, mode: Mode) -> ast.expr:
        container = self.unmutated_name(node.value, mode)
        if mode >= Mode.TRACED and not isinstance(node.slice, ast.Slice):
            container = invoke(node, "container", container)
        return changed(node, value=container, slice=self.expression(node.slice, mode))

    def rewrite_JoinedStr(self, node: ast.JoinedStr, mode: Mode) -> ast.expr:
        def formatted(part: Any) -> Any:
            if not isinstance(part, ast.FormattedValue):
                return part
            mutable = mode == Mode.MUTABLE and self.operators and self.operators.is_placed_truly(part.value)
            spec: Any = part.format_spec
            spec = spec and changed(spec, values=list(map(formatted, getattr(spec, "values", []))))
            value = self.expression(part.value, mode if mutable else min(mode, Mode.TRACED))
            return changed(
                part, value=value, format_spec=spec if hasattr(part.format_spec, "values") else part.format_spec
            )

        return changed(node, values=list(map(formatted, node.values)))

    def rewrite_TemplateStr(self, node: ast.expr, mode: Mode) -> ast.expr:
        return node

    def comprehension(self, node: Node, mode: Mode) -> Node:
        whole: Any = node
        generators = [
            changed(
                generator,
                iter=self.expression(generator.iter, mode),
                ifs=[self.branch(test, self.condition(test, mode), mode) for test in generator.ifs],
            )
            for generator in whole.generators
        ]
        name = "key" if isinstance(node, ast.DictComp) else "elt"
        element = getattr(node, name)
        fields = {name: self.expression(element, mode)}
        if not isinstance(element, ast.Starred):
            fields[name] = self.branch(element, fields[name], mode)
        if isinstance(node, ast.DictComp):
            fields["value"] = self.part(node.value, mode)
        return changed(node, generators=generators, **fields)

    rewrite_ListComp = rewrite_SetComp = rewrite_DictComp = rewrite_GeneratorExp = comprehension


def may_round(operator: ast.operator, *operands: ast.expr) -> bool:
    def is_no_number(node: ast.expr) -> bool:
        return isinstance(node, NOT_NUMBERS) or (
            isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
        )

    return isinstance(operator, sites.ARITHMETIC) and not any(map(is_no_number, operands))
