//! Finds out whether a program can look at the text of a message that is not modelled.
//!
//! A model has an empty text in its place. That is exact only if the text is just passed around,
//! so this follows it through variables, calls and failures, in any order of the statements.

use crate::{
    Argument, Effect, Expr, Failure, Function, Label, LocalId, Node, Op, Place, Program, Step, Type,
};
use std::collections::{BTreeMap, BTreeSet};

/// A step into a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inward {
    Part(usize),
    Payload(usize, usize),
    Item,
}

/// Where in a value a message may be, each with the index of a place that makes it.
type Marks = BTreeMap<Vec<Inward>, usize>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Holder<'a> {
    Local(&'a str, LocalId),
    Result(&'a str),
    Label(&'a str, Label),
    /// The fields of the failure that has this index.
    Failure(usize),
}

struct Tracker<'a> {
    program: &'a Program,
    function: &'a Function,
    held: BTreeMap<Holder<'a>, Marks>,
    failures: Vec<&'a Failure>,
    /// The messages, by their address.
    origins: Vec<*const Expr>,
    looked_at: BTreeSet<usize>,
}

impl Program {
    /// Makes each message whose text can be looked at an ordinary unknown. The entry's caller looks
    /// at its result and at the arguments that it changes, but not at a result's error.
    pub fn demote_used_messages(&mut self) {
        let used = used_messages(self);
        for function in &mut self.functions {
            function.body.visit_mut(&mut |expr| {
                let is_used = used.contains(&std::ptr::from_ref(expr));
                if is_used && let Node::Unknown(unknown) = &mut expr.node {
                    unknown.effect = Effect::Pure;
                    unknown.reason += ", whose text is used";
                }
            });
        }
    }
}

fn used_messages(program: &Program) -> Vec<*const Expr> {
    let mut tracker = Tracker {
        program,
        function: program.entry_function(),
        held: BTreeMap::new(),
        failures: Vec::new(),
        origins: Vec::new(),
        looked_at: BTreeSet::new(),
    };
    loop {
        let before = tracker.held.clone();
        for function in &program.functions {
            tracker.function = function;
            let marks = tracker.follow(&function.body);
            tracker.add(Holder::Result(&function.name), marks);
        }
        if tracker.held == before {
            break;
        }
    }
    let entry = program.entry_function();
    let mut marks = tracker.get(Holder::Result(&entry.name));
    if let Type::Result(..) = entry.result {
        marks = inside(&marks, Inward::Payload(Type::OK, 0));
    }
    tracker.look(marks);
    for parameter in entry.parameters.iter().filter(|it| it.is_in_out) {
        tracker.look(tracker.get(Holder::Local(&entry.name, parameter.local)));
    }
    Vec::from_iter(tracker.looked_at.iter().map(|&it| tracker.origins[it]))
}

fn inside(marks: &Marks, step: Inward) -> Marks {
    let inner = |(path, origin): (&Vec<Inward>, &usize)| {
        Some((path.strip_prefix(&[step])?.to_vec(), *origin))
    };
    marks.iter().filter_map(inner).collect()
}

fn around(marks: Marks, step: Inward) -> Marks {
    let outer = |(path, origin): (Vec<Inward>, usize)| ([vec![step], path].concat(), origin);
    marks.into_iter().map(outer).collect()
}

fn path_of(place: &Place) -> impl DoubleEndedIterator<Item = Inward> {
    place.steps.iter().map(|step| match step {
        Step::Part(index) => Inward::Part(*index),
        Step::Item(_) => Inward::Item,
        Step::Payload(variant, field) => Inward::Payload(*variant, *field),
    })
}

impl<'a> Tracker<'a> {
    fn get(&self, holder: Holder<'a>) -> Marks {
        self.held.get(&holder).cloned().unwrap_or_default()
    }

    fn add(&mut self, holder: Holder<'a>, marks: Marks) {
        for (path, origin) in marks {
            self.held
                .entry(holder.clone())
                .or_default()
                .entry(path)
                .or_insert(origin);
        }
    }

    fn local(&self, local: LocalId) -> Holder<'a> {
        Holder::Local(&self.function.name, local)
    }

    fn failure(&mut self, failure: &'a Failure) -> Holder<'a> {
        if !self.failures.contains(&failure) {
            self.failures.push(failure);
        }
        Holder::Failure(
            self.failures
                .iter()
                .take_while(|it| **it != failure)
                .count(),
        )
    }

    fn look(&mut self, marks: Marks) {
        self.looked_at.extend(marks.values());
    }

    /// Takes one step into a value. To do so into a message is to look at it.
    fn enter(&mut self, marks: &Marks, step: Inward) -> Marks {
        self.looked_at.extend(marks.get(&Vec::new()));
        inside(marks, step)
    }

    fn read(&mut self, place: &Place) -> Marks {
        let whole = self.get(self.local(place.local));
        path_of(place).fold(whole, |marks, step| self.enter(&marks, step))
    }

    fn write(&mut self, place: &Place, marks: Marks) {
        self.read(place);
        self.add(
            self.local(place.local),
            path_of(place).rev().fold(marks, around),
        );
    }

    fn follow(&mut self, expr: &'a Expr) -> Marks {
        let name = self.function.name.as_str();
        let mut inner = Vec::from_iter(expr.children().into_iter().map(|it| self.follow(it)));
        let gathered = |parts: Vec<Marks>, step: &dyn Fn(usize) -> Inward| {
            Marks::from_iter(
                parts
                    .into_iter()
                    .enumerate()
                    .flat_map(|(at, it)| around(it, step(at))),
            )
        };
        match &expr.node {
            Node::Literal(_) | Node::While(..) => {}
            Node::Local(local) => return self.get(self.local(*local)),
            Node::Make(_) if expr.ty.item().is_some() => return gathered(inner, &|_| Inward::Item),
            Node::Make(_) => return gathered(inner, &Inward::Part),
            Node::Variant(index, _) => return gathered(inner, &|at| Inward::Payload(*index, at)),
            Node::Part(_, index) => return inside(&inner[0], Inward::Part(*index)),
            Node::Apply(op, _) => return self.apply(*op, inner),
            Node::Call(callee, arguments) => return self.call(callee, arguments, inner),
            Node::Assign(place, _) => self.write(place, inner.swap_remove(0)),
            Node::Block(_) => return inner.pop().unwrap_or_default(),
            Node::If(..) => return inner.into_iter().flatten().collect(),
            Node::Match(_, arms, _) => {
                for arm in arms {
                    for (at, local) in arm.bindings.iter().enumerate() {
                        let field = inside(&inner[0], Inward::Payload(arm.variant, at));
                        local.inspect(|&local| self.add(self.local(local), field));
                    }
                }
                return inner.into_iter().skip(1).flatten().collect();
            }
            Node::For(local, ..) => {
                let item = self.enter(&inner[0], Inward::Item);
                self.add(self.local(*local), item);
            }
            Node::Labeled(label, _) => {
                inner.push(self.get(Holder::Label(name, *label)));
                return inner.into_iter().flatten().collect();
            }
            Node::Exit(label, _) => self.add(Holder::Label(name, *label), inner.remove(0)),
            Node::Return(_) => self.add(Holder::Result(name), inner.remove(0)),
            Node::Raise(failure, _) => {
                let holder = self.failure(failure);
                self.add(holder, gathered(inner, &Inward::Part));
            }
            Node::Attempt(_, failures) => {
                let mut marks = around(inner.remove(0), Inward::Payload(Type::OK, 0));
                for (variant, failure) in failures.iter().enumerate() {
                    let holder = self.failure(failure);
                    for at in 0..failure.fields.len() {
                        let field = inside(&self.get(holder.clone()), Inward::Part(at));
                        let error = around(field, Inward::Payload(variant, at));
                        marks.extend(around(error, Inward::Payload(Type::ERR, 0)));
                    }
                }
                return marks;
            }
            Node::Unknown(unknown) if unknown.effect == Effect::Message => {
                let known = self.origins.iter().position(|it| std::ptr::eq(*it, expr));
                let origin = known.unwrap_or(self.origins.len());
                if known.is_none() {
                    self.origins.push(expr);
                }
                return [(Vec::new(), origin)].into();
            }
            Node::Unknown(_) => {}
        }
        Marks::new()
    }

    fn apply(&mut self, op: Op, mut operands: Vec<Marks>) -> Marks {
        let first = operands.remove(0);
        match op {
            Op::Cast | Op::Reverse | Op::Concat => {
                operands.into_iter().flatten().chain(first).collect()
            }
            Op::Repeat => around(first, Inward::Item),
            Op::Index => self.enter(&first, Inward::Item),
            Op::Length | Op::Slice | Op::Uncons => {
                let item = self.enter(&first, Inward::Item);
                match op {
                    Op::Length => Marks::new(),
                    Op::Slice => first,
                    _ => {
                        let mut both = around(item, Inward::Part(0));
                        both.extend(around(first, Inward::Part(1)));
                        around(both, Inward::Payload(Type::SOME, 0))
                    }
                }
            }
            _ => {
                self.look(operands.into_iter().flatten().chain(first).collect());
                Marks::new()
            }
        }
    }

    /// `inner` has the marks of each value that is passed, and of each index of a place.
    fn call(&mut self, name: &str, arguments: &[Argument], inner: Vec<Marks>) -> Marks {
        let callee = self
            .program
            .function(name)
            .expect("the program was checked");
        let mut inner = inner.into_iter();
        for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
            let holder = Holder::Local(&callee.name, parameter.local);
            let marks = match argument {
                Argument::Value(_) => inner.next().unwrap_or_default(),
                Argument::InOut(place) => {
                    let indices = path_of(place).filter(|it| *it == Inward::Item).count();
                    inner.by_ref().take(indices).for_each(drop);
                    self.write(place, self.get(holder.clone()));
                    self.read(place)
                }
            };
            self.add(holder, marks);
        }
        self.get(Holder::Result(&callee.name))
    }
}
