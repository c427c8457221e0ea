//! JavaScript and TypeScript sides. Most pairs need no Rust, which would take longer to build than
//! they take to run.

use crate::support::{Project, Report, tool};
use serde_json::{Value, json};

const SEARCH: &str = "--runs 300 --seed 1 --jobs 1";

fn project(files: &[(&str, &str)]) -> Option<Project> {
    tool("node").map(|_| Project::new(files))
}

/// The pair whose name ends in `name`.
#[track_caller]
fn pair<'a>(report: &'a Report, name: &str) -> &'a Value {
    let mut pairs = report.json["pairs"].as_array().unwrap().iter();
    let found = pairs.find(|it| it["name"].as_str().unwrap().rsplit('/').next() == Some(name));
    found.unwrap_or_else(|| panic!("no {name} in:\n{}", report.run.text()))
}

/// Asserts that the pairs whose names start with `same` pass, and that all others differ.
#[track_caller]
fn assert_verdicts_follow_names(report: &Report, count: usize) {
    let pairs = report.json["pairs"].as_array().unwrap();
    for it in pairs {
        let is_same = it["name"].as_str().unwrap().starts_with("same");
        assert_eq!(
            it["verdict"],
            if is_same { "pass" } else { "differ" },
            "{it:#}"
        );
    }
    assert_eq!(pairs.len(), count);
}

#[test]
fn typescript_as_it_is_written_agrees_with_a_faithful_rust_port() {
    let Some(project) = project(&[]) else { return };
    let folder = "tests/fixtures/javascript/forms";
    project.copy_from_repository(folder);
    let report = project.report(&format!(
        "fuzz {folder}/forms.ts {folder}/forms.rs {SEARCH}"
    ));
    assert_eq!(report.exits(0).of_pairs("verdict"), json!(vec!["pass"; 10]));
}

#[test]
fn javascript_without_types_takes_those_of_python() {
    let upstream = r#"
from dataclasses import dataclass
from typing import Optional, Union

@dataclass
class Limit:
    max_ms: int
    note: Optional[str]

def same_zero(n: int) -> int: return 0
def same_record(limit: Limit) -> Limit: return limit
def same_map(counts: dict[str, int], key: str) -> Optional[int]: return counts.get(key)
def same_error(text: str) -> int:
    if not text: raise TypeError("empty")
    return 1
def same_union(x: Union[int, str]) -> bool: return isinstance(x, int)
def signed_zero(x: float) -> float: return -0.0
def accident(text: Optional[str]) -> bool:
    if text is None: raise ValueError("none")
    return text == ""
def half_a_pair(n: bool) -> str: return "\ufffd"
def empty_text(n: bool) -> list[int]: return []
def changed(items: list[int]) -> int: return len(items)
def magic(text: str, n: int) -> bool: return False
"#;
    let port = r#"
const codes = new Map([["c".repeat(3) + "Qz7", 1]]);
module.exports = {
  sameZero: (n) => n * 0,
  sameRecord: ({ maxMs, note }) => (note === undefined ? { maxMs } : { maxMs, note }),
  sameMap: (counts, key) => counts.get(key),
  async sameError(text) {
    console.log("ready options");
    process.stdout.write("noise");
    if (!text) throw new TypeError("empty");
    return 1;
  },
  sameUnion: (x: string | number) => typeof x === "number",
  signedZero: (x) => 0,
  accident: (text) => text.length === 0,
  halfAPair: (n) => "😀"[0],
  emptyText: (n) => "",
  changed: (items) => items.reverse().length,
  magic: (text, n) => codes.has(text) && n === Math.imul(77777, 991),
};
"#;
    let Some(project) = project(&[("up.py", upstream), ("port.cts", port)]) else {
        return;
    };
    let report = project.report("fuzz up.py port.cts --runs 1500 --seed 1 --jobs 1 --fail-fast");
    assert_verdicts_follow_names(&report, 11);
    let magic = &pair(&report, "magic")["differences"][0]["input"];
    assert_eq!(*magic, json!({"text": "cccQz7", "n": 77_077_007}));
}

