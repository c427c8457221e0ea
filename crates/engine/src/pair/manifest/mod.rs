//! Reads `pair.toml`.

mod document;
mod inputs;
mod section;

pub use document::Origin;
pub use inputs::{Bound, InputRule};
pub use section::Section;

use super::target::TargetSpec;
use document::{Document, Node};
use std::path::Path;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::Languages;

const FORMAT: usize = 1;
/// The keys that end up inside a table when they are written after it.
const TOP_KEYS: [&str; 6] = [
    "format",
    "upstream",
    "port",
    "functions",
    "assume",
    "ensure",
];

pub struct Manifest {
    pub upstream: TargetSpec,
    pub port: Option<TargetSpec>,
    pub functions: Option<(Vec<String>, Origin)>,
    pub common: Section,
    /// Each `[function.NAME]`, on top of `common`.
    pub particular: Vec<(String, Origin, Section)>,
}

impl Manifest {
    /// `shown` is what messages call the file.
    pub fn read(path: &Path, shown: &str, languages: &Languages) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .context(|| format!("cannot read {shown} as UTF-8 text"))?;
        let document = Document {
            file: shown,
            text: text.trim_start_matches('\u{feff}'),
        };
        let value = document.parse()?;
        Self::of(
            document.top(&value),
            path.parent().unwrap_or(path),
            languages,
        )
    }

    fn of(top: Node<'_>, folder: &Path, languages: &Languages) -> Result<Self> {
        // A newer format may have keys that this one lacks, so it is checked first.
        let format = top
            .entries()?
            .into_iter()
            .find(|entry| entry.key == "format");
        if let Some(format) = format {
            match format.count()? {
                FORMAT => {}
                0 => return Err(format.expected(&FORMAT.to_string())),
                newer => {
                    return Err(format.error(format!(
                        "format {newer} is newer than {FORMAT}: upgrade twinfuzz"
                    )));
                }
            }
        }
        let [_, upstream, port, functions, function, section @ ..] = top.fields([
            "format",
            "upstream",
            "port",
            "functions",
            "function",
            "assume",
            "ensure",
            "inputs",
            "compare",
            "limits",
            "solver",
            "deviation",
        ])?;
        let mut common = Section::default().with(section)?;
        common
            .inputs
            .iter_mut()
            .for_each(|rule| rule.shared = functions.is_some());
        let mut particular = Vec::new();
        for entry in function.map(Node::entries).transpose()?.unwrap_or_default() {
            if functions.is_none() {
                return Err(entry
                    .error("[function.NAME] needs a list of `functions` at the top of the file"));
            }
            particular.push((
                entry.key.to_owned(),
                entry.origin(),
                common.clone().with(entry.fields(section::KEYS)?)?,
            ));
        }
        format.ok_or_else(|| {
            top.error(format!("the manifest must start with `format = {FORMAT}`"))
        })?;
        let upstream = upstream.ok_or_else(|| {
            top.error("`upstream` is missing: add `upstream = \"FILE:FUNCTION\"`")
        })?;
        if port.is_none()
            && common.ensure.is_none()
            && particular.iter().all(|(.., own)| own.ensure.is_none())
        {
            return Err(upstream.error(
                "`port` is missing: add `port = \"FILE:FUNCTION\"`, or an `ensure` to check",
            ));
        }
        let side = |node| side(node, folder, functions.is_some(), languages);
        let (upstream, port) = (side(upstream)?, port.map(side).transpose()?);
        let functions = functions
            .map(|node| Ok((node.list_of_words()?, node.origin())))
            .transpose()?;
        Ok(Self {
            upstream,
            port,
            functions,
            common,
            particular,
        })
    }
}

fn side(
    node: Node<'_>,
    folder: &Path,
    many_functions: bool,
    languages: &Languages,
) -> Result<TargetSpec> {
    if node.value.is_array() {
        return Err(node.expected(
            "\"FILE:FUNCTION\", or a table such as { command = [\"node\", \"driver.js\"] }",
        ));
    }
    let [target, command, scope, inside, extension] = match node.value.is_table() {
        true => node.fields(["target", "command", "scope", "inside", "crate"])?,
        false => [Some(node), None, None, None, None],
    };
    let target = match (target, command) {
        (Some(target), None) => target,
        (None, Some(command)) if [scope, inside, extension].iter().all(Option::is_none) => {
            return match command.value.is_array() {
                _ if many_functions => {
                    Err(command.error("a command is one function: remove `functions`"))
                }
                true => Ok(TargetSpec::command(
                    command
                        .items()
                        .into_iter()
                        .map(Node::text)
                        .collect::<Result<_>>()?,
                    folder,
                )),
                false => {
                    Err(command.expected("a list of words, such as [\"node\", \"driver.js\"]"))
                }
            };
        }
        _ => {
            return Err(node.expected(
                "either a `target`, with any of `scope`, `inside` and `crate`, or a `command`",
            ));
        }
    };
    let mut written = TargetSpec::parse(&target.words()?, folder, languages)
        .map_err(|problem| target.error(problem))?;
    match (&written.function, many_functions) {
        (None, false) => Err(target.error(format!(
            "name a function, as \"{}:FUNCTION\", or list `functions`",
            written.file
        ))),
        (Some(_), true) => Err(target.error(format!(
            "with `functions`, name only the file: \"{}\"",
            written.file
        ))),
        _ => Ok(()),
    }?;
    written.target.scope = scope.map(Node::list_of_words).transpose()?;
    if let Some(inside) = inside {
        written
            .set_inside(&inside.words()?)
            .map_err(|problem| inside.error(problem))?;
    }
    if let Some(extension) = extension {
        written
            .set_crate(&extension.words()?)
            .map_err(|problem| extension.error(problem))?;
    }
    Ok(written)
}
