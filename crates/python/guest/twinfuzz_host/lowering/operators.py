"""The layer of the lowerer for truth, comparisons and arithmetic. What needs more than one `Op` is left to a model."""

from __future__ import annotations

import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from ..introspection import UNSET
from ..runtime.hooks import Fields
from . import ir
from .builder import literal, plain, refuse, static
from .classes import (
    class_attribute,
    compares_fields,
    family_of,
    has_content,
    has_plain_equality,
    holds_float,
    is_key,
    is_platform_class,
    overrides,
)
from .ir import Expr
from .models import numbers, sequences
from .models.primitives import MODELS
from .state import Closure, Lazy, Unmodelled, Value
from .types import (
    BOOL,
    FLOAT,
    INT,
    LETTER,
    NONE,
    OPAQUE,
    STR,
    Collection,
    Instance,
    Members,
    Static,
    Tuple,
    Type,
    Union,
    is_named_tuple,
    join,
    join_all,
    members_of,
    short_name,
)
from .unknowns import UnknownLowerer

ORDERS = {"lt": "Less", "le": "LessEqual", "gt": "Greater", "ge": "GreaterEqual"}
# The operators that one `Op` computes, on integers and for the first three also on floats.
ARITHMETIC = {"add": "Add", "sub": "Subtract", "mul": "Multiply", "and": "BitAnd", "or": "BitOr", "xor": "BitXor"}
SYMBOLS = {
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=", "is": "is", "in": "in"},
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@"},
    **{"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "neg": "-", "pos": "+", "invert": "~"},
}
UNION_TYPE: Any = getattr(types, "UnionType", None)
NUMBERS = (INT, FLOAT)
# A test whether a longer tuple holds something is a loop.
LONGEST_UNROLLED = 32


def described(name: str, *operands: Value) -> str:
    return f"`{SYMBOLS.get(name, name)}` on {' and '.join(f'`{short_name(it.type)}`' for it in operands)}"


def is_built_in(ty: Type) -> bool:
    return ty.cls is not None and is_platform_class(ty.cls)


def union_of_classes(left: Type, right: Type) -> Static | None:
    """Gives what `int | None` makes, in the versions of Python that have it."""
    if not isinstance(left, Static) or not (isinstance(right, Static) or right == NONE):
        return None
    values = [left.value, right.value if isinstance(right, Static) else type(None)]
    if UNION_TYPE is None or any(type(value) not in (type, UNION_TYPE) for value in values):
        return None
    return Static(values[0] | values[1], f"{left} | {right}", f"{left.name} | {short_name(right)}")


class OperatorLowerer(UnknownLowerer):
    def call_model(self, model: Any, arguments: Sequence[Value], keywords: dict[str, Value] | None = None) -> Value:
        raise NotImplementedError

    def special(self, name: str, receiver: Value, *arguments: Value) -> Value:
        raise NotImplementedError

    def of_member(self, member: Value, read: Callable[[Any], object]) -> Value:
        raise NotImplementedError

    def iterate(self, value: Value, body: Callable[[Value], Any]) -> None:
        raise NotImplementedError

    def operation(self, name: str, operands: Sequence[Value], lower: Callable[..., Any], ty: Type = OPAQUE) -> Value:
        """Lowers an operator for each type of its operands, and as an unknown for those that have no model."""

        def one_case(*given: Value) -> Value:
            return self.modelled(lambda: lower(*given), described(name, *given), name, given, ty)

        return self.all_cases(operands, one_case)

    def content(self, value: Value) -> Value:
        """Gives the integer or the text that a boolean or a member of an enum also is, and any other value as it is."""
        if value.type == BOOL:
            return plain(ir.choice(value.expr, ir.literal(1), ir.literal(0), INT))
        if isinstance(value.type, Members) and has_content(value.type.cls):
            return self.of_member(value, int.__int__ if issubclass(value.type.cls, int) else str.__str__)
        return value

    def as_tuple(self, value: Value) -> Value:
        return self.make_tuple(self.parts(value)) if is_named_tuple(value.type) else value

    def collection(self, value: Value) -> Value:
        """Gives any sequence, set or mapping as a `Collection`."""
        value = self.as_tuple(value)
        if isinstance(value.type, Tuple):
            return self.converted(value, Collection(value.type.cls, join_all(value.type.parts)))
        value = self.converted(value, STR) if value.type == LETTER else value
        if not isinstance(value.type, Collection):
            raise Unmodelled
        return value

    def truth(self, value: Value) -> Expr:
        def one_case(it: Value) -> Value:
            reason = f"the truth of `{short_name(it.type)}`"
            return self.recover(
                lambda: plain(self.truth_of(it)),
                lambda _: self.unknown(reason, "bool", [it], BOOL, in_model=it.type == OPAQUE),
            )

        return self.cases(value, one_case).expr

    def truth_of(self, value: Value) -> Expr:
        ty = value.type
        if ty == BOOL:
            return value.expr
        if ty in NUMBERS:
            return ir.apply("NotEqual", BOOL, value.expr, ir.literal(ty.cls(0)))
        if isinstance(ty, Collection):
            return ir.apply("NotEqual", BOOL, ir.apply("Length", INT, value.expr), ir.literal(0))
        if isinstance(ty, (Instance, Members)) and overrides(ty.cls, "__bool__"):
            result = self.special("__bool__", value)
            if result.type == BOOL:
                return result.expr
        elif isinstance(ty, Members) and not overrides(ty.cls, "__len__"):
            return self.of_member(value, bool).expr
        elif isinstance(ty, (Instance, Members)) and overrides(ty.cls, "__len__"):
            return self.truth_of(self.call_model(sequences.length_of, [value]))
        elif isinstance(ty, (Tuple, Instance)):
            return ir.literal(bool(ty.parts) or not hasattr(ty.cls, "__len__"))
        elif ty in (NONE, LETTER) or isinstance(ty, Closure):
            return ir.literal(ty != NONE)
        elif isinstance(ty, Static) and type(ty.value) in (type, types.FunctionType, type(len), object):
            return ir.literal(True)
        raise Unmodelled

    def compare(self, name: str, left: Value, right: Value) -> Value:
        """Lowers the comparison that `SYMBOLS` has under that name."""
        if name == "is":
            return self.operation(name, [left, right], self.identical, BOOL)
        if name == "in":
            return self.cases(right, lambda it: self.contains(it, left))
        if name in ORDERS:
            return self.operation(name, [left, right], lambda a, b: self.order(name, a, b))
        if has_plain_equality(join(left.type, right.type)) and Union in (type(left.type), type(right.type)):
            return self.equality(name, left, right)
        return self.operation(name, [left, right], lambda a, b: self.equality(name, a, b))

    def identical(self, left: Value, right: Value) -> Value:
        both = left.type, right.type
        if OPAQUE in both and not any(ty.reaches_mutable for ty in both):
            # Only these have one object for each value.
            is_pure = all(ty in (OPAQUE, BOOL) or ty.is_static or isinstance(ty, Members) for ty in both)
            return self.unknown(described("is", left, right), "is", [left, right], BOOL, is_pure)
        if all(ty.is_static for ty in both):
            return literal(left.type == right.type)
        classes = [type(ty.value) if isinstance(ty, Static) else ty.cls or type(ty) for ty in both]
        if classes[0] is not classes[1] and OPAQUE not in both:
            return literal(False)
        if left.type == right.type and (left.type == BOOL or isinstance(left.type, Members)):
            return plain(ir.apply("Equal", BOOL, left.expr, right.expr))
        raise Unmodelled

    def equality(self, name: str, left: Value, right: Value) -> Value:
        if left.type.cls and overrides(left.type.cls, f"__{name}__") and left.type.cls is not Fields:
            return self.overloaded(name, left, right)
        if name == "ne" and not any(it.type.cls and overrides(it.type.cls, "__ne__") for it in (left, right)):
            return plain(ir.negation(self.truth(self.equality("eq", left, right))))
        if name == "ne":
            raise Unmodelled
        if left.type != right.type and not isinstance(left.type, Union) and not isinstance(right.type, Union):
            if any(it.type.cls and overrides(it.type.cls, "__eq__") for it in (left, right)):
                raise Unmodelled
            left, right = self.as_letters(*(self.as_tuple(self.content(it)) for it in (left, right)))
            if {left.type, right.type} == {INT, FLOAT}:
                return self.mixed_comparison(name, left, right)
            if self.never_equal(left.type, right.type):
                return literal(False)
        ty = join(left.type, right.type)
        if has_plain_equality(ty):
            left, right = self.converted(left, ty), self.converted(right, ty)
            if holds_float(ty) and any(member != FLOAT and holds_float(member) for member in members_of(ty)):
                return self.call_model(sequences.same_items, [left, right])
            return literal(True) if ty == NONE else plain(ir.apply("Equal", BOOL, left.expr, right.expr))
        if all(isinstance(it.type, Static) and type(it.type.value) is type for it in (left, right)):
            return literal(left.type == right.type)
        if isinstance(left.type, (Collection, Tuple)) and isinstance(right.type, (Collection, Tuple)):
            return self.special("__eq__", left, right)
        raise Unmodelled

    @staticmethod
    def never_equal(a: Type, b: Type) -> bool:
        if not a.cls or not b.cls or a.cls.__name__.startswith("dict_") or b.cls.__name__.startswith("dict_"):
            return False
        if isinstance(a, Instance) and isinstance(b, Instance) and a.cls is b.cls is Fields:
            return set(a.names) != set(b.names)
        return family_of(a) is not family_of(b)

    def as_letters(self, left: Value, right: Value) -> tuple[Value, Value]:
        """Turns a text of one known character into a letter, if the other operand is one."""
        for letter, text in ((left, right), (right, left)):
            if (
                letter.type == LETTER
                and text.type == STR
                and text.expr.known is not UNSET
                and len(text.expr.known) == 1
            ):
                other = plain(ir.literal(ord(text.expr.known), LETTER))
                return (left, other) if letter is left else (other, right)
        return left, right

    def same(self, left: Value, right: Value) -> Value:
        """Compares as containers do, which take an object to equal itself."""
        if holds_float(left.type) and holds_float(right.type):
            ty = join(left.type, right.type)
            if has_plain_equality(ty):
                return self.call_model(sequences.same_items, [self.converted(left, ty), self.converted(right, ty)])
            return self.all_cases([left, right], self.same_case)
        if any(overrides(it.cls, "__eq__") for it in left.type.walk() if it.cls):
            raise Unmodelled
        return plain(self.truth(self.compare("eq", left, right))) if OPAQUE not in left.type.walk() else refuse()

    def same_case(self, left: Value, right: Value) -> Value:
        if left.type == right.type and not has_plain_equality(left.type):
            raise Unmodelled
        return self.same(left, right) if left.type == right.type else self.equality("eq", left, right)

    def mixed_comparison(self, name: str, left: Value, right: Value) -> Value:
        """Compares an integer with a float, which Python does without rounding."""
        whole = left if left.type == INT else right
        if whole.expr.known is not UNSET and abs(whole.expr.known) <= ir.LARGEST_EXACT_FLOAT:
            exact = plain(ir.apply("ToFloat", FLOAT, whole.expr))
            return self.compare(name, *((exact, right) if whole is left else (left, exact)))
        name = name if whole is left else {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}.get(name, name)
        test = static(Static(getattr(operator, name), name, name))
        return self.call_model(numbers.compare_exactly, [test, whole, right if whole is left else left])

    def order(self, name: str, left: Value, right: Value) -> Value:
        if left.type.cls and overrides(left.type.cls, f"__{name}__"):
            return self.overloaded(name, left, right)
        if any(it.type.cls and overrides(it.type.cls, *(f"__{it}__" for it in ORDERS)) for it in (left, right)):
            raise Unmodelled
        left, right = self.as_letters(*(self.as_tuple(self.content(it)) for it in (left, right)))
        a, b = left.type, right.type
        if a == b and a in (INT, FLOAT, LETTER):
            return plain(ir.apply(ORDERS[name], BOOL, left.expr, right.expr))
        if {a, b} == {INT, FLOAT}:
            return self.mixed_comparison(name, left, right)
        if NONE in (a, b) and is_built_in(a) and is_built_in(b):
            self.fail_with(TypeError)
        if a.cls is not b.cls:
            raise Unmodelled
        is_record = isinstance(a, Instance) and compares_fields(a.cls, f"__{name}__")
        if is_record or (isinstance(a, Tuple) and isinstance(b, Tuple)):
            return self.order_parts(name, self.parts(left), self.parts(right))
        if a.cls in (str, bytes, list, tuple):
            test = static(Static(getattr(operator, name), name, name))
            return self.call_model(sequences.compare_items, [test, left, right])
        return self.special(f"__{name}__", left, right) if isinstance(a, Collection) else refuse()

    def order_parts(self, name: str, left: list[Value], right: list[Value]) -> Value:
        if not left or not right:
            return literal(getattr(operator, name)(len(left), len(right)))
        a, b = self.atom(left[0]), self.atom(right[0])
        if len(left) == len(right) == 1 and a.type == b.type == INT:
            return self.compare(name, a, b)
        is_same = self.same(a, b).expr
        return self.fork(is_same, lambda: self.order_parts(name, left[1:], right[1:]), lambda: self.compare(name, a, b))

    def contains(self, container: Value, item: Value) -> Value:
        def any_same(parts: list[Value]) -> Value:
            is_same = self.same(parts[0], item) if parts else literal(False)
            return self.fork(is_same.expr, lambda: literal(True), lambda: any_same(parts[1:])) if parts[1:] else is_same

        def lower() -> Value:
            ty = container.type
            if isinstance(ty, Tuple) and len(ty.parts) <= LONGEST_UNROLLED:
                return any_same(self.parts(container))
            if isinstance(ty, Instance) and ty.cls is Fields and item.expr.known is not UNSET:
                return literal(item.expr.known in ty.names)
            if isinstance(ty, Lazy) and not ty.is_iterator and not is_key(item.type):
                # The view of a dict hashes what it looks for.
                raise Unmodelled
            if isinstance(ty, (Lazy, Tuple)):
                return self.call_model(sequences.contains, [container, item])
            return plain(self.truth(self.special("__contains__", container, item)))

        item = self.atom(item)
        return self.modelled(lower, described("in", item, container), "in", [item, container], BOOL)

    def overloaded(self, name: str, left: Value, *others: Value) -> Value:
        """Calls the special method of the user's class, where that is all that Python does."""
        for other in others:
            cls = other.type.cls
            if cls is None or (cls is not left.type.cls and issubclass(cls, left.type.cls)):
                raise Unmodelled
        result = self.special(f"__{name}__", left, *others)
        may_decline = any(isinstance(member, Static) or member == OPAQUE for member in members_of(result.type))
        return refuse() if may_decline else result

    def to_float(self, number: Value) -> Value:
        return number if number.type == FLOAT else self.call_model(numbers.to_float, [number])

    def binary(self, name: str, left: Value, right: Value, in_place: bool = False) -> Value:
        def lower(a: Value, b: Value) -> Value:
            if in_place and a.type.cls and class_attribute(a.type.cls, f"__i{name}__") is not UNSET:
                is_own = overrides(a.type.cls, f"__i{name}__")
                return self.overloaded(f"i{name}", a, b) if is_own else self.special(f"__i{name}__", a, b)
            return self.arithmetic(name, a, b)

        def one_case(a: Value, b: Value) -> Value:
            code = f"i{name}" if in_place else name
            return self.modelled(lambda: lower(a, b), described(name, a, b), code, [a, b])

        return self.all_cases([left, right], one_case)

    def arithmetic(self, name: str, left: Value, right: Value) -> Value:
        if left.type.cls and overrides(left.type.cls, f"__{name}__"):
            return self.overloaded(name, left, right)
        if name == "or" and (union := union_of_classes(left.type, right.type)):
            return static(union)
        if not right.type.cls or overrides(right.type.cls, f"__r{name}__"):
            raise Unmodelled
        if left.type == right.type == BOOL and name in ("and", "or", "xor"):
            a, b = left.expr, right.expr
            arms = (b, ir.literal(False)) if name == "and" else (ir.literal(True), b)
            return plain(ir.apply("NotEqual", BOOL, a, b) if name == "xor" else ir.choice(a, *arms, BOOL))
        left, right = self.as_tuple(self.content(left)), self.as_tuple(self.content(right))
        if left.type in NUMBERS and right.type in NUMBERS:
            return self.on_numbers(name, left, right)
        is_formatting = name == "mod" and isinstance(left.type, Collection)
        if NONE in (left.type, right.type) and is_built_in(left.type) and is_built_in(right.type) and not is_formatting:
            self.fail_with(TypeError)
        if name == "add" and left.type.cls is right.type.cls is tuple:
            if isinstance(left.type, Tuple) and isinstance(right.type, Tuple):
                return self.make_tuple([*self.parts(left), *self.parts(right)])
        if name == "mul" and left.type == INT:
            left, right = right, left
        if not is_built_in(left.type) or class_attribute(left.type.cls, f"__{name}__") is UNSET:
            raise Unmodelled
        return self.special(f"__{name}__", left, right)

    def on_numbers(self, name: str, left: Value, right: Value) -> Value:
        are_whole = left.type == right.type == INT
        if not are_whole and name in ("and", "or", "xor", "lshift", "rshift"):
            self.fail_with(TypeError)
        if not are_whole and not (name == "pow" and right.type == INT):
            left, right = self.to_float(left), self.to_float(right)
        if name in ARITHMETIC:
            return plain(ir.apply(ARITHMETIC[name], left.type, left.expr, right.expr))
        model = MODELS.get(getattr(operator, name))
        return self.call_model(model, [left, right]) if model else refuse()

    def unary(self, name: str, operand: Value) -> Value:
        def lower(value: Value) -> Value:
            if value.type.cls and overrides(value.type.cls, f"__{name}__"):
                return self.special(f"__{name}__", value)
            value = self.content(value)
            if value.type == NONE:
                self.fail_with(TypeError)
            if value.type not in NUMBERS or (name, value.type) == ("invert", FLOAT):
                raise Unmodelled
            negated = ir.apply("Negate", value.type, value.expr)
            inverted = name == "invert" and ir.apply("Subtract", INT, negated, ir.literal(1))
            return value if name == "pos" else plain(inverted or negated)

        return self.operation(name, [operand], lower)
