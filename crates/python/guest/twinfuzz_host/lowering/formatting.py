"""The layer of the lowerer that turns values into text, and drops the text that only becomes an error's message."""

from __future__ import annotations

import ast
import functools
import operator
import re
import string
from typing import Any

from ..introspection import UNSET
from . import ir
from .builder import literal, plain, refuse
from .classes import is_printable, overrides, printed_fields
from .ir import Expr
from .loops import LoopLowerer
from .models import text
from .state import Unmodelled, Value
from .types import (
    BOOL,
    FLOAT,
    INT,
    LETTER,
    NONE,
    RANGE,
    STR,
    Collection,
    Instance,
    Members,
    Static,
    Tuple,
    members_of,
    short_name,
)

SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>^=]))?(?P<sign>[-+ ])?(?P<zero>0)?(?P<width>[0-9]+)?(?P<comma>,)?(?P<kind>[sdxXob])?"
)
PERCENT = re.compile(r"%(0?[1-9][0-9]*|)([sdxXo])")
BASES = {"x": 16, "X": 16, "o": 8, "b": 2}
MESSAGE = Value(Expr("Message", STR), STR)
# For each type, values on which a format fails if it fails on any.
SAMPLES: dict[Any, list[object]] = {int: [-1], bool: [True], float: [float("nan")], str: [""], type(None): [None]}


def takes_spec(value: Value, spec: str) -> bool:
    """Whether formatting is sure not to fail. An integer may be too large for the format of a float."""
    try:
        for member in members_of(value.type) if spec else ():
            for sample in SAMPLES[member.cls]:
                format(sample, spec)
            if member == INT and spec[-1] in "eEfFgG%":
                return False
    except (KeyError, TypeError, ValueError, OverflowError):
        return False
    return is_printable(value.type)


