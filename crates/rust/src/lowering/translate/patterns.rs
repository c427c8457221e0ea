//! Lowers patterns and the arms of a `match`.
//!
//! A pattern that does not match leaves to a label. [`fall_back`] then puts what comes next in the
//! place of that exit, so most matches become a `Match` or a chain of `If`s.

use super::expressions::literal;
use super::value::{Hop, Links, Lowered, Site, Value, branch, exit, labeled};
use super::{Translator, panic};
use crate::lowering::layout::is_opaque;
use crate::trees::syntax::{Binding, Code, Form, Kind, Literal, Pattern};
use num_bigint::Sign;
use std::rc::Rc;
use twinfuzz_ir::{Argument, Arm, Effect, Expr, Label, Node, Op, Type};

/// Lowers the code that runs once a pattern has matched. An or-pattern calls it for each choice.
pub type Then<'t> = &'t mut dyn FnMut(&mut Translator<'_, '_>) -> Lowered<Value>;
/// Places, each with the pattern that it must match.
type Tasks<'p> = Vec<(Site, &'p Pattern)>;

/// What follows a failure is copied if it has no more nodes than this.
const SMALL: usize = 4;

fn count(expr: &Expr, test: impl Fn(&Expr) -> bool) -> usize {
    let mut count = 0;
    expr.visit(&mut |it| count += usize::from(test(it)));
    count
}

fn leaves_to(expr: &Expr, label: Label) -> bool {
    matches!(expr.node, Node::Exit(left, _) if left == label)
}

/// `then` if the condition holds, and else an exit to `failure`.
pub fn guarded(condition: Expr, then: Expr, failure: Label, ty: &Type) -> Expr {
    match then.node {
        Node::If(more, then, otherwise) if leaves_to(&otherwise, failure) => {
            branch(condition.and(*more), *then, *otherwise, ty.clone())
        }
        _ => branch(condition, then, exit(failure, Expr::unit()), ty.clone()),
    }
}

/// `first`, or `second` where that leaves to `failure`. `end` is a label that is not yet in use.
pub fn fall_back(mut first: Expr, failure: Label, second: Expr, end: Label, ty: &Type) -> Expr {
    let failures = count(&first, |it| leaves_to(it, failure));
    let is_last = failures == last_exits(&first, failure);
    if !is_last && second.ty != Type::Never || failures > 1 && count(&second, |_| true) > SMALL {
        let attempt = labeled(failure, exit(end, first), Type::UNIT);
        return labeled(end, Expr::block([attempt, second]), ty.clone());
    }
    replace_exits(&mut first, failure, &second, ty);
    first
}

/// How many exits to the label are the last thing that `expr` does.
fn last_exits(expr: &Expr, label: Label) -> usize {
    let children = expr.children();
    match expr.node {
        Node::Block(_) | Node::Labeled(..) => children.last().map_or(0, |it| last_exits(it, label)),
        Node::If(..) | Node::Match(..) => {
            children[1..].iter().map(|it| last_exits(it, label)).sum()
        }
        _ => usize::from(leaves_to(expr, label)),
    }
}

/// Returns whether there was such an exit.
pub fn replace_exits(expr: &mut Expr, label: Label, by: &Expr, ty: &Type) -> bool {
    if leaves_to(expr, label) {
        *expr = by.clone();
        return true;
    }
    let mut has_changed = false;
    for child in expr.children_mut() {
        has_changed |= replace_exits(child, label, by, ty);
    }
    if has_changed && expr.ty == Type::Never && by.ty != Type::Never {
        expr.ty = ty.clone();
    }
    has_changed
}

/// Whether one value may match the pattern in two ways, by different choices of an or-pattern.
pub fn is_ambiguous(pattern: &Pattern) -> bool {
    let choices = &pattern.parts;
    let overlaps = |at: usize| {
        choices[..at]
            .iter()
            .any(|it| !are_disjoint(it, &choices[at]))
    };
    matches!(pattern.form, Form::Or) && (0..choices.len()).any(overlaps)
        || choices.iter().any(is_ambiguous)
}

