//! Writes a pair's models in Lean, with the theorem that they agree.
//!
//! | step | modules |
//! |---|---|
//! | The claim is cut into hypotheses and conclusions | `theory` |
//! | The program is analysed as a whole | `effects`, `forms`, `types` |
//! | Each function becomes blocks whose terms have no effects | `measure`, `flatten`, `flow`, `simplify`, `matches`, `claims` |
//! | The blocks are written as definitions | `writer`, `recursion`, `bodies`, `loops`, `terms`, `operators`, `helpers`, `names`, `phrase`, `layout` |
//! | The theorems are written | `statement`, `tactics` |
//! | The files are compiled, run and audited | `trial`, `workbench` |

mod bodies;
mod claims;
mod effects;
mod flatten;
mod flow;
mod forms;
mod helpers;
mod layout;
mod loops;
mod matches;
mod measure;
mod names;
mod operators;
mod phrase;
mod recursion;
mod simplify;
mod statement;
mod tactics;
mod terms;
mod theory;
mod trial;
mod types;
mod workbench;
mod writer;

use effects::Effects;
use names::SIDES;
use tactics::Tactics;
use theory::Outline;
use trial::Trial;
use twinfuzz_base::digest::sha256;
use twinfuzz_side::Unsupported;
use twinfuzz_side::assistant::{Assistant, Development, ModelFile, Theory};
use types::Types;
use workbench::Bench;
use writer::Writer;

const STATEMENT: &str = "Statement.lean";
const PROOF: &str = "Proof.lean";
const OPTIONS: &str = "set_option autoImplicit false\nset_option maxRecDepth 10000\nset_option synthInstance.maxSize 1000000000\nset_option linter.unusedVariables false\n";
const CHECKSUM_DIGITS: usize = 12;
const LAKEFILE: &str =
    "name = \"model\"\ndefaultTargets = [\"Model\"]\n\n[[lean_lib]]\nname = \"Model\"\n";

/// Lean, as the assistant of `twinfuzz model`.
pub struct Lean;

/// A file's text below a comment by which a later run can tell whether it was edited.
fn seal(comment: &str, body: &str) -> String {
    let checksum = &sha256(body.as_bytes())[..CHECKSUM_DIGITS];
    format!(
        "{comment} Written by `twinfuzz model`, which will replace it. Checksum: {checksum}\n{body}"
    )
}

fn header(imports: &[&str], namespace: &str) -> String {
    let imports = String::from_iter(imports.iter().map(|it| format!("import {it}\n")));
    format!("{imports}\n{OPTIONS}\nnamespace {namespace}\n\n")
}

fn paragraphs<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    texts.into_iter().map(|it| format!("{it}\n\n")).collect()
}

impl Assistant for Lean {
    fn develop(&self, theory: &Theory<'_>) -> Result<Development, Unsupported> {
        let outline = Outline::of(theory);
        let program = &outline.program;
        let effects = Effects::of(program);
        let types = Types::of(program, &effects.failure_type);
        let mut writer = Writer::new(program, &effects, &types, theory.over_reals);
        let entries = Vec::from_iter(theory.entries.iter().map(String::as_str));
        for entry in &entries {
            writer.require(entry, &(None, None))?;
        }
        let statement = writer.statement(&outline, &(None, None))?;

        let sides = &SIDES[..entries.len()];
        let preamble = header(sides, "Model") + &paragraphs(&statement.definitions);
        let tactics = Tactics::of(&writer, &outline, &statement, preamble);
        let result_of = |name: &&str| {
            (
                theory
                    .program
                    .function(name)
                    .map(|it| it.result.clone())
                    .expect("the theory has it"),
                effects.can_fail(name),
            )
        };
        let trial = Trial::of(
            &writer,
            &statement,
            theory.runs.iter().map(result_of).collect(),
            outline.replaced.clone(),
        );

        let mut modules = vec![(
            "Support",
            header(&[], "Model") + &paragraphs(&writer.support()) + "end Model\n",
        )];
        for side in sides {
            let namespace = format!("Model.{side}");
            let definitions =
                paragraphs(writer.modules[side].definitions.iter().map(|it| &it.text));
            modules.push((
                side,
                format!(
                    "{}{definitions}end {namespace}\n",
                    header(&["Support"], &namespace)
                ),
            ));
        }
        modules.push(("Statement", tactics.statement()));
        let roots = Vec::from_iter(modules.iter().map(|it| it.0).chain(["Proof"]));
        let lakefile = ModelFile {
            name: "lakefile.toml".into(),
            text: seal("#", &format!("{LAKEFILE}roots = {roots:?}\n")),
        };
        let file = |(name, text): &(&str, String)| ModelFile {
            name: format!("{name}.lean"),
            text: seal("--", text),
        };
        Ok(Development {
            files: modules.iter().map(file).chain([lakefile]).collect(),
            proof: PROOF,
            workbench: Box::new(Bench { tactics, trial }),
        })
    }
}
