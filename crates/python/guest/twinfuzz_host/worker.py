"""What `mod.rs` calls in a worker. An exception's text is a message for the user."""

from __future__ import annotations

import gc
import inspect
import json
import os
from typing import Any

from . import failures, results, rounding
from .errors import message_of
from .expressions import Expressions
from .inspection import inspect_call
from .ledger import Ledger
from .promises import Arguments
from .signature import Signature
from .target import Target
from .world import World


class Opened:
    """One function, as `function.rs` needs it."""

    ending_of = staticmethod(failures.ending_of)
    examine = staticmethod(failures.examine)
    explain = staticmethod(message_of)
    watch_ties = staticmethod(rounding.watch_ties)

    def __init__(self, spec: dict[str, Any], name: str, ledger: str) -> None:
        target = Target(spec)
        found = target.find(name)
        signature = Signature(found, name)
        if inspect.iscoroutinefunction(signature.written) or inspect.isasyncgenfunction(signature.written):
            target.preload("asyncio")
        target.complete([found.function])
        self.function = found.function
        self.parameters, self.steps = signature.parameters, signature.shapes.steps
        self.forms = {parameter.name: forms for parameter, forms in zip(signature.given, signature.forms)}
        self.description = json.dumps(signature.description)
        self.layout_of = results.Results(signature.written).layout_of
        self.ledger = Ledger(ledger, target.world, spec)
        self.extension = spec["extension"] and spec["extension"]["library"]
        self.activate = target.world.activate
        self.caches = target.world.caches()

    def inspect(
        self, positional: list[Any], keywords: dict[str, Any], values: list[object], has_facets: bool
    ) -> object:
        return inspect_call(self.function, self.forms, Arguments(positional, keywords), values, has_facets)

    def forget(self) -> None:
        for cache in self.caches:
            cache.cache_clear()


def open_function(text: str) -> Opened:
    spec = json.loads(text)
    with open(spec["side"], "rb") as file:
        return Opened(json.load(file), spec["function"], spec["ledger"])


def open_expressions(text: str) -> Expressions:
    World.leave()
    return Expressions(json.loads(text))


def fork() -> int:
    # The collector then leaves the loaded objects alone, so the child neither scans nor copies their pages.
    gc.freeze()
    return os.fork()
