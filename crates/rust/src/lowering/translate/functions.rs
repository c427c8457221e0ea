//! Makes a program's functions, and inlines the bodies that cannot be functions.

use super::value::{Links, Lowered, Refusal, Site, Value, coerced, labeled};
use super::{Frame, Output, Translator};
use crate::lowering::resolve::{Instance, World, owner, parent};
use crate::lowering::simplify;
use crate::trees::items::last_word;
use crate::trees::syntax::{Body, Form, Id, Pattern};
use crate::trees::ty::{MODELS, Sort, Ty};
use std::collections::{HashMap, HashSet};
use twinfuzz_ir::{Argument, Effect, Expr, Function, Label, Node, Parameter, Program, Unknown};

/// More than any function has.
const GENERIC_PARAMETERS: usize = 32;
const DEEPEST: usize = 100;
/// After so many expressions, the user's functions that have not been begun stay unknown.
const ENOUGH_WORK: usize = 20_000;

/// Lowers the body at `path` with all that it calls. The types of a generic one stay opaque.
pub fn program(world: &World<'_>, path: &str, is_target: bool) -> Lowered<Program> {
    let refusal = |reason: &str| Refusal {
        reason: reason.into(),
        span: None,
    };
    let parameter = |at| Ty::new(Sort::Parameter(at), &format!("T{at}"), []);
    let generics = Vec::from_iter((0..GENERIC_PARAMETERS).map(parameter));
    let body = world
        .body(path)
        .ok_or_else(|| refusal("code whose tree cannot be read"))?;
    let mentions = |test: fn(&Ty) -> bool| body.parameters.iter().any(|it| it.ty.mentions(&test));
    let is_generic = body
        .value
        .find(&|it| it.ty.mentions(&is_parameter))
        .is_some();
    if is_target && mentions(is_parameter) {
        return Err(refusal("a generic function as the target"));
    }
    // A caller's formatter may be inside any type with a lifetime.
    let may_format = |it: &Ty| it.is("std::fmt::Formatter") || it.sort == Sort::Borrowing;
    world
        .has_foreign_formatter
        .set(!is_target && mentions(may_format));
    let generics = generics[..if is_generic || mentions(is_parameter) {
        GENERIC_PARAMETERS
    } else {
        0
    }]
        .into();
    let instance = Instance { body, generics };
    let mut output = Output {
        entry: path.to_owned(),
        functions: Vec::new(),
        names: HashMap::new(),
        quiet: HashSet::new(),
        work: 0,
        depth: 0,
    };
    let entry = output.begin(world, &instance);
    let function = Translator::new(world, &mut output, &instance).function(entry.clone(), None)?;
    output.functions.push(function);
    let program = needed(Program {
        entry,
        functions: output.functions,
        defaults: Vec::new(),
    });
    if changes_a_constant(&program, world, &output.names) {
        return Err(refusal("a mutant in code that the compiler runs"));
    }
    Ok(program)
}

fn is_parameter(ty: &Ty) -> bool {
    matches!(ty.sort, Sort::Parameter(_))
}

/// Leaves out the functions that only refused or unused code called, and puts the entry first.
fn needed(program: Program) -> Program {
    let entry = program.entry_function();
    let called = program.called_by(&entry.body).into_iter();
    let functions = [entry]
        .into_iter()
        .chain(called.filter(|it| it.name != entry.name));
    Program {
        functions: functions.cloned().collect(),
        ..program
    }
}

/// Whether a constant is computed from the mutated body. In the build it keeps its value.
fn changes_a_constant<G>(
    program: &Program,
    world: &World<'_>,
    names: &HashMap<(String, G), Lowered<String>>,
) -> bool {
    let Some(mutated) = &world.mutated else {
        return false;
    };
    let functions = |test: &dyn Fn(&str) -> bool| {
        let named = names.iter().filter(|((path, _), _)| test(path));
        Vec::from_iter(named.filter_map(|(_, name)| program.function(name.as_ref().ok()?)))
    };
    let changed = functions(&|path| path == owner(&mutated.path));
    let constants = functions(&|path| world.body(path).is_some_and(|it| it.is_constant));
    let mut called = constants.iter().flat_map(|it| program.called_by(&it.body));
    called.any(|it| changed.iter().any(|other| other.name == it.name))
}

