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
from .source import Source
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
    def __init__(self, operators: Operators | None, messages: Iterable[int], source: Source | None = None) -> None:
        self.operators = operators
        self.messages = set(messages)
        # Without it, no operands are listed.
        self.source = source
        self.asserted: set[int] = set()
        self.impossible: set[int] = set()
        self.counters: dict[tuple[int, str], int] = {}
        self.blocks: dict[int, dict[str, Any]] = {}
        self.operands: dict[int, dict[str, Any]] = {}
        self.mutants: list[dict[str, Any]] = []
        # What is being rewritten.
        self.function = -1
        self.local_names: set[str] = set()
        self.context: ast.AST = ast.Pass()
        self.boundary: ast.AST | None = None
        # The f-string around it, if that hides where its parts are.
        self.misplaced_in: ast.AST | None = None

    def counter(self, node: ast.AST, role: str) -> int:
        return self.counters.setdefault((id(node), role), len(self.counters))

    def list_block(self, number: int, first_line: int, last_line: int | None) -> None:
        lines = {"first_line": first_line, "last_line": last_line or first_line}
        self.blocks[number] = {"function": self.function, "probe": number, **lines}

    def list_operand(self, number: int, first: Any, last: Any) -> None:
        """Lists the code from `first` to `last` as a part of a statement that can be skipped."""
        if not self.source or id(last) in self.messages or id(last) in self.asserted or not self.is_observed():
            return
        if self.misplaced_in:
            first = last = self.misplaced_in
        lines = {"first_line": first.lineno, "last_line": last.end_lineno}
        span = {"start": self.source.span(first)[0], "end": self.source.span(last)[1]}
        self.operands[number] = {"function": self.function, "probe": number, **lines, "operand": span}

    def is_observed(self) -> bool:
        raise NotImplementedError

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

    def operand(self, node: ast.expr, rewritten: ast.expr, mode: Mode, first: ast.expr | None = None) -> ast.expr:
        """A branch that some input must take. It is shown from `first` on."""
        if mode == Mode.FAST:
            self.list_operand(self.counter(node, "branch"), first or node, node)
        return self.branch(node, rewritten, mode, Kind.BLOCK)

    def unmutated(self, node: ast.expr, mode: Mode, tested: bool) -> ast.expr:
        if isinstance(node, ast.Constant) or is_negative_literal(node):
            return node
        if isinstance(node, ast.BoolOp):
            last = node.values[-1]
            values = [self.expression(value, mode, tested or value is not last) for value in node.values]
            later = [self.operand(value, new, mode) for value, new in zip(node.values[1:], values[1:])]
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
        rewritten = self.expression(node, mode, tested)
        if not has_own_lines:
            return self.operand(node, rewritten, mode)
        result = self.branch(node, rewritten, mode, Kind.BLOCK)
        if id(node) not in self.impossible:
            self.list_block(self.counter(node, "branch"), node.lineno, last_line)
        return result

    def comparison(self, node: ast.Compare, mode: Mode) -> ast.expr:
        flags = sites.BOUNDARY if node is self.boundary else 0
        left = self.expression(node.left, mode)
        rights = [self.expression(right, mode) for right in node.comparators]
        for link in range(1, len(rights)):
            rights[link] = self.operand(node.comparators[link], rights[link], mode, node.comparators[link - 1])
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

    def interpolated(self, node: Any, mode: Mode) -> Any:
        """An f-string, a template string or the format of one of their parts."""
        return changed(node, values=[self.interpolation(node, part, mode) for part in node.values])

    rewrite_JoinedStr = rewrite_TemplateStr = interpolated

    def interpolation(self, whole: ast.expr, part: Any, mode: Mode) -> Any:
        if isinstance(part, ast.Constant):
            return part
        spec = part.format_spec
        if hasattr(spec, "values"):
            spec = changed(spec, values=[self.interpolation(whole, inner, mode) for inner in spec.values])
        around = self.misplaced_in
        if self.source and not around and not self.source.is_placed_truly(part.value):
            self.misplaced_in = whole
        value = self.expression(part.value, min(mode, Mode.TRACED) if self.misplaced_in else mode)
        self.misplaced_in = around
        return changed(part, value=value, format_spec=spec)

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
            # Once an element is computed, every loop and filter has run, so those need no blocks.
            fields[name] = self.operand(element, fields[name], mode)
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
