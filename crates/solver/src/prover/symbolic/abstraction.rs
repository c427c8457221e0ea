//! Stands in for code with uninterpreted functions: unknown code, summarised loops and recursion.
//!
//! All that is then known of a result is that the same code gives it again from the same arguments.
//! Code with effects also takes and gives the *world*, so two programs agree only if they run the
//! same such code in the same order.

use super::executor::{Executor, Unknowns};
use super::flow::{Evaluated, Target, TooHard};
use super::places::Arguments;
use super::value::Value;
use crate::prover::term::{Interval, Sort, Term};
use num_bigint::BigInt;
use std::collections::BTreeMap;
use twinfuzz_ir::{Argument, Effect, Expr, Function, LocalId, Node, Type, Unknown};

/// What a summarised loop starts from, and what it may change.
pub(super) struct Summary {
    /// The digest of its code and of all that it reads.
    pub start: Term,
    changed: Vec<LocalId>,
    /// The integers among those that never fall below their least first value, with that value.
    pub floors: BTreeMap<LocalId, BigInt>,
    has_effects: bool,
}

fn is_opaque(ty: &Type) -> bool {
    ty.contains(&|it| matches!(it, Type::Opaque(_)))
}

impl<'a> Executor<'a> {
    pub(super) fn unknown(&mut self, expr: &'a Expr, unknown: &'a Unknown) -> Evaluated {
        let arguments = self.arguments(&unknown.arguments)?;
        if self.unknowns == Unknowns::Abandoned && unknown.effect != Effect::Message {
            return self.unmodelled(&unknown.reason);
        }
        let types = self.argument_types(&unknown.arguments);
        let code = format!("{} {types:?} {:?}", unknown.code, expr.ty);
        let reads_world = types.iter().any(|it| is_opaque(it));
        let has_effects = unknown.effect == Effect::Any;
        self.uninterpreted(
            code,
            (&arguments, &types),
            &expr.ty,
            reads_world,
            has_effects,
        )
    }

    /// A call of a function that is running already, where loops are summarised.
    pub(super) fn recursive_call(
        &mut self,
        expr: &'a Expr,
        function: &'a Function,
        arguments: &Arguments,
    ) -> Evaluated {
        if self
            .pieces
            .is_some_and(|it| !it.are_covered_in(function, self.program))
        {
            return Err(TooHard("the change is in a recursion").into());
        }
        self.mark_changes_in(&function.body)?;
        let types = Vec::from_iter(function.parameter_locals().map(|it| &it.ty));
        let call = Expr::new(Node::Call(function.name.clone(), Vec::new()), Type::UNIT);
        let (code, _) = self.code_of(&call, function);
        self.uninterpreted(code, (arguments, &types), &expr.ty, true, true)
    }

