//! Reads `pair.toml`, which docs/manifest.md describes.
//!
//! This module reads the top of the file, `section` the settings, and `inputs` the rules of
//! `[inputs]`. They walk the TOML by hand through `document`, so that every error can show its line
//! and say what was meant.

mod document;
mod inputs;
mod section;

pub use document::ManifestLine;
pub use inputs::{Bound, InputRule};
pub use section::{MethodRule, Section};

use super::target::{TargetSpec, snapshot_for};
use document::{Document, Node};
use std::iter::once;
use std::path::Path;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::BuildContext;

/// The one version of the format that there is.
const FORMAT: usize = 1;

pub struct Manifest {
    pub upstream: TargetSpec,
    pub port: Option<TargetSpec>,
    /// The list `functions`, if the manifest is for several.
    pub functions: Option<(Vec<String>, ManifestLine)>,
    /// The settings for all functions.
    pub common: Section,
    pub per_function: Vec<FunctionTable>,
}

/// A `[function.NAME]`.
pub struct FunctionTable {
    pub function: String,
    pub line: ManifestLine,
    /// The common settings, with the table's own on top.
    pub section: Section,
}

impl Manifest {
    /// `shown` is what messages call the file.
    pub fn read(path: &Path, shown: &str, context: &BuildContext) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .context(|| format!("cannot read {shown} as UTF-8 text"))?;
        let document = Document {
            file: shown,
            text: text.trim_start_matches('\u{feff}'),
        };
        let value = document.parse()?;
        Self::of(document.top(&value), path.parent().unwrap_or(path), context)
    }

    fn of(top: Node<'_>, folder: &Path, context: &BuildContext) -> Result<Self> {
        // A newer format may have keys that this one lacks, so it is checked first.
        let format = top
            .entries()?
            .into_iter()
            .find(|entry| entry.key == "format");
        if let Some(format) = format {
            check_format(format)?;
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
            "methods",
            "success",
        ])?;
        let mut common = Section::default().with(section)?;
        for rule in &mut common.inputs {
            rule.is_common = functions.is_some();
        }
        for rule in &mut common.methods {
            rule.is_common = functions.is_some();
        }
        let per_function = match function {
            Some(tables) => read_function_tables(tables, &common, functions.is_some())?,
            None => Vec::new(),
        };
        if format.is_none() {
            return Err(top.error(format!("the manifest must start with `format = {FORMAT}`")));
        }
        let Some(upstream) = upstream else {
            return Err(top.error("`upstream` is missing: add `upstream = \"FILE:FUNCTION\"`"));
        };
        let has_ensure = common.ensure.is_some()
            || per_function
                .iter()
                .any(|table| table.section.ensure.is_some());
        if port.is_none() && !has_ensure {
            return Err(upstream.error(
                "`port` is missing: add `port = \"FILE:FUNCTION\"`, or an `ensure` to check",
            ));
        }
        let side = |node| read_side(node, folder, functions.is_some(), context);
        let (upstream, port) = (side(upstream)?, port.map(side).transpose()?);
        let mut sides = port.iter().chain(once(&upstream));
        let mut sections = per_function
            .iter()
            .map(|it| &it.section)
            .chain(once(&common));
        if let Some((_, line)) = sections.find_map(|it| it.success.as_ref())
            && !sides.any(|side| side.target.language.quirks.has_conventions)
        {
            return Err(line.error("`success` is for a side in C"));
        }
        Ok(Self {
            upstream,
            port,
            functions: match functions {
                Some(node) => Some((node.list_of_words()?, node.line())),
                None => None,
            },
            common,
            per_function,
        })
    }
}

fn check_format(format: Node<'_>) -> Result<()> {
    match format.count()? {
        FORMAT => Ok(()),
        0 => Err(format.expected(&FORMAT.to_string())),
        newer => Err(format.error(format!(
            "format {newer} is newer than {FORMAT}: upgrade twinfuzz"
        ))),
    }
}

