"""The mutation operators. Each `of_…` method yields the mutations of one kind of node.

An operator only proposes a replacement. The package's docstring shows what becomes of it, and how to add one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..syntax import survey
from ..syntax.nodes import Definition, copy_with, dotted_name, is_negative_literal, located, parsed, walk_scope
from ..syntax.source import Source, Span

SYMBOLS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or"},
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
}


def both_ways(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return {**dict(pairs), **{right: left for left, right in pairs}}


# What each operator is replaced by, for the mutation operators `boundary`, `negate`, `arithmetic` and `swap-method`.
BOUNDARIES = both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
NEGATIONS = both_ways(
    (ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)
)
SWAPS = {
    **both_ways((ast.Add, ast.Sub), (ast.BitAnd, ast.BitOr), (ast.LShift, ast.RShift)),
    **{ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult},
    ast.BitXor: ast.BitAnd,
}
PAIRED_NAMES = both_ways(
    *[("min", "max"), ("any", "all"), ("floor", "ceil"), ("bisect_left", "bisect_right"), ("lower", "upper")],
    *[("startswith", "endswith"), ("removeprefix", "removesuffix"), ("lstrip", "rstrip"), ("ljust", "rjust")],
    *[("find", "rfind"), ("partition", "rpartition"), ("islower", "isupper"), ("minimum", "maximum")],
)
# What a `body` mutant returns, by the function's annotation. Any other function returns `None`.
RESULTS = {
    "bool": ["True", "False"],
    "int": ["0", "1"],
    "float": ["0.0", "1.0"],
    "str": ['""', '"X"'],
    "bytes": ['b""'],
    "list": ["[]"],
    "dict": ["{}"],
    "set": ["set()"],
}
# Matches what lies between two operands: brackets, spaces and comments around one operator.
OPERATOR = re.compile(
    rb"(?:[\s()\\]|#.*)*(not%bin|is%bnot\b|and|or|in|is|[-+*/%%&|^<>=!]+)" % ((rb"(?:[\s\\]|#.*\n)+",) * 2)
)
ALPHABET_SIZES = range(10, 257)
# A text of distinct characters that is this long is an alphabet even if most of them are letters.
LONG_ALPHABET = 16
# The names in capitals in these modules are not numbers that are worth changing by one.
MODULES_WITHOUT_NUMBERS = ("re", "os", "logging", "string", "decimal", "datetime")
# The statements that `disable` replaces by `pass`.
ACTING_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Raise, ast.Return, ast.Break, ast.Continue)


class Mutation(NamedTuple):
    # The operator's name. It is part of the mutant's id, so it must stay the same.
    operator: str
    # Reports show the mutant as this text in place of these bytes.
    span: Span
    replacement: str
    # What runs instead of the whole node that the operator was given.
    node: Any
    # What the mutant's id is made from, if not the code around it.
    label: ast.AST | None = None


class MutationOperators(Source):
    """Proposes the mutations of one module's nodes."""

    def __init__(self, tree: ast.Module, text: str) -> None:
        super().__init__(text)
        self.constants = survey.named_constants(tree)
        self.patterns = set(survey.regex_literals(tree))
        self.modules = {
            alias.asname or alias.name
            for node in walk_scope(tree)
            if isinstance(node, (ast.Import, ast.ImportFrom))
            for alias in node.names
            if alias.name.islower() and alias.name not in MODULES_WITHOUT_NUMBERS
        }

    def operator_after(self, left: ast.AST) -> Span:
        """Finds the operator that follows an operand. The tree gives operators no position."""
        found = OPERATOR.match(self.source, self.span(left)[1])
        assert found, "an operator follows its left operand"
        start, end = found.span(1)
        # In `a<-b` the sign is the operand's.
        return start, start + max(1, len(self.source[start:end].rstrip(b"+-")))

    def literal(self, operator: str, node: ast.expr, value: Any, text: str | None = None) -> Mutation:
        """Makes the mutation that replaces `node` by a constant."""
        return Mutation(operator, self.span(node), text or repr(value), located(node, ast.Constant(value)))

    def of_expression(self, node: ast.expr, local_names: set[str]) -> Iterator[Mutation]:
        if isinstance(node, ast.Compare):
            yield from self.of_comparison(node)
        elif isinstance(node, ast.BoolOp):
            yield from self.of_logic(node)
        elif isinstance(node, ast.BinOp):
            is_formatting = isinstance(node.op, ast.Mod) and survey.literal_type(node.left, {}) in (str, bytes)
            if not is_formatting:
                yield from self.of_arithmetic(node, node.left, "")
        elif isinstance(node, ast.Constant):
            yield from self.of_literal(node, node.value)
        elif is_negative_literal(node):
            yield from self.of_literal(node, ast.literal_eval(node))
        elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
            start = self.span(node)[0]
            length = len("not") if isinstance(node.op, ast.Not) else len("-")
            yield Mutation("drop-negation", (start, start + length), "", node.operand)
        elif isinstance(node, ast.Call):
            yield from self.of_call(node)
        elif survey.is_interpolated(node):
            yield from self.of_interpolated(node)
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            yield from self.of_name(node, local_names)

    def of_comparison(self, node: ast.Compare) -> Iterator[Mutation]:
        for link, (left, operator) in enumerate(zip([node.left, *node.comparators], node.ops)):
            for name, table in (("boundary", BOUNDARIES), ("negate", NEGATIONS)):
                if other := table.get(type(operator)):
                    operators = [*node.ops[:link], other(), *node.ops[link + 1 :]]
                    yield Mutation(name, self.operator_after(left), SYMBOLS[other], copy_with(node, ops=operators))

    def of_logic(self, node: ast.BoolOp) -> Iterator[Mutation]:
        """Swaps one `and` or `or` at a time, and regroups as the parser would: `a or b or c` gives `a or (b and c)`."""

        def joined(operator: ast.boolop, values: list[ast.expr]) -> ast.expr:
            return values[0] if len(values) == 1 else located(node, ast.BoolOp(operator, values))

        values = node.values
        for cut in range(1, len(values)):
            if isinstance(node.op, ast.And):
                word = "or"
                parts = [joined(ast.And(), values[:cut]), joined(ast.And(), values[cut:])]
            else:
                word = "and"
                parts = [*values[: cut - 1], joined(ast.And(), values[cut - 1 : cut + 1]), *values[cut + 1 :]]
            yield Mutation("logic", self.operator_after(values[cut - 1]), word, joined(ast.Or(), parts))

    def of_arithmetic(self, node: ast.BinOp | ast.AugAssign, left: ast.expr, suffix: str) -> Iterator[Mutation]:
        if other := SWAPS.get(type(node.op)):
            yield Mutation(
                "arithmetic", self.operator_after(left), SYMBOLS[other] + suffix, copy_with(node, op=other())
            )

    def of_literal(self, node: ast.expr, value: Any) -> Iterator[Mutation]:
        if isinstance(value, bool):
            yield self.literal("flip", node, not value)
        elif isinstance(value, (int, float)):
            for operator, other in (("minus-one", value - 1), ("plus-one", value + 1)):
                if other != value:
                    yield self.literal(operator, node, other, hex(int(other)) if self.text(node)[:2] == "0x" else None)
        elif isinstance(value, str):
            yield self.literal("text", node, ("Y" if value[:1] in ("X", "x") else "X") + value[1:])
        elif isinstance(value, bytes):
            yield self.literal("text", node, (b"Y" if value[:1] in (b"X", b"x") else b"X") + value[1:])
        if is_alphabet(value) and value not in self.patterns:
            yield from self.of_alphabet(node, value)

    def of_alphabet(self, node: ast.expr, letters: Any) -> Iterator[Mutation]:
        """An alphabet is a lookup table in all but name, so each of its letters in turn is replaced by a neighbour."""
        for index in range(len(letters)):
            neighbour = letters[index - 1 : index] if index else letters[1:2]
            mutation = self.literal("letter", node, letters[:index] + neighbour + letters[index + 1 :])
            yield mutation._replace(label=ast.Constant(letters[index : index + 1]))

    def extended(self, name: str, node: ast.expr, operator: ast.operator, value: Any) -> Mutation:
        """Makes the mutation that replaces `node` by `(node operator value)`."""
        replacement = f"({self.text(node)} {SYMBOLS[type(operator)]} {value!r})"
        return Mutation(
            name,
            self.span(node),
            replacement,
            located(node, ast.BinOp(node, operator, located(node, ast.Constant(value)))),
        )

    def of_interpolated(self, node: Any) -> Iterator[Mutation]:
        if not any(isinstance(part, ast.Constant) for part in node.values):
            return
        if isinstance(node, ast.JoinedStr):
            yield self.extended("text", node, ast.Add(), "X")
        else:
            # Only a template can be added to a template.
            longer = copy_with(node, values=[*node.values, located(node, ast.Constant("X"))])
            yield Mutation("text", self.span(node), f"({self.text(node)} + t'X')", longer)

    def of_name(self, node: ast.expr, local_names: set[str]) -> Iterator[Mutation]:
        """Mutates a named constant where a function uses it, since its definition runs only on import."""
        name = dotted_name(node)
        owner, _, last = name.rpartition(".")
        kind = int if owner in self.modules - local_names and last.isupper() else self.constants.get(name)
        if name in local_names:
            return
        if kind is bool:
            yield Mutation("flip", self.span(node), f"(not {name})", located(node, ast.UnaryOp(ast.Not(), node)))
        elif kind in (int, float):
            yield self.extended("minus-one", node, ast.Sub(), 1)
            yield self.extended("plus-one", node, ast.Add(), 1)
        elif kind:
            yield self.extended("text", node, ast.Add(), "X" if kind is str else b"X")

    def of_call(self, node: ast.Call) -> Iterator[Mutation]:
        name = dotted_name(node.func).rpartition(".")[2]
        # Without a limit on the number of pieces, splitting from the right gives the same.
        limited = len(node.args) + len(node.keywords) > 1
        other = {"split": "rsplit", "rsplit": "split"}.get(name) if limited else None
        if other := other or PAIRED_NAMES.get(name):
            end = self.span(node.func)[1]
            function = copy_with(node.func, **{"id" if isinstance(node.func, ast.Name) else "attr": other})
            yield Mutation("swap-method", (end - len(name), end), other, copy_with(node, func=function))

    def of_condition(self, node: ast.expr) -> Iterator[Mutation]:
        if not isinstance(node, ast.Constant):
            yield self.literal("force-true", node, True)
            yield self.literal("force-false", node, False)

    def of_statement(self, node: ast.stmt, may_disable: bool) -> Iterator[Mutation]:
        if isinstance(node, ast.AugAssign):
            yield from self.of_arithmetic(node, node.target, "=")
        if isinstance(node, ACTING_STATEMENTS) and may_disable:
            yield Mutation("disable", self.span(node), "pass", located(node, ast.Pass()))

    def of_arm(self, pattern: Any) -> Mutation:
        span = self.span(pattern)
        return Mutation("disable-arm", span, f"{self.text(pattern)} if False", located(pattern, ast.Constant(False)))

    def of_body(self, function: Definition, body: list[ast.stmt]) -> Iterator[Mutation]:
        """Replaces a function's whole body by the return of a constant."""
        if all(map(survey.has_no_effect, body)):
            return
        yields = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in walk_scope(function))
        returns = function.returns.value if isinstance(function.returns, ast.Subscript) else function.returns
        span = (self.span(body[0])[0], self.span(body[-1])[1])
        for result in [""] if yields else RESULTS.get(dotted_name(returns or function).lower(), ["None"]):
            text = f"return {result}".strip()
            statement = parsed(text, body[0])
            if len(body) > 1 or ast.dump(body[0]) != ast.dump(statement):
                yield Mutation("body", span, text, statement)


def is_alphabet(value: object) -> bool:
    """Whether it is a text in which no character repeats, and that is too long or has too few letters to be a word or
    two.
    """
    if not isinstance(value, (str, bytes)) or len(value) not in ALPHABET_SIZES:
        return False
    letters = sum(value[index : index + 1].isalpha() for index in range(len(value)))
    return len({*value}) == len(value) and (len(value) >= LONG_ALPHABET or 2 * letters <= len(value))
