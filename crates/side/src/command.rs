//! A side that is the user's own command, in any language.
//!
//! There is nothing to compile. A build only resolves the command line, and for a patch makes a
//! patched copy of the project to run it in. The command then speaks the JSON form of the [line
//! protocol](crate::process).

use crate::inventory::Inventory;
use crate::language::{
    BuildContext, BuildRequest, Execution, Frontend, Language, Location, Quirks, Side, Target,
};
use crate::members::Members;
use crate::mirror::mirror;
use crate::process::{Protocol, Server};
use crate::syntax::{Syntax, TypeNames};
use crate::worker::Program;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Context, Error, Result};

pub static COMMAND: Language = Language {
    name: "a command",
    extensions: &[],
    frontend: &CommandFrontend,
    quirks: Quirks {
        speaks_json: true,
        ..Quirks::NONE
    },
    syntax: &JSON,
};

/// Nothing is known of a command's language, so advice can only name the forms of JSON.
static JSON: Syntax = Syntax {
    line_comment: "//",
    is_clause: |_| false,
    types: TypeNames {
        unit: "null",
        boolean: "boolean",
        integer: |_| "integer".into(),
        float: "number",
        character: "string",
        text: "string",
        bytes: "[integer]",
        list: "[$]",
        map: "{$: $}",
        option: "$ or null",
        tuple: "[$]",
        tuple_separator: ", ",
    },
    variant: str::to_owned,
    glue: |glue| format!("a command that calls {}", glue.callee),
    declarations: None,
    mutable_parameter: None,
    import: None,
    script: None,
};

struct CommandFrontend;

impl Frontend for CommandFrontend {
    fn members(&self, _: &Target, _: &BuildContext) -> Result<Members> {
        Err(Error::Usage(
            "a command is one function, and has no others to list".into(),
        ))
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        let words = match &request.target.location {
            Location::Command(words) if !words.is_empty() => words,
            _ => {
                return Err(Error::Usage(
                    "the command is empty: write it as [\"node\", \"driver.js\"]".into(),
                ));
            }
        };
        let files = named_files(words, &request.target.folder);
        let server = server(words, &files, request, context)
            .context(|| "cannot copy the command's files")?;
        let line = words.join(" ");
        let inventory = Inventory::of_opaque_side(format!("it is the command `{line}`"));
        let side = Side {
            language: &COMMAND,
            signature: None,
            execution: Execution::Process {
                program: server,
                own_names: false,
            },
            sources: digests(&files, &context.root),
            scope: vec![line],
            constants: Vec::new(),
            patterns: Vec::new(),
            ships_overflow_checks: false,
            inventory: Arc::new(move || Ok(inventory.clone())),
        };
        Ok(vec![Ok(side); request.functions.len().max(1)])
    }
}

/// The files that the command line names, which are all that is known of its sources.
fn named_files(words: &[String], folder: &Path) -> Vec<PathBuf> {
    let paths = words
        .iter()
        .filter_map(|word| folder.join(word).canonicalize().ok());
    paths.filter(|path| path.is_file()).collect()
}

/// The hashes of those files that are in the project, by the path that reports show.
fn digests(files: &[PathBuf], root: &Path) -> BTreeMap<String, String> {
    let digest = |path: &PathBuf| {
        let shown = path.strip_prefix(root).ok()?.display().to_string();
        Some((shown, sha256(&fs::read(path).ok()?)))
    };
    files.iter().filter_map(digest).collect()
}

/// The command in its own folder or, if the request has a patch, in a patched copy of the project.
fn server(
    words: &[String],
    files: &[PathBuf],
    request: &BuildRequest,
    context: &BuildContext,
) -> io::Result<Server> {
    let mut folder = request.target.folder.clone();
    let mut patched_copy = None;
    if !request.overlay.is_empty() {
        let root = context.root.canonicalize()?;
        folder = folder.canonicalize()?;
        let mut used = files.to_vec();
        used.push(folder.clone());
        let copy = mirror(&root, &request.overlay, &used)?;
        if let Ok(below_root) = folder.strip_prefix(&root) {
            folder = copy.path().join(below_root);
        }
        patched_copy = Some(Arc::new(copy));
    }
    // As in a shell, a name without a slash is looked up on PATH.
    let path = if words[0].contains('/') {
        folder.join(&words[0])
    } else {
        PathBuf::from(&words[0])
    };
    let program = Program {
        path,
        arguments: words[1..].iter().map(Into::into).collect(),
        // Many commands are Python. These make one repeatable, and have it answer at once.
        environment: vec![
            ("PYTHONHASHSEED".into(), "0".into()),
            ("PYTHONUNBUFFERED".into(), "1".into()),
        ],
        folder: Some(folder),
    };
    Ok(Server {
        program,
        protocol: Protocol::Json,
        _mirror: patched_copy,
    })
}
