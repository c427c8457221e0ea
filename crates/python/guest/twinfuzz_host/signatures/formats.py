"""Parses and shows the types that cross the wire as text, such as dates, decimals and addresses."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..introspection import mro_names

DURATION = re.compile(r"(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d+))?S)?)?")


class Format(NamedTuple):
    # The format as `twinfuzz_value::TextFormat` names it, or `None` for any text.
    name: str | None
    parse: Callable[[Any, str], object]
    show: Callable[[Any], object]


def construct(cls: Any, text: str) -> object:
    return cls(text)


def parse_moment(cls: Any, text: str) -> object:
    # Before Python 3.11, `fromisoformat` takes no `Z` and only three or six decimals.
    text = re.sub(r"\.(\d+)", lambda found: "." + found[1].ljust(6, "0")[:6], text)
    return cls.fromisoformat(re.sub("Z$", "+00:00", text))


def show_moment(value: Any) -> object:
    return value.isoformat()


def parse_duration(cls: Any, text: str) -> object:
    found = DURATION.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is no ISO 8601 duration")
    sign, *whole, fraction = found.groups("")
    units = {unit: int(number or 0) for unit, number in zip(("weeks", "days", "hours", "minutes", "seconds"), whole)}
    duration = cls(**units, microseconds=int(fraction.ljust(6, "0")[:6]))
    return -duration if sign else duration


def show_duration(value: Any) -> object:
    """Writes a `timedelta` in ISO 8601, as in `-P1DT0.5S`."""
    size = abs(value)
    seconds = f"{size.seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    sign = "-" if value.days < 0 else ""
    days = f"{size.days}D" if size.days else ""
    time = f"T{seconds}S" if seconds != "0" or not size.days else ""
    return f"{sign}P{days}{time}"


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


def format_of(cls: type) -> Format | None:
    return next((FORMATS[name] for name in mro_names(cls) if name in FORMATS), None)


def shared_format(classes: list[Any]) -> str | None:
    """Gives the format of a union whose members are all the same text: either kind of address, or `str | Path`."""
    if not all(isinstance(cls, type) for cls in classes):
        return None
    names = {found.name if (found := format_of(cls)) else mro_names(cls)[0] for cls in classes}
    if names == {"ipv4", "ipv6"}:
        return "ip"
    return "path" if names and names <= {"path", "builtins.str", "os.PathLike"} else None


def first_of(classes: list[Any], text: str) -> object:
    """Builds an instance of the first class that accepts the text."""
    for cls in classes[:-1]:
        try:
            return cls(text)
        except (ValueError, TypeError):
            continue
    return classes[-1](text)
