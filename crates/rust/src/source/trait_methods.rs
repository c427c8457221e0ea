//! Lists a type's hand-written implementations of the standard traits that hold logic, and tells
//! which of them the compared functions use.
//!
//! Code calls these methods without naming them: `a < b`, `format!("{a}")`, `for _ in a`. Nearly
//! every function has some `<` or `format!`, and to take an unused method for used would let a
//! wrong port pass. So a use counts only if its operand is plainly of the type, going by declared
//! types and following values through `let`, loops and closures. When in doubt, it is unused.

use super::function::FunctionDef;
use super::names::{last_name, type_name, words};
use super::tree::LocatedItem;
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, FnArg, Item, Lit, Member, Pat, ReturnType, Stmt, Token, Type};
use twinfuzz_side::Method;

/// A method of a standard trait that holds logic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TraitMethod {
    ToString,
    FromStr,
    Cmp,
    PartialCmp,
    Eq,
    Next,
}

impl TraitMethod {
    fn implemented_by(function: &FunctionDef<'_>) -> Option<Self> {
        Some(match function.trait_name()?.as_str() {
            "Display" => Self::ToString,
            "FromStr" => Self::FromStr,
            "Ord" => Self::Cmp,
            "PartialOrd" => Self::PartialCmp,
            "PartialEq" => Self::Eq,
            "Iterator" => Self::Next,
            _ => return None,
        })
    }

    /// The name by which a manifest's `functions` can list it.
    fn name(self) -> &'static str {
        match self {
            Self::ToString => "to_string",
            Self::FromStr => "from_str",
            Self::Cmp => "cmp",
            Self::PartialCmp => "partial_cmp",
            Self::Eq => "eq",
            Self::Next => "next",
        }
    }

    /// Returns what a standard method with this name calls, on its receiver or on the items of
    /// that.
    fn called_by(name: &str) -> &'static [Self] {
        match name {
            "to_string" => &[Self::ToString],
            "from_str" => &[Self::FromStr],
            "eq" | "ne" | "contains" | "dedup" => &[Self::Eq],
            "partial_cmp" | "lt" | "le" | "gt" | "ge" | "sort" | "sort_unstable" => {
                &[Self::PartialCmp]
            }
            "cmp" | "min" | "max" | "clamp" | "binary_search" => &[Self::Cmp],
            _ => &[],
        }
    }
}

/// Standard methods that give their receiver's value, or its items, again.
const PASSING_ON: &str = "as_ref clone cloned copied expect filter find first get into_iter iter \
    iter_mut last map_err max min ok ok_or ok_or_else pop rev to_owned to_vec unwrap unwrap_or \
    unwrap_or_default";
/// Standard types that pass a comparison or formatting on to what they hold.
const CONTAINERS: &str = "Arc BTreeSet Box Cow Option Rc Result Vec VecDeque";
/// Those that only unpack or convert a `Result` or an `Option`.
const UNWRAPPING: &str = "expect map_err ok unwrap unwrap_or unwrap_or_default";
/// Methods of `Iterator` that lead to `next`.
const ITERATING: &str = "all any collect count enumerate filter filter_map find fold for_each \
    last map max min next nth position product skip sum take take_while zip";

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}

/// A file and its modules.
pub struct Code<'a> {
    pub items: &'a [LocatedItem<'a>],
    pub functions: &'a [FunctionDef<'a>],
    /// The names of the functions that are compared.
    pub compared: &'a [String],
    /// The names that those lead to.
    pub used: &'a BTreeSet<String>,
}

/// Returns the hand-written trait methods of the type `name`.
pub fn of(name: &str, code: &Code<'_>) -> Vec<Method> {
    let mut written = BTreeSet::new();
    for function in code.functions {
        if function.owner_name().is_some_and(|owner| owner == name) && !only_calls_cmp(function) {
            written.extend(TraitMethod::implemented_by(function));
        }
    }
    if written.is_empty() {
        return Vec::new();
    }
    // Messages are never compared.
    if is_error(name, code) {
        written.remove(&TraitMethod::ToString);
    }
    let used = uses(code);
    let method = |method: TraitMethod| Method {
        name: method.name().to_owned(),
        is_used: used.contains(&(name.to_owned(), method)),
    };
    written.into_iter().map(method).collect()
}

