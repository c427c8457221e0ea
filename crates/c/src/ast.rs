//! Reads the syntax tree that `clang -ast-dump=json` prints, and keeps what this crate needs of it.

use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::PathBuf;

/// The declarations of one translation unit.
#[derive(Serialize, Deserialize)]
pub struct Tree {
    /// The canonical paths that a [`Position`] counts.
    pub files: Vec<PathBuf>,
    pub declarations: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub file: usize,
    pub offset: usize,
    pub length: usize,
}

/// Where a token is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    /// The token, or the name of the outermost macro that expands to it.
    pub at: Position,
    /// Where it is written, if it comes from a macro.
    pub spelling: Option<Position>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    /// Clang's name for it, such as `IfStmt`. It is empty for a part that is left out.
    pub kind: String,
    /// A declaration's identity, or that of the declaration which it refers to.
    pub id: u64,
    /// The name that it declares or refers to.
    pub name: String,
    /// Its type as written, and without the outermost typedefs.
    pub written_type: String,
    pub plain_type: String,
    /// Its operator, its kind of cast, its storage class, its tag, or the kind that it refers to.
    pub detail: String,
    pub value: String,
    pub flags: Vec<Flag>,
    /// Its first and last token.
    pub ends: Option<[Spot; 2]>,
    pub inner: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flag {
    BitField,
    Complete,
    Constexpr,
    /// A statement declares something before its condition.
    Declares,
    HasElse,
    Implicit,
    /// A function has the attribute `constructor`.
    RunsOnLoad,
    Variadic,
}

impl Node {
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn body(&self) -> Option<&Node> {
        self.inner.iter().find(|it| it.kind == "CompoundStmt")
    }

    pub fn children<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Node> {
        self.inner.iter().filter(move |it| it.kind == kind)
    }

    /// A variable's initialiser.
    pub fn initialiser(&self) -> Option<&Node> {
        self.inner.iter().find(|it| !it.written_type.is_empty())
    }

    /// Itself and all that is below it, in the order of the source.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.inner.iter().rev());
            Some(node)
        })
    }

    /// The expression without its parentheses and implicit conversions.
    pub fn bare(&self) -> &Node {
        match (self.kind.as_str(), &self.inner[..]) {
            ("ImplicitCastExpr" | "ParenExpr" | "ConstantExpr" | "ExprWithCleanups", [only]) => {
                only.bare()
            }
            _ => self,
        }
    }

    /// The name of the function that it calls, if it is a direct call.
    pub fn callee(&self) -> Option<&str> {
        let first = self.inner.first().filter(|_| self.kind == "CallExpr")?;
        Some(&first.bare().name)
    }

    /// Whether it is an expression that reads no variable and calls nothing.
    pub fn is_constant(&self) -> bool {
        match self.kind.as_str() {
            "UnaryExprOrTypeTraitExpr" => true,
            "DeclRefExpr" => self.detail == "EnumConstantDecl",
            _ => !self.written_type.is_empty() && self.inner.iter().all(Node::is_constant),
        }
    }

    pub fn is_pointer(&self) -> bool {
        self.plain_type.contains(['*', '['])
    }

    pub fn is_float(&self) -> bool {
        matches!(
            self.plain_type.trim_start_matches("const "),
            "float" | "double"
        )
    }

    /// Whether its type is a built-in number.
    pub fn is_number(&self) -> bool {
        const WORDS: [&str; 9] = [
            "const", "signed", "unsigned", "char", "short", "int", "long", "float", "double",
        ];
        self.plain_type.split(' ').all(|word| WORDS.contains(&word))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Dumped {
    id: String,
    kind: String,
    loc: Location,
    range: Option<DumpedRange>,
    name: String,
    #[serde(rename = "type")]
    its_type: DumpedType,
    #[serde(
        alias = "castKind",
        alias = "storageClass",
        alias = "tagUsed",
        alias = "language"
    )]
    opcode: String,
    value: serde_json::Value,
    #[serde(alias = "decl")]
    referenced_decl: Option<Box<Dumped>>,
    is_bitfield: bool,
    complete_definition: bool,
    constexpr: bool,
    has_init: bool,
    has_var: bool,
    has_else: bool,
    is_implicit: bool,
    variadic: bool,
    /// An initialiser that leaves elements out has this in place of `inner`, with the filler first.
    #[serde(rename = "array_filler")]
    array_filler: Vec<Dumped>,
    inner: Vec<Dumped>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DumpedType {
    qual_type: String,
    desugared_qual_type: Option<String>,
}

