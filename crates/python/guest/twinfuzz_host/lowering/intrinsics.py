"""The layer of the lowerer for what has no model in Python: `models/primitives.py`, and a few built-ins."""

from __future__ import annotations

import dataclasses
import functools
import operator
import typing
from collections import abc
from collections.abc import Callable
from typing import Any

from ..introspection import UNSET
from . import ir
from .builder import NOTHING, literal, plain, refuse, static
from .calls import CallLowerer
from .classes import holds_float, is_key, is_ordered, overrides
from .ir import Expr
from .models import primitives
from .objects import class_label
from .operators import ORDERS, UNION_TYPE
from .state import TANGLED, Closure, Lazy, Step, Unmodelled, Value, gathered
from .types import (
    BINARY,
    BOOL,
    BYTE,
    FLOAT,
    INT,
    LETTER,
    NEVER,
    NONE,
    RANGE,
    STR,
    Collection,
    Deferred,
    Static,
    Tuple,
    Type,
    join,
)

NO_TEXT = literal("")
# The result of each `Op` that does not give the type of its first operand.
RESULTS: dict[str, Type] = {
    **dict.fromkeys(["IsNan", "IsInfinite", "IsSignNegative", "Equal", "NotEqual"], BOOL),
    **{"ToFloat": FLOAT, "ToInteger": INT, "Digits": STR},
}


