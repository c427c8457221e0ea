//! Writes a function's blocks as `let`s, branches and calls.

use super::flow::{Arm, Block, End, Kind, Liveness, Pattern, Step, Target, Term, Variable};
use super::forms::has_reals;
use super::helpers::Helper;
use super::layout::Lines;
use super::names::{Names, is_hidden};
use super::phrase::{Level, Phrase};
use super::terms::Terms;
use super::types::enclosed;
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_ir::{LocalId, Type};

/// One Lean definition.
pub struct Definition {
    pub name: String,
    pub text: String,
    pub is_recursive: bool,
}

pub struct Bodies<'a> {
    pub terms: Terms<'a>,
    pub variables: &'a [Variable],
    pub liveness: Liveness,
    pub failure: &'a Type,
    /// The function's result, without a failure that the monad holds.
    pub result: Type,
    /// The functions that are generic in the field.
    pub generic: &'a BTreeSet<String>,
    /// That of the function's namespace.
    pub prefix: String,
    /// The name of the definition for each loop, by its head.
    pub loop_names: BTreeMap<Target, String>,
    /// The names that are taken inside the function.
    pub names: Names,
    /// The definitions so far, each after those that it calls.
    pub definitions: Vec<Definition>,
}

/// What the code around a block expects of it.
#[derive(Clone)]
pub struct Context {
    /// The type that the block gives, as Lean spells it, without the monad.
    pub gives: String,
    pub is_monadic: bool,
    pub jumps: BTreeMap<Target, Jump>,
}

/// What a jump is in Lean.
#[derive(Clone)]
pub enum Jump {
    /// The values of these variables, inside these constructors.
    Value(Vec<LocalId>, Vec<&'static str>),
    Call(Phrase),
}

pub fn wrapped(constructors: &[&str], value: Phrase) -> Phrase {
    let inside_out = constructors.iter().rev();
    inside_out.fold(value, |inner, it| Phrase::apply(*it, [inner]))
}

impl Context {
    pub fn give(&self, value: Phrase) -> Phrase {
        wrapped(if self.is_monadic { &[".ok"] } else { &[] }, value)
    }

    /// The variables that a block gives as they are, if it does no more than that.
    pub fn passed_on(&self, block: &Block) -> Option<Vec<LocalId>> {
        match &block.end {
            _ if !block.steps.is_empty() => None,
            End::Jump(target) => match &self.jumps[target] {
                Jump::Value(locals, around) if around.is_empty() => Some(locals.clone()),
                _ => None,
            },
            End::Return(term) => match term.kind {
                Kind::Local(local) if !term.ty.contains(&|it| *it == Type::Never) => {
                    Some(vec![local])
                }
                _ => (*term == Term::unit()).then(Vec::new),
            },
            _ => None,
        }
    }
}

impl Bodies<'_> {
    pub fn name(&self, local: LocalId) -> Phrase {
        Phrase::name(&self.terms.variables[local])
    }

    pub fn tuple(&self, locals: &[LocalId]) -> Phrase {
        Phrase::tuple(locals.iter().map(|&it| self.name(it)).collect())
    }

    pub fn type_of(&self, locals: &[LocalId]) -> String {
        let types = locals.iter().map(|&it| self.variables[it].ty.clone());
        self.terms.types.spell(&Type::Tuple(types.collect()))
    }

    /// The variables that `block` may set and that are read after a jump to `target`.
    pub fn state(&self, block: &Block, target: Target) -> Vec<LocalId> {
        let assigned = block.assignments();
        let live = self.liveness[&target].iter().copied();
        live.filter(|it| assigned.contains(it)).collect()
    }

    /// Binders, where neighbours of one type share theirs.
    pub fn binders(&self, locals: &[LocalId]) -> String {
        let typed = Vec::from_iter(
            locals
                .iter()
                .map(|&it| (self.name(it), self.type_of(&[it]))),
        );
        let groups = typed.chunk_by(|a, b| a.1 == b.1).map(|group| {
            let names = Vec::from_iter(group.iter().map(|it| it.0.to_string()));
            format!(" ({} : {})", names.join(" "), group[0].1)
        });
        groups.collect()
    }

