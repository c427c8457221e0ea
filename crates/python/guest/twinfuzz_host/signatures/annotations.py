"""Evaluates annotations one at a time, so that one that cannot be read spoils no other.

`typing.get_type_hints` would fail as a whole, and knows nothing of imports under `if TYPE_CHECKING:`.
"""

from __future__ import annotations

import ast
import contextlib
import inspect
import sys
import typing
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, Union

from ..syntax.nodes import dotted_name

if sys.version_info >= (3, 14):
    import annotationlib

NoneType = type(None)
# Wrappers that stand for their first argument.
QUALIFIERS = {"Final", "Required", "NotRequired", "ReadOnly", "ClassVar"}
MAX_ALIASES = 64


class UnreadableType(Exception):
    """No values can be made for an annotation. The message has it as the user wrote it."""


class TypeEnvironment(NamedTuple):
    """What the names and type variables in an annotation mean."""

    names: dict[str, Any]
    # The names of a class, which come before its module's.
    inner: dict[str, Any]
    variables: dict[Any, Hint]


class Hint(NamedTuple):
    """An annotation, with the environment in which to read it."""

    annotation: Any
    environment: TypeEnvironment
    # What `Annotated` and pydantic's fields add.
    metadata: tuple[Any, ...] = ()

    @property
    def origin(self) -> Any:
        return typing.get_origin(self.annotation) or self.annotation

    @property
    def arguments(self) -> list[Hint]:
        return [Hint(argument, self.environment) for argument in typing.get_args(self.annotation)]

    @property
    def is_union(self) -> bool:
        return self.origin is Union or type(self.annotation).__name__ == "UnionType"

    def __str__(self) -> str:
        annotation = self.annotation
        is_class = isinstance(annotation, type) and not typing.get_args(annotation)
        return annotation.__qualname__ if is_class else str(annotation).replace("typing.", "")


def type_parameters(holder: object) -> tuple[Any, ...]:
    parameters = getattr(holder, "__type_params__", ())
    return parameters if isinstance(parameters, tuple) else ()


def environment_of(holder: Any, owner: type | None = None, variables: dict[Any, Hint] | None = None) -> TypeEnvironment:
    """Gives the environment in which the annotations of a function or class are evaluated."""
    module = sys.modules.get(getattr(holder, "__module__", None) or "")
    names = holder.__globals__ if isinstance(holder, FunctionType) else getattr(module, "__dict__", {})
    owner = holder if isinstance(holder, type) else owner
    inner = {parameter.__name__: parameter for parameter in type_parameters(holder) + type_parameters(owner)}
    if owner:
        inner.update({name: value for name, value in vars(owner).items() if isinstance(value, type)})
        inner.update({owner.__name__: owner, "Self": owner})
    return TypeEnvironment(names, inner, variables or {})


def own_annotations(holder: Any) -> dict[str, Any]:
    """Gives the annotations of a function, or of a class without its bases'."""
    try:
        if not isinstance(holder, type):
            return dict(getattr(holder, "__annotations__", {}))
        if sys.version_info >= (3, 10):
            return inspect.get_annotations(holder)
        return dict(vars(holder).get("__annotations__", {}))
    except Exception:
        # Python 3.14 evaluates annotations when they are first read, all at once. As text they can fail one by one.
        if sys.version_info >= (3, 14):
            return annotationlib.get_annotations(holder, format=annotationlib.Format.STRING)
        raise


def signature_of(function: Any) -> inspect.Signature:
    """Is `inspect.signature`, but with the annotations as text if they cannot all be evaluated."""
    try:
        return inspect.signature(function)
    except Exception:
        if sys.version_info >= (3, 14):
            return inspect.signature(function, annotation_format=annotationlib.Format.STRING)
        raise


class Unions(ast.NodeTransformer):
    """Rewrites `X | Y` as `Union[X, Y]`. The operator needs Python 3.10, and even there refuses a quoted name."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.BitOr):
            return node
        return ast.Subscript(
            ast.Name("__union", ast.Load()), ast.Tuple([node.left, node.right], ast.Load()), ast.Load()
        )


def checking_imports(names: dict[str, Any]) -> dict[str, Any]:
    """Runs what a module imports under `if TYPE_CHECKING:`, and gives the names that this binds."""
    found = {key: names.get(key) for key in ("__name__", "__package__", "__spec__")}
    with contextlib.suppress(OSError, KeyError, SyntaxError), open(names["__file__"], "rb") as file:
        for node in ast.parse(file.read()).body:
            if isinstance(node, ast.If) and dotted_name(node.test).endswith("TYPE_CHECKING"):
                for statement in node.body:
                    with contextlib.suppress(Exception):
                        exec(compile(ast.Module([statement], []), "<annotation>", "exec"), found)
    return found


def evaluate(text: str, environment: TypeEnvironment) -> Any:
    try:
        tree = ast.fix_missing_locations(Unions().visit(ast.parse(f"({text})", mode="eval")))
        code = compile(tree, "<annotation>", "eval")
        names = {**environment.names, **environment.inner, "__union": Union}
        try:
            return eval(code, names)
        except NameError:
            return eval(code, {**vars(typing), **checking_imports(environment.names), **names})
    except Exception as error:
        raise UnreadableType(f"{text} ({type(error).__name__}: {error})") from None


def bound_variables(parameters: Any, hint: Hint) -> dict[Any, Hint]:
    """Pairs the type variables of a generic with its arguments, as `T` with `int` for `Box[int]`."""
    return dict(zip(parameters, hint.arguments))


def resolve(hint: Hint) -> Hint:
    """Takes off quotes, aliases and qualifiers, until the hint is a type that says what its values are."""
    for _ in range(MAX_ALIASES):
        annotation, environment, metadata = hint
        origin = hint.origin
        origin_type, name = type(origin).__name__, getattr(origin, "_name", None) or getattr(origin, "__name__", None)
        if isinstance(annotation, (str, typing.ForwardRef)):
            annotation = evaluate(
                annotation if isinstance(annotation, str) else annotation.__forward_arg__, environment
            )
        elif hasattr(annotation, "__metadata__"):
            annotation, metadata = annotation.__origin__, (*annotation.__metadata__, *metadata)
        elif isinstance(annotation, TypeVar):
            default = Hint(annotation.__bound__ or next(iter(annotation.__constraints__), Any), environment)
            annotation, environment, _ = environment.variables.get(annotation, default)
        elif origin_type == "TypeAliasType":
            variables = bound_variables(origin.__type_params__, hint)
            annotation, environment = origin.__value__, environment_of(origin, None, variables)
        elif hasattr(annotation, "__supertype__"):
            annotation = annotation.__supertype__
        elif origin_type == "InitVar":
            annotation = annotation.type
        elif origin_type.endswith("Form") and name in {*QUALIFIERS, "Self", "LiteralString"}:
            meaning = {"Self": environment.inner.get("Self", Any), "LiteralString": str}
            annotation = meaning.get(name) or next(iter(typing.get_args(annotation)), Any)
        else:
            return Hint(NoneType if annotation is None else annotation, environment, metadata)
        hint = Hint(annotation, environment, metadata)
    raise UnreadableType(f"{hint} (an alias of itself)")


def alternatives(hint: Hint, seen: tuple[Any, ...] = ()) -> list[Hint]:
    """Gives the members of a union, through nested ones. Any other type is its own only member."""
    hint = resolve(hint)
    if not hint.is_union:
        return [hint]
    if hint.annotation in seen:
        return []
    members = (member._replace(metadata=hint.metadata) for member in hint.arguments)
    return [found for member in members for found in alternatives(member, (*seen, hint.annotation))]