/// Whether it is plain that no value matches both.
fn are_disjoint(a: &Pattern, b: &Pattern) -> bool {
    match (&a.form, &b.form) {
        (Form::Variant(first, _), Form::Variant(second, _)) => first != second,
        (Form::Deref, Form::Deref) => are_disjoint(&a.parts[0], &b.parts[0]),
        (Form::Constant(Literal::Text(first)), Form::Constant(Literal::Text(second))) => {
            first != second
        }
        // A negative number may also be written as its bits.
        (Form::Constant(Literal::Int(first)), Form::Constant(Literal::Int(second))) => {
            first != second && first.min(second).sign() != Sign::Minus
        }
        _ => false,
    }
}

fn all(tests: impl IntoIterator<Item = Option<Expr>>) -> Option<Expr> {
    tests.into_iter().flatten().reduce(Expr::and)
}

fn choose(subject: Expr, arm: Arm, otherwise: Expr, ty: &Type) -> Expr {
    Expr::new(
        Node::Match(Box::new(subject), vec![arm], Some(Box::new(otherwise))),
        ty.clone(),
    )
}

impl Translator<'_, '_> {
    pub(super) fn declare(&mut self, binding: &Binding, site: Site) {
        self.frame_mut().variables.insert(binding.id, site);
        if binding.is_mutable {
            self.frame_mut().mutable.insert(binding.id);
        }
    }

    fn variable(&mut self, binding: &Binding, links: Links) -> Site {
        let ty = self.ty(&binding.ty);
        let is_iterator = self
            .world
            .models
            .representation(&ty)
            .is_some_and(|it| it.len() > 1);
        let is_kept =
            !self.frame().instance.is_model() && !is_iterator && !self.world.layout(&ty).has_links;
        let site = Site::of(
            self.local(&binding.name, self.world.ir(&ty), is_kept),
            links,
        );
        self.declare(binding, site.clone());
        site
    }

    /// Declares the variables of a `let` without a value.
    pub(super) fn declare_unset(&mut self, pattern: &Pattern) -> Lowered<()> {
        if let Form::Binding(binding) = &pattern.form {
            self.variable(binding, Links::None);
        }
        pattern
            .parts
            .iter()
            .try_for_each(|it| self.declare_unset(it))
    }

    /// The statements that bind a pattern which always matches.
    pub(super) fn bind(&mut self, site: &Site, pattern: &Pattern) -> Lowered<Expr> {
        self.bind_or(site, pattern, None)
    }

    pub(super) fn bind_or(
        &mut self,
        site: &Site,
        pattern: &Pattern,
        failure: Option<Label>,
    ) -> Lowered<Expr> {
        let mut times = 0;
        let bound = self.matching(
            &[(site.clone(), pattern)],
            failure,
            &Type::UNIT,
            &mut |_| {
                times += 1;
                Ok(Expr::unit().into())
            },
        )?;
        // Each choice has variables of its own, and the code after the `let` can name only one.
        if times > 1 {
            return self.refuse("an or-pattern that binds names in a `let`");
        }
        Ok(bound.expr)
    }

    pub(super) fn arms(&mut self, subject: &Site, arms: &[Rc<Code>], ty: &Type) -> Lowered<Value> {
        let Some((arm, later)) = arms.split_first() else {
            return Ok(panic().into());
        };
        let (Kind::Arm(pattern), [body, guard @ ..]) = (&arm.kind, &arm.operands[..]) else {
            return self.refuse("this arm");
        };
        let failure = self.label();
        // The compiler has checked that some arm matches.
        let may_fail = !later.is_empty() || !guard.is_empty();
        let first = self.matching(
            &[(subject.clone(), pattern)],
            may_fail.then_some(failure),
            ty,
            &mut |this| match guard.first() {
                Some(guard) => {
                    // The guard runs for each choice that matches, but choices may be tested as one.
                    if is_ambiguous(pattern) && this.quietly(guard, true).is_err() {
                        return this.refuse("a guard with effects after choices that overlap");
                    }
                    this.provided(guard, failure, ty, &mut |this| this.value(body))
                }
                None => this.value(body),
            },
        )?;
        if !may_fail {
            return Ok(first);
        }
        let second = self.arms(subject, later, ty)?;
        let links = self.join(&first.links, &second.links)?;
        Ok(Value {
            expr: fall_back(first.expr, failure, second.expr, self.label(), ty),
            links,
        })
    }

