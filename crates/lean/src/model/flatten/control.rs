//! Flattens branches, loops and failures.

use super::super::flow::{Arm, Block, End, Kind, Loop, Pattern, Step, Target, Term};
use super::super::forms::natural;
use super::{Flattener, Flow, Handler, Landing};
use std::sync::Arc;
use twinfuzz_ir::{Expr, Failure, Literal, LocalId, Node, Op, Type};

impl Flattener<'_> {
    /// Code that `build` leaves by jumps to one landing. It gives the value that arrives there.
    pub(super) fn scope(
        &mut self,
        ty: &Type,
        wanted: Option<LocalId>,
        build: impl FnOnce(&mut Self, Landing) -> Flow<End>,
    ) -> Flow {
        let target = self.target();
        let has_value = *ty != Type::UNIT && *ty != Type::Never;
        let variable =
            has_value.then(|| wanted.unwrap_or_else(|| self.temporary("value", ty.clone())));
        let inner = self.block(|this| build(this, (target, variable)));
        if inner.jumps_to(target) == 0 {
            self.steps.extend(inner.steps);
            return Err(Box::new((inner.end, inner.line)));
        }
        if let Some(term) = self.as_term(&inner, (target, variable), ty) {
            return Ok(term);
        }
        self.push(Step::Scope(target, inner));
        Ok(variable.map_or_else(Term::unit, |it| self.local(it)))
    }

    /// The value of a block that does nothing but choose one. The branches of a function's result
    /// stay apart, so that each keeps its line.
    fn as_term(&self, block: &Block, landing: Landing, ty: &Type) -> Option<Term> {
        let is_result = landing.1.is_some() && landing.1 == self.returned.1;
        if landing.0 == self.returned.0 || (is_result && *ty != Type::Bool) {
            return None;
        }
        match (&block.steps[..], &block.end) {
            ([], End::Jump(target)) if *target == landing.0 => {
                Some(landing.1.map_or_else(Term::unit, |it| self.local(it)))
            }
            ([(Step::Set(local, term), _)], End::Jump(target)) => {
                ((*target, Some(*local)) == landing).then(|| term.clone())
            }
            ([], End::If(condition, branches)) => {
                let [then, otherwise] = branches.each_ref().map(|it| self.as_term(it, landing, ty));
                let operands = [condition.clone(), then?, otherwise?];
                Some(Term::new(Kind::If, operands, ty.clone()))
            }
            _ => None,
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &Expr,
        branches: [&Expr; 2],
        ty: &Type,
        wanted: Option<LocalId>,
    ) -> Flow {
        let condition = self.value(condition)?;
        if let Some(flag) = condition.as_bool() {
            return self.value_for(branches[usize::from(!flag)], wanted);
        }
        self.scope(ty, wanted, |this, landing| {
            let branches = branches.map(|it| this.block(|this| this.leave(landing, it)));
            Ok(End::If(condition, Box::new(branches)))
        })
    }

    pub(super) fn choose(
        &mut self,
        subject: &Expr,
        arms: &[twinfuzz_ir::Arm],
        otherwise: Option<&Expr>,
        ty: &Type,
        wanted: Option<LocalId>,
    ) -> Flow {
        let mut subject = self.value(subject)?;
        let variants = subject.ty.variants().map_or(0, |it| it.len());
        let otherwise = otherwise.filter(|_| arms.len() < variants);
        // Lean sees that a recursion is structural only if it matches on the list itself.
        let is_list = subject.kind == Kind::Apply(Op::Uncons);
        if is_list {
            subject = subject.operands.remove(0);
        }
        self.scope(ty, wanted, |this, landing| {
            let mut all = Vec::new();
            for arm in arms {
                all.push(match arm.bindings[..] {
                    [] if is_list => {
                        this.arm(Pattern::Empty, [], |it| it.leave(landing, &arm.body))
                    }
                    [both] if is_list => this.first_and_rest(both, &subject.ty, landing, &arm.body),
                    _ => this.arm(Pattern::Variant(arm.variant), arm.bindings.clone(), |it| {
                        it.leave(landing, &arm.body)
                    }),
                });
            }
            if let Some(body) = otherwise {
                all.push(this.arm(Pattern::Otherwise, [], |it| it.leave(landing, body)));
            }
            Ok(End::Match(subject, all))
        })
    }

    pub(super) fn arm(
        &mut self,
        pattern: Pattern,
        bindings: impl Into<Vec<Option<LocalId>>>,
        build: impl FnOnce(&mut Self) -> Flow<End>,
    ) -> Arm {
        Arm {
            pattern,
            bindings: bindings.into(),
            body: self.block(build),
        }
    }

    /// The arm for a list that is not empty. `both` takes its first item and the rest as a tuple.
    fn first_and_rest(
        &mut self,
        both: Option<LocalId>,
        list: &Type,
        to: Landing,
        body: &Expr,
    ) -> Arm {
        let item = list.item().expect("the program was checked");
        let parts = [("first", item), ("rest", list)];
        let parts = parts.map(|(name, ty)| self.temporary(name, ty.clone()));
        self.arm(Pattern::Cons, parts.map(Some), |this| {
            if let Some(both) = both {
                let tuple = Term::new(
                    Kind::Make,
                    parts.map(|it| this.local(it)),
                    this.local(both).ty,
                );
                this.flat.variables[both].is_temporary = true;
                this.set(both, tuple);
            }
            this.leave(to, body)
        })
    }

    pub(super) fn for_each(&mut self, local: LocalId, list: &Expr, body: &Expr) -> Flow {
        let mut list = self.value(list)?;
        while list.kind == Kind::Apply(Op::Cast) && list.operands[0].kind == Kind::Apply(Op::Range)
        {
            list = list.operands.remove(0);
        }
        if list.kind == Kind::Apply(Op::Range) {
            let [start, stop] = list.operands.try_into().expect("the program was checked");
            return self.count_up(local, start, stop, body);
        }
        let item_type = list.ty.item().expect("the program was checked").clone();
        let items = self.temporary("items", list.ty.clone());
        let is_exact = !item_type.contains(&|it| *it == Type::Never);
        let item = if is_exact {
            local
        } else {
            self.temporary("item", item_type)
        };
        self.repeat(vec![(items, list)], |this, head, done| {
            let empty = this.arm(Pattern::Empty, [], |_| Ok(End::Jump(done)));
            let more = this.arm(Pattern::Cons, [Some(item), Some(items)], |this| {
                this.set(local, this.local(item));
                this.statement(body)?;
                Ok(End::Jump(head))
            });
            End::Match(this.local(items), vec![empty, more])
        })
    }

    /// A loop over a range counts the rounds that are left, as it may leave a long range early.
    fn count_up(&mut self, local: LocalId, start: Term, stop: Term, body: &Expr) -> Flow {
        let start = self.repeatable(start);
        let rounds = match &start.kind {
            Kind::Literal(Literal::Int(number)) if *number == 0.into() => stop,
            _ => Term::apply(Op::Subtract, [stop, start.clone()], Type::Int),
        };
        let uses = |expr: &Expr| {
            let mut count = 0;
            expr.visit(&mut |it| {
                let is_passed = it.in_out_places().any(|place| place.local == local);
                count += usize::from(it.node == Node::Local(local) || is_passed);
            });
            count
        };
        let is_parameter = self.function.parameters.iter().any(|it| it.local == local);
        let is_own = uses(body) == uses(&self.function.body) && !body.assigned().contains(&local);
        let counter = if is_own && !is_parameter {
            local
        } else {
            self.temporary("next", Type::Int)
        };
        let left = self.temporary("rounds", natural());
        let is_counted = uses(&self.function.body) > 0 || is_parameter;
        let mut first = vec![(left, Term::new(Kind::Count, [rounds], natural()))];
        first.extend(is_counted.then_some((counter, start)));
        self.repeat(first, |this, head, done| {
            this.count_down(left, End::Jump(done), |this| {
                this.set(local, this.local(counter));
                this.statement(body)?;
                if is_counted {
                    this.set(counter, this.local(counter).successor());
                }
                Ok(End::Jump(head))
            })
        })
    }

    pub(super) fn while_loop(&mut self, whole: &Expr, condition: &Expr, body: &Expr) -> Flow {
        let Some(measure) = self.measures.of_loop(whole) else {
            // What is not modelled inside it is the likelier cause.
            self.block(|this| this.values([condition, body]).map(|_| End::Unreachable));
            return Err(self.refuse("a loop for which no measure is evident"));
        };
        let first = self.fuel(measure)?;
        let fuel = self.temporary("fuel", natural());
        self.repeat(vec![(fuel, first)], |this, head, done| {
            this.count_down(fuel, End::Unreachable, |this| {
                let condition = this.value(condition)?;
                let round = this.block(|this| this.statement(body).map(|()| End::Jump(head)));
                Ok(End::If(
                    condition,
                    Box::new([round, Block::of(End::Jump(done))]),
                ))
            })
        })
    }

    /// One more than the rounds that a measure allows, as the last test takes one too.
    pub(super) fn fuel(&mut self, measure: &Expr) -> Flow {
        let measure = self.value(measure)?;
        Ok(Term::new(Kind::Count, [measure], natural()).successor())
    }

    fn count_down(
        &mut self,
        left: LocalId,
        at_zero: End,
        round: impl FnOnce(&mut Self) -> Flow<End>,
    ) -> End {
        let zero = self.arm(Pattern::Zero, [], |_| Ok(at_zero));
        let more = self.arm(Pattern::Successor, [Some(left)], round);
        End::Match(self.local(left), vec![zero, more])
    }

    /// A loop. `build` gets the targets for the next round and for the code after the loop.
    fn repeat(
        &mut self,
        start: Vec<(LocalId, Term)>,
        build: impl FnOnce(&mut Self, Target, Target) -> End,
    ) -> Flow {
        self.scope(&Type::UNIT, None, |this, (done, _)| {
            let head = this.target();
            let mut body = this.block(|this| Ok(build(this, head, done)));
            let mut exits = Vec::new();
            for outer in body
                .outer_targets()
                .into_iter()
                .rev()
                .filter(|it| *it != head)
            {
                let exit = this.target();
                body.inline(outer, &Block::of(End::Jump(exit)));
                exits.push((exit, Block::of(End::Jump(outer))));
            }
            Ok(End::Loop(Box::new(Loop {
                head,
                start,
                body,
                exits,
            })))
        })
    }

    pub(super) fn raise(&mut self, failure: &Failure, fields: Vec<Term>) -> End {
        let index = self
            .effects
            .index_of(failure)
            .expect("each failure was collected");
        self.fail(Term::new(
            Kind::Variant(index),
            fields,
            self.effects.failure_type.clone(),
        ))
    }

    pub(super) fn fail(&mut self, failure: Term) -> End {
        match self.handler {
            Handler::None => End::Unreachable,
            Handler::Monad => End::Fail(failure),
            Handler::Jump(target, variable) => {
                self.set(variable, failure);
                End::Jump(target)
            }
        }
    }

    /// A result of type `ty`, which holds the value of `body`. If that fails, `handle` gets the
    /// variable with the failure, and gives the result.
    pub(super) fn caught(
        &mut self,
        ty: &Type,
        body: impl FnOnce(&mut Self) -> Flow,
        handle: impl FnOnce(&mut Self, LocalId) -> Flow,
    ) -> Flow {
        let failure = self.temporary("failure", self.effects.failure_type.clone());
        self.scope(ty, None, |this, (done, result)| {
            let result = result.expect("a result is a value");
            this.scope(&Type::UNIT, None, |this, (failed, _)| {
                let outer = std::mem::replace(&mut this.handler, Handler::Jump(failed, failure));
                let value = body(this);
                this.handler = outer;
                this.set(
                    result,
                    Term::new(Kind::Variant(Type::OK), [value?], ty.clone()),
                );
                Ok(End::Jump(done))
            })?;
            let handled = handle(this, failure)?;
            this.set(result, handled);
            Ok(End::Jump(done))
        })
    }

    /// Catches every failure as it is. A call in the monad gives just that.
    fn catch_all(&mut self, body: &Expr, ty: &Type) -> Flow {
        if let Node::Call(name, arguments) = &body.node
            && self.effects.is_monadic(name)
            && body
                .children()
                .iter()
                .all(|it| self.effects.escaping(it).is_empty())
        {
            return self.ending_of_call(name, arguments);
        }
        self.caught(
            ty,
            |this| this.value(body),
            |this, failure| {
                Ok(Term::new(
                    Kind::Variant(Type::ERR),
                    [this.local(failure)],
                    ty.clone(),
                ))
            },
        )
    }

    pub(super) fn attempt(&mut self, body: &Expr, caught: &[Arc<Failure>], ty: &Type) -> Flow {
        let Type::Result(_, error) = ty else {
            unreachable!("the program was checked");
        };
        if **error == self.effects.failure_type {
            return self.catch_all(body, ty);
        }
        let possible = self.effects.escaping(body);
        let sort = |this: &mut Self, failure, (target, variable): Landing| {
            let variable = variable.expect("a result is a value");
            let mut arms = Vec::new();
            for (at, it) in caught.iter().enumerate() {
                let index = this.effects.index_of(it).filter(|it| possible.contains(it));
                let Some(index) = index.filter(|_| !caught[..at].contains(it)) else {
                    continue;
                };
                let fields = it.fields.iter().map(|field| {
                    this.temporary(field.name.as_deref().unwrap_or("field"), field.ty.clone())
                });
                let fields = Vec::from_iter(fields);
                let terms = Vec::from_iter(fields.iter().map(|&it| this.local(it)));
                let bindings = Vec::from_iter(fields.into_iter().map(Some));
                arms.push(this.arm(Pattern::Variant(index), bindings, |this| {
                    let error = Term::new(Kind::Variant(at), terms, (**error).clone());
                    this.set(
                        variable,
                        Term::new(Kind::Variant(Type::ERR), [error], ty.clone()),
                    );
                    Ok(End::Jump(target))
                }));
            }
            if arms.len() < this.effects.failures.len() {
                let is_possible = arms.len() < possible.len();
                arms.push(this.arm(Pattern::Otherwise, [], |this| {
                    Ok(if is_possible {
                        this.fail(this.local(failure))
                    } else {
                        End::Unreachable
                    })
                }));
            }
            Ok(End::Match(this.local(failure), arms))
        };
        self.caught(
            ty,
            |this| this.value(body),
            |this, failure| this.scope(ty, None, |this, landing| sort(this, failure, landing)),
        )
    }
}
