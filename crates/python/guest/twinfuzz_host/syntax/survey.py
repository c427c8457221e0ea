"""Surveys a module's syntax for what should not be mutated, and for its constants, patterns and imports.

Code whose only effect is on a message or a log is called unobserved. No outcome shows it, so its mutants could never be
caught.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from .impossible import impossible_nodes
from .nodes import DEFINITIONS, Definition, dotted_name, is_load, walk_scope

# The functions that only print or log.
OUTPUT = re.compile(
    r"p?print|(warnings\.)?warn|sys\.std(out|err)\.(write|flush)"
    r"|(.*[._])?(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical|log)",
    re.IGNORECASE,
)
FAILURE_SUFFIXES = ("Error", "Exception", "Warning")
# The methods that change a collection in place.
CHANGING_METHODS = set("append extend insert add update setdefault pop remove clear sort reverse discard".split())


def has_no_effect(statement: ast.AST) -> bool:
    """Whether it only documents, prints or logs."""
    if isinstance(statement, ast.If):
        binds = any(isinstance(node, ast.NamedExpr) for node in ast.walk(statement.test))
        return not binds and all(map(has_no_effect, statement.body + statement.orelse))
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        redirected = any(
            keyword.arg == "file" and not dotted_name(keyword.value).startswith("sys.")
            for keyword in statement.value.keywords
        )
        return not redirected and bool(OUTPUT.fullmatch(dotted_name(statement.value.func)))
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def is_interpolated(node: ast.AST) -> bool:
    """Whether it is an f-string, or a template string of Python 3.14."""
    return type(node).__name__ in ("JoinedStr", "TemplateStr")


def message_parts(node: ast.AST) -> list[ast.AST]:
    """Gives the parts of a node that no outcome shows."""
    if has_no_effect(node):
        return [node]
    if isinstance(node, ast.Call) and dotted_name(node.func).endswith(FAILURE_SUFFIXES):
        return [part for part in node.args if is_interpolated(part) or literal_type(part, {}) is str]
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        return [*node.exc.args, *node.exc.keywords]
    return [node.msg] if isinstance(node, ast.Assert) and node.msg else []


def unobserved_nodes(tree: ast.AST) -> dict[int, ast.AST]:
    """Finds, by id, every node that only goes into a message or a log, or only says that it cannot be reached.

    That includes the assignment in `text = f"bad {x}"; raise ValueError(text)`, if nothing else reads `text`.
    """
    parts = [*(part for node in ast.walk(tree) for part in message_parts(node)), *impossible_nodes(tree)]
    found = {id(inner): inner for part in parts for inner in ast.walk(part)}
    for function in (node for node in ast.walk(tree) if isinstance(node, DEFINITIONS)):
        loads: list[Any] = list(filter(is_load, ast.walk(function)))
        only_in_messages = {node.id for node in loads} - {node.id for node in loads if id(node) not in found}
        for node in walk_scope(function):
            if isinstance(node, (ast.Global, ast.Nonlocal)):
                only_in_messages.difference_update(node.names)
        for node in walk_scope(function):
            if isinstance(node, ast.Assign) and all(dotted_name(target) in only_in_messages for target in node.targets):
                found.update((id(inner), inner) for inner in ast.walk(node))
    return found


def asserted(tree: ast.AST) -> set[int]:
    """Gives the ids of the nodes in assertions."""
    return {id(inner) for node in ast.walk(tree) if isinstance(node, ast.Assert) for inner in ast.walk(node)}


def callbacks(function: Definition, ignored: set[int]) -> list[Definition]:
    """Finds the functions that `function` defines and hands to other code, as it would a lambda."""
    inner = [node for node in walk_scope(function) if isinstance(node, DEFINITIONS)]
    nodes: list[Any] = list(ast.walk(function)) if inner else []
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    handed = {node.id for node in nodes if is_load(node) and id(node) not in called and id(node) not in ignored}
    return [node for node in inner if node.name in handed]


def literal_type(node: ast.AST | None, known: dict[str, type]) -> type | None:
    """Gives the type of a number, boolean or text that is computed from literals and `known` names alone."""
    if isinstance(node, ast.Constant):
        return type(node.value) if type(node.value) in (int, float, bool, str, bytes) else None
    if isinstance(node, ast.UnaryOp):
        return literal_type(node.operand, known)
    if isinstance(node, ast.BinOp):
        return literal_type(node.left, known) if literal_type(node.right, known) else None
    if isinstance(node, ast.Call) and dotted_name(node.func).rpartition(".")[2] in (
        "Decimal",
        "Fraction",
        "ord",
        "len",
    ):
        return int
    return known.get(node.id) if isinstance(node, ast.Name) else None


def stores_in(scope: ast.Module | ast.ClassDef) -> Counter[str]:
    """Counts how often each name of a module or class is bound. A `global` declaration counts as a binding."""
    stores = Counter(node.id for node in walk_scope(scope) if isinstance(node, ast.Name) and not is_load(node))
    stores.update(name for node in ast.walk(scope) if isinstance(node, ast.Global) for name in node.names)
    return stores


def constants_of(scope: ast.Module | ast.ClassDef, outer: dict[str, type]) -> dict[str, type]:
    """Finds the names that a module or class binds once, to a literal, with their types."""
    stores = stores_in(scope)
    found: dict[str, type] = {}
    for statement in scope.body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            kind = literal_type(statement.value, {**outer, **found})
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if kind and stores[dotted_name(target)] == 1:
                    found[dotted_name(target)] = kind
    return found


def named_constants(tree: ast.Module) -> dict[str, type]:
    """Gives the types of a module's constants, by the dotted names that functions use.

    An imported name in capitals is taken for a number.
    """
    found = constants_of(tree, {})
    for node in walk_scope(tree):
        if isinstance(node, ast.ImportFrom):
            found.update((name, int) for alias in node.names if (name := alias.asname or alias.name).isupper())
        elif isinstance(node, ast.ClassDef) and not any(
            dotted_name(base).endswith(("Enum", "Flag")) for base in node.bases
        ):
            for name, kind in constants_of(node, found).items():
                if name.isupper():
                    found.update((f"{owner}.{name}", kind) for owner in ("self", "cls", node.name))
    return found


def regex_literals(tree: ast.AST) -> list[str | bytes]:
    """Finds the literals that are given to a function of `re` as its pattern."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and dotted_name(node.func).startswith("re."))
    firsts = (call.args[0] for call in calls if call.args and dotted_name(call.func) != "re.escape")
    return [node.value for node in firsts if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))]


def imports(nodes: Iterable[ast.AST]) -> list[str]:
    """Gives the full name of everything that these nodes import, since any of it may be a module."""
    found: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            found += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Attribute) and dotted_name(node) == "os.path":
            found.append("os.path")
    return list(dict.fromkeys("posixpath" if name == "os.path" else name for name in found))


def late_imports(tree: ast.AST) -> list[str]:
    """Gives the imports that are inside functions."""
    return imports(node for scope in ast.walk(tree) if isinstance(scope, DEFINITIONS) for node in walk_scope(scope))


def is_compiled(function: Definition) -> bool:
    """Whether a decorator turns its bytecode into machine code, which rewritten bytecode would not allow."""
    names = (dotted_name(getattr(decorator, "func", decorator)) for decorator in function.decorator_list)
    return any(name.endswith("jit") or name.startswith("numba.") for name in names)
