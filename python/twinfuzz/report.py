"""What a run found: the main fields of the JSON report, with types."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["pass", "weak", "differ", "error"]


class Error(Exception):
    """twinfuzz could not be run, or gave no report."""


@dataclass(frozen=True)
class Difference:
    """An input, keyed by parameter, with each side's outcome. All are in the JSON report's form."""

    input: dict[str, Any]
    upstream: dict[str, Any]
    port: dict[str, Any] | None


@dataclass(frozen=True)
class Proof:
    status: Literal["proved", "refuted", "bounded", "unknown", "unsupported"]
    message: str


@dataclass(frozen=True)
class Pair:
    name: str
    verdict: Verdict
    differences: list[Difference]
    # Both are lists of ids.
    survivors: list[str]
    gaps: list[str]
    # Only `prove` gives one.
    proof: Proof | None = None

    @classmethod
    def from_json(cls, pair: dict[str, Any]) -> Pair:
        return cls(
            pair["name"],
            pair["verdict"],
            [Difference(it["input"], it["upstream"], it.get("port")) for it in pair["differences"]],
            [survivor["id"] for survivor in pair["survivors"]],
            [gap["id"] for gap in pair["gaps"]],
            Proof(pair["proof"]["status"], pair["proof"]["message"]) if "proof" in pair else None,
        )


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    pairs: list[Pair] = field(repr=False)
    # The findings of the pairs that did not pass, as the terminal shows them.
    text: str = field(repr=False)
    json: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        """Only `pass` is true, so that `assert check(…)` cannot pass by mistake."""
        return self.verdict == "pass"

    def assert_pass(self) -> None:
        __tracebackhide__ = True
        if not self:
            raise AssertionError(self.text)
