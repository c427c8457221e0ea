"""The commands as functions. Their options are the command line's flags."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, TypedDict

from .process import run
from .report import Error, Report
from .targets import Target, word_for

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    time: float
    runs: int
    seed: int
    jobs: int
    fail_fast: bool
    strict: bool
    shard: str
    against: str
    since: str
    baseline: bool
    update_baseline: bool
    python: str | os.PathLike[str]
    solver: str | os.PathLike[str]
    html: str | os.PathLike[str]
    out: str | os.PathLike[str]
    save: bool


def check(*targets: Target, **options: Unpack[Options]) -> Report:
    """Runs the gate on upstream and its port, or on the pairs of these names."""
    __tracebackhide__ = True
    return run("check", words_for(targets), flags_for(options))


def fuzz(*targets: Target, **options: Unpack[Options]) -> Report:
    """Only searches for differences."""
    __tracebackhide__ = True
    return run("fuzz", words_for(targets), flags_for(options))


def prove(*targets: Target, **options: Unpack[Options]) -> Report:
    """Asks an SMT solver whether the sides agree on every input of their domain."""
    __tracebackhide__ = True
    return run("prove", words_for(targets), flags_for(options))


def assert_same(upstream: Target, port: Target, **options: Unpack[Options]) -> None:
    """Fails with a minimal input and both outcomes if the two differ, and also if a part of upstream went uncompared.

    By default, the search is short and the same each time.
    """
    __tracebackhide__ = True
    defaults: Options = {"seed": 1, "jobs": 1, "fail_fast": True, "strict": True}
    if "time" not in options:
        defaults["runs"] = 20_000
    defaults.update(options)
    fuzz(upstream, port, **defaults).assert_pass()


def words_for(targets: tuple[Target, ...]) -> list[str]:
    __tracebackhide__ = True
    words = list(map(word_for, targets))
    if len(words) == 2 and words[0] == words[1]:
        raise Error(
            f"both sides are {words[0]}, which cannot differ from itself. For an inherited method, give the classes"
        )
    return words


def flags_for(options: Options) -> list[str]:
    __tracebackhide__ = True
    flags = []
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"there is no option `{name}`. The options are {', '.join(Options.__annotations__)}")
        flag = f"--{name.replace('_', '-')}"
        if value is not False and value is not None:
            flags.append(flag if value is True else f"{flag}={value}")
    return flags
