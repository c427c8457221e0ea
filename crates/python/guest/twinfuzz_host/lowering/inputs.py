"""Gives the type of each value that a function or a manifest's expression gets from outside."""

from __future__ import annotations

import ast
import json
from dataclasses import replace
from typing import Any

from ..runtime.hooks import Fields
from ..signatures.shapes import ShapeReader
from .classes import class_attribute, generated_fields, is_frozen, is_ordinary, is_stored
from .program import Program
from .sources import parameters_of
from .state import Unmodelled
from .types import (
    BOOL,
    BYTES,
    FLOAT,
    INT,
    MUTABLE_CLASSES,
    NONE,
    OPAQUE,
    STR,
    Case,
    Collection,
    Encoded,
    Instance,
    Members,
    Static,
    Tuple,
    Type,
    enum_ir,
    fields_ir,
    is_enum,
    join,
    join_all,
    members_of,
)

SCALARS: dict[str, Type] = {"unit": NONE, "bool": BOOL, "int": INT, "float": FLOAT, "text": STR, "bytes": BYTES}
CONSTANTS: dict[type, Type] = {type(None): NONE, bool: BOOL, int: INT, str: STR, bytes: BYTES}


def plain_type(ir: Any, tuples: type = tuple, is_key: bool = False) -> Type:
    """Gives the type of what `plain` in `native/src/decode.rs` builds. In a side's result, a tuple is a list."""
    kind, detail = (ir, None) if isinstance(ir, str) else next(iter(ir.items())) if ir else ("", None)
    if kind in ("Bool", "Int") or detail == "Double":
        return {"Bool": BOOL, "Int": INT, "Float": FLOAT}[kind]
    if kind == "Tuple" and isinstance(detail, list):
        parts = tuple(plain_type(part, tuples, is_key) for part in detail)
        return Tuple(parts, tuple if is_key else tuples) if parts else NONE
    if kind == "Option":
        return optional(plain_type(detail, tuples, is_key))
    if kind == "Record" and detail and all(field["name"] for field in detail["fields"]):
        names = tuple(field["name"] for field in detail["fields"])
        parts = tuple(plain_type(field["ty"], tuples, is_key) for field in detail["fields"])
        return Instance(Fields, detail["name"], names, parts, is_key)
    if kind == "Enum" and detail and tuples is list:
        # In a side's result, the engine leaves an enum in place only for a union of scalars.
        members = [plain_type(variant["fields"][0]["ty"]) for variant in detail["variants"]]
        return Encoded(json.dumps(ir), join_all(members), tuple(Case(it, (it,), is_payload=True) for it in members))
    if kind != "List" or not detail:
        return OPAQUE
    kind, item = detail
    if kind == "Map":
        key, value = item["Tuple"] if item != "Never" else (None, None)
        return Collection(dict, Tuple((plain_type(key, tuples, True), plain_type(value, tuples))))
    if kind in ("Text", "Bytes"):
        return STR if kind == "Text" else BYTES
    classes = (tuple, frozenset) if is_key else (list, set)
    return Collection(classes[kind == "Set"], plain_type(item, tuples, is_key or kind == "Set"))


class Outcome:
    """Stands for `upstream`, `port` or a failure in an expression, of which a model has only some fields."""

    def __getattr__(self, name: str) -> object:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        raise NotImplementedError


def outcome_type(ir: Any) -> Type:
    def partial(ty: Type) -> Type:
        return replace(ty, cls=Outcome, is_frozen=True) if isinstance(ty, Instance) else ty

    outcome = partial(plain_type(ir, list))
    pairs = zip(getattr(outcome, "names", ()), outcome.inner())
    return outcome.with_inner(join_all(map(partial, members_of(ty))) if name == "failed" else ty for name, ty in pairs)


def optional(content: Type) -> Type:
    if not isinstance(content, Encoded):
        return join(NONE, content)
    cases = Case(NONE), Case(content, (content,), is_payload=True)
    return Encoded(json.dumps({"Option": content.ir()}), join(NONE, content), cases)


def inner_of(given: Any, *path: Any) -> Any:
    """Gives a part of a type of the intermediate language, or `None` if it has no such part."""
    for step in path:
        if isinstance(given, dict):
            given = given.get(step)
        else:
            given = given[step] if isinstance(given, list) and isinstance(step, int) and step < len(given) else None
    return given


