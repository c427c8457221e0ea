"""What the native module calls back."""

from __future__ import annotations

from typing import Any

from .errors import OutOfFuel
from .rounding import track_callee, track_operand, track_operation
from .tracing import STAND_INS, WatchedMapping, watch_callee

__all__ = [
    "STAND_INS",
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
            raise AttributeError(f"there is no field `{name}`, only: {', '.join(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def join_integer(negative: bool, magnitude: bytes) -> int:
    number = int.from_bytes(magnitude, "little")
    return -number if negative else number


def split_integer(number: int) -> tuple[bool, bytes]:
    magnitude = int.__abs__(number)
    return int.__lt__(number, 0), magnitude.to_bytes((magnitude.bit_length() + 7) // 8, "little")


def parse_number(text: str) -> object:
    import decimal
    import fractions

    return fractions.Fraction(text) if "/" in text else decimal.Decimal(text)


def raw_text(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
