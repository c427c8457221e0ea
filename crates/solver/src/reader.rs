//! The crate's entry point: decides whether a file holds JSON inputs or a solver's output, and
//! reads it accordingly.

use crate::answer::{Answer, Content};
use crate::bind::{Binding, NameMap};
use crate::entry::{Candidate, Entry, Reading};
use crate::limits::{Budget, Refusable, STEPS_PER_FILE, STEPS_PER_MODEL, on_deep_stack, refuse};
use crate::{scan, syntax};
use num_bigint::BigInt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Instant;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::{Documents, Json, MisfitKind, Shape, Value, decoded, has_json_extension};
use twinfuzz_wire::MAX_BYTES;

/// How much of a file is looked at to tell JSON inputs from a solver's output.
const SNIFFED_BYTES: usize = 64 << 10;

/// Reads files for one pair.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    /// The record of the pair's parameters.
    pub domain: &'a Shape,
    /// Divides the numbers of a model that counts in fixed point. It is `--scale`, else `[solver]
    /// scale`.
    pub scale: Option<&'a BigInt>,
    /// `[solver] variables`: a path in the input, and its name in models.
    pub variables: &'a [(String, String)],
}

impl Reader<'_> {
    /// Reads the file at `path`, which messages call `name`.
    pub fn read_file(&self, name: &str, path: &Path) -> Result<Vec<Entry>> {
        let file = File::open(path).context(|| format!("cannot read {name}"))?;
        self.read(name, file)
    }

    /// Gives an entry for each input or answer in `bytes`. Malformed JSON inputs are an error that
    /// names the line, while malformed solver output is an `Unusable` entry.
    pub fn read(&self, name: &str, bytes: impl Read) -> Result<Vec<Entry>> {
        let start = Instant::now();
        // JSON inputs are streamed, however many there are. A solver's output must fit in `head`.
        let mut utf8 = decoded(bytes);
        let mut head = Vec::new();
        utf8.by_ref()
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut head)
            .context(|| format!("cannot read {name}"))?;
        let names = NameMap::new(self.domain, self.variables)?;
        let is_json = holds_json_inputs(name, &head);
        let entries = if is_json {
            self.read_json_inputs(name, head.chain(utf8), &names)?
        } else {
            on_deep_stack(|| self.read_solver_output(&head, &names))?
        };
        tracing::debug!(
            file = name,
            is_json,
            entries = entries.len(),
            elapsed = ?start.elapsed(),
            "read a file for replay"
        );
        Ok(entries)
    }

    fn read_json_inputs(&self, name: &str, utf8: impl Read, names: &NameMap) -> Result<Vec<Entry>> {
        // A file that is named as JSON has our own forms. Any other may be Lean's output.
        let is_strict = has_json_extension(Path::new(name));
        let mut documents = Documents::new(name, utf8);
        let mut entries = Vec::new();
        while let Some((line, json)) = documents.read()? {
            let candidate = if is_strict {
                self.input(&json)
            } else {
                self.input_or_lean_json(&json, names, &mut Budget::new(STEPS_PER_MODEL))
            };
            entries.push(Entry {
                line,
                from_solver: false,
                reading: candidate.map_or_else(Reading::from, Reading::Input),
            });
        }
        Ok(entries)
    }

    fn input(&self, json: &Json) -> Refusable<Candidate> {
        Ok(Candidate {
            input: self.domain.read_json(json)?,
            ..Candidate::default()
        })
    }

    /// Reads our own form of JSON, else that of Lean's `toJson`, which differs for 64-bit integers,
    /// tuples and constructors. JSON is never scaled.
    fn input_or_lean_json(
        &self,
        json: &Json,
        names: &NameMap,
        budget: &mut Budget,
    ) -> Refusable<Candidate> {
        let misfit = match self.input(json) {
            Ok(candidate) => return Ok(candidate),
            Err(misfit) => misfit,
        };
        let binding = Binding {
            domain: self.domain,
            names,
            scale: None,
            reads_json: true,
        };
        match binding.value(&syntax::json::term(json), budget) {
            Ok(candidate) if misfit.kind == MisfitKind::WrongForm && has_no_guesses(&candidate) => {
                Ok(Candidate {
                    defaulted: Vec::new(),
                    ..candidate
                })
            }
            _ => Err(misfit),
        }
    }

    fn read_solver_output(&self, bytes: &[u8], names: &NameMap) -> Vec<Entry> {
        let answers = if bytes.len() > MAX_BYTES {
            vec![Answer::unusable_file(format!(
                "it is larger than the limit of {} MiB for a solver's output",
                MAX_BYTES >> 20
            ))]
        } else if let Ok(text) = str::from_utf8(bytes) {
            scan::answers(text)
        } else {
            let reason = "it is not text in UTF-8, or in UTF-16 with a byte-order mark";
            vec![Answer::unusable_file(reason.into())]
        };
        let mut steps_left = STEPS_PER_FILE;
        let mut entries = Vec::new();
        for answer in answers {
            let line = answer.line;
            let granted = steps_left.min(STEPS_PER_MODEL);
            let mut budget = Budget::new(granted);
            let reading = self.read_answer(answer, names, &mut budget);
            let steps = granted - budget.steps_left();
            steps_left -= steps;
            tracing::trace!(line, steps, ?reading, "read a solver's answer");
            entries.push(Entry {
                line,
                from_solver: true,
                reading,
            });
        }
        entries
    }

    fn read_answer(&self, answer: Answer, names: &NameMap, budget: &mut Budget) -> Reading {
        let binding = Binding {
            domain: self.domain,
            names,
            scale: self.scale,
            reads_json: false,
        };
        let bound = match answer.content {
            Content::Model(variables) => binding.model(&variables, budget),
            Content::Value(value) => binding.value(&value, budget),
            Content::Json(json) => self.input_or_lean_json(&json, names, budget),
            Content::Unusable(reason) => refuse(reason),
            Content::Unsat => {
                let message = "the solver answered `unsat`: its query has no counterexample";
                return Reading::NoModel(message.into());
            }
        };
        match bound {
            Ok(mut candidate) => {
                candidate.notes.splice(..0, answer.notes);
                Reading::Input(candidate)
            }
            Err(misfit) => misfit.into(),
        }
    }
}

/// Whether all that the model left free are parameters that a call may leave out.
fn has_no_guesses(candidate: &Candidate) -> bool {
    let arguments = candidate.input.children();
    let left_out = arguments.filter(|argument| matches!(argument, Value::Absent));
    candidate.defaulted.len() == left_out.count() && candidate.notes.is_empty()
}

/// Whether a file holds JSON inputs. What `lean --json` prints does not, whatever its name.
fn holds_json_inputs(name: &str, bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_start();
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    if is_lean_message(head.lines().next().unwrap_or_default()) {
        return false;
    }
    let first_item = head.strip_prefix('[').unwrap_or(&head).trim_start();
    let starts_object = first_item
        .strip_prefix('{')
        .is_some_and(|inside| inside.trim_start().starts_with(['"', '}']));
    // `#eval toJson` may be followed by the messages of tactics.
    let has_tactic_messages = head
        .lines()
        .any(|line| line.contains(".lean:") && !line.contains('"'));
    has_json_extension(Path::new(name)) || (starts_object && !has_tactic_messages)
}

/// Whether `lean --json` printed this line, of which only the start may be at hand.
fn is_lean_message(line: &str) -> bool {
    const KEYS: [&str; 3] = ["\"severity\":", "\"pos\":", "\"fileName\":"];
    line.starts_with(r#"{"caption":"","data":"#) || KEYS.iter().all(|key| line.contains(key))
}
