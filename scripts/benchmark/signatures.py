"""Reads the signature of `run` in a Rust file, which is all that a peer's harness is told about a case."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

INTEGER = re.compile(r"([iu])(8|16|32|64|128|size)")
MAPS = ("BTreeMap", "HashMap")
BUILT_IN = ("bool", "char", "f64", "String", "Vec", "Option", "Result", *MAPS)


@dataclass(frozen=True)
class Type:
    """A Rust type in its owned form."""

    kind: str  # "integer", "bytes", "tuple", "struct", "enum" or one of BUILT_IN
    rust: str
    parts: tuple[Type, ...] = ()  # its type arguments, items or fields
    names: tuple[str, ...] = ()  # of its fields or variants

    @property
    def bits(self) -> int:
        return int(self.rust[1:].replace("size", "64"))

    @property
    def signed(self) -> bool:
        return self.rust.startswith("i")

    def walk(self) -> Iterator[Type]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Signature:
    parameters: Type  # a tuple, with names
    borrowed: tuple[bool, ...]
    returned: Type


def signature_of(source: str) -> Signature:
    source = re.sub(r"//.*", "", source)
    found = re.search(r"pub fn run\((.*?)\)\s*->(.*?)\{", source, re.DOTALL)
    if not found:
        raise ValueError("there is no `pub fn run` that returns a value")
    names, texts = zip(*named(found[1]))
    parameters = Type("tuple", "", tuple(parse(text, source) for text in texts), names)
    return Signature(parameters, tuple(text.startswith("&") for text in texts), parse(found[2], source))


def parse(text: str, source: str) -> Type:
    text = text.strip().removeprefix("&")
    if text == "str":
        return Type("String", "String")
    if text in ("[u8]", "Vec<u8>"):
        return Type("bytes", "Vec<u8>")
    if text.startswith("["):
        return parse(f"Vec<{text[1:-1]}>", source)
    if text.startswith("("):
        return Type("tuple", text, tuple(parse(item, source) for item in split(text[1:-1])))
    if INTEGER.fullmatch(text):
        return Type("integer", text)
    name, _, arguments = text.removesuffix(">").partition("<")
    if name in BUILT_IN:
        # Errors are not compared, so the second argument of a Result can be any type.
        items = split(arguments)[:1] if name == "Result" else split(arguments)
        return Type(name, text, tuple(parse(item, source) for item in items))
    found = re.search(rf"pub (struct|enum) {re.escape(text)} \{{(.*?)\}}", source, re.DOTALL)
    if found and found[1] == "struct":
        names, texts = zip(*named(found[2]))
        return Type("struct", text, tuple(parse(field, source) for field in texts), names)
    if found and all(variant.isidentifier() for variant in split(found[2])):
        return Type("enum", text, names=tuple(split(found[2])))
    raise ValueError(f"the peers' harnesses do not support the type {text}")


def named(text: str) -> list[tuple[str, str]]:
    """The name and the type of each parameter or field."""
    halves = (item.split(":", 1) for item in split(text))
    return [(name.split()[-1], rest.strip()) for name, rest in halves]


def split(text: str) -> list[str]:
    """Splits at the commas that are outside all brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "<([") - (character in ">)]")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]
