//! Splits a temporary tuple into a variable for each part, so that the state of an iterator can be
//! forwarded or dropped piece by piece.

use super::{Simplifier, take};
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_ir::{Argument, Expr, LocalId, Node, Place, Step, Type};

type Pieces = BTreeMap<LocalId, Vec<LocalId>>;

fn redirect(place: &mut Place, pieces: &Pieces) {
    if let (Some(pieces), Some(Step::Part(index))) = (pieces.get(&place.local), place.steps.first())
    {
        place.local = pieces[*index];
        place.steps.remove(0);
    }
}

impl Simplifier<'_> {
    pub(super) fn split_tuples(&mut self, body: &mut Expr) {
        let (mut wanted, mut whole) = (BTreeSet::new(), BTreeSet::new());
        body.visit(&mut |expr| match &expr.node {
            Node::Assign(place, value)
                if !place.steps.is_empty() || matches!(value.node, Node::Make(_)) =>
            {
                wanted.insert(place.local);
            }
            Node::For(local, ..) => whole.extend([*local]),
            Node::Match(_, arms, _) => {
                whole.extend(arms.iter().flat_map(|it| &it.bindings).flatten())
            }
            _ => whole.extend(
                expr.in_out_places()
                    .filter(|it| it.steps.is_empty())
                    .map(|it| it.local),
            ),
        });
        let mut pieces = Pieces::new();
        for &local in wanted.difference(&whole) {
            let variable = self.locals[local].clone();
            if let (Type::Tuple(parts), false) = (variable.ty, self.is_kept[local])
                && !parts.is_empty()
            {
                let parts = parts
                    .into_iter()
                    .map(|ty| self.temporary(variable.name.clone(), ty));
                pieces.insert(local, parts.collect());
            }
        }
        if !pieces.is_empty() {
            self.split(body, &pieces);
        }
    }

    fn split(&mut self, expr: &mut Expr, pieces: &Pieces) {
        if let Node::Part(whole, index) = &expr.node
            && let Node::Local(local) = whole.node
            && let Some(pieces) = pieces.get(&local)
        {
            return *expr = Expr::local(pieces[*index], self.locals).located(expr.at);
        }
        for child in expr.children_mut() {
            self.split(child, pieces);
        }
        let given = |arguments: &mut [Argument]| {
            for argument in arguments {
                if let Argument::InOut(place) = argument {
                    redirect(place, pieces);
                }
            }
        };
        match &mut expr.node {
            Node::Local(local) => {
                if let Some(pieces) = pieces.get(local) {
                    expr.node = Node::Make(
                        pieces
                            .iter()
                            .map(|&it| Expr::local(it, self.locals))
                            .collect(),
                    );
                }
            }
            Node::Assign(place, value) => match pieces.get(&place.local) {
                Some(pieces) if place.steps.is_empty() => {
                    expr.node = Node::Block(self.spread(take(value), pieces))
                }
                _ => redirect(place, pieces),
            },
            Node::Call(_, arguments) => given(arguments),
            Node::Unknown(unknown) => given(&mut unknown.arguments),
            _ => {}
        }
    }

    /// The statements that give each piece its part of the value.
    fn spread(&mut self, value: Expr, pieces: &[LocalId]) -> Vec<Expr> {
        if value.ty == Type::Never {
            return vec![value];
        }
        let read = value.read();
        let mut statements = Vec::new();
        let parts = match value.node {
            Node::Make(parts) if pieces.iter().all(|it| !read.contains(it)) => parts,
            _ => {
                let whole = self.temporary("tuple".into(), value.ty.clone());
                statements.push(Expr::assign(whole, value));
                Vec::from_iter((0..pieces.len()).map(|at| Expr::local(whole, self.locals).part(at)))
            }
        };
        statements.extend(
            pieces
                .iter()
                .zip(parts)
                .map(|(&piece, part)| Expr::assign(piece, part)),
        );
        statements
    }
}
