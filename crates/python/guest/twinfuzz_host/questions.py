"""Answers what `side::python` asks before any worker starts."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import json
import os
import sys
from typing import Any

from .annotations import Hint, Namespace
from .errors import Refusal, printable, shown
from .interface import Interface, public_classes, stands_for
from .ledger import Ledger
from .mining import Mine
from .opacity import Opacity
from .origins import Origin, origin_of, package_of
from .reach import Reach
from .recording import Converter, identity
from .results import valued_members
from .shapes import Shapes
from .signature import Signature
from .target import Found, Target
from .units import FOLDER, write_whole

# Where `[inputs] type` finds a name that the side's module lacks.
TYPE_MODULES = ("uuid", "pathlib", "ipaddress", "fractions", "decimal", "datetime", "typing")


def classes_around(found: Found, signature: Signature) -> list[object]:
    """A function's own class, and those of its arguments."""
    return [found.owner, *signature.shapes.classes]


def find_direct_libraries(target: Target, functions: list[str]) -> None:
    """Loads the user's modules that the functions import late, and notes whose code the user's own names."""
    starts: list[object] = []
    for name in functions:
        with contextlib.suppress(Refusal):
            found = target.find(name)
            starts += [found.function, *classes_around(found, Signature(found, name))]
    reach = Reach(starts, lambda _, path: origin_of(path) is Origin.USER, imports=True)
    for value in reach.named:
        # A library may only pass on another's function. A proxy may raise on any access.
        with contextlib.suppress(Exception):
            target.world.scope.direct.add(package_of(value.__module__))
    target.world.adopt_libraries()


def describe_function(target: Target, name: str) -> dict[str, Any]:
    try:
        found = target.find(name)
        signature = Signature(found, name)
    except Refusal as refusal:
        return {"Err": printable(str(refusal))}
    mine = Mine(target.world, found.function, found.owner)
    opaque = Opacity(target.world, found.function, classes_around(found, signature)).find()
    interface = Interface(target.world, signature.defining)
    declared = {
        "members": [{"name": name, **stands_for(value)} for name, value in valued_members(found.function)],
        "errors": interface.errors(),
        "enum_values": list(interface.enum_values()),
        "counted_enum_values": list(interface.counted_enum_values()),
        "derived_properties": list(interface.derived_properties()),
    }
    return {
        "Ok": {
            "signature": json.dumps({**signature.description, **declared}),
            "constants": list(mine.constants),
            "patterns": list(mine.patterns),
            "opaque": [{"file": file, "reason": printable(reason)} for file, reason in opaque],
            "compiled_name": None
            if hasattr(found.function, "__code__")
            else getattr(found.function, "__qualname__", None),
        }
    }


def describe(spec: dict[str, Any], functions: list[str]) -> dict[str, Any]:
    target = Target(spec)
    found = []
    for name in functions:
        with contextlib.suppress(Refusal):
            found.append(target.find(name).function)
    target.complete(found)
    find_direct_libraries(target, functions)
    described = [describe_function(target, name) for name in functions]

    world = target.world
    units = world.all_units()
    own = {shown(unit.path, target.root): unit.digest for unit in world.units.values()}
    libraries = {
        unit.module if origin_of(unit.path) is Origin.STANDARD else unit.module.partition(".")[0]
        for unit in units
        if origin_of(unit.path) is not Origin.USER and world.scope.includes(unit.module, unit.path)
    }
    spec = {**spec, "direct": sorted(world.scope.direct), "files": target.imported_files()}
    key = repr((sys.version, sys.flags.optimize, spec, functions, [(unit.path, unit.digest) for unit in units]))
    stem = os.path.join(FOLDER, hashlib.sha256(key.encode()).hexdigest()[:32])
    write_whole(f"{stem}.side", json.dumps(spec).encode())
    Ledger(f"{stem}.ledger", world, spec).claim(units)
    scope = [*own, *sorted(libraries)]
    return {"side": f"{stem}.side", "ledger": f"{stem}.ledger", "sources": own, "scope": scope, "functions": described}


def describe_members(target: Target) -> dict[str, Any]:
    functions = target.functions()
    return {"functions": functions, "classes": public_classes(target.module, functions, target.world)}


def describe_type(spec: dict[str, Any] | None, text: str) -> str:
    names: dict[str, Any] = {}
    for module in map(importlib.import_module, TYPE_MODULES):
        names.setdefault(module.__name__, module)
        names.update(
            (name, value) for name, value in vars(module).items() if name[0].isupper() or isinstance(value, type)
        )
    if "datetime.date" in text or "datetime.time" in text:
        names["datetime"] = sys.modules["datetime"]
    names.update(vars(Target(spec).module) if spec else {})
    shapes = Shapes()
    shape = shapes.read(Hint(text, Namespace(names, {}, {}))).shape
    return json.dumps({"text": text, "parameters": [{"name": "value", "shape": shape}], "types": shapes.named})


def describe_for_recording(opened: dict[str, str]) -> dict[str, Any]:
    """What `recording.py` needs to know of a function that has been described."""
    with open(opened["side"], "rb") as file:
        found = Target(json.load(file)).find(opened["function"])
    signature = Signature(found, opened["function"])
    code = getattr(signature.defining, "__code__", None)
    if code is None:
        raise Refusal(
            f"`{opened['function']}` is compiled, so its calls cannot be recorded: name Python glue that calls it"
        )
    converter = Converter(signature.shapes.named)
    parameters = [
        {**described, "local": given.name, "default": converter.text(given.default, described["shape"])}
        for described, given in zip(signature.description["parameters"], signature.given)
    ]
    place = {"name": code.co_name, "line": code.co_firstlineno, "file": identity(code.co_filename)}
    return {**place, "parameters": parameters, "types": signature.shapes.named}


def answer(path: str) -> int:
    """Reads a question from a file and puts the answer in its place, since the user's code may print."""
    with open(path, "rb") as file:
        question = json.load(file)
    spec = question.get("side")
    reply: dict[str, Any]
    try:
        if "functions" in question:
            reply = {"Ok": describe(spec, question["functions"])}
        elif "record" in question:
            reply = {"Ok": describe_for_recording(json.loads(question["record"]))}
        elif "type" in question:
            reply = {"Ok": describe_type(spec, question["type"])}
        else:
            reply = {"Ok": describe_members(Target(spec))}
    except (Refusal, OSError) as refusal:
        reply = {"Err": printable(str(refusal))}
    with open(path, "wb") as file:
        file.write(json.dumps(reply).encode())
    return 0
