"""Facts about a module's syntax that decide what is worth mutating and mining."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Union

from .impossible import impossible_nodes

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*DEFINITIONS, ast.ClassDef, ast.Lambda)
OUTPUT = re.compile(
    r"p?print|(warnings\.)?warn|sys\.std(out|err)\.(write|flush)"
    r"|(.*[._])?(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical|log)",
    re.IGNORECASE,
)
FAILURE_SUFFIXES = ("Error", "Exception", "Warning")


def dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def within(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope, without those of the scopes in it."""
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, SCOPES):
            waiting += ast.iter_child_nodes(node)


def has_no_effect(statement: ast.AST) -> bool:
    """Whether it only documents, prints or logs."""
    if isinstance(statement, ast.If):
        binds = any(isinstance(node, ast.NamedExpr) for node in ast.walk(statement.test))
        return not binds and all(map(has_no_effect, statement.body + statement.orelse))
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        redirected = any(
            keyword.arg == "file" and not dotted(keyword.value).startswith("sys.")
            for keyword in statement.value.keywords
        )
        return not redirected and bool(OUTPUT.fullmatch(dotted(statement.value.func)))
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def is_interpolated(node: ast.AST) -> bool:
    """Whether it is an f-string, or a template string of Python 3.14."""
    return type(node).__name__ in ("JoinedStr", "TemplateStr")


def message_parts(node: ast.AST) -> list[ast.AST]:
    """The parts of a node that no outcome shows."""
    if has_no_effect(node):
        return [node]
    if isinstance(node, ast.Call) and dotted(node.func).endswith(FAILURE_SUFFIXES):
        return [part for part in node.args if is_interpolated(part) or literal_type(part, {}) is str]
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        return [*node.exc.args, *node.exc.keywords]
    return [node.msg] if isinstance(node, ast.Assert) and node.msg else []


def is_load(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)


def messages(tree: ast.AST) -> dict[int, ast.AST]:
    """Every node, by its id, that only goes into a message or a log, or only says that it cannot be reached."""
    parts = [*(part for node in ast.walk(tree) for part in message_parts(node)), *impossible_nodes(tree)]
    found = {id(inner): inner for part in parts for inner in ast.walk(part)}
    for function in (node for node in ast.walk(tree) if isinstance(node, DEFINITIONS)):
        loads: list[Any] = list(filter(is_load, ast.walk(function)))
        told = {node.id for node in loads} - {node.id for node in loads if id(node) not in found}
        told -= {
            name for node in within(function) if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names
        }
        for node in within(function):
            if isinstance(node, ast.Assign) and all(dotted(target) in told for target in node.targets):
                found.update((id(inner), inner) for inner in ast.walk(node))
    return found


def asserted(tree: ast.AST) -> set[int]:
    """The ids of the nodes in assertions."""
    return {id(inner) for node in ast.walk(tree) if isinstance(node, ast.Assert) for inner in ast.walk(node)}


def callbacks(function: Definition, ignored: set[int]) -> list[Definition]:
    """The functions that `function` defines and hands to other code, as it would a lambda."""
    inner = [node for node in within(function) if isinstance(node, DEFINITIONS)]
    nodes: list[Any] = list(ast.walk(function)) if inner else []
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    handed = {node.id for node in nodes if is_load(node) and id(node) not in called and id(node) not in ignored}
    return [node for node in inner if node.name in handed]


def literal_type(node: ast.AST | None, known: dict[str, type]) -> type | None:
    """The type of a number, boolean or text that is computed from literals alone."""
    if isinstance(node, ast.Constant):
        return type(node.value) if type(node.value) in (int, float, bool, str, bytes) else None
    if isinstance(node, ast.UnaryOp):
        return literal_type(node.operand, known)
    if isinstance(node, ast.BinOp):
        return literal_type(node.left, known) and literal_type(node.right, known) and literal_type(node.left, known)
    if isinstance(node, ast.Call) and dotted(node.func).rpartition(".")[2] in ("Decimal", "Fraction", "ord", "len"):
        return int
    return known.get(node.id) if isinstance(node, ast.Name) else None


def stores_in(scope: ast.Module | ast.ClassDef) -> Counter[str]:
    stores = Counter(node.id for node in within(scope) if isinstance(node, ast.Name) and not is_load(node))
    stores.update(name for node in ast.walk(scope) if isinstance(node, ast.Global) for name in node.names)
    return stores


def constants_of(scope: ast.Module | ast.ClassDef, outer: dict[str, type]) -> dict[str, type]:
    """The names that a module or class binds once, to a literal."""
    stores = stores_in(scope)
    found: dict[str, type] = {}
    for statement in scope.body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            kind = literal_type(statement.value, {**outer, **found})
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if kind and stores[dotted(target)] == 1:
                    found[dotted(target)] = kind
    return found


def named_constants(tree: ast.Module) -> dict[str, type]:
    """By the dotted names that functions use. An imported name in capitals is taken for a number."""
    found = constants_of(tree, {})
    for node in within(tree):
        if isinstance(node, ast.ImportFrom):
            found.update((name, int) for alias in node.names if (name := alias.asname or alias.name).isupper())
        elif isinstance(node, ast.ClassDef) and not any(dotted(base).endswith(("Enum", "Flag")) for base in node.bases):
            for name, kind in constants_of(node, found).items():
                if name.isupper():
                    found.update((f"{owner}.{name}", kind) for owner in ("self", "cls", node.name))
    return found


def regex_literals(tree: ast.AST) -> list[str | bytes]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and dotted(node.func).startswith("re."))
    firsts = (call.args[0] for call in calls if call.args and dotted(call.func) != "re.escape")
    return [node.value for node in firsts if isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))]


def imports(nodes: Iterable[ast.AST]) -> list[str]:
    """The full names of what may be modules."""
    found: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            found += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Attribute) and dotted(node) == "os.path":
            found.append("os.path")
    return list(dict.fromkeys("posixpath" if name == "os.path" else name for name in found))


def late_imports(tree: ast.AST) -> list[str]:
    """Those of functions."""
    return imports(node for scope in ast.walk(tree) if isinstance(scope, DEFINITIONS) for node in within(scope))


def is_compiled(function: Definition) -> bool:
    """Whether a decorator turns its bytecode into machine code, which rewritten bytecode would not allow."""
    names = (dotted(getattr(decorator, "func", decorator)) for decorator in function.decorator_list)
    return any(name.endswith("jit") or name.startswith("numba.") for name in names)
