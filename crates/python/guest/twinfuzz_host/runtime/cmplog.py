"""Logs the operands that built-in functions compare, as cmplog does for `strcmp` in a C fuzzer.

Rewritten code logs its own comparisons, but `text.startswith("v2/")` compares inside C. So a traced call wraps such a
function in one that first logs `text` and `"v2/"` with the relation `PREFIX`. The search then writes the missing
operand into the input.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import TYPE_CHECKING, Any

from ..patterns import translate

if TYPE_CHECKING:
    from twinfuzz_native import Site

# The relations that `Site.log` takes, as `log_related` in `native/src/cmplog.rs` reads them.
EQUAL, PREFIX, SUFFIX, CONTAINS, PATTERN = range(5)

# The methods of `str` and `bytes` that look for their first argument, and where they look.
SEARCHES = {
    **dict.fromkeys(["startswith", "removeprefix", "lstrip"], PREFIX),
    **dict.fromkeys(["endswith", "removesuffix", "rstrip"], SUFFIX),
    **dict.fromkeys(["find", "rfind", "index", "rindex", "count", "replace", "strip"], CONTAINS),
    **dict.fromkeys(["split", "rsplit", "partition", "rpartition"], CONTAINS),
}
# The methods of collections that look for their first argument.
LOOKUPS = {"get", "pop", "setdefault", "index", "count", "remove", "discard", "add", "move_to_end"}
# The position of the subject among a compiled pattern's arguments.
REGEX_SUBJECTS = {
    **dict.fromkeys(["match", "fullmatch", "search", "findall", "finditer", "split"], 0),
    **dict.fromkeys(["sub", "subn"], 1),
}
# A pattern for the text that satisfies each predicate of `str`.
PREDICATES = {
    **dict.fromkeys(["isdigit", "isdecimal", "isnumeric"], r"\d+"),
    "isalpha": r"\p{L}+",
    "isalnum": r"[\p{L}\d]+",
    "isspace": r"\s+",
    "isupper": r"\p{Lu}+",
    "islower": r"\p{Ll}+",
}
JSON_SCALAR = r'(true|false|null|-?[1-9][0-9]?|0\.5|"[a-z_]*")'


def json_around(value: str) -> str:
    """Makes a pattern for JSON that is one level deeper than `value`."""
    member = f'"[a-z_]+":{value}'
    return rf"({JSON_SCALAR}|\[({value}(,{value})?)?\]|\{{{member}(,{member})?\}}|\{{{member}\}})"


# A pattern for text that each parser accepts.
PARSERS = {
    "int": "-?[0-9]+",
    **dict.fromkeys(["float", "Decimal"], r"-?[0-9]+(\.[0-9]+)?"),
    "loads": json_around(json_around(JSON_SCALAR)),
    "b64decode": "([A-Za-z0-9+/]{4})*([A-Za-z][AQgw]==)?",
    "fromhex": "([0-9a-f]{2})+",
    "fromisoformat": "[12][0-9]{3}-(0[1-9]|1[0-2])-[0-2][1-9](T[01][0-9]:[0-5][0-9]:[0-5][0-9])?",
}
ORDERINGS = {"min", "max", "bisect", "bisect_left", "bisect_right"}
WATCHED_NAMES = {*SEARCHES, *LOOKUPS, *REGEX_SUBJECTS, *PREDICATES, *PARSERS, *ORDERINGS}
# At most so many characters of a `strip`, or neighbours in a `min`, are logged.
MAX_PIECES = 8
SECONDS_PER_DAY = 86400


def watch_callee(site: Site, function: Any) -> Any:
    """Gives `function`, or a wrapper that logs its arguments first. The user's own functions are never wrapped."""
    cls = type(function)
    if issubclass(cls, BuiltinFunctionType):
        owner = function.__self__
    elif cls is FunctionType and function.__module__ == "re":
        owner = re
    elif cls is FunctionType and function.__module__ in ("json", "base64"):
        owner = None
    elif cls is type and function.__module__ in ("builtins", "decimal"):
        owner = None
    else:
        return function

    def logging(*arguments: Any, **keywords: Any) -> Any:
        if not (keywords and function.__name__ in ORDERINGS):
            log_call(site, owner, function.__name__, arguments, keywords)
        return function(*arguments, **keywords)

    return logging


