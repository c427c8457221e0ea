"""Finds what a call does that its outcome may not show: changes to its arguments, and private state in its result.

The engine's gate reads the findings, and makes a gap of each that the run did not compare.
"""

from __future__ import annotations

from collections import abc
from typing import Any

from ..introspection import is_private
from ..outcomes.facets import SPECIAL_METHODS
from ..signatures.members import attributes_of, names_read_by, public_methods
from .calls import Arguments, call_and_drain
from .objects import facts_of, fingerprint, objects_in
from .promises import PromiseFinder
from .trials import Trials


def hidden_attributes(value: object, readers: list[str]) -> dict[str, Any]:
    """Gives the private attributes that neither a public property nor one of `readers` shows."""
    cls: Any = type(value)
    facts = facts_of(cls)
    if facts.is_platform or isinstance(value, (type, abc.Iterator)):
        return {}
    private = {name: part for name, part in attributes_of(value).items() if is_private(name)}
    shown = names_read_by(cls, [*facts.properties, *readers]) if private else set()
    return {name: part for name, part in private.items() if name not in shown}


def hidden_state(root: object) -> dict[tuple[int, str], object]:
    """Gives a fingerprint of each hidden attribute in a value, by its object and its name."""
    return {
        (id(value), f"{type(value).__name__}.{name}"): fingerprint(part)
        for value in objects_in(root)
        for name, part in hidden_attributes(value, []).items()
    }


class SideEffectFinder:
    """Fingerprints the arguments, so it must be made just before the call."""

    def __init__(self, arguments: list[object], has_facets: bool) -> None:
        self.arguments = arguments
        self.before = [(fingerprint(argument), hidden_state(argument)) for argument in arguments]
        self.result_readers = [*SPECIAL_METHODS, "__eq__"] if has_facets else []

    def findings(self, result: object) -> list[tuple[str, int, str]]:
        """Compares the arguments with their fingerprints.

        Each finding is a kind, the position of a parameter, and a name.
        """
        found = []
        returned = list(objects_in(result))
        for position, (argument, (whole, hidden)) in enumerate(zip(self.arguments, self.before)):
            if fingerprint(argument) != whole:
                is_returned = any(value is argument for value in returned)
                found.append(("changed and returned" if is_returned else "changed", position, ""))
            after = hidden_state(argument) if hidden else {}
            changed = [key[1] for key, state in hidden.items() if after.get(key, state) != state]
            found += [("changed privately", position, name) for name in changed]
        for value in returned:
            cls = type(value)
            hidden_names = hidden_attributes(value, self.result_readers).keys()
            if not hidden_names:
                continue
            readers = [name for name in public_methods(cls) if hidden_names & names_read_by(cls, [name])]
            found += [("hidden in result", 0, f"{cls.__name__}.{name}") for name in readers]
        return list(dict.fromkeys(found))


def inspect_call(
    function: Any, trials: Trials, arguments: Arguments, values: list[object], has_facets: bool
) -> tuple[list[tuple[str, int, str]], list[tuple[str, list[str]]]]:
    """Makes the call, and gives its findings and, between two Python sides, its promises.

    `values` has the argument of each parameter, or `None` where it is left out.
    """
    side_effects = SideEffectFinder(values, has_facets)
    promise_finder = PromiseFinder(function, arguments, trials) if has_facets else None
    # A call that fails may have changed its arguments too.
    call_result = call_and_drain(function, arguments)
    findings = side_effects.findings(call_result.result)
    return findings, list(promise_finder.promises(call_result).items()) if promise_finder else []
