"""Outlines a module without importing it, as `twinfuzz_side::Definition` describes.

`--against` compares the outlines of two revisions, to find the functions that changed and those that call them.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ..syntax.nodes import DEFINITIONS, dotted_name, last_name

# The files that only test or build the code, by their paths in the repository.
SUPPORT_FILES = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|(conftest|setup|noxfile|__main__)\.py$)")
# Code that uses one of these may write files, start programs or use the network.
EFFECTFUL_MODULES = (
    "aiohttp boto3 ftplib http.client httpx psycopg psycopg2 pymongo pymysql redis requests shutil smtplib socket "
    "sqlalchemy sqlite3 subprocess urllib.request urllib3 webbrowser"
).split()
EFFECTFUL_FUNCTIONS = re.compile(
    r"os\.(chmod|chown|exec\w+|kill|link|makedirs|mkdir|popen|remove|removedirs|rename|replace|rmdir|spawn\w+|symlink"
    r"|system|truncate|unlink)|.*\.(mkdir|rmdir|savefig|to_csv|touch|unlink|write_bytes|write_text)"
)
REFLECTIVE_FUNCTIONS = ("getattr", "globals", "vars")
MUTATING_METHODS = "add append clear discard extend insert pop register remove setdefault update".split()
WRITING_MODE = re.compile(r"[rbt]*[wax+][rbt+]*")


def outline(path: str, in_repository: str) -> dict[str, object]:
    """Gives an `Outline`, as serde reads it."""
    is_support = bool(SUPPORT_FILES.search(in_repository))
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(file.read())
        drop_docstrings(tree)
        definitions = [definition for node in tree.body for definition in definitions_of(node)]
    except (OSError, RecursionError, SyntaxError, ValueError) as error:
        return {"Ok": []} if is_support else {"Err": str(error)}
    globs = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"]
    definitions += ({**imported(node, node.names[0]), "name": "*"} for node in globs)
    has_exports = path.endswith("__init__.py") or any(it["name"] == "__all__" for it in definitions)
    for definition in definitions:
        definition["is_support"] = is_support
        if definition["kind"] == "Import":
            definition["is_public"] = has_exports and not definition["name"].startswith("_")
        # After `from x import *`, any name may come from another file.
        if globs:
            definition["foreign_names"] += definition["local_names"]
    return {"Ok": definitions}


def drop_docstrings(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, ast.ClassDef, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]


def definitions_of(node: ast.stmt) -> Iterator[dict[str, Any]]:
    if isinstance(node, DEFINITIONS):
        # `main` runs a program, and is no function to give inputs to.
        yield definition(node.name, node, "Other" if node.name == "main" else "Function")
    elif isinstance(node, ast.ClassDef):
        has_methods = any(isinstance(it, DEFINITIONS) and not it.name.startswith("_") for it in node.body)
        yield definition(node.name, node, "Class" if has_methods else "Other")
    elif isinstance(node, (ast.Import, ast.ImportFrom)):
        yield from (imported(node, alias) for alias in node.names)
    elif isinstance(node, (ast.Assign, ast.AnnAssign)) and (names := assigned_names(node)):
        is_computed = isinstance(node.value, (ast.Attribute, ast.Call, ast.IfExp, ast.Lambda, ast.Name, ast.Subscript))
        for name in names:
            yield definition(name, node, "Computed" if is_computed and not name.isupper() else "Other")
    elif not (isinstance(node, ast.If) and "__main__" in ast.dump(node.test)):
        yield definition("", node, "Other")
        # An `if` or a `try` may hold definitions and imports.
        for inner in ast.iter_child_nodes(node):
            for statement in inner.body if isinstance(inner, ast.ExceptHandler) else [inner]:
                if isinstance(statement, ast.stmt):
                    yield from definitions_of(statement)


def assigned_names(node: ast.Assign | ast.AnnAssign) -> list[str]:
    """Gives the names that are assigned, or none if something else is too, such as an item of a table."""
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return names if len(names) == len(targets) else []


def imported(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> dict[str, Any]:
    is_from = isinstance(node, ast.ImportFrom)
    source = f"{getattr(node, 'module', None) or ''}.{alias.name}" if is_from else alias.name
    name = alias.asname or alias.name.partition(".")[0]
    return {
        "name": "" if name == "*" else name,
        "kind": "Import",
        "code": f"import {getattr(node, 'level', 0)} {source}",
        "local_names": [],
        "foreign_names": [alias.name] if is_from else [],
        "modules": modules_of(node, alias),
        "effect": source if has_effect(source) else None,
    }


def modules_of(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> list[str]:
    return f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")


def definition(name: str, node: ast.stmt, kind: str) -> dict[str, Any]:
    parts = list(ast.walk(node))
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    local_names = {part.id for part in parts if isinstance(part, ast.Name)}
    # A quoted annotation names a class too.
    local_names.update(text for text in texts if text.isidentifier() and text[0].isupper())
    foreign_names = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    foreign_names.update(part.name for part in parts if isinstance(part, ast.alias))
    foreign_names.update(text.rpartition("/")[2] for text in texts if "." in text and text.isprintable())
    # Such code takes names as texts.
    if any(isinstance(part, ast.Call) and last_name(part.func) in REFLECTIVE_FUNCTIONS for part in parts):
        foreign_names.update(texts)
    imports = (part for part in parts if isinstance(part, (ast.Import, ast.ImportFrom)))
    return {
        "name": name,
        "kind": kind,
        "is_public": not name.startswith("_"),
        "code": ast.dump(node),
        "local_names": sorted(local_names),
        "foreign_names": sorted(foreign_names),
        "modules": [module for part in imports for alias in part.names for module in modules_of(part, alias)],
        "fills": sorted(filled_by(node, runs_on_loading=not name)),
        "effect": next(filter(None, map(effect_of, parts)), None),
    }


def filled_by(node: ast.stmt, runs_on_loading: bool) -> set[str]:
    """Names the variables that a statement changes, and the functions that may store what it gives them."""
    parts = list(ast.walk(node))
    filled: list[ast.expr] = []
    for part in parts:
        filled += getattr(part, "decorator_list", ())
        if isinstance(part, (ast.Attribute, ast.Subscript)) and not isinstance(part.ctx, ast.Load):
            filled.append(part)
        elif isinstance(part, ast.Call) and (runs_on_loading or last_name(part.func) in MUTATING_METHODS):
            filled.append(part.func)
    own = {part.arg for part in parts if isinstance(part, ast.arg)}
    own.update(part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
    names = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    for path in map(path_to, filled):
        if path and path[0] not in own:
            names.update(path)
    return names


def path_to(node: ast.expr) -> list[str]:
    """Gives the names that lead to a value, as `rates` and `ALL` for `rates.ALL[key]`."""
    if isinstance(node, ast.Attribute):
        return [*path_to(node.value), node.attr]
    if isinstance(node, ast.Subscript):
        return path_to(node.value)
    if isinstance(node, ast.Call):
        return path_to(node.func)
    return [node.id] if isinstance(node, ast.Name) else []


def has_effect(name: str) -> bool:
    is_in_module = any(name == module or name.startswith(f"{module}.") for module in EFFECTFUL_MODULES)
    return is_in_module or bool(EFFECTFUL_FUNCTIONS.fullmatch(name))


def effect_of(node: ast.AST) -> str | None:
    """Names what a node uses to act on the world outside the process."""
    if isinstance(node, ast.Attribute) and has_effect(dotted_name(node)):
        return dotted_name(node).lstrip(".")
    if isinstance(node, ast.ImportFrom) and has_effect(node.module or ""):
        return node.module
    if isinstance(node, ast.Call) and dotted_name(node.func).rpartition(".")[2] == "open":
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        modes = (argument.value for argument in arguments if isinstance(argument, ast.Constant))
        if any(isinstance(mode, str) and WRITING_MODE.fullmatch(mode) for mode in modes):
            return "open"
    return None
