r"""Translates Python's regular expressions to the syntax of the `regex` crate, so the search can generate matches.

For example, `(?P<n>\d+)\b-` becomes `(?:(?:[\d]){1,})\x{2d}`. A translation may match more than its original does.
"""

from __future__ import annotations

import functools
import importlib
import re
import sys
import warnings
from typing import Any

PARSER = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
CATEGORIES = {"DIGIT": "d", "NOT_DIGIT": "D", "SPACE": "s", "NOT_SPACE": "S", "WORD": "w", "NOT_WORD": "W"}
ASCII_CATEGORIES = {"d": "digit", "D": "^digit", "s": "space", "S": "^space", "w": "word", "W": "^word"}
ANCHORS = {"AT_BEGINNING": "^", "AT_BEGINNING_STRING": "^", "AT_END": "$", "AT_END_STRING": "$"}
SURROGATES = range(0xD800, 0xE000)


class Translation:
    """Walks the tree that `re` parses.

    It drops lookarounds and word boundaries, and a back-reference repeats its group's pattern.
    """

    def __init__(self, pattern: str | bytes, flags: int) -> None:
        parsed = PARSER.parse(pattern, flags)
        self.ascii = not parsed.state.flags & re.UNICODE
        self.groups: dict[int, str] = {}
        # Entries for the dictionary: runs of literal characters, the members of sets and the ends of ranges.
        self.pieces: list[str] = []
        prefix = "(?i)" if parsed.state.flags & re.IGNORECASE else ""
        self.source = prefix + self.sequence(parsed)

    def sequence(self, items: Any) -> str:
        runs = "".join(chr(detail) if code.name == "LITERAL" else "\0" for code, detail in items)
        self.pieces += filter(None, runs.split("\0"))
        return "".join(self.item(code.name, detail) for code, detail in items)

    def item(self, code: str, detail: Any) -> str:
        if code == "LITERAL":
            return escaped(detail)
        if code == "NOT_LITERAL":
            return f"[^{self.member('LITERAL', detail)}]"
        if code == "ANY":
            return "."
        if code == "IN":
            return f"[{''.join(self.member(code.name, detail) for code, detail in detail)}]"
        if code == "BRANCH":
            return f"(?:{'|'.join(map(self.sequence, detail[1]))})"
        if code == "SUBPATTERN":
            self.groups[detail[0]] = f"(?:{self.sequence(detail[3])})"
            return self.groups[detail[0]]
        if code == "ATOMIC_GROUP":
            return self.sequence(detail)
        if code.endswith("REPEAT"):
            least, most, inner = detail
            return f"(?:{self.sequence(inner)}){{{least},{'' if most == PARSER.MAXREPEAT else most}}}"
        if code == "GROUPREF":
            return self.groups.get(detail, "")
        if code == "GROUPREF_EXISTS":
            return f"(?:{self.sequence(detail[1])}|{self.sequence(detail[2] or [])})"
        if code.startswith("ASSERT"):
            # A lookaround is dropped, but its literals still go into `pieces`.
            self.sequence(detail[1])
        return ANCHORS.get(detail.name, "") if code == "AT" else ""

    def member(self, code: str, detail: Any) -> str:
        if code == "NEGATE":
            return "^"
        if code == "CATEGORY":
            letter = CATEGORIES[detail.name.removeprefix("CATEGORY_")]
            return f"[:{ASCII_CATEGORIES[letter]}:]" if self.ascii else f"\\{letter}"
        ends = detail if code == "RANGE" else (detail,)
        self.pieces += map(chr, ends)
        return "-".join(map(escaped, ends))


def escaped(code: int) -> str:
    """Spells a code point for the `regex` crate. That has no surrogates, so the next character stands in for one."""
    character = chr(code)
    if character.isascii() and character.isalnum():
        return character
    return f"\\x{{{SURROGATES.stop if code in SURROGATES else code:x}}}"


@functools.lru_cache(maxsize=1024)
def translate(pattern: str | bytes, flags: int = 0) -> Translation | None:
    """Gives `None` for a pattern that Python refuses."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Translation(pattern, flags)
    except (re.error, ValueError, OverflowError, RecursionError):
        return None
