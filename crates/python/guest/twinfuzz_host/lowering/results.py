"""Gives a function's result the type through which `Datum::to_value` shows what `outcomes/results.py` would.

Each part of that type stands for one class, so the engine can learn from real results what else a caller sees.
"""

from __future__ import annotations

import json
from typing import Any

from ..errors import Unsupported
from ..outcomes.results import LayoutChooser, accessors
from . import ir
from .builder import plain
from .ir import Expr
from .state import Value
from .types import (
    BOOL,
    BYTE,
    FLOAT,
    INT,
    LETTER,
    NEVER,
    NONE,
    OPAQUE,
    STR,
    Collection,
    Encoded,
    Instance,
    Members,
    Tuple,
    Type,
    Union,
    Written,
    enum_ir,
    fields_ir,
    short_name,
)
from .unknowns import UnknownLowerer

# The engine knows that a variant with one of these names stands for its bare payload.
BARE = (bool, int, float, str, bytes, list, tuple, set, dict)


def record_ir(name: str, names: list[Any], types: list[Type]) -> Type:
    return Written(json.dumps({"Record": {"name": name, "fields": fields_ir(names, types)}}))


class Exporter:
    def __init__(self, lowerer: UnknownLowerer, function: object) -> None:
        self.lowerer, self.layouts = lowerer, LayoutChooser(function)

    def export(self, value: Value) -> Value:
        """Gives the value itself if its type needs no change. What cannot be shown is opaque."""
        lowerer, ty = self.lowerer, value.type
        if isinstance(ty, Encoded) or ty == BYTE:
            return self.export(lowerer.decode(value))
        if ty == LETTER:
            return lowerer.converted(value, STR)
        if isinstance(ty, Members) or ty in (BOOL, INT, FLOAT, NONE, OPAQUE):
            return value
        if isinstance(ty, Union):
            return self.export_union(value, ty)
        if isinstance(ty, Collection):
            return self.export_collection(value, ty)
        if isinstance(ty, Tuple) and not ty.parts:
            return plain(Expr("Make", Collection(tuple, NEVER)))
        if isinstance(ty, Tuple):
            parts = [self.export(part) for part in lowerer.parts(value)]
            exported = Tuple(tuple(part.type for part in parts))
            return value if exported == ty else plain(Expr("Make", exported, [part.expr for part in parts]))
        return self.export_instance(value, ty) if isinstance(ty, Instance) else self.refused(value)

    def refused(self, value: Value, ty: Type = OPAQUE) -> Value:
        reason = f"a result of the type `{short_name(value.type)}`"
        return self.lowerer.unknown(reason, "result", [value], ty, is_pure=True)

    def export_collection(self, value: Value, ty: Collection) -> Value:
        lowerer = self.lowerer
        if ty.cls not in (str, bytes, bytearray) and ty.item != NEVER:
            with lowerer.capture() as statements:
                changed = lowerer.mapped(value, self.export)
            if changed.type != ty:
                lowerer.statements += statements
                value = changed
        return value

    def shown_fields(self, ty: Instance) -> tuple[list[str], bool] | None:
        """Gives the fields that a result shows, and whether its class's name is a part of it."""
        try:
            layout = self.layouts.layout_of(ty.cls)
        except Unsupported:
            return None
        public = [name for name in ty.names if not name.startswith("_")]
        is_stored = layout.kind == "attributes" and public and set(accessors(ty.cls)) <= set(public)
        if issubclass(ty.cls, BaseException) or not (is_stored or layout.kind == "fields" and layout.detail == public):
            return None
        return public, layout.is_variant

    def fields_of(self, value: Value, names: list[str]) -> list[Value]:
        assert isinstance(value.type, Instance)
        parts = dict(zip(value.type.names, self.lowerer.parts(value)))
        return [self.export(parts[name]) for name in names]

    def export_instance(self, value: Value, ty: Instance) -> Value:
        shown = self.shown_fields(ty)
        if shown is None:
            return self.refused(value)
        names, is_variant = shown
        fields = self.fields_of(value, names)
        types, exprs = [field.type for field in fields], [field.expr for field in fields]
        if is_variant:
            only = Written(json.dumps(enum_ir(ty.name, [(ty.name, fields_ir(names, types))])))
            value = plain(Expr("Variant", only, exprs, 0))
        elif (tuple(names), tuple(types)) != (ty.names, ty.parts):
            value = plain(Expr("Make", record_ir(ty.name, names, types), exprs))
        return value

    def export_union(self, value: Value, ty: Union) -> Value:
        lowerer = self.lowerer
        members, build = lowerer.variants_of(value)
        is_choice = sum(member.type.cls not in (None, type(None)) for member in members) > 1
        arms = []
        for member in members:
            with lowerer.capture() as statements:
                exported = self.export(member)
                has_name = member.type.cls in BARE or exported.type in (NONE, OPAQUE) or "Enum" in exported.type.ir()
                arms.append((statements, exported if has_name or not is_choice else self.refused(member)))
        shown = [(member.type, it.type) for member, (_, it) in zip(members, arms) if it.type not in (NONE, OPAQUE)]
        content: Type
        if len(shown) > 1:
            content = Written(json.dumps(enum_ir("Result", [it for both in shown for it in variants_for(*both)])))
        else:
            content = shown[0][1] if shown else OPAQUE
        whole = Union((NONE, content)) if NONE in ty.members else content
        if whole == ty or (content == OPAQUE and ty == Union((NONE, OPAQUE))):
            return value
        bodies, first = [], 0
        for member, (statements, exported) in zip(members, arms):
            with lowerer.capture(statements):
                expr = exported.expr
                if exported.type == OPAQUE:
                    expr = self.refused(exported, whole).expr
                elif exported.type == NONE:
                    expr = Expr("Variant", whole, [], 0)
                else:
                    if len(shown) > 1:
                        expr = self.as_variant(member.type, exported, content, first)
                        first += len(variants_for(member.type, exported.type))
                    expr = Expr("Variant", whole, [expr], 1) if whole is not content else expr
                bodies.append(ir.block(statements, expr))
        return lowerer.result_of(build(bodies, whole), whole, [])

    @staticmethod
    def as_variant(source: Type, value: Value, whole: Type, first: int) -> Expr:
        variants = variants_for(source, value.type)
        if "Enum" not in value.type.ir():
            return Expr("Variant", whole, [value.expr], first)
        arms = [
            (at, [ir.Local("field", Written(json.dumps(it["ty"])), True) for it in fields])
            for at, (_, fields) in enumerate(variants)
        ]
        bodies = [Expr("Variant", whole, list(map(ir.read, fields)), first + at) for at, fields in arms]
        return Expr("Match", whole, [value.expr, *bodies], arms)


def variants_for(source: Type, exported: Type) -> list[tuple[str, list[Any]]]:
    """Gives the variants that one member of a union has in a result."""
    described = exported.ir()
    if "Enum" in described:
        return [(variant["name"], variant["fields"]) for variant in described["Enum"]["variants"]]
    return [(short_name(source), fields_ir([None], [exported]))]
