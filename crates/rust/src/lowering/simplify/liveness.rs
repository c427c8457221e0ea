//! Drops the assignments to temporary variables whose values are never needed, such as the place
//! that an iterator has reached when its loop is the last use of it.

use super::{Simplifier, take};
use std::collections::{BTreeSet, HashMap};
use twinfuzz_ir::{Expr, Label, Literal, LocalId, Node, Type};

/// The variables whose present values may be needed later.
type Live = BTreeSet<LocalId>;

struct Walk<'s, 'a> {
    simplifier: &'s Simplifier<'a>,
    /// What is live after each label.
    labels: HashMap<Label, Live>,
    /// It is false while a loop's answer is still being sought.
    may_drop: bool,
}

impl Simplifier<'_> {
    /// Returns the variables that may be read before they are set.
    pub(super) fn drop_dead_stores(&self, body: &mut Expr) -> Live {
        let mut live = Live::new();
        Walk {
            simplifier: self,
            labels: HashMap::new(),
            may_drop: true,
        }
        .back(body, &mut live);
        live
    }
}

impl Walk<'_, '_> {
    /// Turns what is live after the expression into what is live before it.
    fn back(&mut self, expr: &mut Expr, live: &mut Live) {
        if expr.ty == Type::Never {
            live.clear();
        }
        match &mut expr.node {
            Node::Local(local) => live.extend([*local]),
            Node::Assign(place, value)
                if !live.contains(&place.local)
                    && !self.simplifier.is_kept[place.local]
                    && place
                        .steps
                        .iter()
                        .all(|it| matches!(it, twinfuzz_ir::Step::Part(_))) =>
            {
                let is_pure = self.simplifier.is_pure(value);
                if !is_pure {
                    self.back(value, live);
                }
                if self.may_drop {
                    let kept = if is_pure {
                        Vec::new()
                    } else {
                        vec![take(value)]
                    };
                    expr.node = Node::Block([kept, vec![Expr::unit()]].concat());
                }
                return;
            }
            Node::Assign(place, _) if place.steps.is_empty() => {
                live.retain(|it| *it != place.local)
            }
            Node::Assign(place, _) => live.extend([place.local]),
            Node::If(condition, then, otherwise) => {
                let mut other = live.clone();
                self.back(then, live);
                self.back(otherwise, &mut other);
                live.append(&mut other);
                return self.back(condition, live);
            }
            Node::Match(subject, arms, otherwise) => {
                let after = std::mem::take(live);
                let arms = arms.iter_mut().map(|it| (&mut it.body, &it.bindings[..]));
                for (body, bindings) in arms.chain(otherwise.as_deref_mut().map(|it| (it, &[][..])))
                {
                    let mut own = after.clone();
                    self.back(body, &mut own);
                    live.extend(own.into_iter().filter(|it| !bindings.contains(&Some(*it))));
                }
                return self.back(subject, live);
            }
            Node::For(local, list, body) => {
                let after = live.clone();
                self.repeat(live, |walk, live| {
                    walk.back(body, live);
                    live.remove(local);
                    live.extend(&after);
                });
                return self.back(list, live);
            }
            Node::While(condition, body) => {
                if condition.node == Node::Literal(Literal::Bool(true)) {
                    live.clear();
                }
                let after = live.clone();
                return self.repeat(live, |walk, live| {
                    walk.back(body, live);
                    live.extend(&after);
                    walk.back(condition, live);
                });
            }
            Node::Labeled(label, _) => drop(self.labels.insert(*label, live.clone())),
            Node::Exit(label, _) => *live = self.labels[label].clone(),
            _ => live.extend(expr.in_out_places().map(|it| it.local)),
        }
        for child in expr.children_mut().into_iter().rev() {
            self.back(child, live);
        }
    }

    /// Finds what is live at the head of a loop, and only then drops anything inside it.
    fn repeat(&mut self, live: &mut Live, mut round: impl FnMut(&mut Self, &mut Live)) {
        let may_drop = std::mem::replace(&mut self.may_drop, false);
        let mut head = Live::new();
        loop {
            live.clone_from(&head);
            round(self, live);
            if live.is_subset(&head) {
                break;
            }
            head.append(live);
        }
        self.may_drop = may_drop;
        live.clone_from(&head);
        if may_drop {
            round(self, &mut head);
        }
    }
}