#[test]
fn between_two_sides_in_javascript_callers_see_more() {
    let old = r#"
interface Point { x: number; topY?: number }
export const sameFields = (a: boolean): Point => ({ x: 1, topY: undefined });
export const sameOrder = (a: boolean) => ({ x: 1, y: 2 });
export const spelling = (a: boolean): Point => ({ x: 1, topY: 2 });
export const tuple = (a: boolean): Point => ({ x: 1, topY: 2 });
export const big = (a: boolean) => 1n;
export const order = (a: boolean) => new Map([[1, 1], [2, 2]]);
export const waits = async (a: boolean) => a;
export function error(a: boolean) { throw new RangeError("no"); }
export const match = (a: boolean) => /b/.exec("ab");
"#;
    let new = r#"
export const sameFields = (a) => ({ x: 1 });
export const sameOrder = (a) => ({ y: 2, x: 1 });
export const spelling = (a) => ({ x: 1, top_y: 2 });
export const tuple = (a) => [1, 2];
export const big = (a) => 1;
export const order = (a) => new Map([[2, 2], [1, 1]]);
export const waits = (a) => a;
export function error(a) { throw new Error("no"); }
export const match = (a) => ["b"];
"#;
    let Some(project) = project(&[("old.ts", old), ("new.mjs", new)]) else {
        return;
    };
    assert_verdicts_follow_names(&project.report(&format!("fuzz old.ts new.mjs {SEARCH}")), 9);
}

#[test]
fn what_is_not_reached_compared_or_mutated_is_named_with_its_line() {
    let upstream = "\u{feff}import digest from \"digest\";\r
type Kind =\r
  | \"a\"\r
  | \"b\";\r
export function fee(kind: Kind, code: string, ...more: number[]): number {\r
  const extra = digest(code) === \"0f\" ? 7 : 0;\r
  return eval(\"extra\") + (kind === \"a\" ? 10 : 20);\r
}\r
";
    let port = r#"import { FEES } from "./fees";
const UNUSED = 5;
const from = (fees: Record<string, number>) => (kind: "a" | "b", code: string) => fees[kind];
export const fee = from(FEES);
"#;
    let digest = r#"module.exports = (text) => require("node:crypto").createHash("sha1").update(text).digest("hex");"#;
    let Some(project) = project(&[
        ("my code/up.ts", upstream),
        ("port.ts", port),
        (
            "fees.ts",
            "export const FEES = make(10);\nfunction make(a: number) {\n  return { a, b: 20, c: true };\n}\n",
        ),
        ("node_modules/digest/index.js", digest),
    ]) else {
        return;
    };
    let report = project
        .report(&format!("check 'my code/up.ts:fee' port.ts:fee {SEARCH}"))
        .exits(3);
    let gaps = report.pair()["gaps"].as_array().unwrap().iter();
    let mut gaps =
        Vec::from_iter(gaps.map(|it| format!("{} {}", it["kind"].as_str().unwrap(), it["line"])));
    gaps.sort();
    assert_eq!(
        gaps,
        ["missing null", "opaque 7", "unreached 6"],
        "{}",
        report.run.text()
    );
    assert_eq!(
        report.column("survivors", "id"),
        json!(["fees.make:flip:true@c:true"])
    );
    assert_eq!(report.column("survivors", "line"), json!([3]));
}

#[test]
fn a_mutant_that_loops_runs_out_of_fuel_and_a_cache_hides_none() {
    let port = r#"const known = new Map<number, number>();
export function digits(n: number): number {
  if (!known.has(n)) {
    let count = 0;
    try {
      for (let rest = Math.abs(n); rest !== 0; rest = Math.floor(rest / 10)) count++;
    } finally {
      known.set(n, count);
    }
  }
  return known.get(n)!;
}
"#;
    let upstream = "def digits(n: int) -> int:\n    return len(str(abs(n)).lstrip('0'))\n";
    let Some(project) = project(&[("up.py", upstream), ("port.ts", port)]) else {
        return;
    };
    let report = project.report(&format!("check up.py:digits port.ts:digits {SEARCH}"));
    let survivors = report.exits(3).column("survivors", "id");
    assert_eq!(survivors, json!(["port.digits:force-true:!known.has(n)"]));
}

#[test]
fn an_exit_or_a_hang_is_blamed_on_its_own_input() {
    let port = r#"export function run(n: number) {
  if (n === 3) try { process.exit(0); } catch {}
  if (n === 5) process.reallyExit(1);
  while (n === 7);
  return n;
}
"#;
    let manifest = "format = 1\nupstream = \"../../up.ts:run\"\nport = \"../../port.ts:run\"\n[limits]\nseconds = 0.2\n";
    let inputs = String::from_iter((1..=8).map(|n| format!("{{\"n\": {n}}}\n")));
    let Some(project) = project(&[
        ("up.ts", "export const run = (n: number) => n;"),
        ("port.ts", port),
        ("harnesses/run/pair.toml", manifest),
        ("inputs.jsonl", &inputs),
    ]) else {
        return;
    };
    let report = project.report("replay run --input inputs.jsonl").exits(1);
    let replayed = report.pair()["replayed"].as_array().unwrap().iter();
    let failures = replayed.map(|it| it["port"]["failed"]["kind"].clone());
    let expected = json!([null, null, "crash", null, "crash", null, "timeout", null]);
    assert_eq!(Value::from_iter(failures), expected);
}

