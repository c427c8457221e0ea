//! The initialisers of constants and statics. Each is listed as a function.
//!
//! A lazy one is rewritten in place. Another becomes a recipe, which `guest/constants.rs` evaluates on the
//! first read, and a plain copy follows it for the compiler.

use super::facts::Constant;
use super::functions::{INTEGERS, type_name};
use super::literals;
use super::marks::Mark;
use super::syntax;
use super::syntax::{last_name, one_line, range, tokens};
use super::walker::{Place, Walker};
use syn::parse::ParseStream;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Token};
use twinfuzz_side::Unmutated;

/// Past this, neither the build nor the search for an input to each entry ends in fair time.
const MOST_LITERALS: usize = 2048;
/// A library may hold hundreds of tables.
const MOST_PUBLISHED_LITERALS: usize = 256;
/// Types whose content changes, or is made late.
const STATEFUL: [&str; 12] = [
    "Mutex",
    "RwLock",
    "Condvar",
    "Cell",
    "RefCell",
    "UnsafeCell",
    "Once",
    "OnceCell",
    "OnceLock",
    "Lazy",
    "LazyCell",
    "LazyLock",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// Its uses have its mutants, or it is state that starts empty.
    None,
    Lazy,
    Recipe,
    Unmutated(Unmutated),
}

#[derive(Default)]
struct Contents<'t> {
    literals: usize,
    /// The outermost ones.
    closures: Vec<&'t Expr>,
}

impl<'t> Contents<'t> {
    fn of(value: &'t Expr) -> Self {
        let mut contents = Self::default();
        contents.visit_expr(value);
        contents
    }
}

impl<'t> Visit<'t> for Contents<'t> {
    fn visit_expr(&mut self, code: &'t Expr) {
        match code {
            Expr::Lit(_) => self.literals += 1,
            Expr::Closure(closure) => self.closures.push(&closure.body),
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            _ => visit::visit_expr(self, code),
        }
    }
}

fn is_stateful(code: &str) -> bool {
    syntax::words(code).any(|word| STATEFUL.contains(&word) || word.starts_with("Atomic"))
}

/// As `Cell::new(0)`: what a counter starts from shows in no outcome that repeats.
fn is_fresh_state(value: &Expr) -> bool {
    matches!(value, Expr::Call(call) if is_stateful(&tokens(&call.func)))
        && Contents::of(value).literals < 2
}

/// The body of `lazy_static!` or `thread_local!`.
fn lazy_statics(input: ParseStream<'_>) -> syn::Result<Vec<(Ident, Expr)>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        syn::Attribute::parse_outer(input)?;
        input.parse::<syn::Visibility>()?;
        input.parse::<Token![static]>()?;
        input.parse::<Option<Token![ref]>>()?;
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        input.parse::<syn::Type>()?;
        input.parse::<Token![=]>()?;
        all.push((name, input.parse()?));
        input.parse::<Option<Token![;]>>()?;
    }
    Ok(all)
}

