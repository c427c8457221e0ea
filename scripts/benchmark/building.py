"""Builds the peers' harnesses for a set of cases, into a cache under target/."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from running import REPOSITORY
from signatures import signature_of

HARNESS = Path(__file__).resolve().parent / "harness"
CACHE = REPOSITORY / "target/peers"
CRATE = CACHE / "crate"
PYTHON = CACHE / "venv/bin/python"
VARIANTS = ("port", "broken")


def built(cases: list[Path]) -> Path:
    """A folder with the extension module `ports.so` and the fuzz targets `port` and `broken`."""
    files = sources(cases)
    folder = CACHE / hashlib.sha256(repr((sys.version, files)).encode()).hexdigest()[:16]
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install()
        if not folder.exists():
            build(files).rename(folder)
    return folder


def install() -> None:
    wanted, installed = HARNESS / "requirements.txt", CACHE / "venv/requirements.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "venv"], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", wanted], check=True)
        shutil.copyfile(wanted, installed)


def build(files: dict[str, str]) -> Path:
    for name, text in files.items():
        (CRATE / name).parent.mkdir(parents=True, exist_ok=True)
        (CRATE / name).write_text(text, encoding="utf-8")
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    target, products = CACHE / "cargo", CACHE / "products"
    environment = {
        **os.environ,
        "PATH": f"{os.environ['PATH']}:{REPOSITORY / '.tools/cargo/bin'}",
        "CARGO_TARGET_DIR": str(target),
        "CARGO_TERM_QUIET": "true",
        "PYO3_PYTHON": str(PYTHON),
    }
    as_module = {**environment, "PYO3_BUILD_EXTENSION_MODULE": "1"}
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=CRATE, env=as_module, check=True)
    embedding = {**environment, "RUSTFLAGS": f"-Clink-arg=-Wl,-rpath,{sysconfig.get_config_var('LIBDIR')}"}
    subprocess.run(["cargo", "fuzz", "build", "-s", "none", "--target", host], cwd=CRATE, env=embedding, check=True)
    products.mkdir(exist_ok=True)
    shutil.copy(target / "release/libports.so", products / "ports.so")
    for variant in VARIANTS:
        shutil.copy(target / host / "release" / variant, products)
    return products


def sources(cases: list[Path]) -> dict[str, str]:
    """The text of each file of the crate."""
    fixed = sorted(path for path in HARNESS.rglob("*") if path.suffix in (".rs", ".toml", ".lock"))
    files = {str(path.relative_to(HARNESS)): path.read_text() for path in fixed}
    for variant in VARIANTS:
        modules, arms = "", ""
        for index, case in enumerate(cases):
            path = case / f"{variant}.rs"
            try:
                files[f"src/{variant}/case{index}.rs"] = with_glue(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError) as error:
                raise SystemExit(f"{path}: {error}") from error
            modules += f"mod case{index};\n"
            arms += f'r#"{case.name}"# => case!(case{index}::call_port),\n'
        named = f"pub fn named(name: &str) -> crate::Case {{ match name {{\n{arms}_ => unreachable!() }} }}\n"
        files[f"src/{variant}/mod.rs"] = f"#![allow(warnings)]\n{modules}{named}"
    return files


def with_glue(source: str) -> str:
    """Adds conversions for the port's own types, and `call_port`, which takes the arguments as one tuple."""
    signature = signature_of(source)
    glue = []
    for own in dict.fromkeys([*signature.parameters.walk(), *signature.returned.walk()]):
        if own.kind in ("struct", "enum"):
            derive = "#[cfg_attr(fuzzing, derive(arbitrary::Arbitrary))]"
            source = re.sub(rf"pub {own.kind} {own.rust}\b", rf"{derive} \g<0>", source)
            glue.append(f"twin_{own.kind}!({own.rust}: {', '.join(own.names)});")
    types, arguments = "", ""
    for index, (parameter, borrowed) in enumerate(zip(signature.parameters.parts, signature.borrowed)):
        is_bytes = parameter.kind == "bytes"
        types += f"{'crate::twin::Bytes' if is_bytes else parameter.rust},"
        arguments += f"{'&' if borrowed else ''}given.{index}{'.0' if is_bytes else ''},"
    if signature.returned.kind == "Result":
        returned, call = signature.returned.parts[0], f"run({arguments}).ok()"
    else:
        returned, call = signature.returned, f"Some(run({arguments}))"
    glue.append(f"pub fn call_port(given: ({types})) -> Option<{returned.rust}> {{ {call} }}")
    return "\n".join([source, *glue, ""])