    /// Matches each place in turn. Without a `failure` they are known to match.
    pub(super) fn matching(
        &mut self,
        tasks: &[(Site, &Pattern)],
        failure: Option<Label>,
        ty: &Type,
        then: Then<'_>,
    ) -> Lowered<Value> {
        let Some(((site, pattern), later)) = tasks.split_first() else {
            return then(self);
        };
        let is_variant =
            matches!(pattern.form, Form::Variant(..)) && self.type_of(site).variants().is_some();
        let is_whole = is_variant || matches!(pattern.form, Form::Deref);
        let (test, first) = match &pattern.form {
            _ if !pattern.binds(&|_| true) && (!is_whole || failure.is_none()) => (
                if failure.is_some() {
                    self.test(site, pattern)?
                } else {
                    None
                },
                Vec::new(),
            ),
            Form::Binding(binding) => return self.binding(binding, tasks, failure, ty, then),
            Form::Variant(variant, fields) if is_variant => {
                return self.variant((*variant, fields), tasks, failure, ty, then);
            }
            Form::Or => return self.alternatives(&pattern.parts, tasks, failure, ty, then),
            _ => (self.own_test(site, pattern)?, self.parts(site, pattern)?),
        };
        let value = self.matching(&[&first, later].concat(), failure, ty, then)?;
        Ok(match test.zip(failure) {
            Some((test, failure)) => value.map(|it| guarded(test, it, failure, ty)),
            None => value,
        })
    }

    fn binding(
        &mut self,
        binding: &Binding,
        tasks: &[(Site, &Pattern)],
        failure: Option<Label>,
        ty: &Type,
        then: Then<'_>,
    ) -> Lowered<Value> {
        let (site, pattern) = &tasks[0];
        let value = if binding.borrows_mutably {
            Value::reference(site.clone())
        } else {
            self.read(site)
        };
        let value = self.fitted(value, &self.ty(&binding.ty))?;
        let variable = self.variable(binding, value.links);
        let bound = self.write(&variable, value.expr);
        let inner = pattern.parts.iter().map(|it| (site.clone(), it));
        let tasks = Vec::from_iter(inner.chain(tasks[1..].iter().cloned()));
        Ok(self.matching(&tasks, failure, ty, then)?.after(vec![bound]))
    }

    fn variant(
        &mut self,
        named: (usize, &[usize]),
        tasks: &[(Site, &Pattern)],
        failure: Option<Label>,
        ty: &Type,
        then: Then<'_>,
    ) -> Lowered<Value> {
        let (site, pattern) = &tasks[0];
        let (variant, fields) = named;
        let subject = self.read(site).expr;
        let mut bindings = vec![None; subject.ty.variants().map_or(0, |it| it[variant].len())];
        let mut inner = self.parts(site, pattern)?;
        for (field, (site, part)) in fields.iter().zip(&mut inner) {
            // A `ref mut` needs the field itself, and anything else is content with a copy.
            if !part.binds(&|it| it.borrows_mutably) && !matches!(part.form, Form::Wild) {
                let local = self.local("field", self.type_of(site), false);
                bindings[*field] = Some(local);
                *site = Site::of(local, site.links.clone());
            }
        }
        inner.extend_from_slice(&tasks[1..]);
        let otherwise = failure.map_or_else(panic, |it| exit(it, Expr::unit()));
        Ok(self.matching(&inner, failure, ty, then)?.map(|body| {
            choose(
                subject,
                Arm {
                    variant,
                    bindings,
                    body,
                },
                otherwise,
                ty,
            )
        }))
    }

    fn alternatives(
        &mut self,
        choices: &[Pattern],
        tasks: &[(Site, &Pattern)],
        failure: Option<Label>,
        ty: &Type,
        then: Then<'_>,
    ) -> Lowered<Value> {
        let chosen = [&[(tasks[0].0.clone(), &choices[0])], &tasks[1..]].concat();
        if choices.len() == 1 {
            return self.matching(&chosen, failure, ty, then);
        }
        let next = self.label();
        let first = self.matching(&chosen, Some(next), ty, then)?;
        // After a guard has failed, the other choices are tried with that guard too.
        let mut first_expr = first.expr;
        if let Some(failure) = failure {
            replace_exits(&mut first_expr, failure, &exit(next, Expr::unit()), ty);
        }
        let second = self.alternatives(&choices[1..], tasks, failure, ty, then)?;
        let links = self.join(&first.links, &second.links)?;
        Ok(Value {
            expr: fall_back(first_expr, next, second.expr, self.label(), ty),
            links,
        })
    }

