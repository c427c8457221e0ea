//! Mutates the initialisers of constants and statics. Each is listed as a function.
//!
//! The closure of a lazy static runs at run time, so it is rewritten in place. Any other
//! initialiser is evaluated by the compiler, where no mutant can be switched on. So its rewritten
//! text becomes a *recipe*, which `guest/constants.rs` evaluates at the first read, and a plain
//! copy follows for the compiler. Each read then asks for the recipe's value:
//!
//! ```text
//! static RULES: [Rule; 1] = { recipe!(3, …, rewritten); [Rule { limit: 9 }] };
//! (*read(3, &RULES))[0].limit
//! ```

use crate::mutants::facts::{Constant, Treatment};
use crate::mutants::literals;
use crate::mutants::marks::Mark;
use crate::mutants::site::{RUNTIME, Wrapping, hit};
use crate::mutants::syntax::{self, INTEGERS, last_name, one_line, range, tokens, type_name};
use crate::mutants::walker::{Position, Walker};
use syn::parse::ParseStream;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Token};
use twinfuzz_side::Unmutated;

/// A larger table gets no mutants, as neither the build nor the search for an input to each entry
/// would end in fair time.
const MAX_LITERALS: usize = 2048;
/// The limit is lower in a library, which may hold hundreds of tables.
const MAX_PUBLISHED_LITERALS: usize = 256;
/// A table with fewer literals than this is hardly one, and is no blind spot if it has no mutants.
const MIN_TABLE_LITERALS: usize = 2;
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

#[derive(Default)]
struct InitialiserContents<'t> {
    literals: usize,
    /// The bodies of the outermost closures.
    closures: Vec<&'t Expr>,
}

impl<'t> InitialiserContents<'t> {
    fn of(value: &'t Expr) -> Self {
        let mut contents = Self::default();
        contents.visit_expr(value);
        contents
    }
}

impl<'t> Visit<'t> for InitialiserContents<'t> {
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

/// Whether the value is like `Cell::new(0)`. What a counter starts from shows in no outcome that
/// repeats, so it gets no mutants.
fn is_fresh_state(value: &Expr) -> bool {
    matches!(value, Expr::Call(call) if is_stateful(&tokens(&call.func)))
        && InitialiserContents::of(value).literals < MIN_TABLE_LITERALS
}

