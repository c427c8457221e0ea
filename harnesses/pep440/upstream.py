"""Versions and specifiers, by PyPI's packaging."""

from packaging.specifiers import Specifier
from packaging.version import Version


def normalize(version: str) -> str:
    return str(Version(version))


def compare(a: str, b: str) -> int:
    first, second = Version(a), Version(b)
    return (first > second) - (first < second)


def contains(specifier: str, version: str) -> bool:
    return Specifier(specifier).contains(Version(version), prereleases=True)
