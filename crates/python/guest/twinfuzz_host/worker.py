"""What the native module calls to load a side in a worker. The text of an exception from here is shown to the user."""

from __future__ import annotations

import gc
import inspect
import json
import os
from typing import Any

from .errors import message_of
from .importing.id_ranges import IdRanges
from .importing.namespace import ImportNamespace
from .importing.target import Target
from .inspection.calls import Arguments, CallResult
from .inspection.findings import SideEffectFinder, inspect_call
from .inspection.promises import promises_of_member
from .inspection.sequences import SequenceInspector
from .inspection.trials import Trials, parameters_of
from .outcomes import failures, results
from .predicates import Expressions
from .runtime import rounding
from .signatures.classes import MemberSignature, signatures_of
from .signatures.signature import Signature


class LoadedMember:
    """One member of a class. `native/src/callee/` reads these attributes by name."""

    def __init__(self, found: MemberSignature) -> None:
        signature = found.signature
        self.name = found.member.name
        self.bind = found.member.bind
        self.parameters = signature.parameters if signature else []
        self.steps = signature.shapes.steps if signature else []
        self.layout_of = results.LayoutChooser(found.member.function).layout_of


class LoadedFunction:
    """Imports one function or class of one side. `native/src/callee/` reads these attributes by name."""

    watch_effects = SideEffectFinder
    ending_of = staticmethod(failures.ending_of)
    examine = staticmethod(failures.examine)
    explain = staticmethod(message_of)
    watch_ties = staticmethod(rounding.watch_ties)

    def __init__(self, spec: dict[str, Any], name: str, ranges_file: str) -> None:
        target = Target(spec)
        found = target.find(name)
        signature = Signature(found, name, target.manifest_types.get(name))
        members = signatures_of(found)
        written = [signature.written, *(member.signature.written for member in members if member.signature)]
        if any(inspect.iscoroutinefunction(it) or inspect.isasyncgenfunction(it) for it in written):
            target.preload("asyncio")
        target.complete([found.function])
        self.function = found.function
        self.members = [LoadedMember(member) for member in members]
        self.parameters, self.steps = signature.parameters, signature.shapes.steps
        self.trials = Trials(parameters_of(signature))
        self.sequence_inspector = SequenceInspector(found.function, members)
        self.description = json.dumps(signature.description)
        self.layout_of = results.LayoutChooser(signature.written).layout_of
        self.id_ranges = IdRanges(ranges_file, target.namespace, spec)
        self.extension = spec["extension"] and spec["extension"]["library"]
        self.activate = target.namespace.activate
        self.caches = target.namespace.caches()

    def inspect(
        self, positional: list[Any], keywords: dict[str, Any], values: list[object], has_facets: bool
    ) -> object:
        return inspect_call(self.function, self.trials, Arguments(positional, keywords), values, has_facets)

    @staticmethod
    def promises(
        receiver: object, made: object, arguments: list[object], result: object, error: BaseException | None
    ) -> object:
        ordinary = error if isinstance(error, Exception) else None
        return list(promises_of_member(receiver, made, arguments, CallResult(result, ordinary)).items())

    def try_steps(self, steps: list[tuple[Any, ...]]) -> object:
        return [list(promises.items()) for promises in self.sequence_inspector.promises(steps)]

    def blame(self, member: int, error: BaseException) -> None:
        """Rewords the error for a result that cannot be compared, as that of one member of the class."""
        name = self.members[member].name
        problem = message_of(error).partition(". ")[0].removeprefix("the function ")
        error.args = (
            f"`{name}` {problem}. Let it return a value, or leave it out in the pair's manifest:\n\n"
            f"    [methods]\n    {name.strip('_')} = false",
        )

    def clear_caches(self) -> None:
        for cache in self.caches:
            cache.cache_clear()


def open_function(text: str) -> LoadedFunction:
    spec = json.loads(text)
    with open(spec["side"], "rb") as file:
        return LoadedFunction(json.load(file), spec["function"], spec["id_ranges"])


def open_expressions(text: str) -> Expressions:
    ImportNamespace.leave()
    return Expressions(json.loads(text))


def fork() -> int:
    """Forks for the fork server. `os.fork` also runs the hooks that the interpreter and its libraries need."""
    # The collector then leaves the loaded objects alone, so the child neither scans nor copies their pages.
    gc.freeze()
    return os.fork()