fn read_function_tables(
    node: Node<'_>,
    common: &Section,
    lists_functions: bool,
) -> Result<Vec<FunctionTable>> {
    let mut tables = Vec::new();
    for entry in node.entries()? {
        if !lists_functions {
            let problem = "[function.NAME] needs a list of `functions` at the top of the file";
            return Err(entry.error(problem));
        }
        tables.push(FunctionTable {
            function: entry.key.to_owned(),
            line: entry.line(),
            section: common.clone().with(entry.fields(section::KEYS)?)?,
        });
    }
    Ok(tables)
}

/// Reads `upstream` or `port`: a target, or a table with a `target` or a `command`.
fn read_side(
    node: Node<'_>,
    folder: &Path,
    lists_functions: bool,
    context: &BuildContext,
) -> Result<TargetSpec> {
    if node.value.is_array() {
        return Err(node.expected(
            "\"FILE:FUNCTION\", or a table such as { command = [\"node\", \"driver.js\"] }",
        ));
    }
    if !node.value.is_table() {
        return read_target(node, None, folder, lists_functions, context);
    }
    let [target, command, options @ ..] = node.fields([
        "target", "command", "rev", "scope", "inside", "crate", "sources", "flags", "success",
    ])?;
    let [revision, scope, inside, extension, sources, flags, success] = options;
    let has_options = options.iter().any(Option::is_some);
    let mut spec = match (target, command) {
        (Some(target), None) => read_target(target, revision, folder, lists_functions, context)?,
        (None, Some(command)) if !has_options => {
            return read_command(command, folder, lists_functions);
        }
        _ => {
            return Err(node.expected(
                "either a `target`, with such keys as `rev` and `scope`, or a `command`",
            ));
        }
    };
    spec.target.scope = scope.map(Node::list_of_words).transpose()?;
    if let Some(inside) = inside {
        spec.set_inside(&inside.words()?)
            .map_err(|problem| inside.error(problem))?;
    }
    if let Some(extension) = extension {
        spec.set_crate(&extension.words()?)
            .map_err(|problem| extension.error(problem))?;
    }
    if let Some(node) = sources.or(flags).or(success)
        && !spec.target.language.quirks.takes_flags
    {
        return Err(node.error(format!("`{}` is for a side in C", node.key)));
    }
    if let Some(sources) = sources {
        spec.set_sources(&sources.list_of_words()?)
            .map_err(|problem| sources.error(problem))?;
    }
    if let Some(flags) = flags {
        spec.target.flags = flags.list_of_words()?;
    }
    if let Some(success) = success {
        spec.success = section::read_success(success)?;
    }
    Ok(spec)
}

fn read_target(
    node: Node<'_>,
    revision: Option<Node<'_>>,
    folder: &Path,
    lists_functions: bool,
    context: &BuildContext,
) -> Result<TargetSpec> {
    let text = node.words()?;
    let mut snapshot = None;
    if let Some(revision) = revision {
        snapshot = match snapshot_for(&text, &revision.words()?, folder, context) {
            Err(problem) if problem.is_users() => return Err(revision.error(problem)),
            copied => Some(copied?),
        };
    }
    let spec = TargetSpec::parse_in(snapshot, &text, folder, context.languages)
        .map_err(|problem| node.error(problem))?;
    let file = &spec.file;
    if spec.function.is_none() && !lists_functions {
        return Err(node.error(format!(
            "name a function, as \"{file}:FUNCTION\", or list `functions`"
        )));
    }
    if spec.function.is_some() && lists_functions {
        return Err(node.error(format!("with `functions`, name only the file: \"{file}\"")));
    }
    Ok(spec)
}

fn read_command(node: Node<'_>, folder: &Path, lists_functions: bool) -> Result<TargetSpec> {
    if lists_functions {
        return Err(node.error("a command is one function: remove `functions`"));
    }
    if !node.value.is_array() {
        return Err(node.expected("a list of words, such as [\"node\", \"driver.js\"]"));
    }
    let words = node.items().into_iter().map(Node::text);
    Ok(TargetSpec::command(words.collect::<Result<_>>()?, folder))
}