/// Whether it is the usual `partial_cmp`, `Some(self.cmp(other))`, which has no logic of its own.
fn only_calls_cmp(function: &FunctionDef<'_>) -> bool {
    let body = function.body.to_token_stream().to_string().replace(' ', "");
    let argument = body
        .strip_prefix("{Some(self.cmp(")
        .and_then(|rest| rest.strip_suffix("))}"));
    argument.is_some_and(|it| syn::parse_str::<syn::Ident>(it).is_ok())
}

fn is_error(name: &str, code: &Code<'_>) -> bool {
    name.ends_with("Error")
        || code.items.iter().any(|located| {
            if let Item::Impl(block) = located.item
                && let Some((implemented, _)) = &block.trait_
            {
                last_name(implemented).is_some_and(|it| it == "Error")
                    && type_name(&block.self_ty).is_some_and(|it| it == name)
            } else {
                false
            }
        })
}

/// Trait methods, each with the name of its type.
type Uses = BTreeSet<(String, TraitMethod)>;

/// Finds the trait methods that the compared functions use, directly or through one another.
fn uses(code: &Code<'_>) -> Uses {
    let mut uses = Uses::new();
    let mut unvisited = Vec::from_iter(code.functions);
    loop {
        let is_reached = |function: &&FunctionDef<'_>| match TraitMethod::implemented_by(function) {
            Some(method) => uses.contains(&(function.owner_name().unwrap_or_default(), method)),
            // Many functions mention `fmt`, and few of those call a `Debug`.
            None if function.signature.ident == "fmt" => false,
            None => code.used.contains(&function.signature.ident.to_string()),
        };
        let reached: Vec<_>;
        (reached, unvisited) = unvisited.into_iter().partition(is_reached);
        if reached.is_empty() {
            return uses;
        }
        for function in reached {
            Scanner {
                code,
                owner: function.owner_name(),
                variables: BTreeMap::new(),
                uses: &mut uses,
            }
            .scan(function);
        }
    }
}

/// What is known of a value's type: the names in it, outermost first. `&Vec<Money>` is `Vec` and
/// `Money`. It is empty if nothing is known.
type Names = Vec<String>;

/// Finds the uses in one function.
struct Scanner<'s> {
    code: &'s Code<'s>,
    /// What `Self` stands for.
    owner: Option<String>,
    variables: BTreeMap<String, Names>,
    uses: &'s mut Uses,
}

fn names_in(syntax: &impl ToTokens, owner: Option<&String>) -> Names {
    let all = words(syntax.to_token_stream())
        .into_iter()
        .map(|it| it.to_string());
    let types = all.filter(|word| word.starts_with(char::is_uppercase));
    types
        .filter_map(|word| {
            if word == "Self" {
                owner.cloned()
            } else {
                Some(word)
            }
        })
        .collect()
}

/// Returns the name of a type, that of its first type argument, and so on. Slices and arrays count
/// as a `Vec`, and a tuple as unknown.
fn names_of_type(ty: &Type, owner: Option<&String>) -> Names {
    let item = match ty {
        Type::Reference(reference) => return names_of_type(&reference.elem, owner),
        Type::Slice(slice) => &slice.elem,
        Type::Array(array) => &array.elem,
        Type::Path(named) => {
            let Some(last) = named.path.segments.last() else {
                return Names::new();
            };
            let mut names = names_in(&last.ident, owner);
            if let syn::PathArguments::AngleBracketed(given) = &last.arguments
                && let Some(syn::GenericArgument::Type(first)) = given.args.first()
            {
                names.extend(names_of_type(first, owner));
            }
            return names;
        }
        _ => return Names::new(),
    };
    [vec!["Vec".to_owned()], names_of_type(item, owner)].concat()
}

