//! The units of a side, and the definitions in them that its functions can reach.

use crate::ast::{Flag, Node};
use crate::flags::Project;
use crate::tokens;
use crate::toolchain::Toolchain;
use crate::unit::{Replacements, Unit};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use twinfuzz_base::error::Result;
use twinfuzz_side::Target;

const FUNCTIONS: [&str; 5] = [
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
];

pub struct Program {
    /// The first is the target's.
    pub units: Vec<Unit>,
    /// The files that stand in for those of a patch.
    pub overlay: Replacements,
    sources: RefCell<HashMap<PathBuf, Rc<Source>>>,
}

pub struct Source {
    pub bytes: Vec<u8>,
    /// The same with `?` for each byte that is not UTF-8, so that offsets hold in both.
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    fn new(bytes: Vec<u8>) -> Self {
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text += &"?".repeat(chunk.invalid().len());
        }
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(breaks).collect();
        Self {
            bytes,
            text,
            line_starts,
        }
    }

    /// The line of a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}

/// A function with its body, or a variable outside any function.
#[derive(Clone)]
pub struct Definition<'a> {
    pub unit: &'a Unit,
    pub node: &'a Node,
    pub file: &'a Path,
    /// Its name, after those of the namespaces and classes that it is in.
    pub name: String,
    pub has_c_linkage: bool,
}

impl Definition<'_> {
    pub fn is_function(&self) -> bool {
        self.node.kind != "VarDecl"
    }

    pub fn is_static(&self) -> bool {
        self.node.detail == "static"
    }

    /// What tells it from others, also where two units include it.
    pub fn place(&self) -> (PathBuf, usize) {
        let offset = self.node.ends.map_or(0, |[_, last]| last.at.offset);
        (self.file.to_owned(), offset)
    }

    /// The names of the functions and global variables that it may use.
    fn uses(&self) -> impl Iterator<Item = &str> {
        let nodes = || self.node.descendants();
        let locals = nodes().filter(|it| it.kind == "VarDecl" && it.detail != "extern");
        let locals: HashSet<_> = locals.map(|it| it.id).collect();
        let is_global = move |it: &&Node| {
            it.kind == "DeclRefExpr"
                && matches!(&*it.detail, "FunctionDecl" | "VarDecl")
                && !locals.contains(&it.id)
        };
        nodes().filter(is_global).map(|it| &*it.name)
    }
}

/// The definitions of a unit, in their order.
pub fn definitions(unit: &Unit) -> Vec<Definition<'_>> {
    let c_names = unit.tree.declarations.iter().flat_map(Node::descendants);
    let c_names = c_names.filter(|it| it.kind == "LinkageSpecDecl" && it.detail == "C");
    let c_names: HashSet<_> = c_names
        .flat_map(|it| &it.inner)
        .map(|it| &it.name)
        .collect();
    let mut all = Vec::new();
    let mut waiting = Vec::from_iter(
        unit.tree
            .declarations
            .iter()
            .rev()
            .map(|it| (it, String::new())),
    );
    while let Some((node, scope)) = waiting.pop() {
        let name = format!("{scope}{}", node.name);
        let is_variable =
            node.kind == "VarDecl" && (node.detail != "extern" || !node.inner.is_empty());
        let is_function = FUNCTIONS.contains(&&*node.kind) && node.body().is_some();
        if node.has(Flag::Implicit) {
            continue;
        }
        if let Some([_, last]) = node.ends.filter(|_| is_variable || is_function) {
            all.push(Definition {
                unit,
                node,
                file: &unit.tree.files[last.at.file],
                name,
                has_c_linkage: !unit.compilation.is_cpp || c_names.contains(&node.name),
            });
        } else {
            let is_scope =
                matches!(&*node.kind, "NamespaceDecl" | "CXXRecordDecl") && !node.name.is_empty();
            let scope = if is_scope { format!("{name}::") } else { scope };
            waiting.extend(node.inner.iter().rev().map(|it| (it, scope.clone())));
        }
    }
    all
}

/// What some functions reach.
pub struct Reach<'a> {
    /// The nearest to those functions come first.
    pub definitions: Vec<Definition<'a>>,
    /// The names that no unit defines.
    pub undefined: BTreeSet<String>,
}

