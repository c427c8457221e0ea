"""Makes the program for each kind of root: a target, any function for any caller, and a manifest's expression."""

from __future__ import annotations

import inspect
import math
import re
from types import FunctionType
from typing import Any

from ..errors import SetupError
from ..importing.target import Target
from ..introspection import UNSET
from ..runtime.hooks import Fields
from ..signatures.signature import Signature
from ..syntax.nodes import parsed
from .builder import NOTHING, plain, static
from .classes import generated_fields
from .functions import MOST_ATTEMPTS, FunctionLowerer
from .inputs import InputTypes, optional, outcome_type, plain_type
from .ir import Expr, Local
from .models import sequences
from .mutants import path_to
from .program import Function, Program
from .results import Exporter
from .sources import SourceFile, parameters_of
from .state import Definition, Facts, GiveUp, Lazy, Retry, Unmodelled, Unsupported, Value, argument_tokens
from .tidy import tidy
from .types import NONE, OPAQUE, Encoded, Instance, Static, Type, decoded, join, members_of


class EntryLowerer(FunctionLowerer):
    """Lowers the function that takes the signature's parameters, calls the target, and exports its result."""

    def take_input(self, position: int, name: str, ty: Type) -> Value:
        key = "argument", position
        if not ty.reaches_mutable or (position not in self.facts.shared and self.facts.storage(key, ty) == ty):
            return self.take_argument(position, name, ty)
        reason, at = self.facts.shared.get(position, (f"`{name}`, which is given items of another type", None))
        self.parameters.append(Local(name, ty, False))
        self.changes.add(argument_tokens(position)[0])
        self.may_fail(None)
        place = Expr("Place", ty, (), (self.parameters[-1], []))
        detail = {"reason": reason, "code": f"argument {position} {ty}", "effect": "Any"}
        return plain(self.temporary(Expr("Unknown", OPAQUE, [place], detail, at)))

    def call_target(self, target: Static, signature: Signature, types: list[Type | None]) -> Value:
        """A parameter without a type is always left out."""
        arguments, keywords = [], {}
        for position, (parameter, ty) in enumerate(zip(signature.given, types)):
            value = self.take_input(position, parameter.name, ty or NONE)
            if ty and (parameter.kind is parameter.KEYWORD_ONLY or None in types[:position]):
                keywords[parameter.name] = self.decode(value)
            elif ty:
                arguments.append(self.decode(value))
        exporter = Exporter(self, signature.written)
        result = self.call(static(target), arguments, keywords)
        if isinstance(result.type, Lazy) and result.type.is_iterator:
            items = self.modelled(
                lambda: self.call_model(sequences.listed, [result]), "this iterator", "list", [result]
            )
            return exporter.export(items)
        return exporter.export(self.without_code(result, "a function or an iterator that is returned"))

    def default_as(self, value: object, ty: Type, label: str) -> Value:
        """Gives a default as an input would hold it."""
        if isinstance(ty, Encoded):
            for index, case in enumerate(ty.cases):
                if (
                    not case.fields
                    and not isinstance(case.type, Instance)
                    and (type(case.constant), case.constant) == (type(value), value)
                ):
                    return plain(Expr("Variant", ty, [], index))
                if case.is_payload and (isinstance(case.type, Encoded) or case.type.cls is type(value)):
                    return plain(Expr("Variant", ty, [self.default_as(value, case.type, label).expr], index))
        found = self.default(value, label)
        if join(found.type, ty) == ty:
            return self.converted(found, ty)
        return self.unknown(f"the default of `{label}`", label, [], ty)

    def made_default(self, factory: object, ty: Type, label: str) -> Value:
        if any(factory is it for it in (list, dict, set, tuple)) and any(it.cls is factory for it in members_of(ty)):
            return self.converted(self.make_collection(factory, []), ty)  # type: ignore[arg-type]
        return self.unknown(f"the default of `{label}`", label, [], ty)


def add_function(program: Program, name: str, around: Definition, lower: Any) -> Function:
    """Adds a function that the source lacks, at the place of one that it has."""
    definition = around._replace(node=parsed("lambda: None", around.node).value)
    facts = Facts()
    for _ in range(MOST_ATTEMPTS):
        lowerer = EntryLowerer(program, definition, facts)
        try:
            function, _ = lowerer.function(program.name_for(name, name), lambda: lower(lowerer))  # noqa: B023
        except Retry:
            continue
        except (GiveUp, Unmodelled) as problem:
            raise Unsupported(problem.reason or "this function", around.file.shown, around.node.lineno) from None
        changed = {token.site for token in lowerer.changes}
        parameters = [(local, at in changed) for at, local in enumerate(lowerer.parameters)]
        program.functions[function.name] = function._replace(parameters=parameters)
        return program.functions[function.name]
    raise Unsupported("a function whose types do not settle", around.file.shown, around.node.lineno)


def only_callee(program: Program, entry: Function) -> str | None:
    """Names the function that the entry only passes its parameters to, if it can take the entry's place."""
    body = tidy(entry.body, [local for local, _ in entry.parameters])
    if body.kind != "Call":
        return None
    callee = program.functions[body.detail]
    given = [
        it.detail[0] if it.kind == "Place" and not it.detail[1] else it.kind == "Local" and it.detail
        for it in body.operands
    ]
    ours, theirs = ([(local.type, is_in_out) for local, is_in_out in it.parameters] for it in (entry, callee))
    return callee.name if given == [local for local, _ in entry.parameters] and ours == theirs else None