    /// Whether the place matches a pattern without bindings. It is `None` if it always does.
    fn test(&mut self, site: &Site, pattern: &Pattern) -> Lowered<Option<Expr>> {
        let own = self.own_test(site, pattern)?;
        let mut tests = Vec::new();
        for (site, part) in self.parts(site, pattern)? {
            tests.push(self.test(&site, part)?);
        }
        if matches!(pattern.form, Form::Or) {
            let tests: Option<Vec<_>> = tests.into_iter().collect();
            return Ok(tests.and_then(|it| it.into_iter().reduce(Expr::or)));
        }
        Ok(all([own, all(tests)]))
    }

    /// What the pattern asks of the place, apart from what its parts ask.
    fn own_test(&mut self, site: &Site, pattern: &Pattern) -> Lowered<Option<Expr>> {
        let ty = self.type_of(site);
        let subject = self.read(site).expr;
        let compare = |op, value: &Literal| match literal(value, &ty) {
            Some(value) if !is_opaque(&ty) => Ok(Expr::test(op, [subject.clone(), value])),
            _ => self.refuse("this pattern"),
        };
        Ok(match &pattern.form {
            Form::Constant(Literal::Bool(true)) => Some(subject),
            Form::Constant(value) => Some(compare(Op::Equal, value)?),
            Form::Range {
                low,
                high,
                is_inclusive,
            } => {
                let below = if *is_inclusive {
                    Op::LessEqual
                } else {
                    Op::Less
                };
                let low = low
                    .as_ref()
                    .map(|it| compare(Op::GreaterEqual, it))
                    .transpose()?;
                all([low, high.as_ref().map(|it| compare(below, it)).transpose()?])
            }
            Form::Variant(variant, _) => Some(match ty.variants() {
                Some(variants) => {
                    let arm = Arm {
                        variant: *variant,
                        bindings: vec![None; variants[*variant].len()],
                        body: Expr::bool(true),
                    };
                    choose(subject, arm, Expr::bool(false), &Type::Bool)
                }
                None if is_opaque(&ty) => {
                    let code = format!("whether {ty} is variant {variant}");
                    self.unknown(
                        format!("a variant of {ty}"),
                        code,
                        Effect::Pure,
                        vec![Argument::Value(subject)],
                        Type::Bool,
                    )
                }
                None => return self.refuse(format!("the variants of `{}`", pattern.ty)),
            }),
            Form::Slice(middle) if !pattern.ty.is("[;]") => {
                let op = if middle.is_some() {
                    Op::GreaterEqual
                } else {
                    Op::Equal
                };
                let least = Expr::int(pattern.parts.len() - usize::from(middle.is_some()));
                Some(Expr::test(op, [self.count(site, &pattern.ty), least]))
            }
            Form::Unreadable => return self.refuse("this pattern"),
            _ => None,
        })
    }

    /// The place of each of the pattern's parts.
    fn parts<'p>(&mut self, site: &Site, pattern: &'p Pattern) -> Lowered<Tasks<'p>> {
        let ty = self.ty(&pattern.ty);
        let mut tasks = Vec::new();
        for (at, part) in pattern.parts.iter().enumerate() {
            let from_end = |this: &mut Self, count: usize| {
                Expr::apply(
                    Op::Subtract,
                    [this.count(site, &ty), Expr::int(count)],
                    Type::Int,
                )
            };
            let inner = match &pattern.form {
                Form::Deref => self.target(site.clone(), &ty)?,
                Form::Fields(fields) => {
                    self.field(site, &ty, (0, fields[at]), &self.ty(&part.ty))?
                }
                Form::Variant(variant, fields) => {
                    self.field(site, &ty, (*variant, fields[at]), &self.ty(&part.ty))?
                }
                Form::Slice(Some(middle)) if at == *middle => {
                    let end = from_end(self, pattern.parts.len() - at - 1);
                    site.step(Hop::Window(Expr::int(at), end), self.type_of(site))
                }
                Form::Slice(Some(middle)) if at > *middle => {
                    let index = from_end(self, pattern.parts.len() - at);
                    self.item(site, index)?
                }
                Form::Slice(_) => self.item(site, Expr::int(at))?,
                _ => site.clone(),
            };
            tasks.push((inner, part));
        }
        Ok(tasks)
    }
}
