"""The mutation operators: which changes can be made to a node."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import survey
from .sites import at, changed
from .source import Source, Span
from .survey import Definition, dotted

SYMBOLS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or"},
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
}


def both_ways(*pairs: tuple[Any, Any]) -> dict[Any, Any]:
    return {**dict(pairs), **{right: left for left, right in pairs}}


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
# What lies between two operands: brackets, spaces and comments around one operator.
OPERATOR = re.compile(
    rb"(?:[\s()\\]|#.*)*(not%bin|is%bnot\b|and|or|in|is|[-+*/%%&|^<>=!]+)" % ((rb"(?:[\s\\]|#.*\n)+",) * 2)
)
ALPHABET_SIZES = range(10, 257)


class Change(NamedTuple):
    operator: str
    span: Span
    replacement: str
    # What runs instead of the node.
    node: Any
    # What its id is made from, in place of the code around it.
    label: ast.AST | None = None


class Operators(Source):
    def __init__(self, tree: ast.Module, text: str) -> None:
        super().__init__(text)
        self.constants = survey.named_constants(tree)
        self.patterns = set(survey.regex_literals(tree))
        self.modules = {
            alias.asname or alias.name
            for node in survey.within(tree)
            if isinstance(node, (ast.Import, ast.ImportFrom))
            for alias in node.names
            if alias.name.islower() and alias.name not in ("re", "os", "logging", "string", "decimal", "datetime")
        }

    def operator_after(self, left: ast.AST) -> Span:
        found = OPERATOR.match(self.source, self.span(left)[1])
        assert found, "an operator follows its left operand"
        start, end = found.span(1)
        # In `a<-b` the sign is the operand's.
        return start, start + max(1, len(self.source[start:end].rstrip(b"+-")))

    def literal(self, operator: str, node: ast.expr, value: Any, text: str | None = None) -> Change:
        return Change(operator, self.span(node), text or repr(value), at(node, ast.Constant(value)))

    def of_expression(self, node: ast.expr, local_names: set[str]) -> Iterator[Change]:
        if isinstance(node, ast.Compare):
            yield from self.of_comparison(node)
        elif isinstance(node, ast.BoolOp):
            yield from self.of_logic(node)
        elif isinstance(node, ast.BinOp):
            if not (isinstance(node.op, ast.Mod) and survey.literal_type(node.left, {}) in (str, bytes)):
                yield from self.of_arithmetic(node, node.left, "")
        elif isinstance(node, ast.Constant):
            yield from self.of_literal(node, node.value)
        elif is_negative_literal(node):
            yield from self.of_literal(node, ast.literal_eval(node))
        elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
            start = self.span(node)[0]
            yield Change("drop-negation", (start, start + (3 if isinstance(node.op, ast.Not) else 1)), "", node.operand)
        elif isinstance(node, ast.Call):
            yield from self.of_call(node)
        elif survey.is_interpolated(node):
            yield from self.of_interpolated(node)
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
            yield from self.of_name(node, local_names)

    def of_comparison(self, node: ast.Compare) -> Iterator[Change]:
        for link, (left, operator) in enumerate(zip([node.left, *node.comparators], node.ops)):
            for name, table in (("boundary", BOUNDARIES), ("negate", NEGATIONS)):
                if other := table.get(type(operator)):
                    operators = [*node.ops[:link], other(), *node.ops[link + 1 :]]
                    yield Change(name, self.operator_after(left), SYMBOLS[other], changed(node, ops=operators))

    def of_logic(self, node: ast.BoolOp) -> Iterator[Change]:
        def joined(operator: ast.boolop, values: list[ast.expr]) -> ast.expr:
            return values[0] if len(values) == 1 else at(node, ast.BoolOp(operator, values))

        values = node.values
        for cut in range(1, len(values)):
            if isinstance(node.op, ast.And):
                word, parts = "or", [joined(ast.And(), values[:cut]), joined(ast.And(), values[cut:])]
            else:
                word, parts = (
                    "and",
                    [*values[: cut - 1], joined(ast.And(), values[cut - 1 : cut + 1]), *values[cut + 1 :]],
                )
            yield Change("logic", self.operator_after(values[cut - 1]), word, joined(ast.Or(), parts))

    def of_arithmetic(self, node: ast.BinOp | ast.AugAssign, left: ast.expr, suffix: str) -> Iterator[Change]:
        if other := SWAPS.get(type(node.op)):
            yield Change("arithmetic", self.operator_after(left), SYMBOLS[other] + suffix, changed(node, op=other()))

    def of_literal(self, node: ast.expr, value: Any) -> Iterator[Change]:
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

    def of_alphabet(self, node: ast.expr, letters: Any) -> Iterator[Change]:
        """It is a table in all but name: each of its letters is lost, to its neighbour."""
        for place in range(len(letters)):
            neighbour = letters[place - 1 : place] if place else letters[1:2]
            change = self.literal("letter", node, letters[:place] + neighbour + letters[place + 1 :])
            yield change._replace(label=ast.Constant(letters[place : place + 1]))

    def extended(self, name: str, node: ast.expr, operator: ast.operator, value: Any) -> Change:
        replacement = f"({self.text(node)} {SYMBOLS[type(operator)]} {value!r})"
        return Change(
            name, self.span(node), replacement, at(node, ast.BinOp(node, operator, at(node, ast.Constant(value))))
        )

    def of_interpolated(self, node: Any) -> Iterator[Change]:
        if not any(isinstance(part, ast.Constant) for part in node.values):
            return
        if isinstance(node, ast.JoinedStr):
            yield self.extended("text", node, ast.Add(), "X")
        else:
            # Only a template can be added to a template.
            longer = changed(node, values=[*node.values, at(node, ast.Constant("X"))])
            yield Change("text", self.span(node), f"({self.text(node)} + t'X')", longer)

    def of_name(self, node: ast.expr, local_names: set[str]) -> Iterator[Change]:
        name = dotted(node)
        owner, _, last = name.rpartition(".")
        kind = int if owner in self.modules - local_names and last.isupper() else self.constants.get(name)
        if name in local_names:
            return
        if kind is bool:
            yield Change("flip", self.span(node), f"(not {name})", at(node, ast.UnaryOp(ast.Not(), node)))
        elif kind in (int, float):
            yield self.extended("minus-one", node, ast.Sub(), 1)
            yield self.extended("plus-one", node, ast.Add(), 1)
        elif kind:
            yield self.extended("text", node, ast.Add(), "X" if kind is str else b"X")

    def of_call(self, node: ast.Call) -> Iterator[Change]:
        name = dotted(node.func).rpartition(".")[2]
        # Without a limit on the number of pieces, splitting from the right gives the same.
        limited = len(node.args) + len(node.keywords) > 1
        other = {"split": "rsplit", "rsplit": "split"}.get(name) if limited else None
        if other := other or PAIRED_NAMES.get(name):
            end = self.span(node.func)[1]
            function = changed(node.func, **{"id" if isinstance(node.func, ast.Name) else "attr": other})
            yield Change("swap-method", (end - len(name), end), other, changed(node, func=function))

    def of_condition(self, node: ast.expr) -> Iterator[Change]:
        if not isinstance(node, ast.Constant):
            yield self.literal("force-true", node, True)
            yield self.literal("force-false", node, False)

    def of_statement(self, node: ast.stmt, is_needless: bool) -> Iterator[Change]:
        if isinstance(node, ast.AugAssign):
            yield from self.of_arithmetic(node, node.target, "=")
        acting = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Raise, ast.Return, ast.Break, ast.Continue)
        if isinstance(node, acting) and not is_needless:
            yield Change("disable", self.span(node), "pass", at(node, ast.Pass()))

    def of_arm(self, pattern: Any) -> Change:
        span = self.span(pattern)
        return Change("disable-arm", span, f"{self.text(pattern)} if False", at(pattern, ast.Constant(False)))

    def of_body(self, function: Definition, body: list[ast.stmt]) -> Iterator[Change]:
        if all(map(survey.has_no_effect, body)):
            return
        yields = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in survey.within(function))
        returns = function.returns.value if isinstance(function.returns, ast.Subscript) else function.returns
        span = (self.span(body[0])[0], self.span(body[-1])[1])
        for result in [""] if yields else RESULTS.get(dotted(returns or function).lower(), ["None"]):
            text = f"return {result}".strip()
            statement = ast.parse(text).body[0]
            if len(body) > 1 or ast.dump(body[0]) != ast.dump(statement):
                for node in ast.walk(statement):
                    if "lineno" in node._attributes:
                        at(body[0], node)
                yield Change("body", span, text, statement)


def is_alphabet(value: object) -> bool:
    """No character repeats, and it is too long or has too few letters to be a word or two."""
    if not isinstance(value, (str, bytes)) or len(value) not in ALPHABET_SIZES:
        return False
    letters = sum(value[place : place + 1].isalpha() for place in range(len(value)))
    return len({*value}) == len(value) and (len(value) >= 16 or 2 * letters <= len(value))


def is_negative_literal(node: ast.AST) -> bool:
    is_minus = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    return is_minus and type(getattr(getattr(node, "operand", None), "value", None)) in (int, float)
