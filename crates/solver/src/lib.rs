//! Turns a file given for replay into inputs: JSON, or what z3, z3py, cvc5 and Lean print.

mod answer;
mod bind;
mod entry;
mod eval;
mod limits;
mod scan;
mod syntax;
mod term;

pub use entry::{Candidate, Entry, Reading};

use answer::{Answer, Content};
use bind::{Binding, Names};
use limits::{Budget, Refusable, STACK_BYTES, STEPS_PER_FILE, STEPS_PER_MODEL, refuse};
use num_bigint::BigInt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use term::Term;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::{Documents, decoded, has_json_extension};
use twinfuzz_value::{Json, MisfitKind, Shape, Value};
use twinfuzz_wire::MAX_BYTES;

/// Reads files for one pair.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub domain: &'a Shape,
    /// `--scale`, else `[solver] scale`.
    pub scale: Option<&'a BigInt>,
    /// `[solver] variables`: a path in the input, and its name in models.
    pub variables: &'a [(String, String)],
}

impl Reader<'_> {
    /// `name` is what messages call the file.
    pub fn read_file(&self, name: &str, path: &Path) -> Result<Vec<Entry>> {
        self.read(
            name,
            File::open(path).context(|| format!("cannot read {name}"))?,
        )
    }

    /// Malformed JSON inputs are an error that names the line; malformed solver output is an `Unusable` entry.
    pub fn read(&self, name: &str, bytes: impl Read) -> Result<Vec<Entry>> {
        let (mut utf8, mut head) = (decoded(bytes), Vec::new());
        utf8.by_ref()
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut head)
            .context(|| format!("cannot read {name}"))?;
        let names = Names::new(self.domain, self.variables)?;
        if !holds_inputs(name, &head) {
            return on_deep_stack(|| self.answers(&head, &names));
        }
        let mut documents = Documents::new(name, head.chain(utf8));
        let mut entries = Vec::new();
        while let Some((line, json)) = documents.read()? {
            let reading = match has_json_extension(Path::new(name)) {
                true => self.input(&json),
                false => self.input_or_lean_json(
                    &json,
                    &names,
                    &mut Budget {
                        steps: STEPS_PER_MODEL,
                    },
                ),
            };
            entries.push(Entry {
                line,
                from_solver: false,
                reading: reading.map_or_else(Reading::from, Reading::Input),
            });
        }
        Ok(entries)
    }

    fn input(&self, json: &Json) -> Refusable<Candidate> {
        self.domain.read_json(json).map(|input| Candidate {
            input,
            ..Candidate::default()
        })
    }

    /// Lean's `toJson` has forms of its own for 64-bit integers, tuples and constructors. JSON is never scaled.
    fn input_or_lean_json(
        &self,
        json: &Json,
        names: &Names,
        budget: &mut Budget,
    ) -> Refusable<Candidate> {
        self.input(json).or_else(|misfit| {
            let binding = Binding {
                domain: self.domain,
                names,
                scale: None,
                reads_json: true,
            };
            let bound = binding.value(&Term::from_json(json), budget).ok();
            let is_whole = |bound: &Candidate| {
                let left_out = bound
                    .input
                    .children()
                    .filter(|argument| matches!(argument, Value::Absent));
                bound.defaulted.len() == left_out.count() && bound.notes.is_empty()
            };
            let bound =
                bound.filter(|bound| misfit.kind == MisfitKind::WrongForm && is_whole(bound));
            bound
                .map(|bound| Candidate {
                    defaulted: Vec::new(),
                    ..bound
                })
                .ok_or(misfit)
        })
    }

    fn answers(&self, bytes: &[u8], names: &Names) -> Vec<Entry> {
        let unusable = |reason| {
            vec![Entry {
                line: 1,
                from_solver: true,
                reading: Reading::Unusable(reason),
            }]
        };
        if bytes.len() > MAX_BYTES {
            return unusable(format!(
                "it is larger than the limit of {} MiB for a solver's output",
                MAX_BYTES >> 20
            ));
        }
        let Ok(text) = str::from_utf8(bytes) else {
            return unusable("it is not text in UTF-8, or in UTF-16 with a byte-order mark".into());
        };
        let binding = Binding {
            domain: self.domain,
            names,
            scale: self.scale,
            reads_json: false,
        };
        let mut steps_left = STEPS_PER_FILE;
        let entry = |Answer {
                         line,
                         content,
                         mut notes,
                     }| {
            let granted = steps_left.min(STEPS_PER_MODEL);
            let mut budget = Budget { steps: granted };
            let bound = match content {
                Content::Model(variables) => binding.model(&variables, &mut budget),
                Content::Value(value) => binding.value(&value, &mut budget),
                Content::Json(json) => self.input_or_lean_json(&json, names, &mut budget),
                Content::Unusable(reason) => refuse(reason),
                Content::Unsat => {
                    let reading = Reading::NoModel(
                        "the solver answered `unsat`: its query has no counterexample".into(),
                    );
                    return Entry {
                        line,
                        from_solver: true,
                        reading,
                    };
                }
            };
            steps_left -= granted - budget.steps;
            let reading = bound.map_or_else(Reading::from, |mut candidate| {
                notes.append(&mut candidate.notes);
                Reading::Input(Candidate { notes, ..candidate })
            });
            Entry {
                line,
                from_solver: true,
                reading,
            }
        };
        scan::answers(text).into_iter().map(entry).collect()
    }
}

/// Whether a file is JSON inputs. What `lean --json` prints is not, whatever its name.
fn holds_inputs(name: &str, bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(
        &bytes.trim_ascii_start()[..bytes.trim_ascii_start().len().min(1 << 16)],
    );
    let first_line = head.lines().next().unwrap_or_default();
    let is_lean = first_line.starts_with(r#"{"caption":"","data":"#)
        || ["\"severity\":", "\"pos\":", "\"fileName\":"]
            .iter()
            .all(|key| first_line.contains(key));
    let object = head
        .strip_prefix('[')
        .unwrap_or(&head)
        .trim_start()
        .strip_prefix('{');
    let starts_object = object.is_some_and(|inside| inside.trim_start().starts_with(['"', '}']));
    // `#eval toJson` may be followed by the messages of tactics.
    let is_mixed = head
        .lines()
        .any(|line| line.contains(".lean:") && !line.contains('"'));
    !is_lean && (has_json_extension(Path::new(name)) || (starts_object && !is_mixed))
}

/// Terms are parsed, evaluated and dropped by recursion.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let finished = thread
            .context(|| "cannot start a thread to read a solver's output")?
            .join();
        Ok(finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