impl Program {
    /// Reads the target's file and its `sources`.
    pub fn read(
        file: &Path,
        target: &Target,
        project: &Project<'_>,
        overlay: Replacements,
        toolchain: &Toolchain<'_>,
    ) -> Result<Self> {
        let mut units: Vec<Unit> = Vec::new();
        for path in [file]
            .into_iter()
            .chain(target.sources.iter().map(|it| &**it))
        {
            if !units
                .iter()
                .any(|it| it.preprocessed.own_files.contains(path))
            {
                units.push(Unit::read(
                    path,
                    project.flags_of(path)?,
                    &overlay,
                    toolchain,
                )?);
            }
        }
        Ok(Self {
            units,
            overlay,
            sources: RefCell::default(),
        })
    }

    /// Adds the files of the project's database that define what `functions` still lack.
    pub fn complete(
        &mut self,
        functions: &[String],
        project: &Project<'_>,
        toolchain: &Toolchain<'_>,
    ) -> Result<()> {
        let mut untried: BTreeSet<_> = project.files().collect();
        loop {
            let is_read = |path: &PathBuf| {
                self.units
                    .iter()
                    .any(|it| it.preprocessed.own_files.contains(path))
            };
            untried.retain(|path| !is_read(path));
            if untried.is_empty() {
                return Ok(());
            }
            let undefined = self.reach(functions).undefined;
            let mut candidates = untried.clone();
            candidates.retain(|path| seems_to_define(&self.source(path).text, &undefined));
            let count = self.units.len();
            for path in candidates {
                let unit =
                    match Unit::read(&path, project.flags_of(&path)?, &self.overlay, toolchain) {
                        Err(error) if error.is_users() => {
                            tracing::debug!(?path, %error, "passed over a file of the database");
                            untried.remove(&path);
                            continue;
                        }
                        unit => unit?,
                    };
                let is_wanted =
                    |it: &Definition<'_>| !it.is_static() && undefined.contains(&it.node.name);
                if definitions(&unit).iter().any(is_wanted) {
                    self.units.push(unit);
                    break;
                }
            }
            if self.units.len() == count {
                return Ok(());
            }
        }
    }

    pub fn source(&self, path: &Path) -> Rc<Source> {
        let read = || {
            let file = self.overlay.get(path).map_or(path, |it| it);
            Rc::new(Source::new(std::fs::read(file).unwrap_or_default()))
        };
        let mut sources = self.sources.borrow_mut();
        sources.entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// Follows names from `functions`. C++ also calls what it does not name, so all its code counts.
    pub fn reach(&self, functions: &[String]) -> Reach<'_> {
        let all: Vec<_> = self.units.iter().flat_map(definitions).collect();
        let mut by_name = BTreeMap::<&str, Vec<usize>>::new();
        for (at, definition) in all.iter().enumerate() {
            by_name.entry(&definition.node.name).or_default().push(at);
        }
        let mut undefined = BTreeSet::new();
        let mut order = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = VecDeque::from_iter(functions.iter().map(|it| (&self.units[0], &**it)));
        let mut unnamed = all.iter().filter(|it| {
            let is_cpp = it.unit.compilation.is_cpp && it.node.name != "main";
            (is_cpp || it.node.has(Flag::RunsOnLoad))
                && it.unit.preprocessed.own_files.contains(it.file)
        });
        while let Some((unit, name)) = waiting
            .pop_front()
            .or_else(|| unnamed.next().map(|it| (it.unit, &*it.node.name)))
        {
            let mut found = by_name.get(name).cloned().unwrap_or_default();
            let is_here = |at: &usize| std::ptr::eq(all[*at].unit, unit);
            if found.iter().any(is_here) {
                found.retain(is_here);
            } else {
                found.retain(|&at| !all[at].is_static());
            }
            if found.is_empty() {
                undefined.insert(name.to_owned());
            }
            for at in found.into_iter().filter(|&at| seen.insert(at)) {
                waiting.extend(all[at].uses().map(|name| (all[at].unit, name)));
                order.push(at);
            }
        }
        Reach {
            definitions: order.into_iter().map(|at| all[at].clone()).collect(),
            undefined,
        }
    }
}

/// Whether a file has one of `names` outside all brackets. It only spares most files the compiler.
fn seems_to_define(text: &str, names: &BTreeSet<String>) -> bool {
    let mut depth = 0;
    let is_cpp = text.contains("extern \"C\"") || text.contains("namespace");
    names.iter().any(|name| text.contains(name))
        && tokens::from(text, 0).any(|token| {
            depth += tokens::nesting(token.text);
            // Branches of `#if` can leave a bracket open, so the margin counts too.
            let is_at_margin = text[..token.start]
                .rsplit('\n')
                .next()
                .is_some_and(|it| !it.starts_with([' ', '\t']));
            names.contains(token.text) && (depth == 0 || is_at_margin || is_cpp)
        })
}
