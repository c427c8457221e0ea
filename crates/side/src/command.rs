//! A side that is the user's own command, in any language.

use crate::mirror::mirror;
use crate::process::{Protocol, Server};
use crate::syntax::{Syntax, TypeNames};
use crate::worker::Program;
use crate::{
    BuildContext, BuildRequest, Execution, Frontend, Inventory, Language, Location, Members,
    Quirks, Side, Target,
};
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;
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
};

struct CommandFrontend;

impl Frontend for CommandFrontend {
    fn members(&self, _: &Target, _: &BuildContext) -> Result<Members> {
        Err(Error::Usage(
            "a command is one function, and has no others to list".into(),
        ))
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        build(request, context)
    }
}

fn build(request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
    let folder = &request.target.folder;
    let words = match &request.target.location {
        Location::Command(words) if !words.is_empty() => words,
        _ => {
            return Err(Error::Usage(
                "the command is empty: write it as [\"node\", \"driver.js\"]".into(),
            ));
        }
    };
    // The files that the command line names are all that is known of its sources.
    let files = words
        .iter()
        .filter_map(|word| folder.join(word).canonicalize().ok())
        .filter(|path| path.is_file());
    let (mirror, folder) = match request.overlay.is_empty() {
        true => (None, folder.clone()),
        false => patched(request, context, files.clone().collect())
            .context(|| "cannot copy the command's files")?,
    };
    let program = Program {
        path: if words[0].contains('/') {
            folder.join(&words[0])
        } else {
            words[0].clone().into()
        },
        arguments: words[1..].iter().map(Into::into).collect(),
        environment: vec![
            ("PYTHONHASHSEED".into(), "0".into()),
            ("PYTHONUNBUFFERED".into(), "1".into()),
        ],
        folder: Some(folder.clone()),
    };
    let sources = files.filter_map(|path| {
        let shown = path.strip_prefix(&context.root).ok()?.display().to_string();
        Some((shown, sha256(&std::fs::read(&path).ok()?)))
    });
    let opaque = format!("it is the command `{}`", words.join(" "));
    let server = Server {
        program,
        protocol: Protocol::Json,
        _mirror: mirror.map(Arc::new),
    };
    let side = Side {
        language: &COMMAND,
        signature: None,
        execution: Execution::Process {
            program: server,
            own_names: false,
        },
        sources: sources.collect(),
        scope: vec![words.join(" ")],
        constants: Vec::new(),
        patterns: Vec::new(),
        ships_overflow_checks: false,
        inventory: Arc::new(move || Ok(Inventory::of_opaque_side(opaque.clone()))),
    };
    Ok(vec![Ok(side); request.functions.len().max(1)])
}

/// A copy of the project with the user's patch applied, and the command's folder in it.
fn patched(
    request: &BuildRequest,
    context: &BuildContext,
    mut used: Vec<PathBuf>,
) -> std::io::Result<(Option<TempDir>, PathBuf)> {
    let (root, folder) = (
        context.root.canonicalize()?,
        request.target.folder.canonicalize()?,
    );
    used.push(folder.clone());
    let mirror = mirror(&root, &request.overlay, &used)?;
    let folder = folder
        .strip_prefix(&root)
        .map_or_else(|_| folder.clone(), |below| mirror.path().join(below));
    Ok((Some(mirror), folder))
}
