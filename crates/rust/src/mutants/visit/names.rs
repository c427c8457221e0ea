//! Guesses which constant or `const fn` a path names, as far as the syntax tells without name
//! resolution.

use crate::mutants::facts::{Constant, Definition};
use crate::mutants::syntax::{INTEGERS, is_capitalised, last_name, range};
use crate::mutants::walker::Walker;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Path};

impl Walker<'_> {
    /// The paths by which this file imports `name`.
    pub fn imports_of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Vec<String>> {
        let all = self.facts().imports.get(&self.file()).into_iter().flatten();
        all.filter(move |path| path.last().is_some_and(|last| last == name))
    }

    /// Returns the name that the end of `path` was defined by, before any `use … as`.
    pub fn defined_name(&self, path: &Path) -> String {
        let name = last_name(path);
        match self.facts().renamed.get(&name) {
            Some(original) if !self.facts().constants.contains_key(&name) => original.clone(),
            _ => name,
        }
    }

    /// Whether a definition needs no import where `path` is.
    pub fn is_in_scope(&self, defined: &Definition, path: &Path) -> bool {
        !defined.is_associated
            && defined.file == self.file()
            && defined.scope.contains(&range(path).start)
    }

    /// Returns those of `namesakes` that `path` may mean. Rules are tried from the surest to the
    /// loosest, and the first that any of them meets decides.
    pub fn candidates<'d, T>(
        &self,
        path: &Path,
        namesakes: &'d [T],
        definition: impl Fn(&T) -> &Definition,
    ) -> Vec<&'d T> {
        let by_first_rule = |rules: &[&dyn Fn(&Definition) -> bool]| {
            for rule in rules {
                let found = Vec::from_iter(namesakes.iter().filter(|it| rule(definition(it))));
                if !found.is_empty() {
                    return found;
                }
            }
            Vec::new()
        };
        let is_free = |it: &Definition| !it.is_associated;
        let Some(owner) = path.segments.iter().nth_back(1) else {
            let in_scope = namesakes
                .iter()
                .map(&definition)
                .filter(|it| self.is_in_scope(it, path));
            let innermost = in_scope.map(|it| it.scope.start).max();
            return by_first_rule(&[
                &|it| self.is_in_scope(it, path) && Some(it.scope.start) == innermost,
                &|it| self.is_imported_as(it, &last_name(path)),
                &|it| self.is_imported_as(it, "*"),
                &is_free,
            ]);
        };
        let owner = owner.ident.to_string();
        if is_capitalised(&owner) {
            let is_owner = |it: &Definition| {
                it.owner == owner || owner == "Self" && self.path().contains(&it.owner)
            };
            let is_near =
                |it: &Definition| self.is_published(it.file) == self.is_published(self.file());
            by_first_rule(&[&|it| it.is_associated && is_owner(it), &|it| {
                it.is_associated && it.is_of_trait && is_near(it)
            }])
        } else if INTEGERS.contains(&owner.as_str()) {
            Vec::new()
        } else {
            by_first_rule(&[&|it| is_free(it) && it.owner == owner, &is_free])
        }
    }

    /// Whether the current file imports `name`, which may be `*`, from the module of `defined`.
    fn is_imported_as(&self, defined: &Definition, name: &str) -> bool {
        !defined.is_associated
            && self
                .imports_of(name)
                .any(|path| path.iter().nth_back(1) == Some(&defined.owner))
    }

    /// If `path` names a constant that is a literal, returns that literal with the span of the
    /// path.
    fn literal_named(&self, path: &Path) -> Option<syn::ExprLit> {
        let namesakes = self.facts().constants.get(&last_name(path))?;
        let [
            Constant {
                value: Expr::Lit(value),
                ..
            },
        ] = self.candidates(path, namesakes, |it| &it.defined)[..]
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
        for part in inner {
            self.spell_out(part);
        }
        if let Some(literal) = named {
            *pattern = Pat::Lit(literal);
        }
    }

    /// Returns the pattern with literals in place of its named constants, so that those get mutants
    /// too.
    pub fn spelt_out(&self, pattern: &Pat) -> Pat {
        let mut pattern = pattern.clone();
        self.spell_out(&mut pattern);
        pattern
    }
}
