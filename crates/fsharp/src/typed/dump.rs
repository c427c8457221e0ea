//! Reads the JSON that `guest/reader/` prints, in which types and files are numbers, and the nodes
//! of a term are a flat list.

use super::types::{Content, Declaration, Form, Member, Ty};
use super::{Definition, Kind, Span, Term, Tree, Variable, comprehensions};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_ir::Location;

/// A file, and the line and the column of a start and of an end.
type Range = [i64; 5];

#[derive(Deserialize)]
struct Dump {
    definitions: BTreeMap<String, FlatDefinition>,
    declarations: BTreeMap<String, Declaration<usize>>,
    /// Each comes after its arguments.
    types: Vec<FlatType>,
    files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct FlatType {
    form: Form,
    arguments: Vec<usize>,
}

#[derive(Deserialize)]
struct FlatDefinition {
    name: String,
    method: String,
    range: Range,
    is_inline: bool,
    is_handed_on: bool,
    parameters: Vec<Variable<usize>>,
    /// Each has its count of parts, which come before it, and its type.
    nodes: Vec<(Kind<usize>, usize, usize, Range)>,
}

/// The user's file that a file of the compiler's stands for.
pub struct Origin {
    index: usize,
    text: String,
    /// The byte at which each line starts.
    starts: Vec<usize>,
    /// How many lines the compiler saw before the first.
    added_lines: usize,
}

impl Origin {
    pub fn new(index: usize, text: &str, added_lines: usize) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            index,
            text: text.to_owned(),
            starts: [first].into_iter().chain(later).collect(),
            added_lines,
        }
    }

    /// The user's line and the byte for the compiler's line and column, which counts UTF-16 units.
    fn position(&self, line: i64, column: i64) -> Option<(usize, usize)> {
        let line = usize::try_from(line).ok()?.checked_sub(self.added_lines)?;
        let start = *self.starts.get(line.checked_sub(1)?)?;
        let mut left = column;
        let before = self.text[start..].chars().take_while(|it| {
            left -= it.len_utf16() as i64;
            left >= 0
        });
        Some((line, start + before.map(char::len_utf8).sum::<usize>()))
    }
}

struct Tables {
    types: Vec<Ty>,
    origins: Vec<Option<Origin>>,
}

impl Tree {
    pub fn read(json: &[u8], origin: &dyn Fn(&Path) -> Option<Origin>) -> serde_json::Result<Self> {
        let dump: Dump = serde_json::from_slice(json)?;
        let mut tables = Tables {
            types: Vec::new(),
            origins: dump.files.iter().map(|file| origin(file)).collect(),
        };
        for FlatType { form, arguments } in dump.types {
            let arguments = arguments.into_iter().map(|it| tables.ty(it)).collect();
            let form = Arc::new(form);
            tables.types.push(Ty { form, arguments });
        }
        let definitions = dump.definitions.into_iter();
        let declarations = dump.declarations.into_iter();
        Ok(Self {
            definitions: definitions
                .filter_map(|(key, it)| Some((key, tables.definition(it)?)))
                .collect(),
            declarations: declarations
                .map(|(name, it)| (name, tables.declaration(it)))
                .collect(),
        })
    }
}

impl Tables {
    fn ty(&self, number: usize) -> Ty {
        self.types[number].clone()
    }

    fn span(&self, [file, line, column, last_line, last_column]: Range) -> Option<Span> {
        let origin = self.origins.get(usize::try_from(file).ok()?)?.as_ref()?;
        let (line, start) = origin.position(line, column)?;
        let (_, end) = origin.position(last_line, last_column)?;
        Some(Span {
            file: origin.index,
            at: Location { line, start, end },
        })
    }

    fn definition(&self, flat: FlatDefinition) -> Option<Definition> {
        let mut terms = Vec::new();
        for (kind, count, ty, range) in flat.nodes {
            let parts = terms.split_off(terms.len().checked_sub(count)?);
            let mut term = Term {
                kind: self.kind(kind),
                parts,
                ty: self.ty(ty),
                span: self.span(range),
            };
            comprehensions::mark(&mut term);
            terms.push(term);
        }
        Some(Definition {
            name: flat.name,
            method: flat.method,
            span: self.span(flat.range),
            is_inline: flat.is_inline,
            is_handed_on: flat.is_handed_on,
            parameters: self.variables(flat.parameters),
            body: terms.pop()?,
        })
    }

