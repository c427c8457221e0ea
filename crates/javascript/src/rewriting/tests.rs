//! Snapshots of rewritten code and of its inventory.

use super::{Rewritten, rewrite, strip};
use crate::project::{File, Project};
use crate::source::Parsed;
use oxc_allocator::Allocator;
use oxc_span::Span;
use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;
use twinfuzz_side::Instrumentation;

const ROOT: &str = "/project";

fn file<'a>(allocator: &'a Allocator, text: &str) -> File<'a> {
    let path = Path::new(ROOT).join("price.mts");
    File::new(Rc::new(Parsed::new(allocator, &path, text).unwrap()))
}

fn stripped(text: &str) -> Result<String, String> {
    let allocator = Allocator::default();
    let file = file(&allocator, text);
    let edits = strip(&file.parsed, &file.survey).map_err(|error| error.to_string())?;
    Ok(edits.apply(text, Span::new(0, text.len() as u32)))
}

fn rewritten<T>(
    text: &str,
    instrumentation: Instrumentation,
    read: impl Fn(&Rewritten<'_>) -> T,
) -> T {
    let allocator = Allocator::default();
    let project = Project::new(vec![file(&allocator, text)], None);
    read(&rewrite(&project, instrumentation, Path::new(ROOT)).unwrap())
}

/// A line for each mutant and for each block.
fn listing(text: &str) -> String {
    rewritten(
        text,
        Instrumentation::Mutants,
        |Rewritten { inventory, .. }| {
            let mut lines = String::new();
            for it in &inventory.mutants {
                let function = inventory.functions[it.function].local_name();
                let original = text[it.span.clone()].lines().next().unwrap();
                writeln!(
                    lines,
                    "{function} {}: {original} -> {}",
                    it.operator, it.replacement
                )
                .unwrap();
            }
            for it in &inventory.blocks {
                let function = inventory.functions[it.function].local_name();
                let operand = it.operand.clone().map_or("block", |span| &text[span]);
                writeln!(
                    lines,
                    "{function} lines {}-{}: {operand}",
                    it.first_line, it.last_line
                )
                .unwrap();
            }
            lines
        },
    )
}

const PRICE: &str = r#"const RATES: Record<string, number> = { day: 2 }
export function price(kind: string, age?: number): number {
  let total = RATES[kind] ?? -1
  if (age !== undefined && age < 18) return total / 2
  for (const part of kind.split("-")) total += part.length
  return kind.startsWith(`x${total}`) ? Math.min(total, 0x10) : total
}
"#;

#[test]
fn types_are_removed_and_what_they_imply_is_written_out() {
    let text = r#"import Main, { type A, B, c } from "./a";
import { D } from "./d";
export interface Shape { side: number }
export { type A, c };
declare const outside: number;
export enum Level { Low, High = Low + 4, Named = "n" }
namespace Limits { export const most: number = 9; }
export function f(this: Shape, a: B): void;
export function f<T>(this: Shape, a?: B, ...rest: T[]) { return (a! as D satisfies D, <T>c<T>(rest)); }
abstract class Box<T> extends Main<T> implements D {
  private static readonly count: number = 0
  #inner!: T
  size: number;
  twice = this.room * 2;
  constructor(private readonly room = 1) { super() }
  abstract open(): void;
  protected override async *items?(): AsyncGenerator<T> {}
}
"#;
    insta::assert_snapshot!(stripped(text).unwrap());
}

#[test]
fn a_decorator_is_refused_with_its_line() {
    let error = stripped("\n@sealed class A {}").unwrap_err();
    assert!(
        error.contains("price.mts:2: twinfuzz cannot run a decorator"),
        "{error}"
    );
}

#[test]
fn code_gets_probes_and_logs_its_operands() {
    insta::assert_snapshot!(rewritten(PRICE, Instrumentation::Plain, |it| it.codes[0].clone()));
}

#[test]
fn all_mutants_are_in_one_text() {
    insta::assert_snapshot!(rewritten(PRICE, Instrumentation::Mutants, |it| it.codes[0].clone()));
}

#[test]
fn the_inventory_has_the_lines_and_bytes_of_the_source() {
    insta::assert_snapshot!(listing(PRICE));
}

#[test]
fn logging_messages_and_impossible_code_have_no_mutants() {
    let text = r#"export function pay(kind: "card" | "cash") {
  if (kind.length > 3) console.log("paying", 1 + 2);
  switch (kind) {
    case "card": throw new RangeError(`no ${kind}` + "!");
    case "cash": return [2].sort((a, b) => (a ? 1 : b));
    default: return assertNever(kind);
  }
}
"#;
    insta::assert_snapshot!(listing(text));
}

#[test]
fn statements_stay_on_their_lines() {
    let text = "interface A {\n  a: 1;\n}\nconst b: {\n  c: 2;\n} = c;\nthrow b;\n";
    let code = rewritten(text, Instrumentation::Mutants, |it| it.codes[0].clone());
    assert!(code.lines().nth(6).unwrap().contains("throw b"), "{code}");
}

#[test]
fn a_function_reads_the_tables_that_it_leads_to_and_no_others() {
    let text =
        "const A = 1;\nconst B = [A];\nconst C = 3;\nB.push(4);\nexport const f = () => B;\n";
    let read = rewritten(text, Instrumentation::Probes, |it| {
        let functions = &it.inventory.functions;
        let own = functions
            .iter()
            .find(|function| function.local_name() == "f");
        let mut read = it.reads[&own.unwrap().probe].clone();
        read.retain(|&probe| probe < 5);
        Vec::from_iter(read)
    });
    assert_eq!(read, [1, 2, 4]);
}
