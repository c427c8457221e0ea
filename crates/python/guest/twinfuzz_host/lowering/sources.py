"""Finds the syntax tree of a loaded function, and tells which names in it are local."""

from __future__ import annotations

import ast
import functools
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.util import decode_source
from types import CodeType, FunctionType
from typing import Any

from ..introspection import code_key, codes_by_key
from ..rewriting.sites import MARK
from ..syntax.nodes import DEFINITIONS, located
from ..syntax.source import Source
from .ir import Location

FUNCTIONS = (*DEFINITIONS, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Scope:
    """The names of a function or a comprehension. A mutant changes none of this, so copies of the node share it."""

    def __init__(self, node: Any) -> None:
        # How often each name is bound. A binding in a loop counts twice.
        self.bindings: Counter[str] = Counter()
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.is_generator = False
        if isinstance(node, COMPREHENSIONS):
            for clause in node.generators:
                self.bindings.update(2 * list(bound_names(clause.target)))
            return
        self.bindings.update(parameter.arg for parameter in parameters_of(node))
        for inner in own_nodes(*body_of(node)):
            self.bindings.update(names_bound_by(inner))
            if isinstance(inner, (ast.For, ast.AsyncFor, ast.While, *COMPREHENSIONS)):
                self.bindings.update(bound_names(inner))
            elif isinstance(inner, ast.Global):
                self.globals.update(inner.names)
            elif isinstance(inner, ast.Nonlocal):
                self.nonlocals.update(inner.names)
            self.is_generator |= isinstance(inner, (ast.Yield, ast.YieldFrom))
        for name in self.globals | self.nonlocals:
            del self.bindings[name]
        for inner in ast.walk(node):
            if isinstance(inner, ast.Nonlocal):
                self.bindings.update(name for name in inner.names if name in self.bindings)


def scope_of(node: Any) -> Scope:
    if "scope" not in vars(node):
        node.scope = Scope(node)
    scope: Scope = node.scope
    return scope


def body_of(function: Any) -> list[Any]:
    return [function.body] if isinstance(function, ast.Lambda) else list(function.body)


def parameters_of(function: Any) -> list[ast.arg]:
    given = function.args
    return [it for it in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if it]


def own_nodes(*roots: ast.AST) -> Iterator[Any]:
    """Yields the nodes that belong to the scope of the roots, so neither inner bodies nor a comprehension's targets."""
    worklist: list[Any] = list(roots)
    while worklist:
        node = worklist.pop()
        yield node
        if isinstance(node, ast.comprehension):
            worklist += [node.iter, *node.ifs]
        elif isinstance(node, FUNCTIONS):
            worklist += [
                *getattr(node, "decorator_list", ()),
                *filter(None, node.args.defaults + node.args.kw_defaults),
            ]
        elif not isinstance(node, ast.ClassDef):
            worklist += ast.iter_child_nodes(node)


def names_bound_by(node: Any) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    name = getattr(node, "name", None) or getattr(node, "rest", None)
    return [name] if isinstance(name, str) else []


def bound_names(*roots: ast.AST) -> Iterator[str]:
    return (name for node in own_nodes(*roots) for name in names_bound_by(node))


def mentioned_names(*roots: ast.AST) -> list[str]:
    """Names, in order, all that the code or any function in it reads or binds."""
    nodes = (node for root in roots for node in ast.walk(root))
    return sorted({name for it in nodes for name in ([it.id] if isinstance(it, ast.Name) else names_bound_by(it))})


class SourceFile:
    """One module's text, with the code that was compiled from it and loaded."""

    def __init__(self, shown: str | None, content: bytes, codes: list[CodeType]) -> None:
        # Its path as reports show it. The file of a model has none.
        self.shown = shown
        self.content = content
        self.codes = codes

    @functools.cached_property
    def source(self) -> Source:
        return Source(decode_source(self.content))

    @functools.cached_property
    def tree(self) -> ast.Module:
        tree = ast.parse(self.source.source.decode())
        for node in ast.walk(tree):
            if isinstance(node, ast.JoinedStr) and self.shown:
                values = [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
                if not all(map(self.source.has_true_position, values)):
                    for inner in ast.walk(node):
                        located(node, inner)
        return tree

    @functools.cached_property
    def defers_annotations(self) -> bool:
        """Whether a `def` leaves its annotations unevaluated."""
        futures = (it for it in self.tree.body if isinstance(it, ast.ImportFrom) and it.module == "__future__")
        return sys.version_info >= (3, 14) or any(alias.name == "annotations" for it in futures for alias in it.names)

    @functools.cached_property
    def functions(self) -> dict[tuple[str, int], list[Any]]:
        """Indexes the definitions as `code_key` does their code."""
        table: dict[tuple[str, int], list[Any]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, FUNCTIONS):
                table.setdefault(key_of(node), []).append(node)
        return table

    @functools.cached_property
    def loaded(self) -> list[dict[tuple[str, int], list[CodeType]]]:
        return [codes_by_key(code) for code in self.codes]

    def node_of(self, function: FunctionType) -> Any:
        """Gives the one definition that the function's code was compiled from, or `None`."""
        code = function.__code__
        nodes = self.functions.get(code_key(code), [])
        compiled = (other for table in self.loaded for other in table.get(code_key(code), []))
        is_loaded = not self.shown or any(is_same_code(code, other) for other in compiled)
        return nodes[0] if len(nodes) == 1 and is_loaded else None

    def location(self, node: Any) -> Location | None:
        return Location(node.lineno, *self.source.span(node)) if self.shown else None


def key_of(node: Any) -> tuple[str, int]:
    first = [*getattr(node, "decorator_list", ()), node][0]
    return getattr(node, "name", "<lambda>"), first.lineno


def is_same_code(loaded: CodeType, compiled: CodeType) -> bool:
    """Compares all but the sites, which are marked strings until the code is loaded."""
    if (loaded.co_code, loaded.co_names) != (compiled.co_code, compiled.co_names):
        return False
    for ours, theirs in zip(loaded.co_consts, compiled.co_consts):
        if isinstance(ours, CodeType) and isinstance(theirs, CodeType):
            if not is_same_code(ours, theirs):
                return False
        elif ours is not theirs and not (isinstance(theirs, str) and theirs.startswith(MARK)) and ours != theirs:
            return False
    return True
