"""The rewriter's lowest layer: it rewrites expressions to count edges, log operands and switch mutants.

The same expression is rewritten once for each `Mode`. For `a < b and c`, with one of its mutants, these give:

    FAST     a < b and (-edge or c)
    TRACED   site.compare(a, b, LT) and (-edge or c)
    MUTABLE  (site.compare(a, b, LE) if +mutant else site.compare(a, b, LT)) and (-edge or c)

`-edge` gives `None`, so `-edge or c` has the value of `c`. Every operand is still evaluated once, and in order.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

from ..runtime.cmplog import WATCHED_NAMES
from ..runtime.rounding import TRACKED_NAMES
from ..syntax.nodes import Node, copy_with, is_literal, is_negative_literal, last_name, located
from ..syntax.source import Source
from . import sites
from .operators import Mutation, MutationOperators
from .sites import SiteKind, site_call

# These fields of a node hold types, patterns and operators, which must stay as they are.
UNTOUCHED_FIELDS = {"annotation", "returns", "type_params", "pattern", "ctx", "op", "ops"}
NOT_NUMBERS = (ast.JoinedStr, ast.List, ast.ListComp, ast.Tuple, ast.Set, ast.Dict)
# The value of `ExpressionRewriter.function` outside any function.
NO_FUNCTION = -1


class Mode(IntEnum):
    """How much instrumentation a copy of the code gets. Each mode adds to the one before it."""

    # Code that runs on import: only the functions in it change.
    IMPORT_TIME = 0
    # Counts branches.
    FAST = 1
    # Also has probes and logs operands.
    TRACED = 2
    # Also has mutants. Each is a `TRACED` copy of one node, so the code grows with depth and not exponentially.
    MUTABLE = 3


class ExpressionRewriter:
    """Rewrites nodes without changing them, and lists what it adds for the side's `Inventory`.

    A method named `rewrite_` and a node's class handles that class. Any other node only has its children rewritten.
    """

    def __init__(
        self, operators: MutationOperators | None, unobserved: Iterable[int], source: Source | None = None
    ) -> None:
        self.operators = operators
        # The ids of the nodes that get no mutants, since no outcome shows them.
        self.unobserved = set(unobserved)
        # Without a source, no operands are listed.
        self.source = source
        self.asserted: set[int] = set()
        self.impossible: set[int] = set()
        # The index of each site that is not a mutant's, by a node's id and the site's role there.
        self.counters: dict[tuple[int, str], int] = {}
        # The entries of the inventory.
        self.blocks: dict[int, dict[str, Any]] = {}
        self.operands: dict[int, dict[str, Any]] = {}
        self.mutants: list[dict[str, Any]] = []
        # The rest says where the rewriter is. First comes the index of the function in the inventory.
        self.function = NO_FUNCTION
        self.local_names: set[str] = set()
        # The innermost statement or compound expression. A mutant's id is made from its text.
        self.context: ast.AST = ast.Pass()
        # The comparison of the boundary mutant that is being rewritten.
        self.boundary: ast.AST | None = None
        # The enclosing f-string, if the positions of its parts are wrong.
        self.misplaced_in: ast.AST | None = None

    def counter(self, node: ast.AST, role: str) -> int:
        """Gives the index of a node's site. It is the same in each copy of the node, so all modes share the site."""
        return self.counters.setdefault((id(node), role), len(self.counters))

    def list_block(self, number: int, first_line: int, last_line: int | None) -> None:
        """Lists lines that have run once the probe `number` is hit."""
        lines = {"first_line": first_line, "last_line": last_line or first_line}
        self.blocks[number] = {"function": self.function, "probe": number, **lines}

    def list_operand(self, number: int, first: Any, last: Any) -> None:
        """Lists the code from `first` to `last` as a part of a statement that can be skipped."""
        if not self.source or id(last) in self.unobserved or id(last) in self.asserted or not self.is_observed():
            return
        if self.misplaced_in:
            first = last = self.misplaced_in
        lines = {"first_line": first.lineno, "last_line": last.end_lineno}
        span = {"start": self.source.span(first)[0], "end": self.source.span(last)[1]}
        self.operands[number] = {"function": self.function, "probe": number, **lines, "operand": span}

    def is_observed(self) -> bool:
        """Whether an outcome can show what the current function does."""
        raise NotImplementedError

    def switch(self, where: ast.AST, mutation: Mutation, context: ast.AST) -> ast.expr:
        """Lists a mutant, and gives the expression that tests whether it is on."""
        self.mutants.append(
            {
                "function": self.function,
                "probe": len(self.mutants),
                "operator": mutation.operator,
                "span": {"start": mutation.span[0], "end": mutation.span[1]},
                "replacement": mutation.replacement,
                "context": mutation.label or context,
            }
        )
        kind = SiteKind.BOUNDARY if mutation.operator == "boundary" else SiteKind.MUTANT
        return sites.choose(where, kind, len(self.mutants) - 1)

    def mode_for(self, node: ast.AST, mode: Mode) -> Mode:
        """Lowers the mode for a node that must get no mutants."""
        return min(mode, Mode.TRACED) if id(node) in self.unobserved else mode

    def visit(self, node: Any, mode: Mode) -> Any:
        """Rewrites the children of any node."""
        fields = {}
        for name in node._fields:
            value = None if name in UNTOUCHED_FIELDS else getattr(node, name, None)
            if isinstance(value, list) and value:
                fields[name] = [self.part(item, mode) for item in value]
            elif isinstance(value, ast.AST):
                fields[name] = self.part(value, mode)
        return copy_with(node, **fields) if fields else node

    def part(self, node: Any, mode: Mode) -> Any:
        """Rewrites one child, which may be a node or a plain value such as a name."""
        if isinstance(node, ast.expr):
            return self.expression(node, mode)
        return self.visit(node, mode) if isinstance(node, ast.AST) else node

    def lambda_(self, node: ast.Lambda) -> ast.expr:
        raise NotImplementedError

    def expression(self, node: ast.expr, mode: Mode, tested: bool = False) -> ast.expr:
        """Rewrites an expression with its mutants. `tested` says that only its truth matters."""
        if isinstance(node, ast.Lambda):
            return self.lambda_(node)
        if mode == Mode.IMPORT_TIME:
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

    def with_mutants(self, node: ast.expr, result: ast.expr, mutations: Iterable[Mutation], tested: bool) -> ast.expr:
        """Wraps `result` in `mutated if +switch else result` once for each mutation."""
        for mutation in mutations:
            self.boundary = mutation.node if mutation.operator == "boundary" else None
            mutated = self.expression(mutation.node, Mode.TRACED, tested)
            result = located(node, ast.IfExp(self.switch(node, mutation, self.context), mutated, result))
        return result

    def condition(self, node: ast.expr, mode: Mode) -> ast.expr:
        """Rewrites the test of a branch or a loop, which can also be forced true and false."""
        around, self.context = self.context, node
        mode = min(self.mode_for(node, mode), Mode.TRACED if isinstance(node, ast.Constant) else mode)
        result = self.expression(node, mode, tested=True)
        if mode == Mode.MUTABLE and self.operators:
            result = self.with_mutants(node, result, self.operators.of_condition(node), tested=True)
        self.context = around
        return result

    def branch(self, node: ast.expr, rewritten: ast.expr, mode: Mode, kind: SiteKind = SiteKind.EDGE) -> ast.expr:
        """Counts each evaluation of `node` as an edge.

        Only the fast body, which is rewritten first, makes new counters. So a mutant's own nodes get none, and the
        numbers are the same with and without mutants.
        """
        if mode != Mode.FAST and (id(node), "branch") not in self.counters:
            return rewritten
        return located(node, ast.BoolOp(ast.Or(), [sites.count(node, kind, self.counter(node, "branch")), rewritten]))

    def operand(self, node: ast.expr, rewritten: ast.expr, mode: Mode, first: ast.expr | None = None) -> ast.expr:
        """Counts an operand that can be skipped, and lists it so that it is a gap if no input runs it.

        Reports show it from `first` on.
        """
        if mode == Mode.FAST:
            self.list_operand(self.counter(node, "branch"), first or node, node)
        return self.branch(node, rewritten, mode, SiteKind.EDGE_AND_PROBE)

    def unmutated(self, node: ast.expr, mode: Mode, tested: bool) -> ast.expr:
        """Rewrites an expression without mutants of its own. Its children still get theirs."""
        if is_literal(node):
            return node
        if isinstance(node, ast.BoolOp):
            last = node.values[-1]
            values = [self.expression(value, mode, tested or value is not last) for value in node.values]
            later = [self.operand(value, new, mode) for value, new in zip(node.values[1:], values[1:])]
            return copy_with(node, values=[values[0], *later])
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return copy_with(node, operand=self.expression(node.operand, mode, tested=True))
        if isinstance(node, ast.Compare):
            return self.comparison(node, mode)
        if isinstance(node, ast.IfExp):
            arms = {
                "body": self.arm(node, node.body, mode, tested),
                "orelse": self.arm(node, node.orelse, mode, tested),
            }
            return copy_with(node, test=self.condition(node.test, mode), **arms)
        rewrite: Callable[[Any, Mode], ast.expr] = getattr(self, "rewrite_" + type(node).__name__, self.visit)
        result = rewrite(node, mode)
        return site_call(node, "truth", result) if tested and mode >= Mode.TRACED else result

    def arm(self, whole: ast.IfExp, node: ast.expr, mode: Mode, tested: bool) -> ast.expr:
        """Rewrites an arm of a conditional expression.

        One on lines of its own is listed as a block, and any other as an operand.
        """
        last_line = node.end_lineno or node.lineno
        has_own_lines = last_line < whole.test.lineno or node.lineno > (whole.test.end_lineno or 0)
        rewritten = self.expression(node, mode, tested)
        if not has_own_lines:
            return self.operand(node, rewritten, mode)
        result = self.branch(node, rewritten, mode, SiteKind.EDGE_AND_PROBE)
        if id(node) not in self.impossible:
            self.list_block(self.counter(node, "branch"), node.lineno, last_line)
        return result

    def comparison(self, node: ast.Compare, mode: Mode) -> ast.expr:
        """Logs each link of a chain.

        `a < b < c` becomes `site.compare(a, b, LT | HOLD) and site.compare(site.held(), c, LT)`.
        """
        flags = sites.BOUNDARY if node is self.boundary else 0
        left = self.expression(node.left, mode)
        rights = [self.expression(right, mode) for right in node.comparators]
        for link in range(1, len(rights)):
            rights[link] = self.operand(node.comparators[link], rights[link], mode, node.comparators[link - 1])
        if mode == Mode.FAST or all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
            return copy_with(node, left=left, comparators=rights)
        links = []
        for operator, where, right in zip(node.ops, node.comparators, rights):
            code = sites.COMPARISONS.index(type(operator)) | flags | (0 if right is rights[-1] else sites.HOLD)
            links.append(site_call(where, "compare", left, right, code))
            left = site_call(where, "held")
        return links[0] if len(links) == 1 else located(node, ast.BoolOp(ast.And(), links))

    def rewrite_BinOp(self, node: ast.BinOp, mode: Mode) -> ast.expr:
        result: ast.BinOp = self.visit(node, mode)
        if mode >= Mode.TRACED and may_round(node.op, node.left, node.right):
            return site_call(node, "binary", result.left, result.right, sites.ARITHMETIC.index(type(node.op)))
        return result

    def unmutated_name(self, node: ast.expr, mode: Mode) -> ast.expr:
        """Rewrites what is called, subscripted or asked for an attribute. A name there is not mutated as a constant."""
        return (
            self.unmutated(node, mode, False) if isinstance(node, (ast.Name, ast.Attribute)) else self.part(node, mode)
        )

    def rewrite_Attribute(self, node: ast.Attribute, mode: Mode) -> ast.expr:
        return copy_with(node, value=self.unmutated_name(node.value, mode))

    def rewrite_Call(self, node: ast.Call, mode: Mode) -> ast.expr:
        function = self.unmutated_name(node.func, mode)
        name = last_name(node)
        if mode >= Mode.TRACED and (name in WATCHED_NAMES or name in TRACKED_NAMES):
            function = site_call(node, "callee", function)
        # The first argument of `cast` is a type.
        arguments = [
            self.expression(argument, min(mode, Mode.TRACED) if name == "cast" and not position else mode)
            for position, argument in enumerate(node.args)
        ]
        return copy_with(
            node, func=function, args=arguments, keywords=[self.visit(word, mode) for word in node.keywords]
        )

    def rewrite_Subscript(self, node: ast.Subscript, mode: Mode) -> ast.expr:
        container = self.unmutated_name(node.value, mode)
        if mode >= Mode.TRACED and not isinstance(node.slice, ast.Slice):
            container = site_call(node, "container", container)
        return copy_with(node, value=container, slice=self.expression(node.slice, mode))

    def interpolated(self, node: Any, mode: Mode) -> Any:
        """Rewrites an f-string or a template string."""
        return copy_with(node, values=[self.interpolation(node, part, mode) for part in node.values])

    rewrite_JoinedStr = rewrite_TemplateStr = interpolated

    def interpolation(self, whole: ast.expr, part: Any, mode: Mode) -> Any:
        if isinstance(part, ast.Constant):
            return part
        spec = part.format_spec
        if hasattr(spec, "values"):
            spec = copy_with(spec, values=[self.interpolation(whole, inner, mode) for inner in spec.values])
        around = self.misplaced_in
        if self.source and not around and not self.source.has_true_position(part.value):
            self.misplaced_in = whole
        value = self.expression(part.value, min(mode, Mode.TRACED) if self.misplaced_in else mode)
        self.misplaced_in = around
        return copy_with(part, value=value, format_spec=spec)

    def comprehension(self, node: Node, mode: Mode) -> Node:
        whole: Any = node
        generators = [
            copy_with(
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
        return copy_with(node, generators=generators, **fields)

    rewrite_ListComp = rewrite_SetComp = rewrite_DictComp = rewrite_GeneratorExp = comprehension


def may_round(operator: ast.operator, *operands: ast.expr) -> bool:
    """Whether the operation may be on floats, so that `rounding.py` must be able to watch it."""

    def is_no_number(node: ast.expr) -> bool:
        return isinstance(node, NOT_NUMBERS) or (
            isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
        )

    return isinstance(operator, sites.ARITHMETIC) and not any(map(is_no_number, operands))