class IntrinsicLowerer(CallLowerer):
    def iterate_items(self, collection: Value, body: Callable[[Value], Any]) -> None:
        raise NotImplementedError

    def intrinsic(self, function: object) -> Callable[..., Value] | None:
        if getattr(function, "__globals__", None) is vars(primitives):
            lower: Callable[..., Value] = getattr(self, f"primitive_{function.__name__}")  # type: ignore[attr-defined]
            return lower
        return self.built_ins.get(id(function))

    @functools.cached_property
    def built_ins(self) -> dict[int, Callable[..., Value]]:
        table: dict[Any, Callable[..., Value]] = {
            isinstance: lambda value, classes, /: plain(self.is_instance(value, classes)),
            bool: lambda value=NOTHING, /: plain(self.truth(value)),
            type: lambda value, /: self.cases(value, self.class_of_value),
            typing.cast: lambda _, value, /: value,
            dataclasses.replace: self.replaced_dataclass,
            str.format: self.format_method,
            str.__mod__: self.format_operator,
        }
        for name in (*ORDERS, "eq", "ne"):
            table[getattr(operator, name)] = lambda a, b, /, name=name: self.compare(name, a, b)
        for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor"):
            table[getattr(operator, name)] = lambda a, b, /, name=name: self.binary(name.rstrip("_"), a, b)
        return {id(function): lower for function, lower in table.items()}

    def replaced_dataclass(self, record: Value, /, **changes: Value) -> Value:
        return self.replaced(record, **changes) if dataclasses.is_dataclass(record.type.cls) else refuse()

    def class_of_value(self, value: Value) -> Value:
        is_code = isinstance(value.type, Deferred) and self.frame.is_model
        return static(class_label(Deferred if is_code else value.type.cls or refuse()))

    def classes_in(self, classes: Type) -> tuple[type, ...]:
        """Reads the second argument of `isinstance`, or what a handler catches."""
        if isinstance(classes, Tuple):
            return tuple(cls for part in classes.parts for cls in self.classes_in(part))
        cls: Any = classes.value if isinstance(classes, Static) else None
        if type(cls) is UNION_TYPE and all(type(member) is type for member in cls.__args__):
            return tuple(cls.__args__)
        if (
            not isinstance(cls, type)
            or overrides(type(cls), "__instancecheck__")
            or getattr(cls, "_is_protocol", False)
        ):
            raise Unmodelled
        return (cls,)

    def belongs(self, ty: Type, classes: tuple[type, ...]) -> bool | None:
        """Whether the values of a type are instances, if that is known."""
        if isinstance(ty, (Lazy, Closure)) and self.frame.is_model:
            return isinstance(ty, Lazy) and (abc.Iterable in classes or (ty.is_iterator and abc.Iterator in classes))
        return issubclass(ty.cls, classes) if ty.cls else None

    def is_instance(self, value: Value, classes: Value) -> Expr:
        def one_case(it: Value) -> Value:
            known = self.belongs(it.type, self.classes_in(classes.type))
            if known is None:
                return self.unknown("the class of an object", "isinstance", [it, classes], BOOL)
            return literal(known)

        return self.cases(value, one_case).expr

    def primitive_op(self, name: Value, *operands: Value) -> Value:
        op, _, rounding = name.expr.known.partition(" ")
        ty = RESULTS.get(op, operands[0].type)
        return plain(ir.apply({op: rounding} if rounding else op, ty, *(operand.expr for operand in operands)))

    def primitive_require(self, condition: Value) -> Value:
        return NOTHING if condition.expr.known is True else refuse()

    def primitive_unknown(self, like: Value, reason: Value, *operands: Value) -> Value:
        ty = STR if like.type == LETTER else like.type
        code = f"{self.frame.definition.label} {self.node.lineno}"  # type: ignore[attr-defined]
        result = self.unknown(reason.expr.known, code, operands, ty, is_pure=True, in_model=True)
        return result._replace(inner=like.inner | {TANGLED}) if like.inner else result

    def primitive_is_known(self, value: Value) -> Value:
        return literal(value.expr.known is not UNSET)

    def primitive_is_key(self, value: Value) -> Value:
        return literal(is_key(value.type))

    def primitive_has_keys(self, collection: Value) -> Value:
        item = self.collection(collection).type.inner()[0]
        return literal(is_key(item.inner()[0] if issubclass(collection.type.cls, dict) and item != NEVER else item))

    def primitive_is_ordered(self, items: Value) -> Value:
        return literal(is_ordered(items.type))

    def primitive_may_hold_float(self, value: Value) -> Value:
        return literal(holds_float(value.type))

    def primitive_holds_nan(self, value: Value) -> Value:
        if not holds_float(value.type):
            return literal(False)
        return plain(ir.apply("NotEqual", BOOL, value.expr, value.expr))

    def primitive_same(self, left: Value, right: Value) -> Value:
        return self.same(left, right)

    def primitive_length(self, sequence: Value) -> Value:
        return plain(ir.apply("Length", INT, self.collection(sequence).expr))

    def primitive_at(self, sequence: Value, index: Value) -> Value:
        return self.part(self.collection(sequence), Step(0, index.expr))

    def primitive_cut(self, sequence: Value, start: Value, end: Value) -> Value:
        whole = self.collection(sequence)
        return self.made(ir.apply("Slice", whole.type, whole.expr, start.expr, end.expr), whole.inner)

    def primitive_joined(self, first: Value, second: Value) -> Value:
        first, second = self.collection(first), self.collection(second)
        ty = first.type.with_inner([join(first.type.inner()[0], second.type.inner()[0])])
        expr = ir.apply("Concat", ty, self.convert(first, ty), self.items_as(second, ty))
        return self.made(expr, gathered([first.inner, second.inner]))

    def primitive_repeated(self, sequence: Value, count: Value) -> Value:
        whole = self.collection(sequence)
        item = ir.apply("Index", whole.type.inner()[0], whole.expr, ir.literal(0))
        expr = whole.expr if item.type == NEVER else ir.apply("Repeat", whole.type, item, count.expr)
        return self.made(expr, gathered([whole.inner] * 2))

    def primitive_backwards(self, sequence: Value) -> Value:
        whole = self.collection(sequence)
        ty = Collection(tuple, INT) if whole.type == RANGE else whole.type
        return self.made(ir.apply("Reverse", ty, whole.expr), whole.inner)

    def primitive_integers(self, start: Value, end: Value) -> Value:
        return plain(ir.apply("Range", RANGE, start.expr, end.expr))

    def primitive_make(self, kind: Value, items: Value, factory: Value = NOTHING) -> Value:
        items = self.collection(items)
        cls = kind.type.value if isinstance(kind.type, Static) else kind.type.cls
        item = LETTER if cls is str else BYTE if cls in BINARY else INT if items.type.cls in BINARY else None
        made_by = kind.type.factory if isinstance(kind.type, Collection) else factory.type
        if not isinstance(made_by, Static) and made_by != NONE:
            raise Unmodelled
        ty = Collection(cls, item or items.type.inner()[0], made_by)
        return self.made(self.items_as(items, ty), items.inner)

    def items_as(self, items: Value, ty: Type) -> Expr:
        """Gives the items of one collection as those of another, whose type of item is no narrower."""
        source, wanted = items.type.inner()[0], ty.inner()[0]
        if source == NEVER:
            return Expr("Make", ty)
        if wanted in (LETTER, BYTE) or (source, wanted) == (BYTE, INT):
            if source not in (wanted, INT, BYTE):
                raise Unmodelled
        else:
            items = self.converted(items, items.type.with_inner([wanted]))
        if items.expr.kind == "Make" and items.type.inner()[0] == wanted:
            return Expr("Make", ty, items.expr.operands)
        return items.expr if items.type == ty else ir.apply("Cast", ty, items.expr)

    def primitive_put(self, sequence: Value, index: Value, item: Value) -> Value:
        self.store(sequence, Step(0, index.expr), item)
        return NOTHING

    def primitive_put_value(self, mapping: Value, index: Value, value: Value) -> Value:
        if mapping.type.inner()[0] == NEVER:
            self.emit(ir.impossible())
        self.store(mapping, Step(0, index.expr), value, Step(1))
        return NOTHING

    def primitive_splice(self, sequence: Value, start: Value, end: Value, items: Value) -> Value:
        return self.all_cases([start, end], lambda start, end: self.splice(sequence, start, end, items))

    def splice(self, sequence: Value, start: Value, end: Value, items: Value) -> Value:
        whole, items = self.with_place(sequence), self.collection(items)
        ty, item = whole.type, whole.type.inner()[0]
        if item != BYTE and (wider := join(item, items.type.inner()[0])) != item:
            assert whole.place
            self.widen(whole.place, ty.with_inner([wider]))
        length = ir.apply("Length", INT, whole.expr)
        is_end = [it.type == NONE for it in (start, end)]
        before = whole.expr if is_end[0] else ir.apply("Slice", ty, whole.expr, ir.literal(0), start.expr)
        replaces_all = start.expr.known == 0 and is_end[1]
        expr = self.items_as(items, ty)
        expr = expr if start.expr.known == 0 else ir.apply("Concat", ty, before, expr)
        if not is_end[1]:
            expr = ir.apply("Concat", ty, expr, ir.apply("Slice", ty, whole.expr, end.expr, length))
        self.refill(whole, expr, items.inner, replaces_all)
        return NOTHING

    def primitive_each(self, collection: Value) -> Value:
        held = self.hold(self.collection(collection), "items")
        return self.lazy(lambda body: self.iterate_items(self.read(held), body), "items", [held], None, True)

    def primitive_watch(self, collection: Value) -> Value:
        unchanged = self.hold(NOTHING._replace(top=collection.top), "unchanged")
        return static(Lazy(lambda _: None, "watch", [], None, unchanged, True))

    def primitive_require_unchanged(self, watch: Value) -> Value:
        assert isinstance(watch.type, Lazy)
        self.spend(watch.type)
        return NOTHING

    def primitive_letter(self, code: Value) -> Value:
        return plain(ir.apply("Cast", LETTER, code.expr))

    def primitive_code_of(self, text: Value) -> Value:
        letter = text if text.type == LETTER else self.primitive_at(text, literal(0))
        return plain(dataclasses.replace(ir.apply("Cast", INT, letter.expr), is_natural=True))

    def primitive_is_letter(self, value: Value) -> Value:
        return literal(value.type == LETTER)

    def primitive_factory_of(self, mapping: Value) -> Value:
        assert isinstance(mapping.type, Collection)
        return static(mapping.type.factory)

    def primitive_record(self, cls: Value, **fields: Value) -> Value:
        assert isinstance(cls.type, Static)
        return self.make_instance(cls.type.value, fields)

    def primitive_special(self, name: Value, receiver: Value, *arguments: Value) -> Value:
        return self.special(name.expr.known, receiver, *arguments)

    def primitive_attribute(self, value: Value, name: Value) -> Value:
        known = name.expr.known
        return self.attribute(value, known) if isinstance(known, str) and known.isidentifier() else refuse()

    def primitive_is_users(self, value: Value, name: Value) -> Value:
        return literal(bool(value.type.cls) and overrides(value.type.cls, name.expr.known))

    def primitive_content(self, value: Value) -> Value:
        return self.content(value)

    def primitive_shown(self, value: Value, spec: Value, conversion: Value = NO_TEXT) -> Value:
        return (
            self.formatted(value, spec.expr.known, conversion.expr.known) if spec.expr.known is not UNSET else refuse()
        )

    def format_method(self, template: Value, /, *arguments: Value, **keywords: Value) -> Value:
        raise NotImplementedError

    def format_operator(self, template: Value, operand: Value, /) -> Value:
        raise NotImplementedError

    def formatted(self, value: Value, spec: str, conversion: str = "") -> Value:
        raise NotImplementedError