#[derive(Deserialize)]
struct DumpedRange {
    begin: Location,
    end: Location,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    offset: Option<usize>,
    /// It is left out if the location before it in the dump has the same.
    file: Option<String>,
    tok_len: usize,
    spelling_loc: Option<Box<Location>>,
    expansion_loc: Option<Box<Location>>,
}

#[derive(Default)]
struct Reader {
    files: Vec<PathBuf>,
    numbers: HashMap<String, usize>,
    current_file: usize,
}

impl Reader {
    fn position(&mut self, location: &Location) -> Option<Position> {
        if let Some(name) = &location.file {
            self.current_file = self.numbers.get(name).copied().unwrap_or_else(|| {
                let path = std::fs::canonicalize(name).unwrap_or_else(|_| name.into());
                let known = self.files.iter().position(|it| *it == path);
                let number = known.unwrap_or(self.files.len());
                self.files.extend(known.is_none().then_some(path));
                self.numbers.insert(name.clone(), number);
                number
            });
        }
        Some(Position {
            file: self.current_file,
            offset: location.offset?,
            length: location.tok_len,
        })
    }

    fn spot(&mut self, location: &Location) -> Option<Spot> {
        let spelling = location
            .spelling_loc
            .as_ref()
            .and_then(|it| self.position(it));
        let at = self.position(location.expansion_loc.as_deref().unwrap_or(location))?;
        Some(Spot { at, spelling })
    }

    fn node(&mut self, dumped: Dumped) -> Node {
        self.spot(&dumped.loc);
        let ends = dumped.range.and_then(|range| {
            let (first, last) = (self.spot(&range.begin), self.spot(&range.end));
            Some([first?, last?])
        });
        let flags = [
            (dumped.is_bitfield, Flag::BitField),
            (dumped.complete_definition, Flag::Complete),
            (dumped.constexpr, Flag::Constexpr),
            (dumped.has_init || dumped.has_var, Flag::Declares),
            (dumped.has_else, Flag::HasElse),
            (dumped.is_implicit, Flag::Implicit),
            (
                dumped.inner.iter().any(|it| it.kind == "ConstructorAttr"),
                Flag::RunsOnLoad,
            ),
            (dumped.variadic, Flag::Variadic),
        ];
        let (id, name, detail) = match dumped.referenced_decl {
            Some(other) => (other.id, other.name, other.kind),
            None => (dumped.id, dumped.name, dumped.opcode),
        };
        let fillers = usize::from(!dumped.array_filler.is_empty());
        let children = dumped.array_filler.into_iter().chain(dumped.inner);
        let mut inner: Vec<_> = children.map(|it| self.node(it)).collect();
        inner.drain(..fillers);
        inner.retain(|it| !it.kind.ends_with("Comment") && !it.kind.ends_with("Attr"));
        let written_type = dumped.its_type.qual_type;
        Node {
            kind: dumped.kind,
            id: u64::from_str_radix(id.trim_start_matches("0x"), 16).unwrap_or(0),
            name,
            plain_type: dumped
                .its_type
                .desugared_qual_type
                .unwrap_or(written_type.clone()),
            written_type,
            detail,
            value: match dumped.value {
                serde_json::Value::Null => String::new(),
                serde_json::Value::String(text) => text,
                other => other.to_string(),
            },
            flags: flags
                .into_iter()
                .filter_map(|(is_set, flag)| is_set.then_some(flag))
                .collect(),
            ends,
            inner,
        }
    }
}

/// Reads JSON of any depth. A chain of `else if` is as deep as it is long.
pub fn from_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    deserializer.disable_recursion_limit();
    T::deserialize(&mut deserializer)
}

impl Tree {
    pub fn of_dump(json: &[u8]) -> serde_json::Result<Self> {
        let mut reader = Reader::default();
        let mut declarations = reader.node(from_json(json)?).inner;
        // Most of a unit is the prototypes of the C library.
        declarations.retain(|it| it.kind != "FunctionDecl" || it.body().is_some());
        Ok(Self {
            files: reader.files,
            declarations,
        })
    }
}