def log_call(site: Site, owner: Any, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """Logs what a built-in is about to compare. `owner` is the object or module that it belongs to."""
    cls = type(owner)
    if issubclass(cls, (str, bytes)):
        log_string_method(site, owner, name, arguments)
    elif not arguments:
        return
    elif issubclass(cls, (dict, set, frozenset, list, tuple)):
        if name in LOOKUPS and not (name == "pop" and issubclass(cls, list)):
            site.log(owner, arguments[0], CONTAINS)
    elif name in REGEX_SUBJECTS and (owner is re or cls is re.Pattern):
        pattern, *rest = arguments if owner is re else (owner, *arguments)
        if len(rest) > REGEX_SUBJECTS[name]:
            log_regex(site, pattern, rest[REGEX_SUBJECTS[name]], keywords.get("flags", 0))
    elif name in PARSERS and type(arguments[0]) is str:
        site.log(arguments[0], "[0-9a-f]+" if name == "int" and arguments[1:] == (16,) else PARSERS[name], PATTERN)
    elif name in ("min", "max"):
        values = arguments[0] if len(arguments) == 1 else arguments
        if type(values) in (list, tuple):
            for left, right in zip(values, values[1 : MAX_PIECES + 1]):
                site.log(left, right, EQUAL)
    elif name in ORDERINGS and len(arguments) > 1:
        site.log(arguments[0], arguments[1], CONTAINS)


def log_string_method(site: Site, subject: Any, name: str, arguments: tuple[Any, ...]) -> None:
    if name in PREDICATES:
        site.log(subject, PREDICATES[name], PATTERN)
    elif name in SEARCHES:
        sought = arguments[0] if arguments and arguments[0] is not None else " "
        if name.endswith("strip") and type(sought) in (str, bytes):
            characters = tuple(sought[at : at + 1] for at in range(min(len(sought), MAX_PIECES)))
            for relation in (PREFIX, SUFFIX) if name == "strip" else (SEARCHES[name],):
                site.log(subject, characters, relation)
        else:
            site.log(subject, sought, SEARCHES[name])


def log_regex(site: Site, pattern: Any, subject: object, flags: int) -> None:
    if type(pattern) is re.Pattern:
        pattern, flags = pattern.pattern, pattern.flags
    translated = type(pattern) in (str, bytes) and isinstance(flags, int) and translate(pattern, flags)
    if translated:
        site.log(subject, translated.source, PATTERN)


class WatchedMapping:
    """Stands in for a dict that is about to be subscripted, and logs the key against the dict's keys."""

    __slots__ = ("mapping", "site")

    def __init__(self, site: Site, mapping: dict[Any, Any]) -> None:
        self.site, self.mapping = site, mapping

    def __getitem__(self, key: Any) -> Any:
        self.site.log(self.mapping, key, CONTAINS)
        return self.mapping[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.site.log(self.mapping, key, CONTAINS)
        self.mapping[key] = value

    def __delitem__(self, key: Any) -> None:
        self.site.log(self.mapping, key, CONTAINS)
        del self.mapping[key]


def moment(value: Any) -> object:
    seconds = value.hour * 3600 + value.minute * 60 + value.second
    # The time zone is dropped, since it may be the user's code, which logging must not run.
    return value.toordinal() * SECONDS_PER_DAY + seconds, value.replace(tzinfo=None).isoformat()


def decimal_number(value: Any) -> object:
    with contextlib.suppress(ValueError):
        return float(value)
    return None


class LoggableForms(dict[type, Any]):
    """Maps a type to a function that gives its values as numbers and text for the log, or to `None`."""

    BY_NAME: dict[str, Callable[[Any], object]] = {  # noqa: RUF012
        "datetime.date": lambda value: (value.toordinal(), value.isoformat(), value.year, value.month, value.day),
        "datetime.datetime": moment,
        "datetime.time": lambda value: (value.hour, value.minute, value.second),
        "datetime.timedelta": lambda value: value.days * SECONDS_PER_DAY + value.seconds,
        "decimal.Decimal": decimal_number,
        "builtins.bytearray": bytes,
        "numpy.int64": int,
    }

    def __missing__(self, cls: type) -> object:
        return self.setdefault(cls, self.BY_NAME.get(f"{cls.__module__}.{cls.__name__}"))


LOGGABLE_FORMS = LoggableForms()