    /// From a definition's parameters to the start of its body.
    pub fn signature(&self, parameters: &[LocalId], context: &Context) -> String {
        let binders = self.binders(parameters);
        if !context.is_monadic {
            return format!("{binders} : {} :=", context.gives);
        }
        let [failure, value] =
            [self.terms.types.spell(self.failure), context.gives.clone()].map(enclosed);
        format!("{binders} : Except {failure} {value} := do")
    }

    pub fn is_generic(&self, parameters: &[LocalId], body: &Block, context: &Context) -> bool {
        let is_real = |local: &LocalId| has_reals(&self.variables[*local].ty);
        let needs_field = |term: &Term| {
            has_reals(&term.ty) || matches!(&term.kind, Kind::Call(it) if self.generic.contains(it))
        };
        parameters.iter().chain(&body.assignments()).any(is_real)
            || context.gives.contains('α')
            || (context.is_monadic && has_reals(self.failure))
            || body.has_term(&needs_field)
    }

    /// How the function refers to one of its own definitions.
    pub fn visible(&self, name: &str) -> String {
        let prefix = if is_hidden(name, &self.terms.variables) {
            &self.prefix
        } else {
            ""
        };
        format!("{prefix}{name}")
    }

    /// A definition's name, with the field if no argument tells it.
    pub fn head(&self, name: &str, parameters: &[LocalId], is_generic: bool) -> String {
        let is_told = parameters
            .iter()
            .any(|&it| has_reals(&self.variables[it].ty));
        if is_generic && !is_told {
            format!("{name} (α := α)")
        } else {
            name.to_owned()
        }
    }

    pub fn field_binders(&self, is_generic: bool) -> String {
        if !is_generic {
            return String::new();
        }
        format!(
            " {{α : Type}} [{} α]",
            self.terms.types.helper(Helper::Written("OrderedField"))
        )
    }

    /// The text of a definition.
    pub fn define(
        &mut self,
        name: &str,
        parameters: &[LocalId],
        body: &Block,
        context: &Context,
        line: Option<usize>,
    ) -> String {
        let field = self.field_binders(self.is_generic(parameters, body, context));
        let head = format!("def {name}{field}{}", self.signature(parameters, context));
        Lines::one(head, line)
            .around(self.block(body, context))
            .to_string()
    }

    pub fn block(&mut self, block: &Block, context: &Context) -> Lines {
        let mut lines = Lines::default();
        for (at, (step, line)) in block.steps.iter().enumerate() {
            let after = Block {
                steps: block.steps[at + 1..].to_vec(),
                end: block.end.clone(),
                line: block.line,
            };
            let is_last = context.passed_on(&after) == Some(step.sets());
            let text = match step {
                Step::Set(local, term) => {
                    let value = self.terms.as_type(term, &self.variables[*local].ty);
                    if is_last {
                        return lines.then(Lines::one(context.give(value), *line));
                    }
                    if let Some(leaf) = self.with_value(*local, &value, &after, context) {
                        return lines.then(Lines::one(leaf, *line));
                    }
                    let ty = if value.is_typed {
                        String::new()
                    } else {
                        format!(" : {}", self.type_of(&[*local]))
                    };
                    format!("let {}{ty} := {value}", self.name(*local))
                }
                Step::Bind(local, term) => {
                    let value = self.terms.value(term);
                    let is_unit = matches!(&term.ty, Type::Result(ok, _) if **ok == Type::UNIT);
                    if is_last && (is_unit || local.is_some()) {
                        return lines.then(Lines::one(value, *line));
                    }
                    match local {
                        Some(local) => format!("let {} ← {value}", self.name(*local)),
                        None if is_unit => value.to_string(),
                        None => format!("let _ ← {value}"),
                    }
                }
                Step::Unpack(locals, term) => {
                    format!("let {} := {}", self.tuple(locals), self.terms.typed(term))
                }
                Step::Scope(target, inner)
                    if inner.returns() || inner.outer_targets().len() > 1 =>
                {
                    return lines.then(self.join_point(*target, inner, &after, context));
                }
                Step::Scope(target, inner) => {
                    lines = lines.then(self.scope(*target, inner, *line));
                    continue;
                }
            };
            lines = lines.then(Lines::one(text, *line));
        }
        lines.then(self.end(block, context))
    }

