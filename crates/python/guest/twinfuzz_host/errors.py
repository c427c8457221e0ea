"""Failures, and how they are told to the user."""

from __future__ import annotations

import os

OUR_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Refusal(Exception):
    """A fault in the user's set-up. The message says what to do."""


class Unsupported(BaseException):
    """A result that cannot be compared."""


class OutOfFuel(BaseException):
    """Ends a mutant that runs for too long."""


def printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def message_of(error: BaseException) -> str:
    try:
        return printable(str(error))
    except BaseException:
        return "<its message could not be made>"


def shown(path: str, root: str) -> str:
    return os.path.relpath(path, root) if path.startswith(os.path.join(root, "")) else path


def users_traceback(error: BaseException, root: str) -> str:
    """The lines that led to an error, without twinfuzz's and importlib's."""
    import traceback

    places = [(frame.filename, frame.lineno, frame.line) for frame in traceback.extract_tb(error.__traceback__)]
    message = message_of(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1, (error.text or "").strip()))
        message = error.msg
    hidden = (OUR_FOLDER, "<frozen", os.path.join(os.path.dirname(os.__file__), "importlib"))
    lines = [
        f"  {shown(path, root)}:{number}: {line or ''}".rstrip(": ")
        for path, number, line in places
        if not path.startswith(hidden) and not (isinstance(error, SyntaxError) and path.endswith("/ast.py"))
    ]
    lines = [*lines[-12:], f"  {type(error).__name__}: {message}"]
    return printable("\n".join(lines))


def suggestion(name: str, names: list[str]) -> str:
    import difflib

    nearest = difflib.get_close_matches(name, names, 1)
    if nearest:
        return f"Did you mean `{nearest[0]}`?"
    return f"It has: {', '.join(names[:20])}{', …' * (len(names) > 20)}." if names else "It has none."