#[test]
fn a_class_is_compared_over_calls_and_shown_as_code() {
    let old = r#"export class Stock {
  private counts = new Map<string, bigint>();
  constructor(readonly name: string) {}
  add(item: { kind: "one" } | { kind: "many"; count: bigint }): void {
    const count = item.kind === "one" ? 1n : item.count;
    if (count < 0n) throw new RangeError("negative");
    this.counts.set(item.kind, this.total + count);
  }
  get total(): bigint { return this.counts.get("many") ?? 0n; }
  merge(other: Stock): void { this.counts.set("many", this.total + other.total); }
}
"#;
    let check = "    if (count < 0n) throw new RangeError(\"negative\");\n";
    let late = old
        .replace(check, "")
        .replace("count);\n", &format!("count);\n{check}"));
    let Some(project) = project(&[("old.ts", old), ("same.ts", old), ("late.ts", &late)]) else {
        return;
    };
    project
        .run(&format!("fuzz old.ts:Stock same.ts:Stock {SEARCH}"))
        .exits(0);
    project
        .run(&format!(
            "fuzz old.ts:Stock late.ts:Stock {SEARCH} --fail-fast"
        ))
        .exits(1)
        .says("let stock = new Stock(\"\");")
        .says("try { stock.add({ kind: \"many\", count: -1n }); } catch {}")
        .says("stock.total;");
}

#[test]
fn against_a_revision_compares_what_a_change_affects() {
    let price = r#"import { rate } from "./tax";
import half from "half";
export const total = (net: number) => net * rate();
export function shipping(weight: number) { return half(weight); }
export const label = (text: string) => `a ${text}`;
"#;
    let Some(project) = project(&[
        ("price.ts", price),
        ("tax/index.ts", "export const rate = () => 1.2;\n"),
        (
            "price.test.ts",
            "import { total } from './price';\nexport const t = () => total(1);\n",
        ),
        (
            "node_modules/half/index.js",
            "module.exports = (n) => n / 2;",
        ),
        (".gitignore", "node_modules\n"),
    ]) else {
        return;
    };
    let commit =
        "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm one";
    project.shell(commit).exits(0);
    project.write("tax/index.ts", "export const rate = () => 1.25;\n");
    project.write(
        "price.ts",
        price.replace("{ return half", "{\n  // Half.\n  return half"),
    );
    let report = project
        .report(&format!("fuzz --against HEAD {SEARCH} --fail-fast"))
        .exits(1);
    assert_eq!(report.of_pairs("name"), json!(["total", "rate"]));
    assert_eq!(report.of_pairs("verdict"), json!(["differ", "differ"]));
}