/// Returns what all the candidates agree on, or nothing.
fn agreed(mut candidates: impl Iterator<Item = Names>) -> Names {
    let first = candidates.next().unwrap_or_default();
    if candidates.all(|other| other == first) {
        first
    } else {
        Names::new()
    }
}

/// Whether an expression is a `parse()` whose type is left for its context to decide.
fn is_untyped_parse(code: &Expr) -> bool {
    match code {
        Expr::Try(inner) => is_untyped_parse(&inner.expr),
        Expr::MethodCall(call) if call.method == "parse" => call.turbofish.is_none(),
        Expr::MethodCall(call) => {
            is_among(UNWRAPPING, &call.method.to_string()) && is_untyped_parse(&call.receiver)
        }
        _ => false,
    }
}

/// Returns the arguments that a template displays, each by its name or its index.
fn displayed_arguments(template: &str) -> Vec<String> {
    let mut displayed = Vec::new();
    let mut next_index = 0;
    for rest in template.replace("{{", "").split('{').skip(1) {
        let placeholder = rest.split('}').next().unwrap_or_default();
        let (name, format) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let mut name = name.to_owned();
        if name.is_empty() {
            name = next_index.to_string();
            next_index += 1;
        }
        if !format.ends_with(['?', 'x', 'X', 'o', 'b', 'e', 'E', 'p']) {
            displayed.push(name);
        }
    }
    displayed
}