def lower_target(program: Program, target: Target, name: str, given: list[Any]) -> Any:
    try:
        found = target.find(name)
        signature = Signature(found, name, target.manifest_types.get(name))
    except SetupError as error:
        raise Unsupported(str(error)) from None
    try:
        around = program.definition_of(Static(signature.defining, name, name))
    except Unmodelled:
        raise Unsupported(f"`{name}`, whose source is not the code that is loaded", target.label) from None
    inputs = InputTypes(program, signature.shapes)
    types: list[Type | None] = []
    described = zip(signature.given, signature.description["parameters"], signature.parameters)
    for position, (parameter, description, passed) in enumerate(described):
        ir_type = given[position] if position < len(given) else None
        ty = inputs.type_of(description["shape"], passed.step, ir_type)
        ty = optional(ty) if parameter.default is None and NONE not in members_of(decoded(ty)) and ty != OPAQUE else ty
        types.append(None if description["has_default"] and position < len(given) and ir_type is None else ty)
    has_defaults = any(ty and it.default is not it.empty for it, ty in zip(signature.given, types))
    function = found.function
    if has_defaults and signature.written is not function and not inspect.ismethod(function):
        raise Unsupported("a default behind a decorator", around.file.shown, around.node.lineno)
    callee = Static(function, f"{target.name}:{name}", name)
    entry = add_function(program, "entry", around, lambda it: it.call_target(callee, signature, types))
    return program.ir(only_callee(program, entry) or entry.name, defaults_of(program, around, signature, types))


def defaults_of(program: Program, around: Definition, signature: Signature, types: list[Type | None]) -> list[Any]:
    defaults = []

    def add(record: str | None, name: str, default: object, factory: object, ty: Type | None) -> None:
        label = f"{record}.{name}" if record else name

        def lower(lowerer: EntryLowerer) -> Value:
            if ty is None:
                return NOTHING
            return (
                lowerer.default_as(default, ty, label) if factory is UNSET else lowerer.made_default(factory, ty, label)
            )

        function = add_function(program, f"default of {label}", around, lower)
        defaults.append({"record": record, "name": name, "function": function.name})

    for parameter, ty in zip(signature.given, types):
        if parameter.default is not parameter.empty:
            add(None, parameter.name, parameter.default, UNSET, ty)
    records = dict.fromkeys(it for ty in types if ty for it in ty.walk() if isinstance(it, Instance))
    for record in (it for it in records if it.cls is not Fields):
        fields = generated_fields(record.cls) or {
            name: (UNSET if it.default is it.empty else it.default, UNSET)
            for name, it in (inspect.signature(record.cls).parameters.items() if record.names else ())
        }
        for name, ty in zip(record.names, record.parts):
            if any(it is not UNSET for it in fields[name]):
                add(record.name, name, fields[name][0], fields[name][1], ty)
    return defaults


def lower_enclosing(program: Program, names: dict[str, Any], file: SourceFile, offset: int) -> Any:
    """Lowers the outermost function around a byte, in the module with these globals. Any argument can be given."""
    path = path_to(file, offset)
    if not path:
        raise Unsupported("code outside any function", file.shown)
    node, name = path[-1], ".".join(getattr(it, "name", "lambda") for it in path)
    function = FunctionType(lower_enclosing.__code__, names)
    function.__qualname__ = name
    definition = Definition(program.mutated.get(node, node), file, function, f"{names['__name__']}:{name}")
    try:
        summary = program.summary(definition, [OPAQUE] * len(parameters_of(node)))
    except Unmodelled:
        raise Unsupported("this function", file.shown, node.lineno) from None
    return program.ir(summary.name, [])


def lower_expression(program: Program, text: str, names: list[tuple[str, Any]]) -> Any:
    source = f"lambda {', '.join(name for name, _ in names)}: not not ({text}\n)"
    try:
        function = eval(compile(source, "<expression>", "eval"), {"re": re, "math": math, "__name__": "expression"})
    except (SyntaxError, ValueError):
        raise Unsupported("what is no Python expression") from None
    function.__qualname__ = "expression"
    file = SourceFile("", source.encode(), [])
    node: Any = file.tree.body[0]
    definition = Definition(node.value, file, function, "expression")
    types = [plain_type(ty) if name == "input" else outcome_type(ty) for name, ty in names]

    def lower(lowerer: EntryLowerer) -> Value:
        given = [lowerer.take_argument(at, name, ty) for at, ((name, _), ty) in enumerate(zip(names, types))]
        return plain(lowerer.truth(lowerer.inline(definition, given)))

    entry = add_function(program, "expression", definition, lower)
    if any(is_in_out or local.type != ty for (local, is_in_out), ty in zip(entry.parameters, types)):
        shared = (it.detail["reason"] for it in entry.body.walk() if it.kind == "Unknown")
        raise Unsupported([*shared, "an expression that changes what it is given"][0])
    return program.ir(entry.name, [])
