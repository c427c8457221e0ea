//! Reads and parses the files of one build, each once.

use crate::resolve::{self, Purpose, Resolver};
use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use serde::Serialize;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::Snapshot;
use twinfuzz_side::driven::Source;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Module,
    CommonJs,
    Json,
}

pub struct Parsed<'a> {
    /// The canonical path.
    pub path: PathBuf,
    pub text: &'a str,
    /// It is empty for JSON.
    pub program: &'a Program<'a>,
    pub format: Format,
    /// Where each line starts.
    line_starts: Vec<usize>,
}

impl<'a> Parsed<'a> {
    pub fn new(allocator: &'a Allocator, path: &Path, text: &str) -> Result<Self> {
        let text = allocator.alloc_str(text);
        let options = ParseOptions {
            allow_return_outside_function: true,
            ..ParseOptions::default()
        };
        let parse = |text, kind| {
            Parser::new(allocator, text, kind)
                .with_options(options)
                .parse()
        };
        let extension = path.extension().and_then(|it| it.to_str());
        let (parsed, format) = match extension.unwrap_or_default() {
            "json" => (parse("", SourceType::cjs()), Format::Json),
            "cjs" => (parse(text, SourceType::cjs()), Format::CommonJs),
            "mjs" => (parse(text, SourceType::mjs()), Format::Module),
            extension if resolve::is_typescript(path) => {
                let parsed = parse(
                    text,
                    SourceType::from_path(path).unwrap_or(SourceType::ts()),
                );
                if extension == "mts" || has_module_syntax(&parsed.program) {
                    (parsed, Format::Module)
                } else {
                    (parsed, Format::CommonJs)
                }
            }
            _ => {
                let parsed = parse(text, SourceType::cjs());
                let is_script = parsed.errors.is_empty()
                    && !has_module_syntax(&parsed.program)
                    && !resolve::is_in_module_package(path);
                if is_script {
                    (parsed, Format::CommonJs)
                } else {
                    (parse(text, SourceType::mjs()), Format::Module)
                }
            }
        };
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let file = Self {
            path: path.to_owned(),
            text,
            program: allocator.alloc(parsed.program),
            format,
            line_starts: [0].into_iter().chain(breaks).collect(),
        };
        let Some(error) = parsed.errors.first() else {
            return Ok(file);
        };
        let offset = error.labels.iter().flatten().next().map(|it| it.offset());
        Err(file.malformed(offset.unwrap_or(0) as u32, &error.message))
    }

    pub fn is_typescript(&self) -> bool {
        resolve::is_typescript(&self.path)
    }

    /// The line of a byte, counted from 1.
    pub fn line(&self, offset: u32) -> usize {
        let is_before = |&start: &usize| start <= offset as usize;
        self.line_starts.partition_point(is_before)
    }

    pub fn malformed(&self, offset: u32, problem: &str) -> Error {
        let here = std::env::current_dir().unwrap_or_default();
        let shown = self.path.strip_prefix(here).unwrap_or(&self.path);
        Error::Malformed {
            file: shown.display().to_string(),
            line: self.line(offset),
            problem: problem.to_owned(),
        }
    }
}

fn has_module_syntax(program: &Program<'_>) -> bool {
    program.body.iter().any(|statement| match statement {
        Statement::TSExportAssignment(_) => false,
        Statement::ImportDeclaration(import) => import.import_kind.is_value(),
        other => other.is_module_declaration(),
    })
}

pub struct Sources<'a> {
    allocator: &'a Allocator,
    overlay: &'a BTreeMap<PathBuf, String>,
    snapshot: Option<&'a Snapshot>,
    parsed: RefCell<BTreeMap<PathBuf, Rc<Parsed<'a>>>>,
}

impl<'a> Sources<'a> {
    pub fn new(
        allocator: &'a Allocator,
        overlay: &'a BTreeMap<PathBuf, String>,
        snapshot: Option<&'a Snapshot>,
    ) -> Self {
        Self {
            allocator,
            overlay,
            snapshot,
            parsed: RefCell::default(),
        }
    }

    pub fn read(&self, path: &Path) -> Result<Rc<Parsed<'a>>> {
        if let Some(known) = self.parsed.borrow().get(path) {
            return Ok(known.clone());
        }
        let Source { path, text } = Source::read(path, self.overlay)?;
        let parsed = Rc::new(Parsed::new(self.allocator, &path, &text)?);
        self.parsed.borrow_mut().insert(path, parsed.clone());
        Ok(parsed)
    }

    pub fn resolve(&self, importer: &Path, specifier: &str, purpose: Purpose) -> Option<PathBuf> {
        Resolver::new(importer, purpose, self.snapshot).resolve(specifier)
    }

    /// The files that have been read and that belong to no installed package.
    pub fn own(&self) -> Vec<Source> {
        let all = self.parsed.borrow();
        let own = all
            .values()
            .filter(|it| resolve::package_of(&it.path).is_none());
        own.map(|it| Source {
            path: it.path.clone(),
            text: it.text.to_owned(),
        })
        .collect()
    }
}
