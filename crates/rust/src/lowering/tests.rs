//! Snapshots of what Rust is lowered to, with and without mutants. `tests/cli/prove_rust.rs` runs
//! the models against the real code.

use crate::RUST;
use crate::mutants::{FileInScope, Rewriter, Surroundings};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use twinfuzz_base::cache::Cache;
use twinfuzz_ir::Program;

use twinfuzz_side::{BuildContext, BuildRequest, Instrumentation, Languages, Location};
use twinfuzz_side::{LoweringJob, Mutant, Root, SourceFile, Target, Unsupported};

static LANGUAGES: Languages = Languages {
    all: &[&RUST],
    scripting: &twinfuzz_python::Python,
    assistant: None,
};

struct Side {
    request: BuildRequest,
    context: BuildContext,
}

impl Side {
    /// The public functions of a fixture.
    fn of(name: &str) -> Self {
        let file = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures")
            .join(name);
        let folder = file.parent().unwrap().to_owned();
        let text = std::fs::read_to_string(&file).unwrap();
        let names = text
            .lines()
            .filter_map(|it| it.strip_prefix("pub fn ")?.split('(').next());
        let request = BuildRequest {
            functions: names.map(str::to_owned).collect(),
            target: Target {
                language: &RUST,
                location: Location::File(file),
                folder: folder.clone(),
                scope: None,
                inside: None,
                extension_crate: None,
                sources: Vec::new(),
                flags: Vec::new(),
                snapshot: None,
            },
            manifest_types: BTreeMap::new(),
            conventions: Default::default(),
            instrumentation: Instrumentation::Plain,
            overlay: BTreeMap::new(),
        };
        let context = BuildContext {
            root: folder,
            cache: Cache {
                folder: std::env::current_exe()
                    .unwrap()
                    .with_file_name("lowering-cache"),
            },
            languages: &LANGUAGES,
            python: None,
            control: Default::default(),
        };
        Self { request, context }
    }

    fn lower(&self, jobs: &[LoweringJob<'_>]) -> Vec<Result<Program, Unsupported>> {
        let lowering = RUST.frontend.lowering().unwrap();
        lowering.lower(&self.request, jobs, &self.context).unwrap()
    }

    fn models(&self) -> String {
        let jobs = self.request.functions.iter().map(|function| LoweringJob {
            root: Root::Target {
                function,
                given: &[],
            },
            mutant: None,
        });
        let shown = self
            .lower(&Vec::from_iter(jobs))
            .into_iter()
            .map(|it| match it {
                Ok(program) => program.to_string(),
                Err(why) => format!("line {}: {}\n", why.line.unwrap(), why.reason),
            });
        Vec::from_iter(shown).join("\n")
    }

    /// For each mutant, the lines that its function's model gains and loses.
    fn changes(&self, files: Vec<SourceFile>) -> String {
        let sources = files.into_iter().map(|file| FileInScope {
            file,
            module: String::new(),
        });
        let rewriter = Rewriter::new(
            sources.collect(),
            Surroundings::default(),
            Instrumentation::Mutants,
        );
        let inventory = rewriter.rewrite(&[]).inventory;
        let mutants = Vec::from_iter(inventory.mutants.iter().filter(|it| it.switch.is_some()));
        let file_of = |mutant: &Mutant| &inventory.files[inventory.functions[mutant.function].file];
        let jobs = mutants.iter().flat_map(|&mutant| {
            let file = file_of(mutant).path.as_str();
            let root = Root::Enclosing {
                file,
                offset: mutant.span.start,
            };
            [None, Some((file, mutant))].map(|mutant| LoweringJob { root, mutant })
        });
        let programs = self.lower(&Vec::from_iter(jobs));
        let mut report = String::new();
        for (mutant, programs) in mutants.iter().zip(programs.chunks(2)) {
            let original = file_of(mutant).text[mutant.span.clone()]
                .lines()
                .next()
                .unwrap_or("");
            writeln!(
                report,
                "{} `{original}` to `{}`",
                mutant.operator, mutant.replacement
            )
            .unwrap();
            match programs {
                [Ok(real), Ok(mutated)] => {
                    report += &difference(&real.to_string(), &mutated.to_string())
                }
                [Err(why), _] | [_, Err(why)] => {
                    writeln!(report, "  no model of {}", why.reason).unwrap()
                }
                _ => unreachable!(),
            }
        }
        report
    }
}

/// The lines that are new, or else those that are gone.
fn difference(old: &str, new: &str) -> String {
    let only_in = |text: &str, other: &str, mark: char| {
        let lines = text.lines().map(str::trim);
        let own = lines.filter(|line| other.lines().all(|it| it.trim() != *line));
        String::from_iter(own.map(|line| format!("  {mark} {line}\n")))
    };
    let added = only_in(new, old, '+');
    if added.is_empty() {
        only_in(old, new, '-')
    } else {
        added
    }
}

#[test]
fn models_read_like_their_source() {
    insta::assert_snapshot!(Side::of("modelled.rs").models());
}

#[test]
fn unknowns_get_all_that_they_can_read_and_change() {
    insta::assert_snapshot!(Side::of("unmodelled.rs").models());
}

#[test]
fn each_mutant_changes_the_model_as_it_changes_the_build() {
    let file = SourceFile {
        path: "mutated.rs".into(),
        text: include_str!("../../tests/fixtures/mutated.rs").into(),
        library: None,
    };
    insta::assert_snapshot!(Side::of("mutated.rs").changes(vec![file]));
}
