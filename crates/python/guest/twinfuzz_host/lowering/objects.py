"""The layer of the lowerer for loaded objects, globals, attributes and subscripts."""

from __future__ import annotations

import builtins
import collections
import enum
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from ..introspection import UNSET
from ..runtime.hooks import Fields
from . import ir
from .builder import NOTHING, literal, plain, static
from .classes import class_attribute, generated_fields, is_frozen, is_platform_class, is_stored, overrides
from .ir import Expr
from .models import sequences
from .operators import OperatorLowerer
from .program import Program
from .stability import reachable
from .state import TANGLED, Building, Facts, Frame, Step, Unmodelled, Value
from .types import (
    BYTE,
    BYTES,
    INT,
    NONE,
    RANGE,
    STR,
    Instance,
    Members,
    Static,
    Tuple,
    is_enum,
    is_named_tuple,
    join_all,
    short_name,
)

# A table with more objects than this stays outside the program.
LARGEST_TABLE = 20_000
# A constant tuple of one type that is longer is a table, and not a record without names.
LONGEST_RECORD = 8
DEEPEST_TABLE = 8


def part_of(owner: Static, name: str, value: object) -> Static:
    return Static(value, f"{owner.label}.{name}", f"{owner.name}.{name}")


def class_label(cls: type) -> Static:
    return Static(cls, f"{cls.__module__}:{cls.__qualname__}", cls.__name__)