/// Parses the body of `lazy_static!` or `thread_local!` into names and initialisers.
fn parse_lazy_statics(input: ParseStream<'_>) -> syn::Result<Vec<(Ident, Expr)>> {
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
        self.cached_treatment(constant.probe, |walker| {
            walker.decide_treatment(name, constant)
        })
    }

    fn decide_treatment(&self, name: &str, constant: &Constant<'_>) -> Treatment {
        let ty = tokens(constant.ty);
        // Without mutants, only the closures in it need probes.
        if is_stateful(&ty) || !self.with_mutants() {
            return Treatment::Lazy;
        }
        let is_scalar = INTEGERS.contains(&&*ty) || ["f32", "f64", "bool", "char"].contains(&&*ty);
        let is_plain_literal =
            matches!(constant.value, Expr::Lit(it) if literals::letters(&it.lit).is_empty());
        if is_scalar || is_plain_literal || self.copied_table(name).is_some() {
            return Treatment::AtUses;
        }
        let literals = InitialiserContents::of(constant.value).literals;
        if constant.is_beyond_recipes && literals < MIN_TABLE_LITERALS {
            return Treatment::AtUses;
        }
        let is_published = self.is_published(constant.defined.file);
        let limit = if is_published {
            MAX_PUBLISHED_LITERALS
        } else {
            MAX_LITERALS
        };
        if literals > limit {
            return Treatment::Unmutated(Unmutated::LargeTable);
        }
        let is_unread_library_table = is_published
            && literals > MIN_TABLE_LITERALS
            && !self.facts().read_by_functions.contains(name);
        if constant.is_beyond_recipes || is_unread_library_table {
            return Treatment::Unmutated(Unmutated::Constant);
        }
        Treatment::Recipe
    }

    /// Walks the initialiser of the constant or static that `ident` defines.
    pub fn initialiser(&mut self, ident: &Ident) {
        let name = ident.to_string();
        let here = (self.file(), range(ident).start);
        let mut namesakes = self.facts().constants.get(&name).into_iter().flatten();
        let Some(constant) = namesakes.find(|it| (it.defined.file, it.defined.start) == here)
        else {
            return;
        };
        let closures = InitialiserContents::of(constant.value).closures;
        match self.treatment(&name, constant) {
            Treatment::AtUses => {}
            Treatment::Lazy => {
                for body in closures.into_iter().filter(|it| !is_fresh_state(it)) {
                    self.lazy(&name, body);
                }
            }
            Treatment::Recipe => self.recipe(&name, constant, !closures.is_empty()),
            Treatment::Unmutated(kind) => {
                self.in_table(&name, constant.probe, constant.value, |walker| {
                    walker.blind_table(kind, constant)
                })
            }
        }
    }

    /// Lists the table `name`, whose initialiser is `value`, and walks inside it.
    fn in_table(&mut self, name: &str, probe: u32, value: &Expr, walk: impl FnOnce(&mut Self)) {
        self.inside(name.to_owned(), |walker| {
            let position = Position {
                function: walker.list_table(probe),
                body: range(value),
                frozen: walker.is_function_withdrawn(probe),
                mutating: walker.with_mutants(),
                ..Position::default()
            };
            walker.within(|outer| *outer = position, walk);
        });
    }

    fn blind_table(&mut self, kind: Unmutated, constant: &Constant<'_>) {
        self.blind_spot(
            kind,
            self.qualified_name(),
            self.file(),
            constant.defined.line,
        );
    }

    /// Rewrites `value` as the body of a function that starts with the code `entry`.
    fn as_body(&mut self, value: &Expr, entry: &str) {
        let span = range(value);
        self.list_hidden_logic(self.position().function, span.clone());
        self.insert_entry(span.start, format!("{{ {entry}"));
        self.insert(span.start, "(");
        self.visit_expr(value);
        self.insert(span.end, ") }");
    }

    /// Rewrites an initialiser that runs at run time anyway.
    fn lazy(&mut self, name: &str, value: &Expr) {
        let probe = self.new_probe();
        self.in_table(name, probe, value, |walker| {
            walker.note_if_unprobed(walker.position().function, None);
            let wrapping = Wrapping::new(Mark::Function(probe), "", "");
            walker.wrap(range(value), Some(wrapping), |walker| {
                walker.as_body(value, &hit(probe))
            });
        });
    }

    /// Rewrites the statics of `lazy_static!` or `thread_local!`, and returns whether `call` is one
    /// of those.
    pub fn lazy_statics(&mut self, call: &syn::Macro) -> bool {
        if !matches!(&*last_name(&call.path), "lazy_static" | "thread_local") {
            return false;
        }
        let Ok(statics) = call.parse_body_with(parse_lazy_statics) else {
            return false;
        };
        for (name, value) in &statics {
            if !matches!(value, Expr::Const(_)) && !is_fresh_state(value) {
                self.lazy(&name.to_string(), value);
            }
        }
        true
    }

    fn recipe(&mut self, name: &str, constant: &Constant<'_>, holds_code: bool) {
        let span = range(constant.value);
        let probe = constant.probe;
        let owner = constant.implemented_for.map_or("()".to_owned(), tokens);
        let ty = tokens(constant.ty);
        let call = format!("{RUNTIME}::recipe!({probe}, {holds_code}, {owner}, {ty}, ");
        let enter = |position: &mut Position| {
            position.in_recipe = true;
            position.in_message = syntax::names_an_error(&type_name(constant.ty));
        };
        self.in_table(name, probe, constant.value, |walker| {
            if walker.position().frozen {
                walker.blind_table(Unmutated::Constant, constant);
            }
            walker.insert(
                span.start,
                format!("{{ {}{call}", Mark::Function(probe).opening()),
            );
            walker.within(enter, |walker| walker.as_body(constant.value, ""));
            let plain = one_line(&walker.text()[span.clone()]);
            walker.insert(span.end, format!("); {} ({plain}) }}", Mark::CLOSING));
        });
    }

    /// If `path` names a constant or static that has a recipe, makes it read the recipe's value.
    pub fn read_constant(&mut self, path: &syn::Path) {
        let name = self.defined_name(path);
        if !self.position().mutating || self.position().in_message || !syntax::is_capitalised(&name)
        {
            return;
        }
        let facts = self.facts();
        for Constant { defined, value, .. } in
            facts.variable_statics.get(&name).into_iter().flatten()
        {
            if InitialiserContents::of(value).literals >= MIN_TABLE_LITERALS {
                self.blind_spot(
                    Unmutated::Constant,
                    name.clone(),
                    defined.file,
                    defined.line,
                );
            }
        }
        let namesakes = facts.constants.get(&name).map_or(&[][..], Vec::as_slice);
        let mut candidates = self.candidates(path, namesakes, |it| &it.defined);
        let is_sure = candidates.len() == 1;
        candidates.retain(|it| {
            !matches!(
                self.treatment(&name, it),
                Treatment::AtUses | Treatment::Lazy
            )
        });
        let Some(Constant { probe, defined, .. }) = candidates.first() else {
            return;
        };
        // A read by reference is tried first. If the compiler refuses that, the use moves the
        // value, which only a constant allows.
        let by_reference = self.new_probe();
        let by_value = self.new_probe();
        let wrapping = if is_sure && !self.is_site_withdrawn(by_reference) {
            Wrapping::new(
                Mark::Site(by_reference),
                format!("(*{RUNTIME}::read({probe}, &"),
                "))",
            )
        } else if is_sure && !self.is_site_withdrawn(by_value) {
            Wrapping::new(
                Mark::Site(by_value),
                format!("(unsafe {{ {RUNTIME}::take({probe}, "),
                ") })",
            )
        } else {
            return self.blind_spot(Unmutated::Constant, name, defined.file, defined.line);
        };
        self.wrap(range(path), Some(wrapping), |_| {});
    }

    /// Leaks the operand of `&value` in a recipe, as the compiler would have made it live for ever.
    pub fn borrow_in_recipe(&mut self, reference: &syn::ExprReference) {
        self.replace(range(&reference.and_token), format!(" {RUNTIME}::kept("));
        self.visit_expr(&reference.expr);
        self.insert(range(reference).end, ")");
    }
}