impl Output {
    /// Chooses the name of an instance.
    fn begin(&mut self, world: &World<'_>, instance: &Instance) -> String {
        let wanted = plain_name(world, &instance.body.path);
        let is_free = |name: &String| self.names.values().flatten().all(|it| it != name);
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let name = [wanted.clone()].into_iter().chain(numbered).find(is_free);
        let name = name.unwrap_or_default();
        let key = (instance.body.path.clone(), instance.generics.clone());
        self.names.insert(key, Ok(name.clone()));
        name
    }
}

/// A function's name with that of its type, or a model's with that of its module.
pub fn plain_name(world: &World<'_>, path: &str) -> String {
    let name = last_word(path);
    let mut impls = world.trees.items.impls.iter();
    match impls.find(|it| it.path == parent(path)) {
        Some(block) => format!("{}::{name}", last_word(&block.header[0].peeled().name)),
        None if path.starts_with(MODELS) => {
            format!("{}::{name}", path.split("::").nth(1).unwrap_or(""))
        }
        None if name.starts_with('{') => last_word(parent(path)).to_owned(),
        None => name.to_owned(),
    }
}

impl Frame {
    fn new(world: &World<'_>, instance: &Instance, end: Option<Label>) -> Self {
        Self {
            instance: instance.clone(),
            variables: HashMap::new(),
            mutable: HashSet::new(),
            targets: HashMap::new(),
            end,
            result: world.concrete(&instance.body.result, &instance.generics),
        }
    }
}

fn name_of(pattern: &Pattern) -> &str {
    match (&pattern.form, &pattern.parts[..]) {
        (Form::Binding(binding), _) => &binding.name,
        (Form::Deref, [target]) => name_of(target),
        _ => "argument",
    }
}

impl<'a, 'w> Translator<'a, 'w> {
    fn new(world: &'a World<'w>, output: &'a mut Output, instance: &Instance) -> Self {
        let here = instance.body.value.span;
        Self {
            world,
            output,
            locals: Vec::new(),
            is_kept: Vec::new(),
            labels: Vec::new(),
            frames: vec![Frame::new(world, instance, None)],
            current: 0,
            file: here.map(|it| it.file),
            here,
            is_message: false,
            is_written: false,
        }
    }

    /// With a refusal, the body is one `Unknown`.
    fn function(mut self, name: String, refusal: Option<Refusal>) -> Lowered<Function> {
        let instance = self.frame().instance.clone();
        let body = &instance.body;
        let (mut parameters, mut before) = (Vec::new(), Vec::new());
        for pattern in &body.parameters {
            parameters.push(self.parameter(pattern, refusal.is_none(), &mut before)?);
        }
        let result = self.world.ir(&self.frame().result);
        let value = match refusal {
            Some(refusal) => self.unknown_body(refusal, &parameters),
            None => {
                let value = self.value(&body.value)?;
                self.check_returned(&value.links)?;
                coerced(value.after(before).expr, &result)
            }
        };
        let mut function = Function {
            name,
            file: self
                .file
                .map(|it| self.world.trees.sources[it].shown.clone()),
            at: self.location(body.value.span),
            parameters,
            locals: self.locals,
            result,
            body: value,
        };
        simplify::function(&mut function, self.is_kept, &self.output.quiet);
        self.world.models.note_use(&body.path);
        let changes = function.parameters.iter().any(|it| it.is_in_out);
        if !changes && simplify::is_quiet(&function.body, &self.output.quiet) {
            self.output.quiet.insert(function.name.clone());
        }
        Ok(function)
    }

    fn parameter(
        &mut self,
        pattern: &Pattern,
        is_bound: bool,
        before: &mut Vec<Expr>,
    ) -> Lowered<Parameter> {
        let ty = self.ty(&pattern.ty);
        let is_in_out = ty.is("&mut");
        let held = if is_in_out { &ty.args[0] } else { &ty };
        let local = self.local(name_of(pattern), self.world.ir(held), true);
        let mut site = Site::of(local, self.foreign_links(held, Vec::new()));
        if is_in_out {
            site = self.store("target", Value::reference(site), self.world.ir(&ty), before);
        }
        match &pattern.form {
            _ if !is_bound => {}
            Form::Binding(binding) if pattern.parts.is_empty() && !binding.borrows_mutably => {
                self.declare(binding, site);
            }
            _ => before.push(self.bind(&site, pattern)?),
        }
        Ok(Parameter { local, is_in_out })
    }