impl Scanner<'_> {
    fn scan(&mut self, function: &FunctionDef<'_>) {
        for input in &function.signature.inputs {
            match input {
                FnArg::Receiver(_) => {
                    self.variables
                        .insert("self".into(), Vec::from_iter(self.owner.clone()));
                }
                FnArg::Typed(typed) => self.bind(&typed.pat, self.declared(&typed.ty)),
            }
        }
        for statement in &function.body.stmts {
            self.visit_stmt(statement);
        }
        let ReturnType::Type(_, result) = &function.signature.output else {
            return;
        };
        let mut returned = self.declared(result);
        if let Some(Stmt::Expr(tail, None)) = function.body.stmts.last() {
            if is_untyped_parse(tail) {
                self.note(&returned, &[TraitMethod::FromStr]);
            }
            if matches!(**result, Type::ImplTrait(_)) {
                returned = self.type_of(tail);
            }
        }
        // The harness drains an iterator that a compared function returns.
        if function.owner.is_none()
            && self
                .code
                .compared
                .contains(&function.signature.ident.to_string())
        {
            if returned.first().is_some_and(|it| it == "Result") {
                returned.remove(0);
            }
            self.note_iteration(&returned);
        }
    }

    fn declared(&self, ty: &Type) -> Names {
        names_of_type(ty, self.owner.as_ref())
    }

    /// Notes methods that a container passes on to its items, as `Vec` does with `==`.
    fn note(&mut self, names: &[String], methods: &[TraitMethod]) {
        for name in names {
            self.uses
                .extend(methods.iter().map(|&method| (name.clone(), method)));
            if !is_among(CONTAINERS, name) {
                break;
            }
        }
    }

    /// Notes what the method `name` leads to, unless the type has one of its own by that name.
    fn note_call(&mut self, receiver: &[String], name: &str) {
        let is_inherent = self.code.functions.iter().any(|it| {
            it.signature.ident == name
                && it.trait_name().is_none()
                && it.owner_name().as_ref() == receiver.first()
        });
        if is_inherent {
            return;
        }
        self.note(receiver, TraitMethod::called_by(name));
        if is_among(ITERATING, name) {
            self.note_iteration(receiver);
        }
    }

    /// To iterate over a container is not to iterate over its items, so only the outermost type
    /// counts.
    fn note_iteration(&mut self, names: &[String]) {
        self.note(&names[..names.len().min(1)], &[TraitMethod::Next]);
    }

    /// Records the variables of a pattern that matches a value of this type. Those that take the
    /// value apart become unknown.
    fn bind(&mut self, pattern: &Pat, names: Names) {
        match pattern {
            Pat::Ident(variable) => {
                self.variables.insert(variable.ident.to_string(), names);
            }
            Pat::Type(typed) => self.bind(&typed.pat, self.declared(&typed.ty)),
            Pat::Reference(inner) => self.bind(&inner.pat, names),
            Pat::TupleStruct(it)
                if it.elems.len() == 1 && (it.path.is_ident("Some") || it.path.is_ident("Ok")) =>
            {
                self.bind(&it.elems[0], inner(names))
            }
            _ => {
                for word in words(pattern.to_token_stream()) {
                    self.variables.remove(&word.to_string());
                }
            }
        }
    }

    /// Walks code whose variables end with it.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.variables.clone();
        walk(self);
        self.variables = outer;
    }

    /// Walks a closure whose parameters are all of the type `items`.
    fn closure(&mut self, closure: &syn::ExprClosure, items: &Names) {
        self.scoped(|scanner| {
            for input in &closure.inputs {
                scanner.bind(input, items.clone());
            }
            scanner.visit_expr(&closure.body);
        });
    }

    fn type_of(&self, code: &Expr) -> Names {
        match code {
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.type_of(expr),
            Expr::Try(syn::ExprTry { expr, .. }) | Expr::Index(syn::ExprIndex { expr, .. }) => {
                inner(self.type_of(expr))
            }
            Expr::Path(named) => match named
                .path
                .get_ident()
                .and_then(|it| self.variables.get(&it.to_string()))
            {
                Some(names) => names.clone(),
                // A constant such as `Money::SCALE` need not be of its owner's type.
                None if last_name(&named.path).is_some_and(|it| it == it.to_uppercase()) => {
                    Names::new()
                }
                None => self.constructed(&named.path),
            },
            Expr::Struct(record) => self.constructed(&record.path),
            Expr::Field(field) => match &field.member {
                Member::Named(name) => self.type_of_field(name),
                Member::Unnamed(_) => Names::new(),
            },
            Expr::Call(call) => {
                let Expr::Path(callee) = &*call.func else {
                    return Names::new();
                };
                let name = last_name(&callee.path).unwrap_or_default();
                let owner = self.constructed(&callee.path);
                if name.starts_with(char::is_uppercase) {
                    owner
                } else {
                    self.result_of(&name, owner.first())
                }
            }
            Expr::MethodCall(call) => self.type_of_method_call(call),
            _ => Names::new(),
        }
    }

    fn type_of_method_call(&self, call: &syn::ExprMethodCall) -> Names {
        let name = call.method.to_string();
        if name == "parse"
            && let Some(given) = &call.turbofish
        {
            return [
                vec!["Result".to_owned()],
                names_in(given, self.owner.as_ref()),
            ]
            .concat();
        }
        let receiver = self.type_of(&call.receiver);
        let Some(owner) = receiver.first() else {
            return receiver;
        };
        let own = self.result_of(&name, Some(owner));
        if !own.is_empty() || !is_among(PASSING_ON, &name) {
            own
        } else if name.starts_with("unwrap") || name == "expect" {
            inner(receiver)
        } else {
            receiver
        }
    }

    /// Returns the type that a path such as `Money`, `Self::new` or `Coin::Penny` starts with.
    fn constructed(&self, path: &syn::Path) -> Names {
        let mut names = names_in(path, self.owner.as_ref());
        names.truncate(1);
        names
    }

    /// Returns the declared result of the free function, or of the method of `owner`.
    fn result_of(&self, name: &str, owner: Option<&String>) -> Names {
        let namesakes = self
            .code
            .functions
            .iter()
            .filter(|it| it.signature.ident == name && it.owner_name().as_ref() == owner);
        agreed(namesakes.map(|function| match &function.signature.output {
            ReturnType::Type(_, ty) => names_of_type(ty, owner),
            ReturnType::Default => Names::new(),
        }))
    }

    fn type_of_field(&self, name: &syn::Ident) -> Names {
        let fields = self
            .code
            .items
            .iter()
            .filter_map(|located| match located.item {
                Item::Struct(defined) => defined
                    .fields
                    .iter()
                    .find(|it| it.ident.as_ref() == Some(name)),
                _ => None,
            });
        agreed(fields.map(|field| names_of_type(&field.ty, None)))
    }
}

