"""Types that travel as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

DURATION = re.compile(r"(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d+))?S)?)?")


class Format(NamedTuple):
    # As `TextFormat` names it; `None` for any text.
    name: str | None
    parse: Callable[[Any, str], object]
    show: Callable[[Any], object]


def construct(kind: Any, text: str) -> object:
    return kind(text)


def parse_moment(kind: Any, text: str) -> object:
    # Before Python 3.11, `fromisoformat` takes no `Z` and only three or six decimals.
    text = re.sub(r"\.(\d+)", lambda found: "." + found[1].ljust(6, "0")[:6], text)
    return kind.fromisoformat(re.sub("Z$", "+00:00", text))


def show_moment(value: Any) -> object:
    return value.isoformat()


def parse_duration(kind: Any, text: str) -> object:
    found = DURATION.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is no ISO 8601 duration")
    sign, *whole, fraction = found.groups("")
    units = {unit: int(number or 0) for unit, number in zip(("weeks", "days", "hours", "minutes", "seconds"), whole)}
    duration = kind(**units, microseconds=int(fraction.ljust(6, "0")[:6]))
    return -duration if sign else duration


def show_duration(value: Any) -> object:
    size = abs(value)
    seconds = f"{size.seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    time = f"T{seconds}S" if seconds != "0" or not size.days else ""
    return f"{'-' * (value.days < 0)}P{f'{size.days}D' if size.days else ''}{time}"


def show_decimal(value: Any) -> object:
    return str(value) if value.is_finite() else float("nan" if value.is_nan() else value)


NUMBERS = ("decimal", "fraction")
FORMATS = {
    "decimal.Decimal": Format("decimal", construct, show_decimal),
    "fractions.Fraction": Format("fraction", construct, str),
    "datetime.datetime": Format("datetime", parse_moment, show_moment),
    "datetime.date": Format("date", parse_moment, show_moment),
    "datetime.time": Format("time", parse_moment, show_moment),
    "datetime.timedelta": Format("duration", parse_duration, show_duration),
    "uuid.UUID": Format("uuid", construct, str),
    "ipaddress.IPv4Address": Format("ipv4", construct, str),
    "ipaddress.IPv6Address": Format("ipv6", construct, str),
    "ipaddress.IPv4Network": Format(None, construct, str),
    "ipaddress.IPv6Network": Format(None, construct, str),
    "pathlib.PurePath": Format("path", construct, str),
}


def lineage(kind: type) -> list[str]:
    """The names of a class and its bases, so that no module is imported only to test for it."""
    return [f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in kind.__mro__]


def format_of(kind: type) -> Format | None:
    return next((FORMATS[name] for name in lineage(kind) if name in FORMATS), None)


def shared_format(kinds: list[Any]) -> str | None:
    """The format of a union whose members are all the same text: either address, or `str | Path`."""
    if not all(isinstance(kind, type) for kind in kinds):
        return None
    names = {found.name if (found := format_of(kind)) else lineage(kind)[0] for kind in kinds}
    if names == {"ipv4", "ipv6"}:
        return "ip"
    return "path" if names and names <= {"path", "builtins.str", "os.PathLike"} else None


def first_of(kinds: list[Any], text: str) -> object:
    for kind in kinds[:-1]:
        try:
            return kind(text)
        except (ValueError, TypeError):
            continue
    return kinds[-1](text)
