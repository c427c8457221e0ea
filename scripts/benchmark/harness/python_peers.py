"""The Atheris and Hypothesis peers: `python_peers.py PEER CASE VARIANT ARGUMENT...`.

They take libFuzzer's `-seed=N` or a file to replay, leave a find in the file `input`, and then exit with a failure.
The peer `witness` replays the witness of a `case.json`.
"""

import importlib
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import clock
import ports
from signatures import MAPS, Type, signature_of

HANG_SECONDS = 2
LONGEST_INNER_TEXT = 64


def reader(of: Type, upstream: ModuleType, last: bool = False) -> Callable[[Any], Any]:
    """Reads a value from a FuzzedDataProvider. The last text or bytes of an input take all that is left."""

    def length(data: Any) -> Any:
        return data.remaining_bytes() if last else data.ConsumeIntInRange(0, LONGEST_INNER_TEXT)

    def items(data: Any) -> list[Any]:
        found = []
        while data.remaining_bytes() and data.ConsumeBool():
            found.append(parts[0](data) if of.kind == "Vec" else (parts[0](data), parts[1](data)))
        return found

    once = of.kind in ("tuple", "struct", "Option")
    parts = [reader(part, upstream, last and once and at == len(of.parts)) for at, part in enumerate(of.parts, 1)]
    if of.kind == "integer":
        size = of.bits // 8
        return (lambda data: data.ConsumeInt(size)) if of.signed else (lambda data: data.ConsumeUInt(size))
    own: Any = getattr(upstream, of.rust, None)
    readers: dict[str, Callable[[Any], Any]] = {
        "bool": lambda data: data.ConsumeBool(),
        "f64": lambda data: data.ConsumeFloat(),
        "char": lambda data: data.ConsumeUnicodeNoSurrogates(1) or "\0",
        "String": lambda data: data.ConsumeUnicodeNoSurrogates(length(data)),
        "bytes": lambda data: data.ConsumeBytes(length(data)),
        "Vec": items,
        **dict.fromkeys(MAPS, lambda data: dict(items(data))),
        "Option": lambda data: parts[0](data) if data.ConsumeBool() else None,
        "tuple": lambda data: tuple([part(data) for part in parts]),
        "struct": lambda data: own(*[part(data) for part in parts]),
        "enum": lambda data: own[of.names[data.ConsumeIntInRange(0, len(of.names) - 1)]],
    }
    return readers[of.kind]


def with_atheris(port: Any, parameters: Type, flags: list[str]) -> None:
    import atheris

    atheris.enabled_hooks.add("str")
    with atheris.instrument_imports():
        upstream = importlib.import_module("upstream")
    read = reader(parameters, upstream, last=True)

    def compare(data: bytes) -> None:
        if not port.agrees(upstream.run, read(atheris.FuzzedDataProvider(data))):
            raise AssertionError("the sides differ")

    atheris.Setup([sys.argv[0], *flags], compare)
    clock.start()
    atheris.Fuzz()


def strategy(of: Type, upstream: ModuleType) -> Any:
    from hypothesis import strategies

    if of.kind == "integer":
        lowest = -(2 ** (of.bits - 1)) if of.signed else 0
        return strategies.integers(lowest, lowest + 2**of.bits - 1)
    makers: dict[str, Callable[..., Any]] = {
        "bool": strategies.booleans,
        "f64": strategies.floats,
        "char": lambda: strategies.characters(codec="utf-8"),
        "String": strategies.text,
        "bytes": strategies.binary,
        "Vec": strategies.lists,
        **dict.fromkeys(MAPS, strategies.dictionaries),
        "Option": lambda inner: strategies.none() | inner,
        "tuple": strategies.tuples,
        "struct": lambda *fields: strategies.builds(getattr(upstream, of.rust), *fields),
        "enum": lambda: strategies.sampled_from(getattr(upstream, of.rust)),
    }
    return makers[of.kind](*(strategy(part, upstream) for part in of.parts))


def check(port: Any, upstream: ModuleType, arguments: tuple[Any, ...]) -> None:
    """Ends the process at a difference, a panic or a hang, so that no time goes into shrinking."""
    agreed = False
    signal.alarm(HANG_SECONDS)
    try:
        agreed = port.agrees(upstream.run, arguments)
    except BaseException as error:
        print(repr(error), flush=True)
    signal.alarm(0)
    if not agreed:
        os._exit(1)


def with_hypothesis(port: Any, parameters: Type, flags: list[str]) -> None:
    upstream = importlib.import_module("upstream")
    if not flags[-1].startswith("-seed="):
        return check(port, upstream, pickle.loads(Path(flags[-1]).read_bytes()))

    import hypothesis

    executions = 0
    saved = os.open("input", os.O_WRONLY | os.O_CREAT)

    def compare(arguments: tuple[Any, ...]) -> None:
        nonlocal executions
        executions += 1
        # A crash or a hang leaves no chance to save the input afterwards.
        os.pwrite(saved, pickle.dumps(arguments), 0)
        check(port, upstream, arguments)

    def stop(*_: object) -> None:
        print(f"stat::number_of_executed_units: {executions}", flush=True)
        os._exit(0)

    settings = hypothesis.settings(
        max_examples=10**9,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    given: Any = hypothesis.given(strategy(parameters, upstream))
    # This fills Hypothesis's Unicode tables, which a user has in a cache.
    hypothesis.strategies.text().validate()
    seeded = hypothesis.seed(int(flags[-1].removeprefix("-seed=")))
    test = seeded(settings(given(compare)))
    signal.signal(signal.SIGTERM, stop)
    clock.start()
    test()
    stop()


def from_json(value: Any, of: Type, upstream: ModuleType) -> Any:
    if of.kind in ("tuple", "struct"):
        given = [value[name] for name in of.names] if of.names else value
        items = tuple(from_json(item, part, upstream) for item, part in zip(given, of.parts))
        return items if of.kind == "tuple" else getattr(upstream, of.rust)(*items)
    if of.kind in MAPS:
        keys, values = of.parts
        return {from_json(key, keys, upstream): from_json(item, values, upstream) for key, item in value.items()}
    if of.kind == "Vec":
        return [from_json(item, of.parts[0], upstream) for item in value]
    if of.kind == "Option":
        return None if value is None else from_json(value, of.parts[0], upstream)
    if of.kind == "enum":
        return getattr(upstream, of.rust)[value]
    scalars: dict[str, Callable[[Any], Any]] = {"integer": int, "f64": float, "bytes": bytes, "bool": bool}
    return scalars.get(of.kind, str)(value)


def with_witness(port: Any, parameters: Type, flags: list[str]) -> None:
    upstream = importlib.import_module("upstream")
    witness = json.loads(Path(flags[-1]).read_bytes())["witness"]
    check(port, upstream, from_json(witness, parameters, upstream))


def main(peer: str, case: str, variant: str, *flags: str) -> None:
    parameters = signature_of(Path(case, "port.rs").read_text(encoding="utf-8-sig")).parameters
    run = {"atheris": with_atheris, "hypothesis": with_hypothesis, "witness": with_witness}[peer]
    run(ports.Port(Path(case).name, variant), parameters, list(flags))


if __name__ == "__main__":
    main(*sys.argv[1:])
