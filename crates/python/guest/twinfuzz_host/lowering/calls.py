"""The layer of the lowerer for calls.

A function becomes one function of the program for each list of argument types. It is inlined instead if it is a
closure, a generator or a model without a loop, or if it gets a closure or an iterator.
"""

from __future__ import annotations

import ast
import enum
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FunctionType, ModuleType
from typing import Any

from ..introspection import CACHE_TYPE, UNSET
from ..runtime.hooks import Fields
from .builder import NOTHING, literal, refuse, static
from .classes import class_attribute, generated_fields, is_frozen, is_ordinary, is_platform_class, overrides
from .ir import Expr
from .models import library
from .models.primitives import model_of
from .objects import ObjectLowerer, class_label, part_of
from .operators import is_built_in
from .sources import parameters_of, scope_of
from .state import (
    NO_TOKENS,
    TANGLED,
    Building,
    Closure,
    Definition,
    Frame,
    Lazy,
    Problem,
    Summary,
    Tokens,
    Unmodelled,
    Value,
    argument_tokens,
    gathered,
)
from .types import (
    BOOL,
    BYTES,
    FLOAT,
    INT,
    LETTER,
    NONE,
    OPAQUE,
    STR,
    Collection,
    Deferred,
    Instance,
    Members,
    Static,
    Tuple,
    Union,
    is_enum,
    members_of,
    short_name,
)
from .variables import SHARING, path_of

DEEPEST_INLINING = 40
LOOPS = (ast.For, ast.While, ast.ListComp)
REFLECTIVE_NAMES = {"locals", "eval", "exec", "_getframe", "currentframe"}
# What `**kwargs` holds. A call that would put anything into it is not modelled.
NO_KEYWORDS = Static(object(), "no keywords", "{}")
Keywords = dict[str, Value]
# Their constructors do more than to keep their arguments.
ELABORATE_ERRORS = (OSError, UnicodeError, SyntaxError, ImportError)