    fn unknown_body(&mut self, refusal: Refusal, parameters: &[Parameter]) -> Expr {
        let Instance { body, generics } = &self.frame().instance;
        let code = Ty::new(Sort::Function, &body.path, generics.clone());
        let argument = |it: &Parameter| match it.is_in_out {
            true => Argument::InOut(twinfuzz_ir::Place {
                local: it.local,
                steps: Vec::new(),
            }),
            false => Argument::Value(Expr::local(it.local, &self.locals)),
        };
        let unknown = Unknown {
            reason: refusal.reason,
            code: self.code_of(&code),
            effect: Effect::Any,
            arguments: parameters.iter().map(argument).collect(),
        };
        let ty = self.world.ir(&self.frame().result);
        let at = self.location(refusal.span).or(self.location(self.here));
        Expr::new(Node::Unknown(Box::new(unknown)), ty).located(at)
    }

    /// What leaves a function must not need its variables or closures.
    pub(super) fn check_returned(&self, links: &Links) -> Lowered<()> {
        match links {
            Links::None | Links::Loans(_) => Ok(()),
            Links::Parts(parts) => parts.values().try_for_each(|it| self.check_returned(it)),
            _ => self.refuse("a result that holds a `&mut` or a closure"),
        }
    }

    /// The name of the instance's function, which is lowered at its first use.
    pub(super) fn function_of(&mut self, instance: &Instance) -> Lowered<String> {
        let key = (instance.body.path.clone(), instance.generics.clone());
        if let Some(known) = self.output.names.get(&key) {
            return known.clone().map_err(|it| self.refusal(it.reason));
        }
        let name = self.output.begin(self.world, instance);
        let is_too_much =
            self.output.depth > DEEPEST || self.output.work > ENOUGH_WORK && !instance.is_model();
        let refusal = is_too_much.then(|| self.refusal("so much code"));
        self.output.depth += 1;
        let mut lower = |refusal| {
            Translator::new(self.world, self.output, instance).function(name.clone(), refusal)
        };
        let lowered = match lower(refusal) {
            // It may have been called from inside itself already, so it must exist.
            Err(refusal) if !instance.is_model() => lower(Some(refusal)),
            other => other,
        };
        self.output.depth -= 1;
        match lowered {
            Ok(function) => self.output.functions.push(function),
            Err(refusal) => {
                self.output.names.insert(key, Err(refusal.clone()));
                return self.refuse(refusal.reason);
            }
        }
        Ok(name)
    }

    /// Lowers a body in place. `captured` has the variables that a closure takes from outside,
    /// and `mutable` those of them that are declared `mut`.
    pub(super) fn inline(
        &mut self,
        instance: &Instance,
        arguments: Vec<Value>,
        captured: HashMap<Id, Site>,
        mutable: HashSet<Id>,
    ) -> Lowered<Value> {
        let is_recursive = self
            .frames
            .iter()
            .filter(|it| it.instance.body.path == instance.body.path)
            .count()
            > 4;
        if self.output.depth > DEEPEST || is_recursive && !instance.is_model() {
            return self.refuse("recursion through a closure or a `&mut`");
        }
        let end = self.label();
        self.frames.push(Frame {
            variables: captured,
            mutable,
            ..Frame::new(self.world, instance, Some(end))
        });
        let caller = std::mem::replace(&mut self.current, self.frames.len() - 1);
        let ty = self.world.ir(&self.frame().result);
        self.output.depth += 1;
        let lowered = self.inlined_body(&instance.body, arguments);
        self.output.depth -= 1;
        self.frames.pop();
        self.current = caller;
        let value = lowered?;
        self.world.models.note_use(&instance.body.path);
        let links = self.join(&value.links, &self.labels[end])?;
        Ok(Value {
            expr: labeled(end, coerced(value.expr, &ty), ty),
            links,
        })
    }

    fn inlined_body(&mut self, body: &Body, arguments: Vec<Value>) -> Lowered<Value> {
        if arguments.len() != body.parameters.len() {
            return self.refuse("a call with other arguments than its function's");
        }
        let mut before = Vec::new();
        let mut sites = Vec::new();
        for (pattern, argument) in body.parameters.iter().zip(arguments) {
            sites.push(self.store(
                name_of(pattern),
                argument,
                self.ir(&pattern.ty),
                &mut before,
            ));
        }
        // The bindings tell that the body has begun, whatever becomes of its own expressions.
        let at = self.location(body.value.span);
        for (pattern, site) in body.parameters.iter().zip(sites) {
            before.push(self.bind(&site, pattern)?.located(at));
        }
        Ok(self.value(&body.value)?.after(before))
    }
}
