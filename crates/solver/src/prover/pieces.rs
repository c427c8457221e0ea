//! Finds where a mutant's program differs from the original's, and the ever larger pieces of code
//! around those places.

use super::symbolic::Piece;
use twinfuzz_ir::{Argument, Expr, Function, Node, Place, Program, Step, Type};

/// The most sizes of piece that are tried in one function.
const MOST_SIZES: usize = 8;

/// Two programs whose functions of one name have the same variables and labels.
pub struct Aligned {
    pub original: Program,
    pub mutant: Program,
}

/// Where the programs differ. Both lists are empty if they do not.
#[derive(Default)]
pub struct Changes<'a> {
    /// The original's expression at each change.
    pub smallest: Vec<&'a Expr>,
    /// The sets of pieces to try in turn, each of which holds all the changes. The last is the whole
    /// entry.
    pub pieces: Vec<Vec<Piece<'a>>>,
}

/// The pieces around one change, from a function's body inward.
type Nest<'a> = Vec<Piece<'a>>;

/// Gives both functions the variables of both. Those with one name and type are paired in order.
fn align(original: &mut Function, mutant: &mut Function) {
    let mut numbers = Vec::new();
    for local in &mutant.locals {
        let is_partner = |&at: &usize| original.locals[at] == *local && !numbers.contains(&at);
        let partner = (0..original.locals.len()).find(is_partner);
        numbers.push(partner.unwrap_or(original.locals.len()));
        original
            .locals
            .extend(partner.is_none().then(|| local.clone()));
    }
    mutant.body.rename_locals(&mut |local| numbers[local]);
    for parameter in &mut mutant.parameters {
        parameter.local = numbers[parameter.local];
    }
    mutant.locals.clone_from(&original.locals);
    original.body.renumber_labels();
    mutant.body.renumber_labels();
}

fn is_same_place(a: &Place, b: &Place) -> bool {
    let is_same_step =
        |(a, b): (&Step, &Step)| matches!((a, b), (Step::Item(_), Step::Item(_))) || a == b;
    a.local == b.local
        && a.steps.len() == b.steps.len()
        && a.steps.iter().zip(&b.steps).all(is_same_step)
}

fn are_passed_alike(a: &[Argument], b: &[Argument]) -> bool {
    let is_alike = |both: (&Argument, &Argument)| match both {
        (Argument::Value(a), Argument::Value(b)) => a.ty == b.ty,
        (Argument::InOut(a), Argument::InOut(b)) => is_same_place(a, b),
        _ => false,
    };
    a.len() == b.len() && a.iter().zip(b).all(is_alike)
}

impl Aligned {
    pub fn new(mut original: Program, mut mutant: Program) -> Self {
        for function in &mut original.functions {
            if let Some(twin) = mutant
                .functions
                .iter_mut()
                .find(|it| it.name == function.name)
            {
                align(function, twin);
            }
        }
        Self { original, mutant }
    }

    /// The functions of this name, if both programs have one and they are called alike.
    fn twins(&self, name: &str) -> Option<(&Function, &Function)> {
        let (a, b) = (self.original.function(name)?, self.mutant.function(name)?);
        (a.parameters == b.parameters && a.result == b.result).then_some((a, b))
    }

    /// Whether two nodes do the same with their operands.
    fn is_same_node(&self, a: &Expr, b: &Expr) -> bool {
        let is_same = match (&a.node, &b.node) {
            (Node::Literal(_) | Node::Local(_), _) => a.node == b.node,
            (Node::Variant(a, _), Node::Variant(b, _))
            | (Node::Part(_, a), Node::Part(_, b))
            | (Node::For(a, ..), Node::For(b, ..))
            | (Node::Labeled(a, _), Node::Labeled(b, _))
            | (Node::Exit(a, _), Node::Exit(b, _)) => a == b,
            (Node::Apply(a, _), Node::Apply(b, _)) => a == b,
            (Node::Raise(a, _), Node::Raise(b, _)) => a == b,
            (Node::Attempt(_, a), Node::Attempt(_, b)) => a == b,
            (Node::Assign(a, _), Node::Assign(b, _)) => is_same_place(a, b),
            (Node::Call(a, ours), Node::Call(b, theirs)) => {
                a == b && self.twins(a).is_some() && are_passed_alike(ours, theirs)
            }
            (Node::Unknown(a), Node::Unknown(b)) => {
                (&a.code, a.effect) == (&b.code, b.effect)
                    && are_passed_alike(&a.arguments, &b.arguments)
            }
            (Node::Match(_, a, _), Node::Match(_, b, _)) => {
                let [a, b] = [a, b].map(|arms| arms.iter().map(|it| (it.variant, &it.bindings)));
                a.eq(b)
            }
            (Node::Make(_), Node::Make(_))
            | (Node::Block(_), Node::Block(_))
            | (Node::If(..), Node::If(..))
            | (Node::While(..), Node::While(..))
            | (Node::Return(_), Node::Return(_)) => true,
            _ => false,
        };
        is_same && a.ty == b.ty && a.children().len() == b.children().len()
    }