/// Returns the type of what a container holds.
fn inner(names: Names) -> Names {
    names.into_iter().skip(1).collect()
}

impl Visit<'_> for Scanner<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|scanner| visit::visit_block(scanner, block));
    }

    fn visit_item(&mut self, _: &Item) {}

    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        let value = local.init.as_ref().map(|init| &*init.expr);
        if let Pat::Type(typed) = &local.pat
            && value.is_some_and(is_untyped_parse)
        {
            self.note(&self.declared(&typed.ty), &[TraitMethod::FromStr]);
        }
        self.bind(
            &local.pat,
            value.map(|it| self.type_of(it)).unwrap_or_default(),
        );
    }

    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.bind(&test.pat, self.type_of(&test.expr));
    }

    fn visit_expr_if(&mut self, choice: &syn::ExprIf) {
        self.scoped(|scanner| visit::visit_expr_if(scanner, choice));
    }

    fn visit_expr_match(&mut self, choice: &syn::ExprMatch) {
        self.visit_expr(&choice.expr);
        let subject = self.type_of(&choice.expr);
        for arm in &choice.arms {
            self.scoped(|scanner| {
                scanner.bind(&arm.pat, subject.clone());
                scanner.visit_arm(arm);
            });
        }
    }

    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        let items = self.type_of(&repeat.expr);
        self.note_iteration(&items);
        self.scoped(|scanner| {
            scanner.bind(&repeat.pat, inner(items));
            scanner.visit_block(&repeat.body);
        });
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.closure(closure, &Names::new());
    }

    fn visit_expr_binary(&mut self, binary: &syn::ExprBinary) {
        let methods: &[_] = match binary.op {
            BinOp::Eq(_) | BinOp::Ne(_) => &[TraitMethod::Eq],
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => &[TraitMethod::PartialCmp],
            _ => &[],
        };
        // To compare with `None` compares no content, so both sides must be of the type.
        let left = self.type_of(&binary.left);
        if left == self.type_of(&binary.right) {
            self.note(&left, methods);
        }
        visit::visit_expr_binary(self, binary);
    }

    /// A path such as `Money::from_str` is a use whether it is called or passed on.
    fn visit_expr_path(&mut self, named: &syn::ExprPath) {
        let name = last_name(&named.path).unwrap_or_default();
        self.note_call(&self.constructed(&named.path), &name);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.visit_expr(&call.receiver);
        let name = call.method.to_string();
        let receiver = self.type_of(&call.receiver);
        self.note_call(&receiver, &name);
        if name == "parse" {
            self.note(
                &names_in(&call.turbofish, self.owner.as_ref()),
                &[TraitMethod::FromStr],
            );
        }
        // The closure of an adapter gets the receiver's items. That of `fold` gets its sum first.
        let items = if name.ends_with("fold") {
            Names::new()
        } else {
            inner(receiver)
        };
        for argument in &call.args {
            match argument {
                Expr::Closure(closure) => self.closure(closure, &items),
                _ => self.visit_expr(argument),
            }
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let template_at = match last_name(&call.path).as_deref() {
            Some("format" | "format_args") => 0,
            Some("write" | "writeln") => 1,
            _ => return,
        };
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let arguments = Vec::from_iter(arguments.unwrap_or_default().into_iter().skip(template_at));
        let [
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(template),
                ..
            }),
            values @ ..,
        ] = &arguments[..]
        else {
            return;
        };
        for argument in displayed_arguments(&template.value()) {
            let displayed = match argument.parse::<usize>() {
                Ok(index) => values.get(index).map(|value| self.type_of(value)),
                Err(_) => self.variables.get(&argument).cloned(),
            };
            self.note(&displayed.unwrap_or_default(), &[TraitMethod::ToString]);
        }
        for value in values {
            self.visit_expr(value);
        }
    }
}
