//! What the compiler knows of a crate: the typed body of each function, and its types and impls.
//!
//! rustc prints both with `-Zunpretty`, on any channel if `RUSTC_BOOTSTRAP` is set. So every name,
//! type, operator, macro and `cfg` is as in the real build. The format is unstable: whatever is not
//! as expected is marked as unreadable, and is then not modelled.

pub mod items;
mod patterns;
pub mod sources;
mod sugar;
pub mod syntax;
mod term;
mod thir;
pub mod ty;

use items::Items;
use serde::{Deserialize, Serialize};
use sources::Source;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use syntax::{Body, Span};
use term::Term;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files;

/// The values of `-Zunpretty` that give bodies and items. The compiler's output is left in files of
/// these names.
pub const BODY_DUMP: &str = "thir-flat";
pub const ITEM_DUMP: &str = "hir-tree";
const INDEX: &str = "trees.json";
const BODIES: &str = "bodies.txt";
/// The kinds of item that are read.
const WANTED: [&str; 6] = ["Struct(", "Enum(", "Trait(", "Impl(", "TyAlias(", "Type("];

#[derive(Serialize, Deserialize)]
pub struct Trees {
    /// What paths call the crate.
    own: String,
    pub items: Items,
    pub sources: Vec<Source>,
    /// By the path of each body, where it is in `text` and in the source.
    index: BTreeMap<String, (Range<usize>, Option<Span>)>,
    /// The dump of all bodies, without its layout. Each is read when it is first needed.
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    bodies: RefCell<HashMap<String, Option<Rc<Body>>>>,
}

impl Trees {
    /// Takes the compiler's dumps out of `folder`. A dump that is missing counts as empty.
    pub fn from_dumps(folder: &Path, own: &str, sources: Vec<Source>) -> Self {
        let take = |name| {
            let text = fs::read_to_string(folder.join(name)).unwrap_or_default();
            let _ = fs::remove_file(folder.join(name));
            text
        };
        let (items, bodies) = (take(ITEM_DUMP), take(BODY_DUMP));
        let crates = other_crates(&items).chain(other_crates(&bodies)).collect();
        let mut trees = Self {
            own: own.to_owned(),
            items: Items::read(&item_nodes(&items), &sources, &crates),
            sources,
            index: BTreeMap::new(),
            text: String::new(),
            bodies: RefCell::default(),
        };
        trees.add_bodies(&bodies);
        trees
    }

    fn add_bodies(&mut self, dump: &str) {
        let mut path = None;
        let (mut start, mut last_span, mut span) = (0, "", None);
        for line in dump.lines() {
            if line.starts_with("DefId(") {
                (path, start) = (Term(line).definition(&self.own), self.text.len());
                continue;
            }
            let content = line.trim_ascii_start();
            self.text.push_str(content);
            if let Some(written) = content.strip_prefix("span: ") {
                last_span = written;
            } else if line.starts_with("    stmts: ") {
                // The list before this one ends with the whole body.
                span = sources::read_span(Term(last_span), &self.sources);
            } else if line == "}" {
                let entry = (start..self.text.len(), span.take());
                self.index.extend(path.take().map(|path| (path, entry)));
            }
        }
    }

    pub fn store(&self, folder: &Path) -> Result<()> {
        let index = serde_json::to_vec(self).map_err(|it| Error::Bug(it.to_string()))?;
        files::write(&folder.join(INDEX), index)?;
        files::write(&folder.join(BODIES), &self.text)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            fs::read_to_string(&path).context(|| format!("cannot read {}", path.display()))
        };
        let trees = serde_json::from_str(&read(INDEX)?).map_err(|it| Error::Bug(it.to_string()))?;
        let text = read(BODIES)?;
        Ok(Self { text, ..trees })
    }

    /// Whether types and calls mean what they seem to. An impl that went unread could replace a
    /// trait's default method unseen.
    pub fn are_readable(&self) -> bool {
        let read = HashSet::<&str>::from_iter(self.items.impls.iter().map(|it| it.path.as_str()));
        let parents = self.paths().filter_map(|it| Some(it.rsplit_once("::")?.0));
        let mut blocks = parents.filter(|it| items::last_word(it).starts_with("{impl#"));
        self.items.are_readable() && blocks.all(|it| read.contains(it))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.index.keys().map(String::as_str)
    }

    pub fn body(&self, path: &str) -> Option<Rc<Body>> {
        let (range, _) = self.index.get(path)?;
        let read = || {
            let text = self.text.get(range.clone())?;
            thir::read_body(path, text, &self.own, &self.sources).map(Rc::new)
        };
        let mut bodies = self.bodies.borrow_mut();
        bodies.entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// The span of a byte range in a file, which is named as reports show it.
    pub fn span(&self, shown: &str, bytes: Range<usize>) -> Option<Span> {
        let file = self.sources.iter().position(|it| it.shown == shown)?;
        Some(Span {
            file,
            line: self.sources[file].line_of(bytes.start),
            start: bytes.start,
            end: bytes.end,
        })
    }

    /// The path of the smallest body around the span. It is `None` if a macro has made several
    /// bodies from that text.
    pub fn body_around(&self, span: Span) -> Option<&str> {
        let mut around = Vec::new();
        for (path, (_, whole)) in &self.index {
            if let Some(whole) = whole.filter(|it| it.contains(span)) {
                // A body that is only a closure has that closure's span.
                around.push((
                    whole.end - whole.start,
                    usize::MAX - path.len(),
                    path.as_str(),
                ));
            }
        }
        around.sort_unstable();
        let (size, _, smallest) = *around.first()?;
        let is_copy = |(other_size, _, path): &(usize, usize, &str)| {
            *other_size == size && !smallest.starts_with(&format!("{path}::"))
        };
        (!around[1..].iter().any(is_copy)).then_some(smallest)
    }
}

/// The crate of each definition that a dump names, unless that is its own or a standard one.
fn other_crates(dump: &str) -> impl Iterator<Item = &str> {
    let foreign = dump.split("DefId(").filter(|it| !it.starts_with("0:"));
    let names = foreign.filter_map(|it| Some(it.split_once(" ~ ")?.1.split_once('[')?.0));
    names.filter(|it| !matches!(*it, "std" | "core" | "alloc"))
}

/// Picks the items out of the dump of the HIR, each on one line. Layout tells where each ends.
fn item_nodes(dump: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let mut nodes = Vec::new();
    let mut lines = dump.lines();
    while let Some(line) = lines.next() {
        if !matches!(line.trim_ascii_start(), "node: Item(" | "node: ImplItem(") {
            continue;
        }
        let inside = Vec::from_iter(lines.by_ref().take_while(|it| indent(it) > indent(line)));
        let mut fields = inside.iter().filter(|it| indent(it) == indent(line) + 8);
        let kind = fields.find_map(|it| it.trim_ascii_start().strip_prefix("kind: "));
        if kind.is_some_and(|it| WANTED.contains(&it)) {
            let node = String::from_iter(inside.iter().map(|it| it.trim_ascii_start()));
            nodes.push(node.trim_end_matches(',').to_owned());
        }
    }
    nodes
}