    /// Adds a nest for each change in the last piece of `nest`.
    fn find_changes<'a>(
        &self,
        nest: &mut Nest<'a>,
        changed_functions: &[&str],
        found: &mut Vec<Nest<'a>>,
    ) {
        let Some(Piece {
            function,
            original,
            mutated,
        }) = nest.last().cloned()
        else {
            return;
        };
        let children = Vec::from_iter(original.children().into_iter().zip(mutated.children()));
        let is_comparable =
            |(a, b): &(&Expr, &Expr)| a.ty == b.ty || a.ty == Type::Never || b.ty == Type::Never;
        let calls_change = matches!(&original.node, Node::Call(name, _) if changed_functions.contains(&name.as_str()));
        if calls_change
            || !self.is_same_node(original, mutated)
            || !children.iter().all(is_comparable)
        {
            found.push(nest.clone());
            return;
        }
        for (original, mutated) in children {
            nest.push(Piece {
                function,
                original,
                mutated,
            });
            self.find_changes(nest, changed_functions, found);
            nest.pop();
        }
    }

    /// It is `None` if the entries are not called alike.
    pub fn changes(&self) -> Option<Changes<'_>> {
        let whole = |name: &str| {
            let (function, twin) = self.twins(name)?;
            Some(Piece {
                function,
                original: &function.body,
                mutated: &twin.body,
            })
        };
        let entry =
            whole(&self.original.entry).filter(|_| self.original.entry == self.mutant.entry)?;
        let called = self.original.called_by(entry.original).into_iter();
        let callees = called.filter(|it| it.name != self.original.entry);
        let mut bodies = Vec::from_iter(callees.filter_map(|it| whole(&it.name)));
        bodies.push(entry.clone());

        let mut changes = Changes::default();
        // Once a function's whole body has been tried, each call of it counts as a change.
        let mut tried = Vec::new();
        loop {
            let mut nests = Vec::new();
            for body in bodies
                .iter()
                .filter(|it| !tried.contains(&it.function.name.as_str()))
            {
                self.find_changes(&mut vec![body.clone()], &tried, &mut nests);
            }
            if tried.is_empty() {
                let smallest = nests.iter().filter_map(|nest| nest.last());
                changes
                    .smallest
                    .extend(smallest.map(|piece| piece.original));
            }
            let functions = nests.iter().map(|nest| nest[0].function.name.as_str());
            let callees = Vec::from_iter(functions.filter(|&it| it != self.original.entry));
            changes.add_sizes(nests);
            if callees.is_empty() {
                return Some(changes);
            } else if changes.pieces.len() >= 2 * MOST_SIZES {
                changes.pieces.push(vec![entry]);
                return Some(changes);
            }
            tried.extend(callees);
        }
    }
}

impl<'a> Changes<'a> {
    fn add_sizes(&mut self, mut nests: Vec<Nest<'a>>) {
        nests.iter_mut().for_each(keep_promising);
        for size in 1..=nests.iter().map(Vec::len).max().unwrap_or(0) {
            let each = nests
                .iter()
                .map(|nest| nest[nest.len().saturating_sub(size)].clone());
            self.pieces.push(each.collect());
        }
    }
}

/// Keeps the pieces at whose end a change may have healed: conditions, statements and the body.
fn keep_promising(nest: &mut Nest<'_>) {
    let body = nest.remove(0);
    nest.retain(|piece| {
        let is_operand = matches!(
            piece.original.node,
            Node::Literal(_) | Node::Local(_) | Node::Make(_) | Node::Variant(..) | Node::Apply(..)
        );
        !is_operand || piece.original.ty == Type::Bool
    });
    // The smallest pieces are the cheapest, and the largest heal the most.
    while nest.len() >= MOST_SIZES {
        nest.remove(nest.len() / 3);
    }
    nest.insert(0, body);
}