class InputTypes:
    """Follows the steps by which `signatures/shapes.py` builds an argument. What it cannot follow is opaque."""

    def __init__(self, program: Program, shapes: ShapeReader) -> None:
        self.program, self.shapes = program, shapes

    def type_of(self, shape: Any, step: int, given: Any) -> Type:
        """`given` is the type of what the pair passes, for where the annotation says nothing."""
        opcode, parts, detail = self.shapes.steps[step]
        kind = shape["kind"]
        if kind in ("named", "unsupported", "validated"):
            return OPAQUE
        if opcode == "plain":
            return plain_type(given) if kind == "any" else SCALARS.get(kind, OPAQUE)
        if opcode == "convert":
            inner = self.type_of(shape, parts[0], given)
            is_container = isinstance(inner, Collection) and any(
                detail is it for it in (tuple, frozenset, *MUTABLE_CLASSES)
            )
            return Collection(detail, inner.inner()[0]) if is_container else OPAQUE
        if opcode in ("list", "set") and kind == opcode:
            item = self.type_of(shape["item"], parts[0], inner_of(given, "List", 1))
            return Collection(list if kind == "list" else set, item)
        if opcode == "map":
            entry = inner_of(given, "List", 1)
            return Collection(dict, self.tuple_of([shape["key"], shape["value"]], parts, entry))
        if opcode == "tuple" and parts:
            return self.tuple_of(shape["items"], parts, given)
        if opcode == "option":
            return optional(self.type_of(shape["item"], parts[0], inner_of(given, "Option") or given))
        if opcode == "choice":
            return self.choice(shape, parts)
        if opcode == "construct" and step in self.shapes.records:
            return self.record(self.shapes.records[step], shape, parts, given)
        return OPAQUE

    def tuple_of(self, shapes: list[Any], steps: list[int], given: Any) -> Type:
        pairs = enumerate(zip(shapes, steps))
        return Tuple(tuple(self.type_of(shape, step, inner_of(given, "Tuple", at)) for at, (shape, step) in pairs))

    def record(self, cls: type, shape: Any, steps: list[int], given: Any) -> Type:
        names = tuple(name for name, _ in shape["fields"])
        if self.stored_fields(cls) != names:
            return OPAQUE
        given_fields = {field["name"]: field["ty"] for field in inner_of(given, "Record", "fields") or ()}
        parts = (self.type_of(it, step, given_fields.get(name)) for (name, it), step in zip(shape["fields"], steps))
        return Instance(cls, cls.__name__, names, tuple(parts), is_frozen(cls))

    def stored_fields(self, cls: Any) -> tuple[str, ...] | None:
        """Names the fields of a class whose constructor does nothing but to store each under its own name."""
        fields = generated_fields(cls)
        if fields is not None:
            return None if hasattr(cls, "__post_init__") or hasattr(cls, "__attrs_post_init__") else tuple(fields)
        init = class_attribute(cls, "__init__")
        if not is_ordinary(cls) or issubclass(cls, BaseException):
            return None
        if init is object.__init__:
            return None if getattr(cls, "__annotations__", None) else ()
        try:
            node = self.program.definition_of(Static(init, "", "")).node
        except Unmodelled:
            return None
        receiver, *names = (parameter.arg for parameter in parameters_of(node))
        body = node.body[ast.get_docstring(node) is not None :]
        stores = {
            ast.unparse(
                ast.Assign([it.target], it.value, lineno=0) if getattr(it, "annotation", None) and it.value else it
            )
            for it in body
        }
        is_plain = stores - {"pass"} == {f"{receiver}.{name} = {name}" for name in names}
        return tuple(names) if is_plain and all(is_stored(cls, name) for name in names) else None

    def choice(self, shape: Any, steps: list[int]) -> Type:
        built = [self.shapes.steps[step] for step in steps]
        constants = [detail for opcode, _, detail in built if opcode == "constant"]
        cls = type(constants[0]) if constants else None
        if is_enum(cls) and len(constants) == len(built) and list(map(id, constants)) == list(map(id, cls)):  # type: ignore[call-overload]
            return Members(cls)
        cases = [self.case(variant, step) for variant, step in zip(shape["variants"], steps)]
        if any(case.type == OPAQUE for case in cases):
            return OPAQUE
        variants = [
            (variant["name"], fields_ir(getattr(case.type, "names", [None] * len(case.fields)), case.fields))
            for variant, case in zip(shape["variants"], cases)
        ]
        return Encoded(
            json.dumps(enum_ir(shape["name"], variants)), join_all(case.type for case in cases), tuple(cases)
        )

    def case(self, variant: Any, step: int) -> Case:
        opcode, _, detail = self.shapes.steps[step]
        if opcode == "constant":
            cls = type(detail)
            return Case(Members(cls) if is_enum(cls) else CONSTANTS.get(cls, OPAQUE), constant=detail)
        if "payload" not in variant:
            return Case(self.record(type(detail(None)), {"fields": []}, [], None))  # type: ignore[operator]
        ty = self.type_of(variant["payload"], step, None)
        is_spread = isinstance(ty, Instance) or (isinstance(ty, Tuple) and len(ty.parts) > 1)
        return Case(ty, ty.inner()) if is_spread else Case(ty, (ty,), is_payload=True)
