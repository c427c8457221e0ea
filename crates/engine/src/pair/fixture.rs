//! Makes pairs for unit tests, without a compiler or an interpreter.
//!
//! A source file of the made-up languages here holds the description of its one signature. Such a
//! pair goes through the real manifest reader and assembly, but cannot run.

use super::built::Pair;
use super::selection::select;
use crate::gap::Gap;
use serde_json::{Value as Json, json};
use std::fs;
use std::path::Path;
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::worker::{Hosted, Program};
use twinfuzz_side::{
    BuildContext, BuildRequest, COMMAND, Execution, Frontend, Language, Languages, Location,
    Members, Quirks, Recorder, Scripting, Side, Target,
};
use twinfuzz_value::{Shape, Signature, Value};

/// It has Python's quirks.
pub static DYNAMIC: Language = Language {
    name: "Dynamic",
    extensions: &[".dynamic"],
    frontend: &Described,
    quirks: Quirks {
        is_dynamic: true,
        has_defaults: true,
        errors_are_classes: true,
        ..Quirks::NONE
    },
    ..COMMAND
};
/// It has no quirks, much as Rust.
pub static TYPED: Language = Language {
    name: "Typed",
    extensions: &[".typed"],
    frontend: &Described,
    quirks: Quirks::NONE,
    ..COMMAND
};
pub static LANGUAGES: Languages = Languages {
    all: &[&DYNAMIC, &TYPED],
    scripting: &Described,
    assistant: None,
};

/// A side's language, and the description of its signature.
pub type Source = (&'static Language, Json);

/// A function with parameters such as `a: int, b: list[u8] = …`, where `= …` is any default.
pub fn function(language: &'static Language, parameters: &str) -> Source {
    let parameter = |declared: &str| {
        let required = declared.trim_end_matches(" = …");
        let (name, notation) = required.split_once(": ").unwrap();
        json!({
            "name": name,
            "shape": described_type(notation),
            "has_default": required != declared,
            "mutable": notation.starts_with("list"),
        })
    };
    let described: Vec<_> = split_list(parameters).into_iter().map(parameter).collect();
    let text = format!("f({parameters})");
    (language, json!({"text": text, "parameters": described}))
}

/// Adds keys to a description. Beside a signature's keys it may have `constants`, a list of texts,
/// and `ships_overflow_checks`.
pub fn with((language, mut description): Source, keys: Json) -> Source {
    for (key, value) in keys.as_object().unwrap() {
        description[key] = value.clone();
    }
    (language, description)
}

/// The pair of two sides, with `settings` from the fourth line of its manifest on.
pub fn assemble(sides: [Source; 2], settings: &str) -> Result<(Pair, Vec<Gap>)> {
    let mut manifest = "format = 1\n".to_owned();
    let mut files = Vec::new();
    for (role, (language, description)) in ["upstream", "port"].into_iter().zip(sides) {
        if let Some(extension) = language.extensions.first() {
            manifest += &format!("{role} = '{role}{extension}:f'\n");
            files.push((format!("{role}{extension}"), description));
        } else {
            manifest += &format!("{role} = {{ command = ['driver'] }}\n");
        }
    }
    assemble_manifest(&(manifest + settings), &files)
}

/// The first pair of a whole manifest, which has `files` beside it.
pub fn assemble_manifest(manifest: &str, files: &[(String, Json)]) -> Result<(Pair, Vec<Gap>)> {
    let project = tempfile::tempdir().unwrap();
    let root = project.path().canonicalize().unwrap();
    let folder = root.join("harnesses/p");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("pair.toml"), manifest).unwrap();
    for (name, description) in files {
        fs::write(folder.join(name), description.to_string()).unwrap();
    }
    let context = BuildContext {
        cache: Cache {
            folder: root.join("cache"),
        },
        root,
        languages: &LANGUAGES,
        python: None,
        control: Control::default(),
    };
    let mut gaps = Vec::new();
    let pair = select(&[], &context)?.recipes[0]
        .assemble(&context)?
        .take(&mut gaps);
    Ok((pair, gaps))
}

/// Splits `head[a, b[c, d]]` into `head` and the items `a` and `b[c, d]`.
pub fn split_brackets(notation: &str) -> (&str, Option<Vec<&str>>) {
    match notation.strip_suffix(']').and_then(|it| it.split_once('[')) {
        Some((head, items)) => (head, Some(split_list(items))),
        None => (notation, None),
    }
}

/// Splits at the commas that are outside all brackets.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = text.split(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    });
    items
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}