class CallLowerer(ObjectLowerer):
    def intrinsic(self, function: object) -> Callable[..., Value] | None:
        raise NotImplementedError

    def run_frame(self) -> Value:
        """Lowers the body of the present frame's function."""
        raise NotImplementedError

    def call(self, callee: Value, arguments: Sequence[Value], keywords: Keywords | None = None) -> Value:
        named = keywords or {}

        def one_case(it: Value) -> Value:
            reason = f"the call of `{short_name(it.type)}`" if isinstance(it.type, Static) else "the call of an object"
            real = it.type.value if isinstance(it.type, Static) else None
            return self.call_or_unknown(
                lambda: self.call_one(it, arguments, named), reason, real, [it, *arguments], named
            )

        return self.cases(callee, one_case)

    def call_or_unknown(self, lower: Any, reason: str, real: object, given: list[Value], keywords: Keywords) -> Value:
        """Runs `lower`, or makes an unknown call. What is known of the `real` function makes that a smaller one."""

        def fallback(inner: str) -> Value:
            operands = [*given, *keywords.values()]
            if library.is_among(real, library.READERS) and all(it.type != OPAQUE for it in operands[1:]):
                operands = [it._replace(top=NO_TOKENS, inner=NO_TOKENS) if is_inert(it) else it for it in operands]
            self.is_brief = library.is_among(real, library.CONSUMERS)
            try:
                return self.unknown(inner or reason, f"call {list(keywords)}", operands, library.result_of(real))
            finally:
                self.is_brief = False

        value: Value = self.recover(lower, fallback)
        return value

    def call_one(self, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        ty = callee.type
        if isinstance(ty, Closure):
            definition = ty.frame.definition._replace(node=ty.node)
            values = self.matched(ty.node, arguments, keywords, ty.defaults.get)
            return self.inline(definition, values, ty.frame)
        if not isinstance(ty, Static):
            return self.special("__call__", callee, *arguments) if ty.cls and not keywords else refuse()
        if lower := self.intrinsic(ty.value):
            if not accepts(lower, arguments, keywords):
                raise Unmodelled
            return lower(*arguments, **keywords)
        if model := model_of(ty.value):
            owner = getattr(ty.value, "__objclass__", None)
            if owner and not (arguments and arguments[0].type.cls and issubclass(arguments[0].type.cls, owner)):
                raise Unmodelled
            return self.call_model(model, arguments, keywords)
        if isinstance(ty.value, type):
            return self.construct(ty, arguments, keywords)
        if type(ty.value) is CACHE_TYPE:
            return self.call_cached(ty, arguments, keywords)
        definition = self.program.definition_of(ty)
        if definition.file.shown is None:
            return self.call_model(ty.value, arguments, keywords)
        return self.call_definition(definition, self.arguments_for(definition, arguments, keywords))

    def call_cached(self, cached: Static, arguments: Sequence[Value], keywords: Keywords) -> Value:
        """Looks through `functools.cache`, where a remembered result is the one that a new call would give."""
        # Equal keys of other types, as `1.0` is for `1`, would share a result.
        has_exact_keys = all(it.type in (INT, STR, LETTER, BYTES, NONE) for it in (*arguments, *keywords.values()))
        if not has_exact_keys or cached.value.cache_info().currsize:
            raise Unmodelled
        start = len(self.jumps)
        result = self.call_one(static(part_of(cached, "__wrapped__", cached.value.__wrapped__)), arguments, keywords)
        is_plain = not result.type.reaches_mutable and not isinstance(result.type, Deferred)
        return result if is_plain and all(jump.to for jump in self.jumps[start:]) else refuse()

    def method(self, receiver: Value, name: str, arguments: Sequence[Value], keywords: Keywords | None = None) -> Value:
        named = keywords or {}

        def one_case(it: Value) -> Value:
            reason = f"the call of `{short_name(it.type)}.{name}`"
            real = class_attribute(it.type.cls, name) if it.type.cls else None
            given = [static(Static(name, f"method {name}", name)), it, *arguments]
            return self.call_or_unknown(lambda: self.method_of(it, name, arguments, named), reason, real, given, named)

        return self.cases(receiver, one_case)

    def special(self, name: str, receiver: Value, *arguments: Value) -> Value:
        cls = receiver.type.cls
        if cls and class_attribute(cls, name) is UNSET:
            # Python has other ways to look into an object of the user's, and to compute with it.
            is_certain = is_platform_class(cls) and name in ("__len__", "__getitem__", "__setitem__", "__call__")
            return self.fail_with(TypeError) if is_certain or receiver.type == NONE else refuse()
        return self.method_of(receiver, name, arguments, {}) if cls else refuse()

    def method_of(self, receiver: Value, name: str, arguments: Sequence[Value], keywords: Keywords) -> Value:
        ty = receiver.type
        if isinstance(ty, Static):
            found = class_attribute(ty.value, name) if isinstance(ty.value, type) else None
            if type(found) is classmethod and self.program.stability.keeps_attribute(name):
                return self.call_one(static(part_of(ty, name, found.__func__)), [receiver, *arguments], keywords)
            if type(ty.value) is not ModuleType and not isinstance(ty.value, type):
                raise Unmodelled
        cls = ty.made if isinstance(ty, Building) else ty.cls
        own = ty.names if isinstance(ty, Instance) else ty.attributes if isinstance(ty, Building) else ()
        if isinstance(ty, Static) or name in own:
            return self.call(self.attribute_of(receiver, name), arguments, keywords)
        if cls is Fields and not arguments:
            return self.view_of_fields(receiver, name)
        if cls is None or cls is Fields or (name.startswith("__") and not name.endswith("__")):
            raise Unmodelled
        found = self.class_member(cls, name)
        if type(found.value) in (staticmethod, classmethod):
            first = [static(class_label(cls))] if type(found.value) is classmethod else []
            return self.call_one(static(replace(found, value=found.value.__func__)), [*first, *arguments], keywords)
        if name == "_replace" and getattr(found.value, "__module__", None) == "collections" and not arguments:
            return self.replaced(receiver, **keywords) if not overrides(cls, "_make") else refuse()
        if isinstance(ty, Members) and hasattr(found.value, "__objclass__"):
            receiver = self.content(receiver) if not name.startswith("__") else refuse()
        if isinstance(found.value, FunctionType) or (hasattr(found.value, "__objclass__") and callable(found.value)):
            return self.call_one(static(found), [receiver, *arguments], keywords)
        return self.call(self.attribute_of(receiver, name), arguments, keywords)

    def view_of_fields(self, record: Value, name: str) -> Value:
        assert isinstance(record.type, Instance)
        keys, values = [literal(key) for key in record.type.names], self.parts(record)
        views = {"keys": keys, "values": values, "items": [self.make_tuple(entry) for entry in zip(keys, values)]}
        if name not in views:
            raise Unmodelled
        return self.make(Tuple(tuple(it.type for it in views[name]), type(getattr({}, name)())), views[name])

    def replaced(self, record: Value, /, **changes: Value) -> Value:
        """Lowers `dataclasses.replace`, and `_replace` of a named tuple."""
        ty = record.type
        if not isinstance(ty, Instance) or not generated_fields(ty.cls) or not changes.keys() <= set(ty.names):
            raise Unmodelled
        return self.construct(class_label(ty.cls), [], {**dict(zip(ty.names, self.parts(record))), **changes})

    def matched(self, node: Any, given: Sequence[Value], keywords: Keywords, default_of: Any) -> list[Value]:
        """Gives the value of each parameter, in the order of `parameters_of`."""
        positional = [it.arg for it in (*node.args.posonlyargs, *node.args.args)]
        values = dict(zip(positional, given))
        by_name = {it.arg for it in (*node.args.args, *node.args.kwonlyargs)} - values.keys()
        if not keywords.keys() <= by_name or (len(given) > len(positional) and not node.args.vararg):
            raise Unmodelled
        values.update(keywords)
        if node.args.vararg:
            values[node.args.vararg.arg] = self.make_tuple(given[len(positional) :])
        if node.args.kwarg:
            passed = {id(it.value) for it in ast.walk(node) if isinstance(it, ast.keyword) and it.arg is None}
            uses = (it for it in ast.walk(node) if isinstance(it, ast.Name) and it.id == node.args.kwarg.arg)
            values[node.args.kwarg.arg] = static(NO_KEYWORDS) if passed.issuperset(map(id, uses)) else refuse()
        return [values.get(it.arg) or default_of(it.arg) or refuse() for it in parameters_of(node)]

    def arguments_for(self, definition: Definition, given: Sequence[Value], keywords: Keywords) -> list[Value]:
        function, node = definition.function, definition.node
        positional = [it.arg for it in (*node.args.posonlyargs, *node.args.args)]
        defaults = {
            **dict(zip(positional[::-1], (function.__defaults__ or ())[::-1])),
            **(function.__kwdefaults__ or {}),
        }

        def default_of(name: str) -> Value | None:
            return self.default(defaults[name], f"{definition.label}({name})") if name in defaults else None

        return self.matched(node, given, keywords, default_of)

    def default(self, value: object, label: str) -> Value:
        """Gives a default. One that a call could change stays outside the program, as no table of that kind is kept."""
        found = self.constant(value, label)
        return static(Static(value, label, label)) if found.type.reaches_mutable else found

    def call_model(self, model: Any, arguments: Sequence[Value], keywords: Keywords | None = None) -> Value:
        """Calls a model, once for each type of its arguments. Their annotations say which types it takes."""
        definition = self.program.definition_of(Static(model, f"model {model.__qualname__}", model.__name__))
        values = self.arguments_for(definition, arguments, keywords or {})
        wanted = [classes_named(it.annotation) for it in parameters_of(definition.node)]
        split = [position for position, names in enumerate(wanted) if names != ["object"]]

        def lower(*members: Value) -> Value:
            given = list(values)
            for position, member in zip(split, members):
                given[position] = self.fitted(member, wanted[position])
            return self.call_definition(definition, given)

        def one_case(*members: Value) -> Value:
            if not any(isinstance(values[position].type, Union) for position in split):
                return lower(*members)
            given = [dict(zip(split, members)).get(position, value) for position, value in enumerate(values)]
            reason = f"the call of `{model.__name__}`"
            return self.modelled(lambda: lower(*members), reason, f"{model.__module__}.{definition.label}", given)

        return self.all_cases([values[position] for position in split], one_case)

    def fitted(self, value: Value, wanted: list[str]) -> Value:
        if "Iterable" in wanted:
            return self.iterable(value) if value.type != OPAQUE else refuse()
        if "Any" in wanted:
            return value if value.type != OPAQUE else refuse()
        if value.type == NONE and wanted == ["bool"]:
            # Some built-ins take it for false, and which ones depends on the version.
            raise Unmodelled
        if value.type == NONE:
            return value if "None" in wanted else self.fail_with(TypeError)
        if value.type.cls and value.type.cls.__name__ not in wanted:
            value = self.content(value)
        if not is_built_in(value.type):
            raise Unmodelled
        if value.type == INT and "int" not in wanted and "float" in wanted:
            value = self.to_float(value)
        return value if value.type.cls and value.type.cls.__name__ in wanted else refuse()

    def iterable(self, value: Value) -> Value:
        """Does what can fail when an iterator over the value is made, which is before its first step."""
        cls = value.type.cls
        if value.type in (NONE, BOOL, INT, FLOAT):
            self.fail_with(TypeError)
        if cls and overrides(cls, "__iter__"):
            iterator = self.special("__iter__", value)
            if isinstance(iterator.type, Lazy) and iterator.type.is_iterator:
                return iterator
        elif not cls or hasattr(cls, "__iter__"):
            return value
        raise Unmodelled(f"the iterator of `{short_name(value.type)}`")

    def call_definition(self, definition: Definition, values: list[Value]) -> Value:
        node = definition.node
        gets_code = any(isinstance(it, Deferred) for value in values for it in members_of(value.type))
        is_short = definition.file.shown is None and not has_loop(node)
        if gets_code or is_short or scope_of(node).is_generator:
            return self.inline(definition, values)
        return self.call_function(self.program.summary(definition, [value.type for value in values]), values)

    def inline(self, definition: Definition, values: list[Value], parent: Frame | None = None) -> Value:
        node = definition.node
        self.program.spend()
        callers = [self.frame]
        while callers[-1].caller:
            callers.append(callers[-1].caller)
        is_users = definition.file.shown is not None
        if is_users and (definition.file is not callers[-1].definition.file or is_reflective(node)):
            raise Unmodelled
        if len(callers) > DEEPEST_INLINING or (is_users and any(it.definition.node is node for it in callers)):
            raise Unmodelled("a closure or a generator that calls itself")
        frame = Frame(definition, (self.frame.site, id(self.node), id(node)), self.frame, parent)
        parameters = [self.variable(parameter.arg, frame) for parameter in parameters_of(node)]
        for variable, value in zip(parameters, values):
            assert variable
            self.bind(variable, value, by_reference=True)
        if scope_of(node).is_generator:
            return self.generator(frame, [it for it in parameters if it])
        with self.visiting(node, frame):
            self.start(frame)
            result = self.labeled(frame.exit, self.run_frame)
        if any(isinstance(member, Deferred) for member in members_of(result.type)):
            return result
        for variable in frame.variables.values():
            self.environment.pop(variable, None)
        return result if not result.place or result.place.root in self.environment else result._replace(place=None)

    def generator(self, frame: Frame, held: list[Any]) -> Value:
        definition = frame.definition

        def each(consumer: Callable[[Value], None]) -> None:
            outer = self.node, self.frame

            def consume(item: Value) -> None:
                with self.visiting(*outer):
                    consumer(item)

            frame.consumer = consume
            with self.visiting(definition.node, frame):
                self.start(frame)
                self.labeled(frame.exit, self.run_frame)

        closure = Closure(definition.node, frame.parent, {}) if frame.parent else None
        is_view = frame.is_model and ast.unparse(definition.node.returns).startswith("Iterable")
        return self.lazy(each, f"generator {definition.label}", held, closure, not is_view)

    def lazy(self, each: Any, code: str, held: list[Any], closure: Closure | None, is_iterator: bool) -> Value:
        watched = self.watched_by(held) if is_iterator else NO_TOKENS
        unspent = self.hold(NOTHING._replace(top=watched), "unspent")
        return static(Lazy(each, code, held, closure, unspent, is_iterator))

    def watched_by(self, held: list[Any]) -> Tokens:
        """Gives the dicts, sets and deques in these variables. A change breaks their iterators, even unused ones."""
        tokens = NO_TOKENS
        for binding in filter(None, map(self.environment.get, held)):
            for member in members_of(binding.view):
                if isinstance(member, Lazy):
                    tokens |= self.watched_by(member.held)
                elif isinstance(member, Collection) and member.is_mutable and member.cls not in (list, bytearray):
                    root = self.environment.get(binding.place.root, binding) if binding.place else binding
                    tokens |= root.inner if binding.place and path_of(binding.place.steps) else root.top
        return tokens

    def call_function(self, summary: Summary, values: list[Value]) -> Value:
        """Calls a function of the program, and does to the arguments what its summary says."""
        changed = [position for position in range(len(values)) if set(argument_tokens(position)) & summary.changed]
        for position, ty in enumerate(summary.parameters):
            others = NO_TOKENS.union(*(it.tokens for at, it in enumerate(values) if at != position)) - {TANGLED}
            if (position in changed or ty == OPAQUE) and (common := values[position].tokens & others):
                self.resolve(Problem("escaped", common, reason=SHARING, at=self.at), self.hidden("argument"))
        values = [self.with_place(it) if position in changed else it for position, it in enumerate(values)]
        arguments = []
        for position, (value, ty) in enumerate(zip(values, summary.parameters)):
            if position in changed and value.place:
                if ty != value.type:
                    self.widen(value.place, ty)
                arguments.append(self.place_expr(value.place))
            elif ty == OPAQUE and value.type != OPAQUE:
                values[position] = self.opaque(value, *summary.shared[position])
                arguments.append(values[position].expr)
            elif not ty.is_static:
                arguments.append(self.convert(value, ty))
        own = {"top": self.new_tokens("top"), "inner": self.new_tokens("inner")}

        def translated(tokens: Tokens, are_parts: bool = True) -> Tokens:
            groups = [
                getattr(values[it.site], str(it.detail)) if isinstance(it.site, int) else own.get(str(it.detail), {it})
                for it in tokens
            ]
            return gathered(map(frozenset, groups)) if are_parts else NO_TOKENS.union(*groups)

        for position in changed:
            value = values[position]
            self.note_change(value, is_deep=argument_tokens(position)[1] in summary.changed)
            assert value.place
            self.note_gain(value.place, translated(summary.gained[position]))
        for failure in summary.failures:
            self.may_fail(failure)
        expr = self.temporary(Expr("Call", summary.result, arguments, summary.name))
        return Value(expr, summary.result, None, translated(summary.top, False), translated(summary.inner))

    def construct(self, named: Static, arguments: Sequence[Value], keywords: Keywords) -> Value:
        cls = named.value
        if is_enum(cls) and len(arguments) == 1 and not keywords and not self.overrides_lookup(cls):
            members = self.make_collection(tuple, [self.constant(member) for member in cls])
            return self.call_model(library.member_with_value, [members, arguments[0]])
        is_error = issubclass(cls, Exception) and not issubclass(cls, ELABORATE_ERRORS) and "Group" not in cls.__name__
        if not is_ordinary(cls) and not (is_error and is_platform_class(cls)):
            raise Unmodelled
        if (fields := generated_fields(cls)) is not None:
            return self.construct_record(named, fields, arguments, keywords)
        init = self.class_member(cls, "__init__")
        if isinstance(init.value, FunctionType) and (is_error or not issubclass(cls, BaseException)):
            definition = self.program.definition_of(init)
            values = self.arguments_for(definition, [NOTHING, *arguments], keywords)
            values = [self.make_tuple(arguments) if is_error else NOTHING, *values[1:]]
            if any(isinstance(it, Deferred) for value in values for it in members_of(value.type)):
                raise Unmodelled
            return self.call_function(self.program.summary(definition, [it.type for it in values], cls), values)
        if keywords or not (is_error or (init.value is object.__init__ and not arguments)):
            raise Unmodelled
        parts = [self.make_tuple(arguments)] if is_error else []
        return self.make_instance(cls, dict(zip(["args"], parts)))

    def overrides_lookup(self, cls: Any) -> bool:
        """Whether the call of an enum may find a member by anything but its `value`."""
        return (
            class_attribute(cls, "_missing_") is not class_attribute(enum.Enum, "_missing_")
            or type(cls) is not enum.EnumMeta
            or overrides(cls, "value")
            or any(key is not it._value_ and key != it._value_ for key, it in cls._value2member_map_.items())
        )

    def make_instance(self, cls: type, fields: Keywords) -> Value:
        types = tuple(value.type for value in fields.values())
        is_fixed = is_frozen(cls) or (is_platform_class(cls) and not issubclass(cls, BaseException))
        return self.make(Instance(cls, cls.__name__, tuple(fields), types, is_fixed), list(fields.values()))

    def construct_record(self, named: Static, fields: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
        cls = named.value
        maker = cls.__new__ if issubclass(cls, tuple) else cls.__init__
        try:
            given = inspect.signature(maker).bind(None, *arguments, **keywords).arguments
        except TypeError:
            raise Unmodelled from None
        values = {}
        for name, (default, factory) in fields.items():
            if name in given:
                values[name] = given[name]
            elif factory is UNSET:
                values[name] = self.default(default, f"{named.label}({name})")
            else:
                made_by = Static(factory, f"{named.label}({name})", getattr(factory, "__name__", name))
                values[name] = self.born(self.call(static(made_by), []))
        record = self.make_instance(cls, values)
        hook = "__attrs_post_init__" if hasattr(cls, "__attrs_attrs__") else "__post_init__"
        if hook not in maker.__code__.co_names:
            return record
        held = self.hold(self.born(record), "record")
        self.method(self.read(held), hook, [])
        return self.read(held)


@functools.cache
def classes_named(annotation: Any) -> list[str]:
    return [name.partition("[")[0] for name in ast.unparse(annotation).split(" | ")]


def accepts(function: Callable[..., object], arguments: Sequence[Value], keywords: Keywords) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def is_inert(value: Value) -> bool:
    """Whether looking at a value runs none of the user's code, which could keep or change it."""
    return all(inner != OPAQUE and (not inner.cls or is_platform_class(inner.cls)) for inner in value.type.walk())


@functools.cache
def has_loop(function: ast.AST) -> bool:
    return any(isinstance(node, LOOPS) for node in ast.walk(function))


@functools.cache
def is_reflective(function: ast.AST) -> bool:
    """Whether the code can reach its variables without naming them, or runs apart from its caller."""
    names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(function)}
    is_listing = any(
        isinstance(it, ast.Call) and getattr(it.func, "id", "") in ("vars", "dir") and not it.args
        for it in ast.walk(function)
    )
    return bool(names & REFLECTIVE_NAMES) or is_listing or isinstance(function, ast.AsyncFunctionDef)
