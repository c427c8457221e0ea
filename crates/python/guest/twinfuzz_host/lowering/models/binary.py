"""Models that make and change bytes, and of UTF-8."""

from __future__ import annotations

import binascii
from collections.abc import Iterator
from typing import Any

from .numbers import machine_sized
from .primitives import code_of, integers, make, method, model, put, repeated, require, splice
from .sequences import position

UTF8 = ("utf-8", "utf8", "UTF-8")


def byte_of(number: int) -> Any:
    if not 0 <= number <= 255:
        raise ValueError
    return number


@model(bytes)
def bytes_of(source: Any = b"", /) -> Any:
    if isinstance(source, (bytes, bytearray)):
        return make(bytes, source)
    if isinstance(source, int):
        if machine_sized(source) < 0:
            raise ValueError
        return repeated(b"\0", source + 0)
    require(isinstance(source, (list, tuple, range, Iterator)))
    return checked_bytes(source)


def checked_bytes(numbers: Any) -> Any:
    return make(bytes, [byte_of(number) for number in numbers])


@model(bytearray)
def bytearray_of(source: Any = b"", /) -> Any:
    return make(bytearray, bytes_of(source))


@method("append", bytearray)
def append_byte(data: Any, byte: int, /) -> None:
    splice(data, None, None, (byte_of(byte),))


@method("extend", bytearray)
def extend_bytes(data: Any, more: Any, /) -> None:
    require(not isinstance(more, int))
    splice(data, None, None, bytes_of(more))


@method("__iadd__", bytearray)
def extended_bytes(data: Any, more: bytes | bytearray) -> Any:
    splice(data, None, None, more)
    return data


@method("__setitem__", bytearray)
def set_byte(data: Any, index: int, byte: int) -> None:
    if not -(2**63) <= index < 2**63:
        raise IndexError
    checked = byte_of(byte)
    put(data, position(data, index), checked)


@method("encode", str)
def encode(text: str, /, encoding: str = "utf-8") -> Any:
    require(encoding in UTF8 or encoding == "ascii")
    if encoding == "ascii" and not text.isascii():
        raise UnicodeEncodeError  # type: ignore[call-arg]
    return utf8_of(text)


def utf8_of(text: str) -> Any:
    data = []
    for character in text:
        code = code_of(character)
        if code < 0x80:
            data += [code]
        elif code < 0x800:
            data += [0xC0 + code // 64, 0x80 + code % 64]
        elif 0xD800 <= code < 0xE000:
            raise UnicodeEncodeError  # type: ignore[call-arg]
        elif code < 0x10000:
            data += [0xE0 + code // 4096, 0x80 + code // 64 % 64, 0x80 + code % 64]
        else:
            data += [0xF0 + code // 262144, 0x80 + code // 4096 % 64, 0x80 + code // 64 % 64, 0x80 + code % 64]
    return make(bytes, data)


@method("decode", bytes, bytearray)
def decode(data: Any, /, encoding: str = "utf-8", errors: str = "strict") -> Any:
    require(
        errors in ("strict", "ignore", "replace") and (encoding in UTF8 or (encoding == "ascii" and errors == "strict"))
    )
    if encoding == "ascii" and not make(bytes, data).isascii():
        raise UnicodeDecodeError  # type: ignore[call-arg]
    return from_utf8(data, errors == "strict", [0xFFFD] if errors == "replace" else [])


def from_utf8(data: Any, is_strict: bool, replacement: Any) -> Any:
    """Decodes UTF-8. The start of a sequence, as far as it is valid, counts as one error."""
    codes, errors = [], 0
    # How many bytes the present character lacks, and the range of the next of them.
    code, missing, low, high = 0, 0, 0x80, 0xBF
    for byte in data:
        if missing > 0 and low <= byte <= high:
            code, missing, low, high = code * 64 + byte % 64, missing - 1, 0x80, 0xBF
            if missing == 0:
                codes.append(code)
            continue
        if missing > 0:
            codes, errors, missing = codes + replacement, errors + 1, 0
        if byte < 0x80:
            codes.append(byte)
        elif 0xC2 <= byte <= 0xF4:
            missing = 1 if byte < 0xE0 else 2 if byte < 0xF0 else 3
            code = byte % 32 if byte < 0xE0 else byte % 16
            low = 0xA0 if byte == 0xE0 else 0x90 if byte == 0xF0 else 0x80
            high = 0x9F if byte == 0xED else 0x8F if byte == 0xF4 else 0xBF
        else:
            codes, errors = codes + replacement, errors + 1
    if is_strict and errors + missing > 0:
        raise UnicodeDecodeError  # type: ignore[call-arg]
    return make(str, codes + replacement if missing > 0 else codes)


@model(binascii.crc_hqx)
def crc_hqx(data: bytes | bytearray, start: int, /) -> Any:
    crc = start & 0xFFFF
    for byte in data:
        crc ^= byte << 8
        for _ in integers(0, 8):
            crc = ((crc << 1) ^ 0x1021 if crc & 0x8000 else crc << 1) & 0xFFFF
    return crc