#[test]
fn errors_say_what_to_mend() {
    let Some(project) = project(&[
        (
            "a.ts",
            "export const twice = (n: number) => n;\nexport const call = (f: () => void) => 1;\n",
        ),
        ("syntax.ts", "\nexport const twice = (;\n"),
        (
            "throws.ts",
            "interface A {\n}\nthrow new Error('at the top');\n",
        ),
        ("old/node", "#!/bin/sh\necho v18.1.0\n"),
    ]) else {
        return;
    };
    for (port, message) in [
        ("a.ts:twise", "did you mean `twice`?"),
        ("a.ts:call", "() => void"),
        ("syntax.ts:twice", "syntax.ts:2: "),
        ("throws.ts:twice", "throws.ts:3"),
    ] {
        project
            .run(&format!("fuzz {port} {port}"))
            .exits(2)
            .says(message);
    }
    let with_path = |path| {
        format!("chmod +x old/node; t=$(which twinfuzz); PATH={path} $t fuzz a.ts:twice a.ts:twice")
    };
    project
        .shell(&with_path("/nowhere"))
        .exits(2)
        .says("Install Node 20");
    project.shell(&with_path("old")).exits(2).says("v18.1.0");
}

#[test]
fn null_overloads_private_state_and_error_codes_are_compared_or_gaps() {
    let upstream = r##"
export const alike = (s?: string | null) => s ?? "-";
export const unlike = (s?: string | null) => s === undefined;
export const field = (o: { name?: string | null }) => o.name === undefined;
export function loose(x: string): string;
export function loose(x: number): string;
export function loose(x: any) { return String(x); }
class Sealed {
  #size: number;
  constructor(public name: string) { this.#size = name.length; }
  size() { return this.#size; }
}
class Open {
  constructor(private text: string) {}
  get name() { return this.text; }
}
export const sealed = (s: string): Sealed => new Sealed(s);
export const opened = (s: string): Open => new Open(s);
export function coded(a: boolean) { throw Object.assign(new Error("no"), { code: a ? "BUSY" : "GONE" }); }
const KNOWN = { a: 1 };
export const known = (key: string) => key in KNOWN;
"##;
    let port = r#"
from dataclasses import dataclass
from typing import Optional

@dataclass
class _Named:
    name: Optional[str]

def alike(s: Optional[str] = None) -> str: return "-" if s is None else s
def unlike(s: Optional[str] = None) -> bool: return s is None
def field(o: _Named) -> bool: return o.name is None
def loose(x: str) -> str: return x
def sealed(s: str): return _Named(s)
def opened(s: str): return _Named(s)
def coded(a: bool): raise ValueError
def known(key: str) -> bool: return key == "a"
"#;
    let Some(project) = project(&[("up.ts", upstream), ("port.py", port)]) else {
        return;
    };
    let report = project.report(&format!("check up.ts port.py {SEARCH}"));
    for (name, gap) in [
        ("unlike", "uncompared:unlike:null"),
        ("field", "uncompared:field:null"),
        ("loose", "missing:loose:x.number"),
        ("sealed", "uncompared:sealed:returned:Sealed"),
        ("coded", "uncompared:coded:errors"),
    ] {
        let gaps = &pair(&report, name)["gaps"];
        assert!(gaps.to_string().contains(gap), "{name}: {gaps:#}");
    }
    assert_eq!(pair(&report, "alike")["verdict"], "pass");
    assert_eq!(pair(&report, "opened")["gaps"], json!([]));
    assert_eq!(pair(&report, "known")["verdict"], "differ");
}

#[test]
fn no_proof_or_solver_is_advised_for_a_language_that_is_not_translated() {
    let code = "export const f = (s?: string | null) => s === null;";
    let Some(project) = project(&[
        ("a.ts", code),
        ("b.ts", code),
        ("a.py", "def f(a: bool): return a"),
    ]) else {
        return;
    };
    project.write("c.ts", "export const f = (a: boolean) => a;");
    project
        .run(&format!("check a.py:f c.ts:f {SEARCH}"))
        .exits(0)
        .says("`twinfuzz prove` does not translate JavaScript");
    let run = project.run(&format!("prove a.ts:f b.ts:f --solver none {SEARCH}"));
    assert!(!run.exits(3).text().contains("z3-solver"));
}
