"""The exceptions that this package raises, and the wording of failures for the user."""

from __future__ import annotations

import os

# The folder that holds this package. Code in it is neither rewritten nor shown in tracebacks.
GUEST_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
MAX_SHOWN_FRAMES = 12
MAX_SHOWN_NAMES = 20


class SetupError(Exception):
    """A fault in the user's set-up. The message says what to do."""


class Unsupported(BaseException):
    """The function gave a result that cannot be compared.

    It is no `Exception`, so it never passes for an error of the function's own.
    """


class OutOfFuel(BaseException):
    """Ends a call that has hit more sites than it was allowed, as a mutant with an endless loop does."""


def printable(text: str) -> str:
    """Escapes lone surrogates, which neither UTF-8 nor twinfuzz's JSON reader accepts."""
    return text.encode("utf-8", "backslashreplace").decode()


def message_of(error: BaseException) -> str:
    try:
        return printable(str(error))
    except BaseException:
        return "<its message could not be made>"


def display_path(path: str, root: str) -> str:
    """Gives a path from the project's root if it is inside, and otherwise leaves it absolute."""
    return os.path.relpath(path, root) if path.startswith(os.path.join(root, "")) else path


def users_traceback(error: BaseException, root: str) -> str:
    """Formats the lines that led to an error, without twinfuzz's and importlib's."""
    import traceback

    places = [(frame.filename, frame.lineno, frame.line) for frame in traceback.extract_tb(error.__traceback__)]
    message = message_of(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1, (error.text or "").strip()))
        message = error.msg
    hidden = (GUEST_FOLDER, "<frozen", os.path.join(os.path.dirname(os.__file__), "importlib"))
    lines = [
        f"  {display_path(path, root)}:{number}: {line or ''}".rstrip(": ")
        for path, number, line in places
        if not path.startswith(hidden) and not (isinstance(error, SyntaxError) and path.endswith("/ast.py"))
    ]
    lines = [*lines[-MAX_SHOWN_FRAMES:], f"  {type(error).__name__}: {message}"]
    return printable("\n".join(lines))


def suggestion(name: str, names: list[str]) -> str:
    """Proposes the nearest of `names` for a misspelt `name`, or lists them if none is near."""
    import difflib

    nearest = difflib.get_close_matches(name, names, 1)
    if nearest:
        return f"Did you mean `{nearest[0]}`?"
    if not names:
        return "It has none."
    more = ", …" if len(names) > MAX_SHOWN_NAMES else ""
    return f"It has: {', '.join(names[:MAX_SHOWN_NAMES])}{more}."
