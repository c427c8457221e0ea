//! Puts the value of a temporary variable where that is read.

use super::{Simplifier, Uses, definition, is_unit, take};
use std::collections::BTreeSet;
use twinfuzz_ir::{Expr, Literal, LocalId, Node, Op};

/// Whether it may as well be written several times.
fn is_cheap(expr: &Expr) -> bool {
    match &expr.node {
        Node::Literal(Literal::Text(text)) => text.len() < 40,
        Node::Literal(_) | Node::Local(_) => true,
        Node::Part(whole, _) => is_cheap(whole),
        Node::Apply(Op::Cast | Op::Length, only) => is_cheap(&only[0]),
        Node::Make(parts) | Node::Variant(_, parts) => parts.is_empty(),
        _ => false,
    }
}

fn reads(expr: &Expr, local: LocalId) -> usize {
    let mut count = 0;
    expr.visit(&mut |it| count += usize::from(it.node == Node::Local(local)));
    count
}

fn is_read_in_loop(expr: &Expr, local: LocalId) -> bool {
    match &expr.node {
        Node::For(_, list, body) => reads(body, local) > 0 || is_read_in_loop(list, local),
        Node::While(..) => reads(expr, local) > 0,
        _ => expr.children().iter().any(|it| is_read_in_loop(it, local)),
    }
}

/// The read of `local`, if nothing runs before it but cheap code that reads none of `changed`.
fn first_read<'e>(
    expr: &'e mut Expr,
    local: LocalId,
    changed: &BTreeSet<LocalId>,
) -> Option<&'e mut Expr> {
    let always_run = match expr.node {
        Node::Local(read) => return (read == local).then_some(expr),
        Node::While(..) | Node::Attempt(..) => 0,
        Node::If(..) | Node::Match(..) | Node::For(..) => 1,
        _ => usize::MAX,
    };
    for child in expr.children_mut().into_iter().take(always_run) {
        if reads(child, local) > 0 {
            return first_read(child, local, changed);
        }
        if !is_cheap(child) || !child.read().is_disjoint(changed) {
            return None;
        }
    }
    None
}

impl Simplifier<'_> {
    pub(super) fn forward_all(&self, body: &mut Expr) {
        let mut uses = self.uses(body);
        self.forward(body, &mut uses);
    }

    fn forward(&self, expr: &mut Expr, uses: &mut Uses) {
        for child in expr.children_mut() {
            self.forward(child, uses);
        }
        let Node::Block(statements) = &mut expr.node else {
            return;
        };
        for at in (0..statements.len().saturating_sub(1)).rev() {
            let (front, later) = statements.split_at_mut(at + 1);
            if self.forward_one(&mut front[at], later, uses) {
                let removed = statements.remove(at);
                statements[at].at = statements[at].at.or(removed.at);
            }
        }
    }

    /// Returns whether the statement is no longer needed.
    fn forward_one(&self, statement: &mut Expr, later: &mut [Expr], uses: &mut Uses) -> bool {
        let Some((local, value)) = definition(statement) else {
            return false;
        };
        let count = uses.reads[local];
        if self.is_kept[local] || uses.writes[local] != 1 || count == 0 {
            return false;
        }
        let (mut end, mut found) = (0, 0);
        while found < count && end < later.len() {
            found += reads(&later[end], local);
            end += 1;
        }
        let later = &mut later[..end];
        if found < count {
            return false;
        }
        if count == 1
            && end == 1
            && let Some(read) = first_read(&mut later[0], local, &value.assigned())
        {
            let value = take(statement.children_mut().remove(0));
            let at = read.at.or(value.at);
            *read = value.located(at);
            return true;
        }
        let is_used_once =
            count == 1 && self.is_pure(value) && !later.iter().any(|it| is_read_in_loop(it, local));
        let sources = value.read();
        // An assignment reads its value before it changes anything.
        let is_spoiled = |(at, it): (usize, &Expr)| match &it.node {
            Node::Assign(..) if at + 1 == end => it
                .children()
                .iter()
                .any(|it| !it.assigned().is_disjoint(&sources)),
            _ => !it.assigned().is_disjoint(&sources),
        };
        if !(is_cheap(value) || is_used_once)
            || !sources.is_empty() && later.iter().enumerate().any(is_spoiled)
        {
            return false;
        }
        // Its locations would say that it runs only where it is needed.
        let mut value = value.clone();
        value.visit_mut(&mut |it| {
            it.at = it
                .at
                .filter(|_| matches!(it.node, Node::Unknown(_) | Node::Call(..)));
            if let Node::Local(source) = it.node {
                uses.reads[source] += count - 1;
            }
        });
        for statement in later {
            statement.visit_mut(&mut |it| {
                if it.node == Node::Local(local) {
                    *it = value.clone().located(it.at.or(value.at));
                }
            });
        }
        true
    }

    /// Lets a loop or an arm bind the user's variable itself, where it only hands it a value.
    pub(super) fn name_bindings(&self, body: &mut Expr) {
        let uses = self.uses(body);
        body.visit_mut(&mut |expr| match &mut expr.node {
            Node::For(local, _, body) => self.name_binding(local, &body.clone(), body, &uses),
            Node::Match(_, arms, _) => {
                for arm in arms {
                    for local in arm.bindings.iter_mut().flatten() {
                        self.name_binding(local, &arm.body.clone(), &mut arm.body, &uses);
                    }
                    arm.bindings.iter_mut().for_each(|it| {
                        *it = it
                            .filter(|&it| self.is_kept[it] || uses.reads[it] + uses.writes[it] > 1)
                    });
                }
            }
            _ => {}
        });
    }

    /// `scope` is all the code that the binding is for, and `body` a start of it.
    fn name_binding(&self, local: &mut LocalId, scope: &Expr, body: &mut Expr, uses: &Uses) {
        match &mut body.node {
            Node::Labeled(_, inner) => self.name_binding(local, scope, inner, uses),
            Node::Block(statements) if statements.len() > 1 => {
                self.name_binding(local, scope, &mut statements[0], uses);
                if is_unit(&statements[0]) {
                    let at = statements.remove(0).at;
                    statements[0].at = statements[0].at.or(at);
                }
            }
            _ => {
                if let Some((named, value)) = definition(body)
                    && value.node == Node::Local(*local)
                    && (uses.reads[*local], uses.writes[*local]) == (1, 1)
                    && !self.is_kept[*local]
                    && uses.writes[named] == 1
                    && uses.reads[named] == reads(scope, named)
                    && !self.parameters.contains(&named)
                    && self.locals[named].ty == self.locals[*local].ty
                {
                    *local = named;
                    *body = Expr::unit().located(body.at);
                }
            }
        }
    }
}