class ObjectLowerer(OperatorLowerer):
    def __init__(self, program: Program, frame: Frame, facts: Facts) -> None:
        super().__init__(frame, facts)
        self.program = program

    def call(self, callee: Value, arguments: Sequence[Value], keywords: dict[str, Value] | None = None) -> Value:
        raise NotImplementedError

    def constant(self, value: object, label: str = "", name: str = "") -> Value:
        """Gives a loaded object. With a name, a number, a text or a table becomes a named constant."""
        with self.capture() as statements:
            try:
                found = self.data(value, label, name, 0)
            except Unmodelled:
                return static(Static(value, label, name or label))
        if not name or found.type.is_static or isinstance(found.type, Members) or self.frame.is_model:
            self.statements += statements
            return found
        function = self.program.constant(label, name, ir.block(statements, found.expr), self.frame.definition.file)
        expr = Expr("Constant", found.type, (), function, None, found.expr.known, found.expr.is_natural)
        return self.made(found.expr if found.type == RANGE else expr, self.new_tokens("items") | {TANGLED})

    def data(self, value: Any, label: str, name: str, depth: int) -> Value:
        cls: Any = type(value)
        if value is None or cls in (bool, int, float, str):
            return NOTHING if value is None else literal(value)
        if is_enum(cls) and value in list(cls):
            index = next(index for index, member in enumerate(cls) if member is value)
            return plain(Expr("Variant", Members(cls), (), index, known=value))
        if cls is bytes:
            return plain(Expr("Make", BYTES, [ir.literal(byte, BYTE) for byte in value]))
        if cls is range and value.step == 1:
            return plain(ir.apply("Range", RANGE, ir.literal(value.start), ir.literal(value.stop)))

        def all_of(items: Any) -> list[Value]:
            return [self.data(item, f"{label}[{at}]", f"{name}[{at}]", depth + 1) for at, item in enumerate(items)]

        is_table = cls in (tuple, list, set, frozenset, dict, collections.OrderedDict)
        fields = None if is_table or not is_frozen(cls) else generated_fields(cls)
        if not is_table and fields is None:
            return static(Static(value, label, name or label))
        if depth == 0 and (not self.program.stability.keeps_content(value) or is_too_large(value)):
            raise Unmodelled
        if depth > DEEPEST_TABLE:
            raise Unmodelled
        if fields is not None:
            parts = all_of(getattr(value, field) for field in fields)
            is_fixed = all(map(self.program.stability.keeps_field, fields)) or issubclass(cls, tuple)
            if not is_fixed or any(part.type.reaches_mutable for part in parts):
                raise Unmodelled
            return self.make(Instance(cls, cls.__name__, tuple(fields), tuple(it.type for it in parts), True), parts)
        items = all_of(
            value.items() if isinstance(value, dict) else sorted(value, key=repr) if "set" in cls.__name__ else value
        )
        is_long = len(items) > LONGEST_RECORD and len({item.type.cls for item in items}) == 1
        return self.make_tuple(items) if cls is tuple and not is_long else self.make_collection(cls, items)

    def of_member(self, member: Value, read: Callable[[Any], object]) -> Value:
        """Gives what `read` gives for the member of an enum."""
        label = str(member.type)
        if member.expr.known is not UNSET:
            return self.fixed(read(member.expr.known), label)
        values = [self.fixed(read(it), label) for it in member.type.cls]
        ty = join_all(value.type for value in values)
        bodies = [self.convert(value, ty) for value in values]
        if all(body.kind == "Literal" and body.detail is True for body in bodies):
            return literal(True)
        arms: list[Any] = [(index, []) for index in range(len(values))]
        return self.result_of(Expr("Match", ty, [member.expr, *bodies], arms), ty, values)

    def fixed(self, value: object, label: str) -> Value:
        found = self.constant(value, label)
        if found.type.reaches_mutable or any(isinstance(inner, Static) for inner in found.type.walk()):
            raise Unmodelled
        return found

    def free_name(self, name: str) -> Value:
        """Gives a name that no frame has: one in the loaded function's closure, a global or a built-in."""
        _, file, function, label = self.frame.definition
        stability = self.program.stability
        if name in function.__code__.co_freevars and name not in self.frame.scope.globals:
            label, is_kept = f"{label}.<{name}>", stability.keeps_cell(file, name)
            cell = function.__closure__[function.__code__.co_freevars.index(name)]
            value = UNSET if cell == type(cell)() else cell.cell_contents
        else:
            names = function.__globals__
            label, is_kept = f"{names.get('__name__')}:{name}", stability.keeps_global(file, name)
            value = names[name] if name in names else vars(builtins).get(name, UNSET)
        if value is UNSET or not (is_kept or self.frame.is_model):
            return self.unknown(f"`{name}`, which may change while the program runs", f"read {label}", [])
        return self.constant(value, label, name)

    def attribute(self, value: Value, name: str) -> Value:
        def one_case(it: Value) -> Value:
            reason = f"`{short_name(it.type)}.{name}`"
            return self.modelled(lambda: self.attribute_of(it, name), reason, f"attribute {name}", [it])

        return self.cases(value, one_case)

    def attribute_of(self, value: Value, name: str) -> Value:
        ty = value.type
        if name.startswith("__") and not name.endswith("__"):
            raise Unmodelled(f"the private name `{name}`")
        if isinstance(ty, Static):
            return self.static_attribute(ty, name)
        if isinstance(ty, Instance) and name in ty.names:
            field = self.part(value, Step(ty.names.index(name)))
            if issubclass(ty.cls, BaseException) and STR in field.type.walk():
                raise Unmodelled("the use of an error's text")
            return field
        if isinstance(ty, Building) and name in ty.attributes:
            return self.load(ty.attributes[name])
        cls: Any = ty.made if isinstance(ty, Building) else ty.cls
        if cls is None or cls is Fields:
            raise Unmodelled
        if isinstance(ty, Members) and all(name in vars(member) for member in ty.cls):
            if not self.program.stability.keeps_field(name):
                raise Unmodelled
            return self.of_member(value, lambda it: vars(it)[name])
        if isinstance(ty, Members) and name in ("name", "value") and not overrides(cls, name):
            return self.of_member(value, lambda it: getattr(it, name))
        found = self.class_member(cls, name)
        if found.value is UNSET and not isinstance(ty, (Members, Building)) and not hasattr(cls, "__getattr__"):
            self.fail_with(AttributeError)
        if type(found.value) is property:
            return self.call(static(replace(found, value=found.value.fget)), [value])
        if found.value is UNSET or hasattr(type(found.value), "__get__") or isinstance(ty, Members):
            raise Unmodelled
        return self.constant(found.value, found.label, found.name)

    def class_member(self, cls: type, name: str) -> Static:
        """Looks up what the instances of a class get from it, which nothing may replace."""
        if not is_platform_class(cls) and not self.program.stability.keeps_attribute(name):
            raise Unmodelled(f"`{cls.__name__}.{name}`, which may change while the program runs")
        return part_of(class_label(cls), name, class_attribute(cls, name))

    def static_attribute(self, owner: Static, name: str) -> Value:
        holder = owner.value
        if type(holder) is ModuleType:
            value, is_kept = vars(holder).get(name, UNSET), self.program.keeps_global(holder, name)
        elif isinstance(holder, type) and name == "__name__":
            return literal(holder.__name__)
        elif isinstance(holder, enum.EnumMeta) and name in holder.__members__:
            return self.constant(holder.__members__[name], f"{owner.label}.{name}")
        elif isinstance(holder, type) and not overrides(type(holder), "__getattribute__", name):
            value = class_attribute(holder, name)
            is_kept = is_platform_class(holder) or self.program.stability.keeps_attribute(name)
            if type(value) is staticmethod or type(value).__name__ == "classmethod_descriptor":
                value = getattr(holder, name)
            elif hasattr(type(value), "__get__") and not (callable(value) and type(value).__module__ == "builtins"):
                raise Unmodelled
        else:
            raise Unmodelled
        found = part_of(owner, name, value)
        if value is UNSET or not (is_kept or self.frame.is_model):
            raise Unmodelled(f"`{found.name}`, which may change while the program runs")
        return self.constant(value, found.label, found.name)

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        def lower(it: Value) -> None:
            ty = it.type
            if name.startswith("__"):
                raise Unmodelled(f"the private name `{name}`")
            if isinstance(ty, Building) and is_stored(ty.made, name) and not is_frozen(ty.made):
                variable = ty.attributes.setdefault(name, self.hidden(name))
                variable.key, variable.is_temporary = ("attribute", name), False
                self.bind(variable, value)
            elif isinstance(ty, Instance) and name in ty.names and not ty.is_frozen:
                self.store(it, Step(ty.names.index(name)), value)
            elif isinstance(ty, Instance) and type(found := self.class_member(ty.cls, name).value) is property:
                self.call(static(part_of(class_label(ty.cls), f"{name}=", found.fset)), [it, value])
            else:
                raise Unmodelled

        reason = f"the assignment to `.{name}`"
        self.cases(target, lambda it: self.modelled(lambda: lower(it), reason, f"set {name}", [it, value], NONE))

    def subscript(self, container: Value, index: Value) -> Value:
        def lower(it: Value) -> Value:
            ty, known = it.type, index.expr.known
            if isinstance(ty, Instance) and ty.cls is Fields and known in ty.names:
                return self.attribute_of(it, known)
            is_tuple = isinstance(ty, Tuple) or is_named_tuple(ty)
            if is_tuple and index.type == INT and known is not UNSET:
                count = len(ty.inner())
                return self.part(it, Step(known % count)) if -count <= known < count else self.fail_with(IndexError)
            return self.special("__getitem__", it, index)

        def one_case(it: Value) -> Value:
            return self.modelled(lambda: lower(it), f"an item of `{short_name(it.type)}`", "item", [it, index])

        return self.cases(container, one_case)

    def slice(self, container: Value, ends: Sequence[Value]) -> Value:
        """Lowers `container[start:stop:step]`."""

        def lower(it: Value) -> Value:
            if it.type == NONE:
                self.fail_with(TypeError)
            if not it.type.cls or overrides(it.type.cls, "__getitem__"):
                raise Unmodelled
            it = self.as_tuple(it)
            known: list[Any] = [
                None if end.type == NONE else end.expr.known if end.type == INT else UNSET for end in ends
            ]
            if isinstance(it.type, Tuple) and it.type.cls is tuple and UNSET not in known and known[2] != 0:
                return self.make_tuple(self.parts(it)[known[0] : known[1] : known[2]])
            return self.call_model(sequences.get_slice, [it, *ends])

        def one_case(it: Value) -> Value:
            return self.modelled(lambda: lower(it), f"a slice of `{short_name(it.type)}`", "slice", [it, *ends])

        return self.cases(container, one_case)


def is_too_large(table: object) -> bool:
    return any(count > LARGEST_TABLE for count, _ in enumerate(reachable(table)))
