//! C's types, read from the way that clang spells them and from the declarations of a unit.

use crate::ast::{Flag, Node};
use crate::tokens;
use crate::unit::Unit;
use std::collections::HashMap;
use std::ops::RangeInclusive;

/// The typedefs that a unit of C++ has precompiled, and so lacks in its tree.
const STANDARD_NAMES: [(&str, &str); 13] = [
    ("int8_t", "signed char"),
    ("uint8_t", "unsigned char"),
    ("int16_t", "short"),
    ("uint16_t", "unsigned short"),
    ("int32_t", "int"),
    ("uint32_t", "unsigned"),
    ("int64_t", "long"),
    ("uint64_t", "unsigned long"),
    ("size_t", "unsigned long"),
    ("ssize_t", "long"),
    ("ptrdiff_t", "long"),
    ("intptr_t", "long"),
    ("uintptr_t", "unsigned long"),
];
const QUALIFIERS: [&str; 6] = [
    "const",
    "volatile",
    "restrict",
    "__restrict",
    "_Nonnull",
    "_Nullable",
];

#[derive(Clone, Debug)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    pub is_const: bool,
}

#[derive(Clone, Debug)]
pub enum Kind<'a> {
    Void,
    Bool,
    /// Plain `char`, which may stand for a letter, a byte or a number.
    Char {
        is_signed: bool,
    },
    Integer {
        bits: u32,
        is_signed: bool,
    },
    Float {
        is_single: bool,
    },
    /// Each has its name and its definition.
    Enum(String, &'a Node),
    Struct(String, &'a Node),
    Pointer(Box<Type<'a>>),
    Array(Box<Type<'a>>, usize),
    /// A union, a function or the like.
    Other,
}

impl Kind<'_> {
    /// The values of an integer, or of a bit-field of this `width`.
    pub fn range(&self, width: Option<u32>) -> Option<RangeInclusive<i128>> {
        let (bits, is_signed) = match *self {
            Self::Char { is_signed } => (8, is_signed),
            Self::Integer { bits, is_signed } => (bits, is_signed),
            _ => return None,
        };
        let end = 1 << (width.unwrap_or(bits) - u32::from(is_signed));
        Some(if is_signed { -end } else { 0 }..=end - 1)
    }
}

/// The types that a unit declares.
pub struct Types<'a> {
    typedefs: HashMap<&'a str, &'a Node>,
    tags: HashMap<&'a str, &'a Node>,
    by_id: HashMap<u64, &'a Node>,
    is_char_signed: bool,
    is_cpp: bool,
}

impl<'a> Types<'a> {
    pub fn of(unit: &'a Unit) -> Self {
        let mut types = Self {
            typedefs: HashMap::new(),
            tags: HashMap::new(),
            by_id: HashMap::new(),
            is_char_signed: !unit.preprocessed.macros.contains_key("__CHAR_UNSIGNED__"),
            is_cpp: unit.compilation.is_cpp,
        };
        types.add(&unit.tree.declarations);
        types
    }

    fn add(&mut self, declarations: &'a [Node]) {
        for node in declarations {
            if matches!(&*node.kind, "TypedefDecl" | "TypeAliasDecl") {
                self.typedefs.entry(&node.name).or_insert(node);
            } else if is_definition(node) {
                self.tags.insert(&node.name, node);
                self.by_id.insert(node.id, node);
                self.add(&node.inner);
            } else if matches!(&*node.kind, "LinkageSpecDecl" | "NamespaceDecl") {
                self.add(&node.inner);
            }
        }
    }

    /// The type of a parameter.
    pub fn of_node(&self, node: &Node) -> Type<'a> {
        match self.parse(&node.written_type, None) {
            Type {
                kind: Kind::Other, ..
            } => self.parse(&node.plain_type, None),
            written => written,
        }
    }

    /// The fields of a struct, each with its type.
    pub fn fields(&self, definition: &'a Node) -> Vec<(&'a Node, Type<'a>)> {
        let mut fields = Vec::new();
        let mut last_definition = None;
        for node in &definition.inner {
            if is_definition(node) {
                last_definition = Some(node);
            } else if node.kind == "FieldDecl"
                && !(node.name.is_empty() && node.has(Flag::BitField))
            {
                fields.push((node, self.parse(&node.written_type, last_definition)));
            }
        }
        fields
    }

    /// Reads a type such as `const struct point *[2]`. `unnamed` is what a struct or enum without a
    /// name in it stands for.
    pub fn parse(&self, spelling: &str, unnamed: Option<&'a Node>) -> Type<'a> {
        let without_place = spelling.split_once("(unnamed ").and_then(|(before, rest)| {
            let qualifier = if before.starts_with("const") {
                "const"
            } else {
                ""
            };
            Some(format!("{qualifier} unnamed {}", rest.rsplit_once(')')?.1))
        });
        let text = without_place.as_deref().unwrap_or(spelling);
        let words: Vec<_> = tokens::from(text, 0).map(|token| token.text).collect();
        let is_base = |word: &&&str| tokens::is_word(word) || **word == "::";
        let (base, rest) = words.split_at(words.iter().take_while(is_base).count());
        let mut parsed = match unnamed.filter(|_| without_place.is_some()) {
            Some(definition) => self.defined("", definition),
            None => self.named(base),
        };
        parsed.is_const |= base.contains(&"const");
        let (pointers, mut lengths) =
            rest.split_at(rest.iter().take_while(|it| **it != "[").count());
        for word in pointers {
            match *word {
                "*" => parsed = plain(Kind::Pointer(Box::new(parsed))),
                word if QUALIFIERS.contains(&word) => parsed.is_const |= word == "const",
                _ => return plain(Kind::Other),
            }
        }
        while !lengths.is_empty() {
            let [outer @ .., "[", length, "]"] = lengths else {
                return plain(Kind::Other);
            };
            let Ok(length) = length.parse() else {
                return plain(Kind::Other);
            };
            parsed = Type {
                is_const: parsed.is_const,
                kind: Kind::Array(Box::new(parsed), length),
            };
            lengths = outer;
        }
        parsed
    }

    fn named(&self, words: &[&str]) -> Type<'a> {
        let mut words = words.to_vec();
        words.retain(|word| !QUALIFIERS.contains(word));
        let has = |word| words.contains(&word);
        let is_signed = !has("unsigned");
        let integer = |bits| Kind::Integer { bits, is_signed };
        plain(match words[..] {
            ["void"] => Kind::Void,
            ["_Bool"] => Kind::Bool,
            ["bool"] if !self.typedefs.contains_key("bool") => Kind::Bool,
            ["char"] => Kind::Char {
                is_signed: self.is_char_signed,
            },
            ["float"] | ["double"] => Kind::Float {
                is_single: has("float"),
            },
            _ if has("double") || has("float") || has("__int128") => Kind::Other,
            _ if has("char") => integer(8),
            _ if has("short") => integer(16),
            _ if has("long") => integer(64),
            _ if has("int") || has("unsigned") => integer(32),
            ["struct" | "enum" | "class", .., name] => return self.tagged(name),
            ["union", ..] | [] => Kind::Other,
            [.., name] => return self.aliased(name),
        })
    }

    fn tagged(&self, name: &str) -> Type<'a> {
        let definition = self.tags.get(name);
        definition.map_or(plain(Kind::Other), |it| self.defined(name, it))
    }

    fn aliased(&self, name: &str) -> Type<'a> {
        let Some(typedef) = self.typedefs.get(name) else {
            let standard = STANDARD_NAMES.iter().find(|it| it.0 == name && self.is_cpp);
            return standard.map_or_else(|| self.tagged(name), |it| self.parse(it.1, None));
        };
        // A definition without a name is known only by its identity.
        let mut inner = typedef.descendants().skip(1);
        let core = inner.find(|it| !matches!(&*it.kind, "ElaboratedType" | "QualType"));
        let mut aliased = match core.and_then(|it| self.by_id.get(&it.id)) {
            Some(definition) => self.defined(name, definition),
            None if typedef.written_type.rsplit(':').next() == Some(name) => self.tagged(name),
            None => {
                let unnamed = typedef.descendants().find_map(|it| self.by_id.get(&it.id));
                self.parse(&typedef.written_type, unnamed.copied())
            }
        };
        if let Kind::Struct(own, _) | Kind::Enum(own, _) = &mut aliased.kind {
            name.clone_into(own);
            aliased.is_const |= typedef.written_type.starts_with("const ");
        }
        aliased
    }

    fn defined(&self, name: &str, definition: &'a Node) -> Type<'a> {
        plain(match &*definition.detail {
            _ if definition.kind == "EnumDecl" => Kind::Enum(name.to_owned(), definition),
            "struct" => Kind::Struct(name.to_owned(), definition),
            _ => Kind::Other,
        })
    }
}

fn plain(kind: Kind<'_>) -> Type<'_> {
    Type {
        kind,
        is_const: false,
    }
}

fn is_definition(node: &Node) -> bool {
    node.has(Flag::Complete) || (node.kind == "EnumDecl" && !node.inner.is_empty())
}

/// The value that the compiler computed for a bit-field's width or for an enumerator.
pub fn computed_value(node: &Node) -> Option<i128> {
    let mut constants = node.descendants().filter(|it| it.kind == "ConstantExpr");
    constants.next()?.value.parse().ok()
}

/// Each enumerator's name, its value, and whether the source gives that.
pub fn enumerators(definition: &Node) -> Vec<(&str, i128, bool)> {
    let mut all = Vec::new();
    let mut next = 0;
    for enumerator in definition.children("EnumConstantDecl") {
        let written = computed_value(enumerator);
        let value = written.unwrap_or(next);
        all.push((&*enumerator.name, value, written.is_some()));
        next = value + 1;
    }
    all
}
