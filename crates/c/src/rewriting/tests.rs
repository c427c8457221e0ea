//! Snapshots of rewritten C, which must also compile. They need clang.

use super::{Job, rewrite};
use crate::C;
use crate::flags::Project;
use crate::program::Program;
use crate::scope::Scope;
use crate::toolchain::Toolchain;
use crate::unit::Replacements;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Error;
use twinfuzz_base::tool::printed;
use twinfuzz_side::{Instrumentation, Location, Target};

/// The rewritten text of a file whose target is `f`, and then what its inventory lists.
fn rewritten(source: &str, instrumentation: Instrumentation) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let file = root.join("a.c");
    std::fs::write(&file, source).unwrap();
    let cache = Cache {
        folder: std::env::current_exe().unwrap().with_file_name("c-cache"),
    };
    let control = Control::default();
    let toolchain = match Toolchain::new(&cache, &control, &root) {
        Err(Error::Toolchain(lack)) if std::env::var_os("CI").is_none() => {
            eprintln!("skipped: {lack}");
            return None;
        }
        found => found.unwrap(),
    };
    let target = Target {
        language: &C,
        location: Location::File(file.clone()),
        folder: root.clone(),
        scope: None,
        inside: None,
        extension_crate: None,
        sources: Vec::new(),
        flags: Vec::new(),
        snapshot: None,
    };
    let project = Project::of(&target, &file).unwrap();
    let program = Program::read(&file, &target, &project, Replacements::new(), &toolchain).unwrap();
    let result = rewrite(&Job {
        program: &program,
        definitions: &program.reach(&["f".into()]).definitions,
        scope: &Scope {
            target: &target,
            root: &root,
        },
        instrumentation,
        guards: &HashMap::new(),
        withdrawn: &HashSet::new(),
    });
    std::fs::write(&file, &result.files[&file]).unwrap();
    let output = toolchain
        .run(|it| {
            it.args(["-fsyntax-only", "-include"])
                .args([&toolchain.header(), &file])
        })
        .unwrap();
    assert!(output.status.success(), "{}", printed(&output));

    let mut text = std::fs::read_to_string(&file).unwrap();
    assert_eq!(text.lines().count(), source.lines().count());
    for it in result
        .inventory
        .blocks
        .iter()
        .filter(|_| instrumentation == Instrumentation::Probes)
    {
        let operand = it.operand.clone().map_or("", |span| &source[span]);
        writeln!(
            text,
            "block {}: lines {} to {} `{operand}`",
            it.probe, it.first_line, it.last_line
        )
        .unwrap();
    }
    for it in &result.inventory.mutants {
        let original = &source[it.span.clone()];
        writeln!(
            text,
            "{} {}: `{original}` to `{}`",
            it.operator, it.probe, it.replacement
        )
        .unwrap();
    }
    for it in &result.inventory.blind_spots {
        writeln!(
            text,
            "blind spot: {:?} `{}` on line {}",
            it.kind, it.name, it.line
        )
        .unwrap();
    }
    Some(text)
}

#[test]
fn blocks_and_operands_get_probes() {
    let source = r#"#include <assert.h>
#include <stddef.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define TWICE(a) ((a) * 2)
const char *f(int n, double x, const char *s) {
    if (n) if (x < 1) n++; else return NULL;
    for (int i = 0; i < n && s[i]; i++)
        n = MIN(n, TWICE(i ? 1 : 2));
    switch (n) {
    case 1:
    case 2: return s; break;
    case 3: assert(0);
    default: break;
    }
    return n ? s : 0;
}
"#;
    if let Some(text) = rewritten(source, Instrumentation::Probes) {
        insta::assert_snapshot!(text);
    }
}

#[test]
fn operators_constants_and_tables_get_mutants() {
    let source = r#"#include <stdlib.h>
#define LIMIT (1 << 4)
#define LOOSE 1 + 2
static const short STEPS[3] = {5, [2] = LIMIT};
static const struct { int key; } PAIRS[] = {{7}};
int f(int n, const char *s) {
    free(malloc(n + 1));
    switch (*s) { case 'a': n -= STEPS[n]; break; }
    while (n > LIMIT)
        n = n * LOOSE;
    return-PAIRS[n].key;
}
"#;
    if let Some(text) = rewritten(source, Instrumentation::Mutants) {
        insta::assert_snapshot!(text);
    }
}
