"""The Python functions and classes that the native module calls back. `native/src/hooks.rs` takes them by name."""

from __future__ import annotations

from typing import Any

from ..errors import OutOfFuel
from .cmplog import LOGGABLE_FORMS, WatchedMapping, watch_callee
from .rounding import track_callee, track_operand, track_operation

__all__ = [
    "LOGGABLE_FORMS",
    "Fields",
    "OutOfFuel",
    "WatchedMapping",
    "join_integer",
    "parse_number",
    "raw_text",
    "split_integer",
    "track_callee",
    "track_operand",
    "track_operation",
    "watch_callee",
]


class Fields(dict[str, Any]):
    """A record of no known class. Its fields are both keys and attributes, and hide a dict's methods."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name in self:
            return self[name]
        try:
            return dict.__getattribute__(self, name)
        except AttributeError:
            # In a sequence of calls, `input.size` is short for `input.new.size`.
            if list(self) == ["new", "calls"] and isinstance(self["new"], Fields) and name in self["new"]:
                return self["new"][name]
            raise AttributeError(f"there is no field `{name}`, only: {', '.join(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def join_integer(negative: bool, magnitude: bytes) -> int:
    """Builds an integer too large for 64 bits from the wire's sign and little-endian magnitude."""
    number = int.from_bytes(magnitude, "little")
    return -number if negative else number


def split_integer(number: int) -> tuple[bool, bytes]:
    """Undoes `join_integer`, and runs no method that a subclass overrides."""
    magnitude = int.__abs__(number)
    return int.__lt__(number, 0), magnitude.to_bytes((magnitude.bit_length() + 7) // 8, "little")


def parse_number(text: str) -> object:
    """Reads an exact number that has come from the wire without a type."""
    import decimal
    import fractions

    return fractions.Fraction(text) if "/" in text else decimal.Decimal(text)


def raw_text(text: str) -> bytes:
    """Encodes text that has lone surrogates, which UTF-8 proper refuses."""
    return text.encode("utf-8", "surrogatepass")
