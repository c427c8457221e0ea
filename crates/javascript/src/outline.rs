//! The outline of a file, from which `--against` tells the functions that a change affects.

use crate::resolve::package_of;
use crate::rewriting::{Edits, strip};
use crate::source::Parsed;
use crate::survey::{self, Kind, Survey};
use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};
use std::path::Path;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::{Definition, DefinitionKind, Outline};
use twinfuzz_value::Value;

/// The folders, and the last parts of files' stems, that hold tests and tools.
const SUPPORT: &str = "__mocks__ __tests__ bench config d e2e spec stories test tests";
/// The names by which code writes files, starts programs or uses the network. Each also has a form
/// that ends in `Sync`.
const EFFECTS: &str = "appendFile copyFile createConnection createServer createWriteStream execFile \
    execSync fetch mkdir rename rm rmdir spawn truncate unlink writeFile";
const EFFECTFUL_MODULES: [&str; 6] = ["child_process", "dgram", "http", "https", "net", "tls"];

/// `shown` is the file's path in its repository.
pub fn outline(path: &Path, shown: &Path) -> Outline {
    if package_of(path).is_some() {
        return Ok(Vec::new());
    }
    try_outline(path, shown).map_err(|error| error.to_string())
}

fn try_outline(path: &Path, shown: &Path) -> Result<Vec<Definition>> {
    let allocator = Allocator::default();
    let text = std::fs::read_to_string(path).context(|| shown.display())?;
    let file = Parsed::new(&allocator, path, &text)?;
    let survey = Survey::of(&file);
    let mut formatting = Formatting {
        text: file.text,
        // A decorator keeps a file from running, and not from being compared.
        edits: strip(&file, &survey).unwrap_or_default(),
    };
    formatting.visit_program(file.program);
    for comment in &file.program.comments {
        formatting.edits.replace(comment.span, " ");
    }
    let stem = shown.with_extension("");
    let mut parts = shown.parent().into_iter().flatten().chain(stem.extension());
    let is_support = parts.any(|part| SUPPORT.split(' ').any(|it| part == it));
    let mut definitions = Vec::new();
    for definition in &survey.definitions {
        let outlined = Definition {
            is_support,
            code: format!(
                "{:?}{}",
                definition.origin,
                formatting.code(definition.span)
            ),
            ..uses(definition, &survey)
        };
        definitions.extend(named(definition, outlined, &survey));
    }
    Ok(definitions)
}

/// Whether it only exports one of the file's own definitions.
fn is_alias(definition: &survey::Definition) -> bool {
    definition.kind == Kind::Import && definition.origin.is_none()
}

/// A copy of `outlined` for each name of the definition.
fn named(
    definition: &survey::Definition,
    outlined: Definition,
    survey: &Survey,
) -> Vec<Definition> {
    if definition.kind == Kind::Code {
        let fills = definition.names.clone();
        return vec![Definition { fills, ..outlined }];
    }
    let mut all = Vec::new();
    for (position, name) in definition.names.iter().enumerate() {
        let is_own_alias = |it: &survey::Definition| is_alias(it) && it.deep.names.contains(name);
        if is_own_alias(definition) {
            continue;
        }
        let mut namesakes = survey.named(name).iter().map(|&it| &survey.definitions[it]);
        let is_public = definition.is_exported || namesakes.any(is_own_alias);
        // A default export that has a name of its own is compared by that.
        let is_second_name = position > 0 && name == "default";
        let kind = match definition.kind {
            _ if is_second_name => DefinitionKind::Other,
            Kind::Function => DefinitionKind::Function,
            Kind::Class => DefinitionKind::Class,
            Kind::Import if !is_alias(definition) => DefinitionKind::Import,
            _ if name == survey::EVERY_NAME => DefinitionKind::Import,
            _ => DefinitionKind::Computed,
        };
        let mut outlined = outlined.clone();
        if is_alias(definition) {
            outlined.code = format!("{:?}", definition.deep.names);
        }
        all.push(Definition {
            name: name.clone(),
            kind,
            is_public,
            is_local: !is_public,
            ..outlined
        });
    }
    all
}