impl Walker<'_> {
    fn treatment(&mut self, name: &str, constant: &Constant<'_>) -> Treatment {
        if let Some(&known) = self.treatments.get(&constant.probe) {
            return known;
        }
        let (of, literals) = (tokens(constant.of), Contents::of(constant.value).literals);
        let is_published = self.sources[constant.home.file].is_published();
        let is_scalar = INTEGERS.contains(&&*of) || ["f32", "f64", "bool", "char"].contains(&&*of);
        let treatment = match constant.value {
            _ if is_stateful(&of) => Treatment::Lazy,
            // Probes are only for the closures in it, which run when they are called.
            _ if !self.with_mutants => Treatment::Lazy,
            _ if is_scalar || self.copied_table(name).is_some() => Treatment::None,
            Expr::Lit(only) if literals::letters(&only.lit).is_empty() => Treatment::None,
            _ if constant.is_beyond_recipes && literals < 2 => Treatment::None,
            _ if literals
                > if is_published {
                    MOST_PUBLISHED_LITERALS
                } else {
                    MOST_LITERALS
                } =>
            {
                Treatment::Unmutated(Unmutated::LargeTable)
            }
            _ if constant.is_beyond_recipes
                || is_published && literals > 2 && !self.facts.read_by_functions.contains(name) =>
            {
                Treatment::Unmutated(Unmutated::Constant)
            }
            _ => Treatment::Recipe,
        };
        self.treatments.insert(constant.probe, treatment);
        treatment
    }

    pub fn initialiser(&mut self, name: &Ident) {
        let (facts, at, name) = (self.facts, range(name).start, name.to_string());
        let is_here = |it: &&Constant<'_>| (it.home.file, it.home.start) == (self.file, at);
        let Some(constant) = facts
            .constants
            .get(&name)
            .into_iter()
            .flatten()
            .find(is_here)
        else {
            return;
        };
        let closures = Contents::of(constant.value).closures;
        match self.treatment(&name, constant) {
            Treatment::None => {}
            Treatment::Lazy => closures
                .into_iter()
                .filter(|it| !is_fresh_state(it))
                .for_each(|it| self.lazy(&name, it)),
            Treatment::Recipe => self.recipe(&name, constant, !closures.is_empty()),
            Treatment::Unmutated(kind) => self.as_table(&name, constant.probe, |walker| {
                walker.blind_spot(
                    kind,
                    walker.path.join("::"),
                    walker.file,
                    constant.home.line,
                );
            }),
        }
    }

    fn as_table(&mut self, name: &str, probe: u32, walk: impl FnOnce(&mut Self)) {
        self.inside(name.to_owned(), |walker| {
            let function = walker.list_function(walker.path.join("::"), walker.file, probe);
            walker.inventory.functions[function].is_table = true;
            let place = Place {
                function,
                mutating: walker.with_mutants,
                ..Place::default()
            };
            walker.within(|outer| *outer = place, walk);
        });
    }

    /// Rewrites `value` as the body of a function, after the code `entering`.
    fn as_body(&mut self, value: &Expr, entering: String) {
        let (span, function) = (range(value), self.place.function);
        self.inventory.blind_spots.extend(self.generated.used_by(
            function,
            self.file,
            &self.text[span.clone()],
        ));
        (self.place.body, self.place.entry) = (span.clone(), self.edits.len());
        self.insert(span.start, format!("{{ {entering}"));
        self.insert(span.start, "(");
        self.visit_expr(value);
        self.insert(span.end, ") }");
    }

    fn lazy(&mut self, name: &str, value: &Expr) {
        let probe = self.new_probe();
        self.as_table(name, probe, |walker| {
            walker.place.frozen = walker.is_withdrawn(probe);
            walker.note_if_unprobed(walker.place.function, None);
            let marked = Some((Mark::Function(probe), String::new(), String::new()));
            walker.wrap(range(value), marked, |walker| {
                walker.as_body(value, walker.hit(probe))
            });
        });
    }

    /// Tells whether `call` is a macro that declares lazy statics.
    pub fn lazy_statics(&mut self, call: &syn::Macro) -> bool {
        let declares = matches!(&*last_name(&call.path), "lazy_static" | "thread_local");
        let Some(all) = declares
            .then(|| call.parse_body_with(lazy_statics).ok())
            .flatten()
        else {
            return false;
        };
        let is_state = |value: &Expr| matches!(value, Expr::Const(_)) || is_fresh_state(value);
        all.iter()
            .filter(|(_, value)| !is_state(value))
            .for_each(|(name, value)| self.lazy(&name.to_string(), value));
        true
    }

    fn recipe(&mut self, name: &str, constant: &Constant<'_>, holds_code: bool) {
        let (span, probe) = (range(constant.value), constant.probe);
        let (owner, of) = (
            constant
                .implemented_for
                .map_or_else(|| "()".to_owned(), tokens),
            tokens(constant.of),
        );
        self.as_table(name, probe, |walker| {
            if walker.is_withdrawn(probe) {
                walker.blind_spot(
                    Unmutated::Constant,
                    walker.path.join("::"),
                    walker.file,
                    constant.home.line,
                );
                walker.place.frozen = true;
            }
            let start = format!(
                "{}::recipe!({probe}, {holds_code}, {owner}, {of}, ",
                walker.runtime
            );
            walker.insert(
                span.start,
                format!("{{ {}{start}", Mark::Function(probe).opening()),
            );
            walker.place.in_recipe = true;
            walker.place.in_message = syntax::names_an_error(&type_name(constant.of));
            walker.as_body(constant.value, String::new());
            let plain = one_line(&walker.text[span.clone()]);
            walker.insert(span.end, format!("); {} ({plain}) }}", Mark::CLOSING));
        });
    }

    /// A use of a constant or static, which may have a recipe.
    pub fn read(&mut self, path: &syn::Path) {
        let (name, facts) = (self.defined_name(path), self.facts);
        if !self.place.mutating || self.place.in_message || !syntax::is_capitalised(&name) {
            return;
        }
        let changing = facts.variable_statics.get(&name).into_iter().flatten();
        for Constant { home, .. } in changing.filter(|it| Contents::of(it.value).literals > 1) {
            self.blind_spot(Unmutated::Constant, name.clone(), home.file, home.line);
        }
        let mut meant = self.meant(
            path,
            facts.constants.get(&name).map_or(&[], Vec::as_slice),
            |it| &it.home,
        );
        let is_sure = meant.len() == 1;
        meant.retain(|constant| {
            !matches!(
                self.treatment(&name, constant),
                Treatment::None | Treatment::Lazy
            )
        });
        let Some(Constant { probe, home, .. }) = meant.first() else {
            return;
        };
        let forms = [
            (self.new_probe(), "(*", "read", "&"),
            (self.new_probe(), "(", "take", ""),
        ];
        match forms
            .into_iter()
            .find(|form| is_sure && !self.withdrawn.has_site(form.0))
        {
            Some((number, open, function, borrow)) => {
                let before = format!("{open}{}::{function}({probe}, {borrow}", self.runtime);
                self.wrap(
                    range(path),
                    Some((Mark::Site(number), before, "))".to_owned())),
                    |_| {},
                );
            }
            None => self.blind_spot(Unmutated::Constant, name, home.file, home.line),
        }
    }

    /// `&value` in a recipe.
    pub fn kept(&mut self, reference: &syn::ExprReference) {
        self.replace(
            range(&reference.and_token),
            format!(" {}::kept(", self.runtime),
        );
        self.visit_expr(&reference.expr);
        self.insert(range(reference).end, ")");
    }
}