    fn argument_types(&mut self, arguments: &'a [Argument]) -> Vec<&'a Type> {
        let function = self.frame().function;
        Vec::from_iter(arguments.iter().map(|argument| match argument {
            Argument::Value(value) => &value.ty,
            Argument::InOut(place) => function.type_of(place),
        }))
    }

    fn uninterpreted(
        &mut self,
        code: String,
        (arguments, types): (&Arguments, &[&Type]),
        result: &Type,
        reads_world: bool,
        has_effects: bool,
    ) -> Evaluated {
        let name = format!("code {}", self.values.number_of(code));
        let mut given = arguments.values.clone();
        let mut world = self.flow.state.world;
        if reads_world || has_effects {
            given.push(Value::Scalar(world));
        }
        let call = self.values.digest_as(&name, &given);
        if has_effects {
            world = call;
        }
        self.flow.state = self.copy_out(arguments, world, |it, position| {
            it.values.arbitrary(
                types[position],
                &format!("{name} argument {position}"),
                &[call],
            )
        });
        if has_effects {
            let fails = match result {
                Type::Never => Term::TRUE,
                _ => self.values.terms.symbol("fails", &[call], Sort::Bool),
            };
            self.leave_if(fails, Target::UnknownFailure)?;
        }
        Ok(self
            .values
            .arbitrary(result, &format!("{name} result"), &[call]))
    }

    /// A text that only code which behaves the same has, and the variables that it stands for.
    fn code_of(&self, expr: &Expr, function: &Function) -> (String, Vec<LocalId>) {
        let (canonical, variables) = expr.canonical();
        let types = Vec::from_iter(variables.iter().map(|&it| &function.locals[it].ty));
        let mut code = format!("{canonical:?} {types:?} {:?}", function.result);
        for callee in self.program.called_by(expr) {
            let (body, variables) = callee.body.canonical();
            let position = |local| variables.iter().position(|&it| it == local);
            let parameters = Vec::from_iter(callee.parameters.iter().map(|it| position(it.local)));
            code += &format!(" {} {parameters:?} {body:?}", callee.name);
        }
        (code, variables)
    }

    /// `given` are the values that the loop has computed before its first round.
    pub(super) fn summary_of(&mut self, whole: &'a Expr, given: &[Value]) -> Summary {
        let function = self.frame().function;
        // A `for` depends on its list only through the list's value.
        let (code, variables) = match &whole.node {
            Node::For(local, list, body) => {
                let any_list = Box::new(Expr::new(Node::Make(Vec::new()), list.ty.clone()));
                let bare = Expr::new(Node::For(*local, any_list, body.clone()), Type::UNIT);
                self.code_of(&bare, function)
            }
            _ => self.code_of(whole, function),
        };
        let (mut reads_world, mut has_effects, mut has_piece) = (false, false, false);
        self.program.visit_through_calls(whole, &mut |expr| {
            has_piece |= self.pieces.is_some_and(|it| it.at(expr).is_some());
            match &expr.node {
                Node::Unknown(unknown) => {
                    reads_world = true;
                    has_effects |= unknown.effect == Effect::Any;
                }
                Node::Call(name, _) => has_effects |= self.program.is_recursive(name),
                _ => {}
            }
        });
        let state = &self.flow.state;
        let mut read = given.to_vec();
        read.extend(variables.iter().map(|&it| state.locals[it].clone()));
        read.extend((reads_world || has_effects).then_some(Value::Scalar(state.world)));
        let assigned = whole.assigned();
        let is_carried =
            |local: &LocalId| assigned.contains(local) && state.locals[*local] != Value::Absent;
        let changed = Vec::from_iter(variables.into_iter().filter(is_carried));
        let floor_of = |&local: &LocalId| {
            let least_of_type = function.locals[local].ty.bounds().map(|(least, _)| least);
            let least = self
                .least(&state.locals[local])
                .filter(|&it| Some(it) > least_of_type.as_ref());
            Some((local, least?.clone()))
        };
        let floors = changed.iter().filter_map(floor_of).collect();
        // A piece must be compared in every round, also after another run of its loop was assumed to
        // be in the last one.
        let name = format!("loop {} {has_piece}", self.values.number_of(code));
        Summary {
            start: self.values.digest_as(&name, &read),
            changed,
            floors,
            has_effects,
        }
    }

    /// The least that an integer can be.
    pub(super) fn least(&self, value: &Value) -> Option<&BigInt> {
        match value {
            Value::Scalar(term) => self.values.terms[*term].interval.low.as_ref(),
            _ => None,
        }
    }

    /// Gives all that the loop may change an arbitrary value, except in its first round.
    pub(super) fn forget(&mut self, summary: &Summary, is_first_round: Term) {
        let function = self.frame().function;
        let state = &mut self.flow.state;
        for (position, &local) in summary.changed.iter().enumerate() {
            let ty = &function.locals[local].ty;
            let name = format!(
                "carried {position} {}",
                self.values.number_of(format!("{ty:?}"))
            );
            let later = match summary.floors.get(&local) {
                Some(floor) => {
                    let interval =
                        Interval::new(Some(floor.clone()), ty.bounds().map(|(_, most)| most));
                    let name = format!("{name} from {floor}");
                    Value::Scalar(self.values.terms.integer_symbol(
                        &name,
                        &[summary.start],
                        interval,
                    ))
                }
                None => self.values.arbitrary(ty, &name, &[summary.start]),
            };
            state.locals[local] = self
                .values
                .merge(is_first_round, &state.locals[local], &later);
        }
        if summary.has_effects {
            let terms = &mut self.values.terms;
            let later = terms.symbol("carried world", &[summary.start], Sort::Digest);
            state.world = terms.choose(is_first_round, state.world, later);
        }
    }
}