    /// What a block gives, with a temporary's value in its place, if the block only gives it back.
    fn with_value(
        &self,
        local: LocalId,
        value: &Phrase,
        block: &Block,
        context: &Context,
    ) -> Option<Phrase> {
        let ([], End::Jump(target)) = (&block.steps[..], &block.end) else {
            return None;
        };
        let Jump::Value(locals, around) = &context.jumps[target] else {
            return None;
        };
        let part = |&it: &LocalId| {
            if it == local {
                value.clone()
            } else {
                self.name(it)
            }
        };
        let tuple = Phrase::tuple(locals.iter().map(part).collect());
        self.variables[local]
            .is_temporary
            .then(|| context.give(wrapped(around, tuple)))
    }

    /// Code with one way out is a `let` of the variables that it changes.
    fn scope(&mut self, target: Target, inner: &Block, line: Option<usize>) -> Lines {
        let state = self.state(inner, target);
        let context = Context {
            gives: self.type_of(&state),
            is_monadic: inner.can_fail(),
            jumps: [(target, Jump::Value(state.clone(), Vec::new()))].into(),
        };
        if state.is_empty() && !context.is_monadic {
            return Lines::default();
        }
        let pattern = if state.is_empty() {
            "_".into()
        } else {
            self.tuple(&state).to_string()
        };
        let head = format!("let {pattern} : {}", context.gives);
        let value = self.block(inner, &context);
        if context.is_monadic {
            return Lines::one(head + " ← (do", line)
                .around(value)
                .ending_in(")");
        }
        Lines::one(head + " :=", line).with(value)
    }

    /// Code with several ways out calls a local function for the code after it.
    fn join_point(
        &mut self,
        target: Target,
        inner: &Block,
        after: &Block,
        context: &Context,
    ) -> Lines {
        let state = self.state(inner, target);
        let name = self.names.take("goOn");
        let (unit, arguments) = match state[..] {
            [] => (" (_ : Unit)", vec![Phrase::name("()")]),
            _ => ("", state.iter().map(|&it| self.name(it)).collect()),
        };
        let head = format!("let {name}{unit}{}", self.signature(&state, context));
        let mut inside = context.clone();
        inside
            .jumps
            .insert(target, Jump::Call(Phrase::apply(name, arguments)));
        let inner = self.block(inner, &inside);
        Lines::one(head, None)
            .around(self.block(after, context))
            .then(inner)
    }

    fn end(&mut self, block: &Block, context: &Context) -> Lines {
        let value = match &block.end {
            End::Jump(target) => match &context.jumps[target] {
                Jump::Value(locals, around) => context.give(wrapped(around, self.tuple(locals))),
                Jump::Call(call) => call.clone(),
            },
            End::Return(term) => context.give(self.terms.as_type(term, &self.result)),
            End::Fail(term) => Phrase::apply(".error", [self.terms.value(term)]),
            End::Unreachable => Phrase::name("default"),
            End::If(condition, branches) => {
                let condition = self.terms.proposition(condition).at(Level::Or);
                let [then, otherwise] = branches.each_ref().map(|it| self.block(it, context));
                return Lines::branch(&condition, block.line, then, otherwise);
            }
            End::Match(subject, arms) => {
                let head = format!("match {} with", self.terms.typed(subject));
                let mut lines = Lines::one(head, block.line);
                for arm in arms {
                    let pattern =
                        Lines::one(format!("| {} =>", self.pattern(arm, &subject.ty)), None);
                    lines = lines.then(pattern.with(self.block(&arm.body, context)));
                }
                if arms.is_empty() {
                    lines = lines.then(Lines::one("| _ => default", None));
                }
                return lines;
            }
            End::Loop(it) => return self.call_loop(it, block.line, context),
        };
        let line = block
            .line
            .filter(|_| !matches!(block.end, End::Jump(_) | End::Unreachable));
        Lines::one(value, line)
    }

    fn pattern(&self, arm: &Arm, ty: &Type) -> String {
        let name = |it: &Option<LocalId>| it.map_or(Phrase::name("_"), |local| self.name(local));
        let names = Vec::from_iter(arm.bindings.iter().map(name));
        match arm.pattern {
            Pattern::Variant(index) => {
                Phrase::apply(self.terms.types.constructor(ty, index), names).to_string()
            }
            Pattern::Empty => "[]".into(),
            Pattern::Cons => format!("{} :: {}", names[0], names[1]),
            Pattern::Zero => "0".into(),
            Pattern::Successor => format!("{} + 1", names[0]),
            Pattern::Otherwise => "_".into(),
        }
    }
}