/// The description of a type such as `map[text, array[u8, 4]]`, `record[x: int]` or `enum[Leaf, Low
/// = 1, Full = "full", Neg: int]`.
fn described_type(notation: &str) -> Json {
    let (head, items) = split_brackets(notation);
    let items = items.unwrap_or_default();
    let item = |at: usize| described_type(items[at]);
    match head {
        "u8" => json!({"kind": "int", "min": "0", "max": "255"}),
        "f32" => json!({"kind": "float", "single": true}),
        "char" => json!({"kind": "text", "min_len": 1, "max_len": 1}),
        "decimal" | "date" | "uuid" => json!({"kind": "text", "format": head}),
        "File" => json!({"kind": "unsupported", "name": head}),
        "list" | "set" | "option" => json!({"kind": head, "item": item(0)}),
        "array" => {
            let length: usize = items[1].parse().unwrap();
            json!({"kind": "list", "item": item(0), "min_len": length, "max_len": length})
        }
        "map" => json!({"kind": head, "key": item(0), "value": item(1)}),
        "tuple" => json!({"kind": head, "items": Vec::from_iter((0..items.len()).map(item))}),
        "validated" => json!({"kind": head, "item": item(0), "unvalidated": item(1)}),
        "record" => {
            let fields = items.iter().map(|field| field.split_once(": ").unwrap());
            let fields = Vec::from_iter(fields.map(|(name, it)| (name, described_type(it))));
            json!({"kind": head, "name": "R", "fields": fields})
        }
        "enum" => {
            let variants = Vec::from_iter(items.into_iter().map(described_variant));
            json!({"kind": head, "name": "E", "variants": variants})
        }
        _ => json!({"kind": head}),
    }
}

fn described_variant(notation: &str) -> Json {
    if let Some((name, payload)) = notation.split_once(": ") {
        return json!({"name": name, "payload": described_type(payload)});
    }
    match notation.split_once(" = ") {
        Some((name, text)) if text.starts_with('"') => {
            json!({"name": name, "text": text.trim_matches('"')})
        }
        Some((name, number)) => json!({"name": name, "int": number}),
        None => json!({"name": notation}),
    }
}

struct Described;

impl Frontend for Described {
    fn members(&self, _: &Target, _: &BuildContext) -> Result<Members> {
        Ok(Members {
            functions: vec!["f".into()],
            ..Members::default()
        })
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        let Location::File(path) = &request.target.location else {
            return Err(Error::Usage("a test's side must be a file".into()));
        };
        let text = fs::read_to_string(path).unwrap();
        let description: Json = serde_json::from_str(&text).unwrap();

        // A command's side has all the parts that these tests do not look at.
        let mut as_command = request.clone();
        as_command.target.location = Location::Command(vec!["driver".into()]);
        let mut side = COMMAND.frontend.build(&as_command, context)?.remove(0)?;
        side.language = request.target.language;
        side.signature = Some(Signature::from_description(&text).unwrap());
        side.execution = Execution::Hosted {
            side: Hosted::Interpreted { spec: text },
            host: None,
        };
        side.ships_overflow_checks = description["ships_overflow_checks"] == true;
        for constant in description["constants"].as_array().into_iter().flatten() {
            side.constants
                .push(Value::Text(constant.as_str().unwrap().into()));
        }
        Ok(vec![Ok(side); request.functions.len()])
    }
}

impl Scripting for Described {
    fn cache_folder(&self, context: &BuildContext) -> std::path::PathBuf {
        context.cache.folder.clone()
    }

    fn annotation_of(&self, _: &[&twinfuzz_value::Json]) -> Option<String> {
        None
    }

    fn language(&self) -> &'static Language {
        &DYNAMIC
    }

    fn worker(&self, _: &BuildContext, _: &Path) -> Result<Program> {
        Err(Error::Usage("a test's pair cannot run".into()))
    }

    fn shape_of(
        &self,
        annotation: &str,
        _: &BuildContext,
        _: &Path,
        _: Option<&Target>,
    ) -> Result<Shape> {
        let (_, description) = function(&DYNAMIC, &format!("x: {annotation}"));
        let signature = Signature::from_description(&description.to_string());
        Ok(signature.map_err(Error::Usage)?.parameters.remove(0).shape)
    }

    fn lower_expression(
        &self,
        _: &str,
        _: &[(&str, twinfuzz_ir::Type)],
        _: &BuildContext,
        _: &Path,
    ) -> Result<Result<twinfuzz_ir::Program, twinfuzz_side::Unsupported>> {
        unimplemented!("no unit test proves anything")
    }

    fn recorder(&self, _: &BuildContext) -> Result<Box<dyn Recorder>> {
        Err(Error::Usage("a test's pair cannot run".into()))
    }
}