    fn variable(&self, flat: Variable<usize>) -> Variable {
        Variable {
            id: flat.id,
            name: flat.name,
            ty: self.ty(flat.ty),
            is_mutable: flat.is_mutable,
            is_generated: flat.is_generated,
        }
    }

    fn variables(&self, flat: Vec<Variable<usize>>) -> Vec<Variable> {
        flat.into_iter().map(|it| self.variable(it)).collect()
    }

    fn kind(&self, flat: Kind<usize>) -> Kind {
        match flat {
            Kind::Let(bound) => Kind::Let(self.variable(bound)),
            Kind::LetRec(bound) => Kind::LetRec(self.variables(bound)),
            Kind::Lambda(bound) => Kind::Lambda(self.variable(bound)),
            Kind::Count(bound, is_up) => Kind::Count(self.variable(bound), is_up),
            Kind::ForEach(bound) => Kind::ForEach(self.variable(bound)),
            Kind::TryWith(bound) => Kind::TryWith(self.variable(bound)),
            Kind::Decide(rules) => {
                Kind::Decide(rules.into_iter().map(|it| self.variables(it)).collect())
            }
            Kind::Apply(types) => Kind::Apply(types.into_iter().map(|it| self.ty(it)).collect()),
            Kind::IsType(ty) => Kind::IsType(self.ty(ty)),
            Kind::Bool(flag) => Kind::Bool(flag),
            Kind::Int(digits) => Kind::Int(digits),
            Kind::Float(bits) => Kind::Float(bits),
            Kind::Text(text) => Kind::Text(text),
            Kind::Numbers(numbers) => Kind::Numbers(numbers),
            Kind::Variable(id) => Kind::Variable(id),
            Kind::Set(id) => Kind::Set(id),
            Kind::Generic(variables) => Kind::Generic(variables),
            Kind::Call { key, shown } => Kind::Call { key, shown },
            Kind::New => Kind::New,
            Kind::If => Kind::If,
            Kind::Sequence => Kind::Sequence,
            Kind::While => Kind::While,
            Kind::Make => Kind::Make,
            Kind::Part(index) => Kind::Part(index),
            Kind::Case(case) => Kind::Case(case),
            Kind::IsCase(case) => Kind::IsCase(case),
            Kind::CaseField(case, field) => Kind::CaseField(case, field),
            Kind::Target(rule) => Kind::Target(rule),
            Kind::Coerce => Kind::Coerce,
            Kind::Other(what) => Kind::Other(what),
        }
    }

    fn declaration(&self, flat: Declaration<usize>) -> Declaration {
        let members = |flat: Vec<Member<usize>>| {
            Vec::from_iter(flat.into_iter().map(|it| Member {
                name: it.name,
                ty: self.ty(it.ty),
                is_mutable: it.is_mutable,
            }))
        };
        let content = match flat.content {
            Content::Record(fields) => Content::Record(members(fields)),
            Content::Union(cases) => {
                let cases = cases.into_iter().map(|(name, it)| (name, members(it)));
                Content::Union(cases.collect())
            }
            Content::Enum(constants) => Content::Enum(constants),
            Content::Exception(fields) => Content::Exception(members(fields)),
            Content::ExceptionClass => Content::ExceptionClass,
            Content::Hidden => Content::Hidden,
        };
        Declaration {
            name: flat.name,
            parameters: flat.parameters,
            is_structural: flat.is_structural,
            content,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_added_lines_do_not_count() {
        let origin = Origin::new(0, "\u{feff}a\n😀é = 1\n", 2);
        assert_eq!(origin.position(2, 0), None);
        assert_eq!(origin.position(3, 0), Some((1, 3)));
        assert_eq!(origin.position(4, 3), Some((2, 11)));
    }
}
