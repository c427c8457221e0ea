"""Answers what `src/query.rs` asks about a target before any worker starts. Each query has a process of its own."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import sys
from typing import Any

from .analysis.declarations import declarations
from .analysis.dictionary import DictionaryMiner
from .analysis.exports import exports
from .analysis.interface import Interface, public_classes
from .analysis.opacity import OpaqueCodeFinder
from .analysis.outline import outline
from .errors import SetupError, display_path, printable
from .importing.id_ranges import IdRanges
from .importing.target import Target, TargetFunction
from .origins import ModuleOrigin, origin_of, package_of
from .outcomes.results import valued_members
from .reachability import Reachability
from .recording import Converter, identity
from .rewriting.units import cache_stem, write_atomically
from .signatures.annotations import Hint, TypeEnvironment
from .signatures.classes import signatures_of, store, stored
from .signatures.shapes import ShapeReader, underlying_value
from .signatures.signature import Signature
from .timings import TIMINGS, timed

# Where `[inputs] type` finds a name that the side's module lacks.
TYPE_MODULES = ("uuid", "pathlib", "ipaddress", "fractions", "decimal", "datetime", "typing")
# So many of the innermost frames explain a bug in this package.
MAX_BUG_FRAMES = 10


def classes_around(found: TargetFunction, signature: Signature) -> list[object]:
    """Gives the class that defines a function, and the classes of its arguments.

    For a class it also gives the members, and the classes of their arguments.
    """
    around: list[object] = [found.owner, *signature.shapes.classes]
    for member in signatures_of(found):
        if member.signature and member.member.function not in (stored, store):
            around += [member.member.function, *member.signature.shapes.classes]
    return around


def find_direct_libraries(target: Target, functions: list[str]) -> None:
    """Loads the user's modules that the functions import late, and notes which libraries the user's code names."""
    starts: list[object] = []
    for name in functions:
        with contextlib.suppress(SetupError):
            found = target.find(name)
            starts += [found.function, *classes_around(found, Signature(found, name))]
    reach = Reachability(starts, lambda _, path: origin_of(path) is ModuleOrigin.USER, imports=True)
    for value in reach.named:
        # A library may only pass on another's function. A proxy may raise on any access.
        with contextlib.suppress(Exception):
            target.namespace.scope.direct.add(package_of(value.__module__))
    target.namespace.rewrite_loaded_libraries()


def describe_function(target: Target, name: str) -> dict[str, Any]:
    """Gives a `Result<FunctionDescription, String>` of `src/frontend.rs`, as serde reads it."""
    try:
        found = target.find(name)
        signature = Signature(found, name, target.manifest_types.get(name))
    except SetupError as error:
        return {"Err": printable(str(error))}
    members = signatures_of(found)
    functions = [member.member.function for member in members]
    dictionary = DictionaryMiner(target.namespace, found.function, found.owner, *functions)
    opaque = OpaqueCodeFinder(target.namespace, found.function, classes_around(found, signature)).find()
    interface = Interface(target.namespace, found.function if members else signature.defining)
    of_module = {
        "members": [{"name": name, **underlying_value(value)} for name, value in valued_members(found.function)],
        "errors": interface.errors(),
        "enum_values": list(interface.enum_values()),
        "counted_enum_values": list(interface.counted_enum_values()),
        "derived_properties": list(interface.derived_properties()),
    }

    def declared_for(signature: Signature) -> dict[str, Any]:
        return {**of_module, "declarations": declarations(signature)}

    declared = declared_for(signature)
    if members:
        described = [member.describe(declared_for) for member in members]
        declared["class"] = {"name": found.function.__qualname__, "members": described}
    is_compiled = not hasattr(found.function, "__code__")
    return {
        "Ok": {
            "signature": json.dumps({**signature.description, **declared}),
            "constants": list(dictionary.constants),
            "patterns": list(dictionary.patterns),
            "opaque": [{"file": file, "reason": printable(reason)} for file, reason in opaque],
            "compiled_name": getattr(found.function, "__qualname__", None) if is_compiled else None,
        }
    }


def describe(spec: dict[str, Any], functions: list[str]) -> dict[str, Any]:
    """Imports a side, and gives its `SideDescription`.

    It leaves two files for the workers: the completed spec, and the ranges of ids.
    """
    target = Target(spec)
    found = []
    for name in functions:
        with contextlib.suppress(SetupError):
            found.append(target.find(name).function)
    target.complete(found)
    with timed("describe functions", target.label):
        find_direct_libraries(target, functions)
        described = [describe_function(target, name) for name in functions]

    namespace = target.namespace
    units = namespace.all_units()
    own = {display_path(unit.path, target.root): unit.digest for unit in namespace.units.values()}
    libraries = {
        unit.module if origin_of(unit.path) is ModuleOrigin.STANDARD else package_of(unit.module)
        for unit in units
        if origin_of(unit.path) is not ModuleOrigin.USER and namespace.scope.includes(unit.module, unit.path)
    }
    spec = {**spec, "direct": sorted(namespace.scope.direct), "files": target.imported_files()}
    key = repr((sys.version, sys.flags.optimize, spec, functions, [(unit.path, unit.digest) for unit in units]))
    stem = cache_stem(key)
    write_atomically(f"{stem}.side", json.dumps(spec).encode())
    IdRanges(f"{stem}.ranges", namespace, spec).claim(units)
    scope = [*own, *sorted(libraries)]
    return {
        "side": f"{stem}.side",
        "id_ranges": f"{stem}.ranges",
        "sources": own,
        "scope": scope,
        "functions": described,
    }


def describe_members(target: Target) -> dict[str, Any]:
    """Lists the public functions and classes of a module."""
    offered = exports(target.module)
    functions = [name for name, value in offered.items() if not isinstance(value, type)]
    return {"functions": functions, "classes": public_classes(target.module, offered, target.namespace)}


def describe_type(spec: dict[str, Any] | None, text: str) -> str:
    """Reads a type's text, and describes it as the signature of a function with one such parameter."""
    names: dict[str, Any] = {}
    for module in map(importlib.import_module, TYPE_MODULES):
        names.setdefault(module.__name__, module)
        names.update(
            (name, value) for name, value in vars(module).items() if name[0].isupper() or isinstance(value, type)
        )
    # `datetime` is the class, unless the text uses it as the module.
    if "datetime.date" in text or "datetime.time" in text:
        names["datetime"] = sys.modules["datetime"]
    names.update(vars(Target(spec).module) if spec else {})
    shapes = ShapeReader()
    shape = shapes.read(Hint(text, TypeEnvironment(names, {}, {}))).shape
    return json.dumps({"text": text, "parameters": [{"name": "value", "shape": shape}], "types": shapes.named})


