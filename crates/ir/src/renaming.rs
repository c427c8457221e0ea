//! Renumbers variables and labels, so that code which differs only in those can be recognised.

use crate::{Argument, Expr, Label, LocalId, Node};

/// The item's position among those seen so far, which it joins if it is new.
fn number_of(item: usize, seen: &mut Vec<usize>) -> usize {
    seen.iter().position(|&it| it == item).unwrap_or_else(|| {
        seen.push(item);
        seen.len() - 1
    })
}

impl Expr {
    /// Gives each variable the number that `rename` has for it.
    pub fn rename_locals(&mut self, rename: &mut impl FnMut(LocalId) -> LocalId) {
        fn in_out(arguments: &mut [Argument]) -> Vec<&mut LocalId> {
            Vec::from_iter(arguments.iter_mut().filter_map(|argument| match argument {
                Argument::InOut(place) => Some(&mut place.local),
                Argument::Value(_) => None,
            }))
        }
        self.visit_mut(&mut |expr| {
            let locals = match &mut expr.node {
                Node::Local(local) | Node::For(local, ..) => vec![local],
                Node::Assign(place, _) => vec![&mut place.local],
                Node::Match(_, arms, _) => {
                    let bindings = arms.iter_mut().flat_map(|arm| &mut arm.bindings);
                    bindings.flatten().collect()
                }
                Node::Call(_, arguments) => in_out(arguments),
                Node::Unknown(unknown) => in_out(&mut unknown.arguments),
                _ => Vec::new(),
            };
            for local in locals {
                *local = rename(*local);
            }
        });
    }

    /// Numbers each label by how many are around it. The labels outside this expression count down
    /// from the largest number, in the order of their first use.
    pub fn renumber_labels(&mut self) {
        fn renumber(expr: &mut Expr, open: &mut Vec<Label>, outer: &mut Vec<Label>) {
            let depth = open.len();
            match &mut expr.node {
                Node::Labeled(label, _) => open.push(std::mem::replace(label, depth)),
                Node::Exit(label, _) => {
                    let inside = open.iter().rposition(|it| it == label);
                    *label = inside.unwrap_or_else(|| Label::MAX - number_of(*label, outer));
                }
                _ => {}
            }
            for child in expr.children_mut() {
                renumber(child, open, outer);
            }
            open.truncate(depth);
        }
        renumber(self, &mut Vec::new(), &mut Vec::new());
    }

    /// A copy without locations whose variables are numbered in the order of their first use, and
    /// the variables that those numbers stand for.
    pub fn canonical(&self) -> (Self, Vec<LocalId>) {
        let mut copy = self.clone();
        let mut variables = Vec::new();
        copy.visit_mut(&mut |expr| expr.at = None);
        copy.renumber_labels();
        copy.rename_locals(&mut |local| number_of(local, &mut variables));
        (copy, variables)
    }
}
