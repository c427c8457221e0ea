"""Watches a call that a module of the user's makes on import only for its effect, such as `yaml.add_constructor(…)`.

If the call goes to a library that both sides share, what it changes there becomes a setting of the side that made it.
`settings.py` then swaps it in and out with that side.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ..introspection import UNSET
from ..origins import STANDARD_ALGORITHMS, ModuleOrigin, is_under, location_of, origin_of, package_of
from .sharing import is_always_shared, is_users_module
from .snapshot import MutablePart, Snapshot, flatten_pairs, keeps_state


def changed_entries(part: MutablePart, before: list[Any]) -> tuple[Callable[[], Any], Callable[[Any], None], Any]:
    """Gives a getter and a setter for the entries that have changed, and their old values.

    The other entries stay shared.
    """

    def entries(held: list[Any]) -> dict[Any, Any]:
        return dict(zip(held[::2], held[1::2]))

    def get() -> dict[Any, Any]:
        now = entries(part.read())
        return {key: now.get(key, UNSET) for key in keys}

    def put(values: dict[Any, Any]) -> None:
        part.write(flatten_pairs(item for item in {**entries(part.read()), **values}.items() if item[1] is not UNSET))

    old, new = entries(before), entries(part.read())
    keys = [key for key in {**old, **new} if old.get(key, UNSET) is not new.get(key, UNSET)]
    return get, put, {key: old.get(key, UNSET) for key in keys}


def shared_package_of(function: object) -> str | None:
    """Names the library that defines a function, if both sides share it and it may keep state that matters."""
    home = getattr(function, "__module__", None)
    path = location_of(sys.modules.get(home)) if isinstance(home, str) else None
    if not isinstance(home, str) or not path or origin_of(path) is ModuleOrigin.USER:
        return None
    can_matter = keeps_state(home, path) or is_under(home, STANDARD_ALGORITHMS)
    return package_of(home) if can_matter and is_always_shared(package_of(home)) else None


class ImportCallWatcher:
    """Rewritten code holds the one instance as a constant."""

    def __init__(self) -> None:
        # Takes a setting's getter, its setter and its value for the other side. `importing/loader.py` provides it.
        self.keep: Callable[[Any, Any, Any], None] = lambda *_: None

    @contextlib.contextmanager
    def watch(self, caller: str, function: object, *arguments: object) -> Iterator[None]:
        package = shared_package_of(function) if is_users_module(caller, sys.modules.get(caller)) else None
        snapshot = package and Snapshot([function, *arguments], lambda module, _: package_of(module) == package)
        loaded = set(sys.modules)
        yield
        # What a part of the library does as it loads is for both sides, since it will not load again.
        if snapshot and all(package_of(name) != package for name in sys.modules.keys() - loaded):
            for part, before in snapshot.changes():
                self.keep(*changed_entries(part, before) if part.is_keyed else (part.read, part.write, before))


IMPORT_CALL_WATCHER = ImportCallWatcher()