def describe_for_recording(opened: dict[str, str], as_object: bool) -> dict[str, Any]:
    """Gives what `recording.py` needs to recognise the calls of a function, or of the members of a class."""
    with open(opened["side"], "rb") as file:
        found = Target(json.load(file)).find(opened["function"])
    described = describe_calls(Signature(found, opened["function"]))
    if described is None:
        raise SetupError(
            f"`{opened['function']}` is compiled, so its calls cannot be recorded: name Python glue that calls it"
        )
    if not as_object:
        return described
    members = []
    for member in signatures_of(found):
        if member.signature and member.member.function is not stored:
            calls = describe_calls(member.signature)
            members += (
                [{**calls, "member": member.member.name, "is_static": member.member.kind == "static"}] if calls else []
            )
    return {"class": found.function.__qualname__, "members": members}


def describe_calls(signature: Signature) -> dict[str, Any] | None:
    """Says where a function's code is, and how to convert its arguments. It gives `None` for compiled code."""
    code = getattr(signature.defining, "__code__", None)
    if code is None:
        return None
    converter = Converter(signature.shapes.named)
    parameters = [
        {**described, "local": given.name, "default": converter.text(given.default, described["shape"])}
        for described, given in zip(signature.description["parameters"], signature.given)
    ]
    place = {"name": code.co_name, "line": code.co_firstlineno, "file": identity(code.co_filename)}
    return {**place, "parameters": parameters, "types": signature.shapes.named}


def lower(query: dict[str, Any]) -> object:
    """Loads the package for lowering, which is too large for every process, as `main.py` loads the others."""
    users_path, library = sys.path, os.path.dirname(os.__file__)
    sys.path, sys.dont_write_bytecode = sorted(users_path, key=lambda entry: not entry.startswith(library)), False
    from .lowering import jobs

    sys.path, sys.dont_write_bytecode = users_path, True
    if "expression" in query:
        return jobs.lower_predicate(query["expression"], query["names"])
    return jobs.lower_jobs(query["side"], query["functions"], query["jobs"])


def reply_to(query: dict[str, Any]) -> object:
    if "jobs" in query or "expression" in query:
        return lower(query)
    if "functions" in query:
        return describe(query["side"], query["functions"])
    if "outlines" in query:
        return [outline(path, in_repository) for path, in_repository in query["outlines"]]
    if "record" in query:
        return describe_for_recording(json.loads(query["record"]), query["as_object"])
    if "type" in query:
        return describe_type(query["side"], query["type"])
    return describe_members(Target(query["side"]))


def answer(path: str) -> int:
    """Reads a query from a file and writes an `Answer` over it. Stdout will not do, as the user's code may print."""
    with open(path, "rb") as file:
        query = json.load(file)
    reply: dict[str, object]
    try:
        reply = {"Ok": reply_to(query)}
    except (SetupError, OSError) as error:
        reply = {"SetupError": printable(str(error))}
    except Exception:
        import traceback

        reply = {"Bug": printable(traceback.format_exc(-MAX_BUG_FRAMES).rstrip())}
    with open(path, "wb") as file:
        file.write(json.dumps({"reply": reply, "timings": TIMINGS}).encode())
    return 0
