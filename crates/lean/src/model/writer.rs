//! [`Writer`]: translates the functions of a program as they are asked for, and keeps their text.

use super::bodies::{Bodies, Context, Definition};
use super::claims::{self, Inlined};
use super::effects::{Effects, not_finite};
use super::flatten::{Flat, flatten};
use super::flow::{Kind, Term, Variable};
use super::forms::natural;
use super::helpers;
use super::names::{Names, SIDES, is_hidden, is_in_claim, prefix_of, split};
use super::phrase::Phrase;
use super::recursion::{calls, counted_down, loops, parameters_of, shrinking_list};
use super::simplify::simplify;
use super::terms::{Callee, Terms};
use super::types::Types;
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_ir::{Failure, FailureClass, Function, LocalId, Program};
use twinfuzz_side::Unsupported;

pub struct Writer<'a> {
    pub program: &'a Program,
    pub effects: &'a Effects,
    pub types: &'a Types,
    over_reals: bool,
    /// By namespace. The empty one is that of the statement.
    pub modules: BTreeMap<&'static str, Module>,
    /// The name of each function inside its namespace, and how it is called.
    known: BTreeMap<String, (String, Callee)>,
    generic: BTreeSet<String>,
    /// The functions of the claim that are one term, which is written where they are called.
    inlined: BTreeMap<String, Inlined>,
    /// The functions that may divide a real by zero.
    pub unsafe_dividers: BTreeSet<String>,
    /// The functions whose callees are being translated.
    open: Vec<&'a str>,
}

#[derive(Default)]
pub struct Module {
    names: Names,
    /// Each after those that it calls.
    pub definitions: Vec<Definition>,
}

/// A file and a line of the user's code.
pub type Site = (Option<String>, Option<usize>);

impl<'a> Writer<'a> {
    pub fn new(
        program: &'a Program,
        effects: &'a Effects,
        types: &'a Types,
        over_reals: bool,
    ) -> Self {
        let module = |namespace| {
            let names = types.names.clone();
            (
                namespace,
                Module {
                    names,
                    ..Module::default()
                },
            )
        };
        Self {
            program,
            effects,
            types,
            over_reals,
            modules: SIDES.into_iter().chain([""]).map(module).collect(),
            known: BTreeMap::new(),
            generic: BTreeSet::new(),
            inlined: BTreeMap::new(),
            unsafe_dividers: BTreeSet::new(),
            open: Vec::new(),
        }
    }

