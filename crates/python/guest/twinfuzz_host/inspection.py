"""Finds what a call does that its outcome may not show: changes to its arguments, and private state in its result.

`gate/omissions/state.rs` reads the findings, and makes a gap of each that the run did not compare.
"""

from __future__ import annotations

from collections import abc
from typing import Any

from .facets import SPECIAL_METHODS
from .forms import Form
from .objects import objects_in, snapshot
from .promises import Arguments, Observer, call
from .records import is_foreign
from .state import attributes_of, names_read_by, public_methods, public_properties


def hidden_attributes(value: object, readers: list[str]) -> dict[str, Any]:
    """The private attributes that neither a public property nor one of `readers` shows."""
    kind = type(value)
    if is_foreign(kind) or isinstance(value, (type, abc.Iterator)):
        return {}
    shown = names_read_by(kind, [*public_properties(kind), *readers])
    attributes = attributes_of(value).items()
    return {name: part for name, part in attributes if name[0] == "_" and not name.endswith("__") and name not in shown}


def hidden_state(root: object) -> dict[tuple[int, str], object]:
    """A snapshot of each hidden attribute in a value, by its object and its name."""
    return {
        (id(value), f"{type(value).__name__}.{name}"): snapshot(part)
        for value in objects_in(root)
        for name, part in hidden_attributes(value, []).items()
    }


class Inspection:
    """It is made just before the call."""

    def __init__(self, arguments: list[object], has_facets: bool) -> None:
        self.arguments = arguments
        self.before = [(snapshot(argument), hidden_state(argument)) for argument in arguments]
        self.result_readers = [*SPECIAL_METHODS, "__eq__"] if has_facets else []

    def findings(self, result: object) -> list[tuple[str, int, str]]:
        """Each is a kind, the position of a parameter, and a name."""
        found = []
        returned = list(objects_in(result))
        for position, (argument, (whole, hidden)) in enumerate(zip(self.arguments, self.before)):
            if snapshot(argument) != whole:
                is_returned = any(value is argument for value in returned)
                found.append(("changed and returned" if is_returned else "changed", position, ""))
            after = hidden_state(argument)
            changed = [key[1] for key, state in hidden.items() if after.get(key, state) != state]
            found += [("changed privately", position, name) for name in changed]
        for value in returned:
            kind = type(value)
            hidden_names = hidden_attributes(value, self.result_readers).keys()
            readers = [name for name in public_methods(kind) if hidden_names & names_read_by(kind, [name])]
            found += [("hidden in result", 0, f"{kind.__name__}.{name}") for name in readers]
        return list(dict.fromkeys(found))


def inspect_call(
    function: Any, forms: dict[str, list[Form]], arguments: Arguments, values: list[object], has_facets: bool
) -> tuple[list[tuple[str, int, str]], list[tuple[str, list[str]]]]:
    """Makes the call, and gives its findings and, between two Python sides, its promises.

    `values` has the argument of each parameter, or `None` where it is left out.
    """
    inspection = Inspection(values, has_facets)
    observer = Observer(function, arguments, forms) if has_facets else None
    # A call that fails may have changed its arguments too.
    ending = call(function, arguments)
    findings = inspection.findings(ending.result)
    return findings, list(observer.promises(ending).items()) if observer else []
