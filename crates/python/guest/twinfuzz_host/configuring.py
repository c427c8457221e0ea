"""Watches a call that a module of the user's makes on import only for its effect, such as `yaml.add_constructor(…)`.

If it goes to a library that both sides share, what it changes there becomes a setting of the side that made it.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .origins import STANDARD_ALGORITHMS, Origin, is_under, location_of, origin_of, package_of
from .sharing import is_always_shared, is_users
from .snapshot import Part, Snapshot, flat, keeps_state

UNSET = object()


def changed_entries(part: Part, before: list[Any]) -> tuple[Callable[[], Any], Callable[[Any], None], Any]:
    """How to get and set the entries that have changed, and their old values. The others stay shared."""

    def entries(held: list[Any]) -> dict[Any, Any]:
        return dict(zip(held[::2], held[1::2]))

    def get() -> dict[Any, Any]:
        now = entries(part.read())
        return {key: now.get(key, UNSET) for key in keys}

    def put(values: dict[Any, Any]) -> None:
        part.write(flat(item for item in {**entries(part.read()), **values}.items() if item[1] is not UNSET))

    old, new = entries(before), entries(part.read())
    keys = [key for key in {**old, **new} if old.get(key, UNSET) is not new.get(key, UNSET)]
    return get, put, {key: old.get(key, UNSET) for key in keys}


def shared_package_of(function: object) -> str | None:
    home = getattr(function, "__module__", None)
    path = location_of(sys.modules.get(home)) if isinstance(home, str) else None
    if not isinstance(home, str) or not path or origin_of(path) is Origin.USER:
        return None
    can_matter = keeps_state(home, path) or is_under(home, STANDARD_ALGORITHMS)
    return package_of(home) if can_matter and is_always_shared(package_of(home)) else None


class Configuring:
    """Rewritten code holds it as a constant."""

    def __init__(self) -> None:
        # Takes a setting's getter, its setter and its value for the other side. `world.py` provides it.
        self.keep: Callable[[Any, Any, Any], None] = lambda *_: None

    @contextlib.contextmanager
    def watch(self, caller: str, function: object, *arguments: object) -> Iterator[None]:
        package = shared_package_of(function) if is_users(caller, sys.modules.get(caller)) else None
        snapshot = package and Snapshot([function, *arguments], lambda module, _: package_of(module) == package)
        loaded = set(sys.modules)
        yield
        # What a part of the library does as it loads is for both sides, since it will not load again.
        if snapshot and all(package_of(name) != package for name in sys.modules.keys() - loaded):
            for part, before in snapshot.changes():
                self.keep(*changed_entries(part, before) if part.is_keyed else (part.read, part.write, before))


CONFIGURING = Configuring()
