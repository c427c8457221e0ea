//! Which constant or `const fn` a name means, as far as the syntax tells.

use super::facts::{Constant, Home};
use super::syntax::{is_capitalised, last_name, range};
use super::walker::Walker;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Path, UseTree};

/// Each path that `tree` imports under its own name, after `prefix`. A glob's ends in `*`.
pub fn imported(tree: &UseTree, prefix: &[String]) -> Vec<Vec<String>> {
    let with = |last: String| [prefix, &[last]].concat();
    match tree {
        UseTree::Path(step) => imported(&step.tree, &with(step.ident.to_string())),
        UseTree::Name(name) => vec![with(name.ident.to_string())],
        UseTree::Glob(_) => vec![with("*".into())],
        UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|inner| imported(inner, prefix))
            .collect(),
        UseTree::Rename(_) => Vec::new(),
    }
}

impl Walker<'_> {
    /// The paths by which this file imports `name`.
    pub fn imports_of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Vec<String>> {
        let all = self.facts.imports.get(&self.file).into_iter().flatten();
        all.filter(move |path| path.last().is_some_and(|last| last == name))
    }

    /// The name that the end of `path` was defined by.
    pub fn defined_name(&self, path: &Path) -> String {
        let name = last_name(path);
        let original = self
            .facts
            .renamed
            .get(&name)
            .filter(|_| !self.facts.constants.contains_key(&name));
        original.cloned().unwrap_or(name)
    }

    /// Whether a definition needs no import where `path` is.
    pub fn is_in(&self, home: &Home, path: &Path) -> bool {
        !home.is_associated && home.file == self.file && home.scope.contains(&range(path).start)
    }

    /// Those of `namesakes` that `path` may mean.
    pub fn meant<'d, T>(
        &self,
        path: &Path,
        namesakes: &'d [T],
        home: impl Fn(&T) -> &Home,
    ) -> Vec<&'d T> {
        let those = |test: &dyn Fn(&Home) -> bool| {
            Vec::from_iter(namesakes.iter().filter(|it| test(home(it))))
        };
        let or =
            |found: Vec<&'d T>, others: Vec<&'d T>| if found.is_empty() { others } else { found };
        let free = || those(&|home| !home.is_associated);
        let is_imported = |home: &Home, name: &str| {
            !home.is_associated
                && self
                    .imports_of(name)
                    .any(|path| path.iter().nth_back(1) == Some(&home.owner))
        };
        match path
            .segments
            .iter()
            .nth_back(1)
            .map(|owner| owner.ident.to_string())
        {
            None => {
                let mut around = those(&|home| self.is_in(home, path));
                let innermost = around.iter().map(|it| home(it).scope.start).max();
                around.retain(|it| Some(home(it).scope.start) == innermost);
                let by_name = those(&|home| is_imported(home, &last_name(path)));
                or(
                    around,
                    or(by_name, or(those(&|home| is_imported(home, "*")), free())),
                )
            }
            Some(owner) if is_capitalised(&owner) => {
                let is_owner = |home: &Home| {
                    home.owner == owner || owner == "Self" && self.path.contains(&home.owner)
                };
                let is_near = |file: usize| {
                    self.sources[file].is_published() == self.sources[self.file].is_published()
                };
                let of_traits =
                    those(&|home| home.is_associated && home.is_of_trait && is_near(home.file));
                or(
                    those(&|home| home.is_associated && is_owner(home)),
                    of_traits,
                )
            }
            Some(owner) if super::functions::INTEGERS.contains(&&*owner) => Vec::new(),
            Some(owner) => or(
                those(&|home| !home.is_associated && home.owner == owner),
                free(),
            ),
        }
    }

    /// The literal that a named constant is, in the name's place.
    fn literal_named(&self, path: &Path) -> Option<syn::ExprLit> {
        let namesakes = self.facts.constants.get(&last_name(path))?;
        let [
            Constant {
                value: Expr::Lit(value),
                ..
            },
        ] = self.meant(path, namesakes, |it| &it.home)[..]
        else {
            return None;
        };
        let mut value = value.clone();
        value.lit.set_span(path.span());
        Some(value)
    }

    fn spell_out(&self, pattern: &mut Pat) {
        let (named, inner): (_, Vec<&mut Pat>) = match pattern {
            Pat::Ident(syn::PatIdent {
                subpat: Some((_, inner)),
                ..
            }) => (None, vec![inner]),
            Pat::Ident(name) => (self.literal_named(&name.ident.clone().into()), Vec::new()),
            Pat::Path(name) => (self.literal_named(&name.path), Vec::new()),
            Pat::Range(ends) => {
                for end in ends.start.iter_mut().chain(&mut ends.end) {
                    if let Expr::Path(name) = &**end
                        && let Some(literal) = self.literal_named(&name.path)
                    {
                        **end = Expr::Lit(literal);
                    }
                }
                return;
            }
            Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Reference(syn::PatReference { pat, .. }) => (None, vec![pat]),
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => (None, elems.iter_mut().collect()),
            Pat::Or(choices) => (None, choices.cases.iter_mut().collect()),
            Pat::Struct(record) => (
                None,
                record
                    .fields
                    .iter_mut()
                    .map(|field| &mut *field.pat)
                    .collect(),
            ),
            _ => return,
        };
        inner.into_iter().for_each(|inner| self.spell_out(inner));
        if let Some(literal) = named {
            *pattern = Pat::Lit(literal);
        }
    }

    /// With literals for its named constants.
    pub fn spelt_out(&self, pattern: &Pat) -> Pat {
        let mut pattern = pattern.clone();
        self.spell_out(&mut pattern);
        pattern
    }
}