    pub fn function(&self, name: &str) -> &'a Function {
        self.program
            .function(name)
            .expect("the program was checked")
    }

    fn callee_from(&self, namespace: &str, name: &str, variables: &[String]) -> Callee {
        let ((own, callee), home) = (&self.known[name], split(name).0);
        // Inside a method, another method of its type hides the function of that name.
        let suffix = format!(".{own}");
        let is_method_too = self.known.values().any(|it| it.0.ends_with(&suffix));
        let is_plain = home == namespace && !is_method_too && !is_hidden(own, variables);
        let prefix = if is_plain {
            String::new()
        } else {
            prefix_of(home)
        };
        Callee {
            head: prefix + &callee.head,
            ..callee.clone()
        }
    }

    /// The simplified body of a function, once all that it calls is translated. A problem in code
    /// that has no file is reported at `caller`.
    pub fn prepare(&mut self, function: &'a Function, caller: &Site) -> Result<Flat, Unsupported> {
        let mut flat = flatten(self.program, function, self.effects, self.over_reals);
        self.open.push(&function.name);
        for (callee, line) in flat.calls.iter().filter(|(it, _)| *it != function.name) {
            let site = site_in(function, *line, caller);
            if self.open.contains(&callee.as_str()) {
                return Err(unsupported("functions that call each other", site));
            }
            self.require(callee, &site)?;
        }
        self.open.pop();
        if let Some((reason, line)) = &flat.problem {
            return Err(unsupported(reason, site_in(function, *line, caller)));
        }
        let parameters = parameters_of(function);
        simplify(&mut flat, &parameters);
        if is_in_claim(function) {
            claims::condense(&mut flat, &parameters, &self.inlined);
        }
        let not_finite = self.effects.index_of(&not_finite()).map(Kind::Variant);
        let may_divide_by_zero = |term: &Term| match &term.kind {
            Kind::Call(callee) => self.unsafe_dividers.contains(callee),
            kind => term.ty == self.effects.failure_type && Some(kind) == not_finite.as_ref(),
        };
        if flat.body.has_term(&may_divide_by_zero) {
            self.unsafe_dividers.insert(function.name.clone());
        }
        Ok(flat)
    }

    /// Translates a function with all that it calls, unless that is done.
    pub fn require(&mut self, name: &str, caller: &Site) -> Result<(), Unsupported> {
        if self.known.contains_key(name) || self.inlined.contains_key(name) {
            return Ok(());
        }
        let function = self.function(name);
        let (namespace, wanted) = split(name);
        // It is named before its callees, so that an entry never has to give way.
        let own = self.names(namespace).take_dotted(wanted);
        let mut flat = self.prepare(function, caller)?;
        let is_recursive = calls(&flat.body, function);
        if namespace.is_empty()
            && !is_recursive
            && let Some(inlined) = Inlined::of(function, &flat, self.effects)
        {
            self.inlined.insert(name.to_owned(), inlined);
            return Ok(());
        }
        let list = shrinking_list(function, &flat.body).filter(|_| is_recursive);
        let needs_fuel = is_recursive && list.is_none();
        let is_in_loop = loops(&flat.body).iter().any(|it| calls(&it.body, function));
        if is_in_loop || (needs_fuel && flat.depth.is_none()) {
            let line = flat
                .calls
                .iter()
                .find(|(it, _)| it == name)
                .and_then(|it| it.1);
            let reason = if is_in_loop {
                "recursion inside a loop"
            } else {
                "recursion for which no measure is evident"
            };
            return Err(unsupported(reason, site_in(function, line, caller)));
        }
        if needs_fuel {
            let variable = Variable {
                name: "fuel".into(),
                ty: natural(),
                is_temporary: true,
            };
            flat.variables.push(variable);
        }
        let fuelled = needs_fuel.then(|| {
            self.names(namespace)
                .take_dotted(&format!("{wanted}_fuelled"))
        });
        self.define(function, &flat, own, list, fuelled);
        Ok(())
    }

    fn names(&mut self, namespace: &'static str) -> &mut Names {
        &mut self.modules.entry(namespace).or_default().names
    }

    /// What writes the blocks of a function.
    pub fn bodies<'b>(&'b self, function: &Function, flat: &'b Flat) -> (Bodies<'b>, Context) {
        let parameters = parameters_of(function);
        let mut used = BTreeSet::from_iter(flat.body.assignments());
        used.extend(
            (flat.variables.last().filter(|it| it.ty == natural()))
                .map(|_| flat.variables.len() - 1),
        );
        let is_bound = |local| {
            flat.body
                .has_term(&|it| [Kind::Every(local), Kind::FlatMap(local)].contains(&it.kind))
        };
        used.extend((0..flat.variables.len()).filter(|&it| is_bound(it)));
        let mut order = Vec::from_iter(used.into_iter().filter(|it| !parameters.contains(it)));
        order.sort_by_key(|&it| flat.variables[it].is_temporary);
        let mut names = self.types.names.clone();
        let mut variables = vec![String::new(); flat.variables.len()];
        for local in parameters.into_iter().chain(order) {
            variables[local] = names.take(&flat.variables[local].name);
        }
        let namespace = split(&function.name).0;
        let callee = |name: &String| (name.clone(), self.callee_from(namespace, name, &variables));
        let callees = self.known.keys().map(callee).collect();
        let is_monadic = self.effects.is_monadic(&function.name);
        let result = if is_monadic {
            function.result.clone()
        } else {
            self.effects.outcome(function)
        };
        let context = Context {
            gives: self.types.spell(&result),
            is_monadic,
            jumps: BTreeMap::new(),
        };
        let bodies = Bodies {
            terms: Terms {
                types: self.types,
                variables,
                callees,
            },
            variables: &flat.variables,
            liveness: flat.body.liveness(),
            failure: &self.effects.failure_type,
            result,
            generic: &self.generic,
            prefix: prefix_of(namespace),
            loop_names: BTreeMap::new(),
            names,
            definitions: Vec::new(),
        };
        (bodies, context)
    }

    /// `list` is the parameter that a structural recursion is on. Any other recursion is in a
    /// definition called `fuelled`, and counts down the last variable.
    fn define(
        &mut self,
        function: &Function,
        flat: &Flat,
        own: String,
        list: Option<LocalId>,
        fuelled: Option<String>,
    ) {
        let (name, line) = (&function.name, function.at.map(|it| it.line));
        let (namespace, wanted) = split(name);
        let parameters = parameters_of(function);
        let mut heads = Vec::from_iter(loops(&flat.body).iter().map(|it| it.head));
        heads.sort_unstable();
        let named = |head| {
            (
                head,
                self.names(namespace).take_dotted(&format!("{wanted}_loop")),
            )
        };
        let loop_names = heads.into_iter().map(named).collect();

        let (bodies, context) = self.bodies(function, flat);
        let is_generic = bodies.is_generic(&parameters, &flat.body, &context);
        let callee = Callee {
            head: bodies.head(&own, &parameters, is_generic),
            parameters: function
                .parameter_locals()
                .map(|it| it.ty.clone())
                .collect(),
        };
        self.known.insert(name.clone(), (own.clone(), callee));
        self.generic.extend(is_generic.then(|| name.clone()));

        let (mut bodies, context) = self.bodies(function, flat);
        bodies.loop_names = loop_names;
        let origin = match &function.file {
            Some(file) => format!("-- From {}.\n", file.replace(char::is_control, " ")),
            None if namespace.is_empty() => String::new(),
            None => "-- From the language's library.\n".into(),
        };
        let line = line.filter(|_| function.file.is_some());
        let mut text = match (fuelled, &flat.depth) {
            (Some(fuelled), Some(depth)) => {
                let fuel = flat.variables.len() - 1;
                let head = bodies.head(&bodies.visible(&fuelled), &parameters, is_generic);
                if let Some(callee) = bodies.terms.callees.get_mut(name) {
                    callee.head = format!("{head} {}", bodies.terms.variables[fuel]);
                }
                let (all, body) = (
                    [&[fuel], &parameters[..]].concat(),
                    counted_down(fuel, &flat.body),
                );
                let text = bodies.define(&fuelled, &all, &body, &context, line);
                bodies.definitions.push(Definition {
                    name: fuelled,
                    text,
                    is_recursive: true,
                });
                let given = parameters.iter().map(|&it| bodies.name(it));
                let call =
                    Phrase::apply(head, [bodies.terms.value(depth)].into_iter().chain(given));
                let (field, signature) = (
                    bodies.field_binders(is_generic),
                    bodies.signature(&parameters, &context),
                );
                format!("def {own}{field}{signature}\n  {call}")
            }
            _ => bodies.define(&own, &parameters, &flat.body, &context, line),
        };
        text.insert_str(0, &origin);
        if let Some(list) = list {
            text += &format!(
                "\ntermination_by structural {}",
                bodies.terms.variables[list]
            );
        }
        let mut definitions = bodies.definitions;
        definitions.push(Definition {
            name: own,
            text,
            is_recursive: list.is_some(),
        });
        self.modules
            .entry(namespace)
            .or_default()
            .definitions
            .append(&mut definitions);
    }

    /// The declarations and helpers that have been used.
    pub fn support(&self) -> Vec<String> {
        let Self { types, effects, .. } = self;
        let declarations = Vec::from_iter(types.used().into_iter().map(|it| types.source_of(it)));
        let used = types.helpers();
        let of_width = |helper: &helpers::Helper| {
            let helpers::Helper::Check(..) = helper else {
                return helper.of_width("", "");
            };
            let (ty, overflow) = (&effects.failure_type, Failure::bare(FailureClass::Overflow));
            let overflow = types.constructor(ty, effects.index_of(&overflow)?);
            helper.of_width(&super::types::enclosed(types.spell(ty)), &overflow)
        };
        let written = helpers::texts(|it| used.contains(&it))
            .into_iter()
            .map(str::to_owned);
        written
            .chain(declarations)
            .chain(used.iter().filter_map(of_width))
            .collect()
    }
}

fn site_in(function: &Function, line: Option<usize>, caller: &Site) -> Site {
    match &function.file {
        Some(file) => (Some(file.clone()), line),
        None => caller.clone(),
    }
}

fn unsupported(reason: &str, (file, line): Site) -> Unsupported {
    let reason = reason.to_owned();
    Unsupported { reason, file, line }
}