class FormatLowerer(LoopLowerer):
    def expression(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def formatted(self, value: Value, spec: str, conversion: str = "") -> Value:
        """Lowers `f"{value!conversion:spec}"`."""

        def one_case(it: Value) -> Value:
            def fallback(_: str) -> Value:
                is_pure = takes_spec(it, "" if conversion else spec) and (
                    not conversion or takes_spec(literal(""), spec)
                )
                reason = f"the text of `{short_name(it.type)}`" + (f" in the format `{spec}`" if spec else "")
                return self.unknown(reason, f"format {conversion}:{spec}", [it], STR, is_pure, in_model=is_pure)

            result: Value = self.recover(lambda: self.formatted_one(it, spec, conversion), fallback)
            return result

        return self.cases(value, one_case)

    def formatted_one(self, value: Value, spec: str, conversion: str) -> Value:
        ty = value.type
        if conversion and spec:
            return self.formatted_one(self.formatted_one(value, "", conversion), spec, "")
        if isinstance(ty, Members) and is_printable(ty):
            show: Any = {"r": repr, "s": str, "a": ascii}.get(conversion)
            return self.of_member(value, show or format) if not spec else refuse()
        if ty.cls and conversion in ("", "s") and not spec and overrides(ty.cls, "__str__"):
            is_plain = conversion or ty.cls.__format__ is object.__format__
            result = self.special("__str__", value) if is_plain else refuse()
            return result if result.type.cls is str else refuse()
        if ty in (NONE, BOOL) and not spec:
            return (
                literal("None")
                if ty == NONE
                else plain(ir.choice(value.expr, ir.literal("True"), ir.literal("False"), STR))
            )
        found = SPEC.fullmatch(spec)
        is_text = ty.cls is str and conversion in ("", "s")
        if not found or not takes_spec(value, spec) or not (ty == INT or is_text) or (is_text and found["zero"]):
            raise Unmodelled
        fill = found["fill"] or found["zero"] or " "
        align = found["align"] or ("=" if found["zero"] else "<" if is_text else ">")
        if found["comma"] and (fill, align) == ("0", "="):
            raise Unmodelled
        padding = [literal(int(found["width"] or 0)), literal(fill), literal(align)]
        if is_text:
            return self.call_model(text.padded, [value, *padding]) if found["width"] else self.converted(value, STR)
        digits = "0123456789ABCDEF" if found["kind"] == "X" else "0123456789abcdef"[: BASES.get(found["kind"], 10)]
        sign = literal((found["sign"] or "").strip("-"))
        return self.call_model(
            text.integer_text, [value, literal(digits), literal(bool(found["comma"])), sign, *padding]
        )

    def concatenated(self, parts: list[Value]) -> Value:
        whole = ir.literal("")
        for part in parts:
            whole = ir.apply("Concat", STR, whole, self.convert(part, STR))
        return plain(whole)

    def format_method(self, template: Value, /, *arguments: Value, **keywords: Value) -> Value:
        """Lowers `template.format(…)`, whose fields are all names or all in order."""
        try:
            pieces = list(string.Formatter().parse(template.expr.known))
        except (TypeError, ValueError):
            raise Unmodelled from None
        parts, waiting = [], iter(arguments)
        for before, name, spec, conversion in pieces:
            parts.append(literal(before))
            if name is not None:
                value = keywords.get(name) if name else next(waiting, None)
                is_valid = conversion in (None, "r", "s", "a") and "{" not in (spec or "")
                if value is None or not is_valid or not is_printable(value.type):
                    raise Unmodelled
                parts.append(self.formatted(value, spec or "", conversion or ""))
        return self.concatenated(parts)

    def format_operator(self, template: Value, operand: Value, /) -> Value:
        """Lowers `template % operand` for integers and texts."""
        pieces = PERCENT.split(template.expr.known) if type(template.expr.known) is str else refuse()
        values = self.parts(operand) if isinstance(operand.type, Tuple) and operand.type.cls is tuple else [operand]
        texts, fields = pieces[::3], list(zip(pieces[1::3], pieces[2::3]))
        if len(fields) != len(values) or any("%" in it for it in texts):
            raise Unmodelled
        parts = [literal(texts[0])]
        for (width, kind), value, after in zip(fields, values, texts[1:]):
            if value.type != INT and (kind != "s" or value.type.cls is not str):
                raise Unmodelled
            spec = (f">{width.lstrip('0')}" if width else "") if kind == "s" else width + kind
            parts += [self.formatted(value, spec), literal(after)]
        return self.concatenated(parts)

    def lower_JoinedStr(self, node: ast.JoinedStr) -> Value:
        return self.concatenated(self.in_order([functools.partial(self.expression, part) for part in node.values]))

    def lower_FormattedValue(self, node: ast.FormattedValue) -> Value:
        conversion = chr(node.conversion) if node.conversion > 0 else ""
        spec = node.format_spec
        value, given = self.in_order(
            [lambda: self.expression(node.value), lambda: self.expression(spec) if spec else literal("")]
        )
        if given.expr.known is UNSET:
            return self.unknown("a format that is computed", f"format {conversion}", [value, given], STR)
        return self.formatted(value, given.expr.known, conversion)

    def message(self, node: ast.expr, counts_digits: bool = True) -> Value:
        """Lowers an argument of an exception. Of a text, it keeps only what could fail while that is made."""
        with self.visiting(node):
            found: Value = self.recover(lambda: self.dropped_text(node, counts_digits), lambda _: self.expression(node))
            return found

    def dropped_text(self, node: ast.expr, counts_digits: bool) -> Value:
        if isinstance(node, ast.JoinedStr):
            for part in node.values:
                if isinstance(part, ast.FormattedValue):
                    self.drop_field(part, counts_digits)
            return MESSAGE
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            sides = [self.message(node.left, counts_digits), self.message(node.right, counts_digits)]
            return MESSAGE if all(side.type.cls is str for side in sides) else refuse()
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant):
            operands = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
            return self.dropped_template(node.left.value, operands, operator.mod, counts_digits)
        if isinstance(node, ast.Call) and not node.keywords:
            function = node.func
            if (
                isinstance(function, ast.Attribute)
                and function.attr == "format"
                and isinstance(function.value, ast.Constant)
            ):
                return self.dropped_template(function.value.value, node.args, filled_fields, counts_digits)
            callee = self.expression(function).type if isinstance(function, ast.Name) else NONE
            if isinstance(callee, Static) and (callee.value is str or callee.value is repr) and len(node.args) == 1:
                (value,) = self.dropped_operands(node.args, counts_digits)
                if counts_digits:
                    self.count_digits(value)
                return MESSAGE if is_printable(value.type) else refuse()
        raise Unmodelled

    def dropped_operands(self, nodes: list[ast.expr], counts_digits: bool) -> list[Value]:
        if any(isinstance(node, ast.Starred) for node in nodes):
            raise Unmodelled
        return self.in_order([functools.partial(self.message, node, counts_digits) for node in nodes])

    def drop_field(self, field: ast.FormattedValue, counts_digits: bool) -> None:
        value = self.message(field.value, counts_digits)
        spec = self.expression(field.format_spec).expr.known if field.format_spec else ""
        if spec is UNSET:
            raise Unmodelled
        conversion = chr(field.conversion) if field.conversion > 0 else ""
        if not takes_spec(literal("") if conversion and is_printable(value.type) else value, spec):
            self.formatted(value, spec, conversion)
        elif counts_digits and (conversion or not spec.endswith(tuple(BASES))):
            self.count_digits(value)

    def dropped_template(self, template: object, operands: list[ast.expr], fill: Any, counts_digits: bool) -> Value:
        """Drops `template % operands` or `template.format(operands)`, if it works on samples of their types."""
        values = self.dropped_operands(operands, counts_digits)
        if not isinstance(template, str) or not all(it.type in (INT, BOOL, FLOAT, STR, LETTER, NONE) for it in values):
            raise Unmodelled
        # Only a format for integers takes one that is too large for a float.
        samples = [-(10**400) if it.type == INT else SAMPLES[it.type.cls][0] for it in values]
        if re.search(r"\*|\{[^}]*[\[{]|\{[^}:]*\.", template) or not can_fill(fill, template, samples):
            raise Unmodelled
        for at, value in enumerate(values):
            too_long = [*samples[:at], 10**text.MOST_DIGITS, *samples[at + 1 :]]
            if counts_digits and value.type == INT and not can_fill(fill, template, too_long):
                self.count_digits(value)
        return MESSAGE

    def count_digits(self, value: Value) -> None:
        """Fails as Python does where the text of the value has a number with too many digits."""

        def one_case(it: Value) -> None:
            ty = it.type
            if INT not in ty.walk() or it.expr.op == "Length":
                return
            if ty == INT:
                longest = self.constant(10**text.MOST_DIGITS - 1, "the longest number", "LONGEST_WRITTEN")
                self.call_model(text.check_digits, [it, longest])
            elif isinstance(ty, Collection) and ty != RANGE:
                self.iterate_items(it, self.count_digits)
            elif isinstance(ty, (Tuple, Instance)):
                for at, part in enumerate(self.parts(it)):
                    if not isinstance(ty, Instance) or ty.names[at] in printed_fields(ty):
                        self.count_digits(part)
            else:
                raise Unmodelled

        if text.MOST_DIGITS and INT in value.type.walk():
            self.cases(value, one_case)


def filled_fields(template: str, operands: tuple[object, ...]) -> str:
    return template.format(*operands)


def can_fill(fill: Any, template: str, operands: list[object]) -> bool:
    try:
        fill(template, tuple(operands))
    except (TypeError, ValueError, LookupError, OverflowError):
        return False
    return True