/// The parts of an outline that say what a definition uses.
fn uses(definition: &survey::Definition, survey: &Survey) -> Definition {
    let mentions = &definition.deep;
    let origin_of = |name: &str| {
        let mut imports = survey.named(name).iter();
        imports.find_map(|&it| survey.definitions[it].origin.as_ref())
    };
    let specifiers = definition.origin.iter().map(|(specifier, _)| specifier);
    let specifiers = Vec::from_iter(
        specifiers
            .chain(&mentions.required)
            .chain(&mentions.imported),
    );
    let mut foreign_names = Vec::new();
    for (object, property) in &mentions.members {
        if origin_of(object).is_some() || object == "exports" || !specifiers.is_empty() {
            foreign_names.push(property.clone());
        }
    }
    if !specifiers.is_empty() {
        let name = definition
            .origin
            .as_ref()
            .and_then(|(_, name)| name.clone());
        foreign_names.push(name.unwrap_or_else(|| "default".into()));
    }
    let texts = mentions.constants.iter().filter_map(|it| match it {
        Value::Text(text) => Some(text),
        _ => None,
    });
    let file_of = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let files = texts.map(|it| file_of(it)).filter(|it| it.contains('.'));
    foreign_names.extend(
        files.chain(
            specifiers
                .iter()
                .map(|it| file_of(it))
                .filter(|it| it.ends_with(".json")),
        ),
    );
    let is_effect = |name: &&String| {
        let module = origin_of(name).map(|(it, _)| it.trim_start_matches("node:"));
        EFFECTS
            .split(' ')
            .any(|it| it == *name || Some(it) == name.strip_suffix("Sync"))
            && !survey.declared.contains(*name)
            || module.is_some_and(|it| EFFECTFUL_MODULES.contains(&it))
    };
    let on_imports = mentions
        .members
        .iter()
        .filter(|(object, _)| origin_of(object).is_some());
    let mut words = mentions
        .names
        .iter()
        .chain(on_imports.map(|(_, property)| property));
    let module_of = |specifier: &&String| {
        file_of(specifier.trim_end_matches("/index"))
            .split('.')
            .next()
            .map(str::to_owned)
    };
    Definition {
        local_names: mentions.names.iter().cloned().collect(),
        foreign_names,
        modules: specifiers
            .iter()
            .filter_map(module_of)
            .chain(specifiers.first().map(|_| "index".into()))
            .collect(),
        fills: mentions
            .changed
            .intersection(&survey.declared)
            .cloned()
            .collect(),
        effect: words.find(is_effect).cloned(),
        ..Definition::default()
    }
}

/// Takes the types, comments and spacing out of code.
struct Formatting<'a> {
    text: &'a str,
    edits: Edits,
}

impl Formatting<'_> {
    fn code(&self, span: Span) -> String {
        let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
        let mut code = String::new();
        for piece in self.edits.apply(self.text, span).split_whitespace() {
            if code.ends_with(is_word) && piece.starts_with(is_word) {
                code.push(' ');
            }
            code += piece;
        }
        code
    }
}

impl<'a> Visit<'a> for Formatting<'a> {
    fn visit_ts_type(&mut self, _: &oxc_ast::ast::TSType<'a>) {}

    /// The spacing in a literal is content, so it is spelt out.
    fn enter_node(&mut self, node: AstKind<'a>) {
        let content = match node {
            AstKind::StringLiteral(text) => text.value.as_str(),
            AstKind::TemplateElement(_) | AstKind::RegExpLiteral(_) => {
                node.span().source_text(self.text)
            }
            _ => return,
        };
        let spelt = format!("{content:?}").replace(' ', r"\x20");
        self.edits.replace(node.span(), spelt);
    }
}
