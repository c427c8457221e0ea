//! Turns a function of the intermediate language into a [`Block`], whose terms have no effects.
//!
//! Each method appends steps to the present block and gives the term for the value. Code that
//! gives no value, such as a `return`, is an `Err` with the block's end.

mod control;
mod operations;
mod quantifiers;

use super::effects::Effects;
use super::flow::{Block, End, Kind, Step, Target, Term, Variable};
use super::measure::Measures;
use super::names::is_in_claim;
use twinfuzz_ir::{Effect, Expr, Function, Label, Literal, LocalId, Node, Program, Type};

/// A term with more nodes is not written twice.
const LARGEST_REPEATED: usize = 7;

pub struct Flat {
    pub variables: Vec<Variable>,
    pub body: Block,
    /// The functions that it calls before its first problem, each with the line of the call.
    pub calls: Vec<(String, Option<usize>)>,
    /// The first thing that is not modelled, with its line.
    pub problem: Option<(String, Option<usize>)>,
    /// How many calls of itself may follow one another, where that is evident.
    pub depth: Option<Term>,
}

/// How a block ends, and at which line.
type Ended = Box<(End, Option<usize>)>;
type Flow<T = Term> = Result<T, Ended>;

/// A target, and the variable that takes the value of a jump to it.
type Landing = (Target, Option<LocalId>);

/// Where a failure goes.
#[derive(Clone, Copy)]
enum Handler {
    /// The function cannot fail.
    None,
    Monad,
    /// To a target, in a variable.
    Jump(Target, LocalId),
}

struct Flattener<'a> {
    program: &'a Program,
    effects: &'a Effects,
    measures: &'a Measures,
    over_reals: bool,
    flat: Flat,
    steps: Vec<(Step, Option<usize>)>,
    line: Option<usize>,
    targets: Target,
    labels: Vec<(Label, Landing)>,
    function: &'a Function,
    returned: Landing,
    handler: Handler,
}

pub fn flatten(program: &Program, function: &Function, effects: &Effects, reals: bool) -> Flat {
    let variables = function.locals.iter().map(|it| Variable {
        name: it.name.clone(),
        ty: it.ty.clone(),
        is_temporary: false,
    });
    let measures = Measures::of(program, function);
    let mut flattener = Flattener {
        program,
        effects,
        measures: &measures,
        over_reals: reals,
        flat: Flat {
            variables: variables.collect(),
            body: Block::of(End::Unreachable),
            calls: Vec::new(),
            problem: None,
            depth: None,
        },
        steps: Vec::new(),
        line: function.file.as_ref().and(function.at).map(|it| it.line),
        targets: 0,
        labels: Vec::new(),
        function,
        returned: (0, None),
        handler: Handler::None,
    };
    for ty in function.parameter_locals().map(|it| &it.ty) {
        flattener.check_type(ty);
    }
    flattener.flat.depth = (measures.of_recursion.as_ref()).and_then(|it| flattener.fuel(it).ok());
    flattener.flat.body = flattener.block(Flattener::whole_function);
    flattener.flat
}

impl Flattener<'_> {
    fn whole_function(&mut self) -> Flow<End> {
        let (function, effects) = (self.function, self.effects);
        let name = &function.name;
        if effects.is_monadic(name) {
            self.handler = Handler::Monad;
        }
        if effects.changed(name).is_empty() {
            return Ok(End::Return(self.function_body()?));
        }
        let ending = if effects.can_fail(name) {
            self.caught(
                &effects.ending(function),
                Self::function_body,
                |this, failure| {
                    let ty = effects.ending(function);
                    let failure = this.local(failure);
                    Ok(Term::new(Kind::Variant(Type::ERR), [failure], ty))
                },
            )?
        } else {
            self.function_body()?
        };
        let changed = effects.changed(name).iter();
        let changed = changed.map(|&at| self.local(function.parameters[at].local));
        let parts = Vec::from_iter([ending].into_iter().chain(changed));
        let outcome = Term::new(Kind::Make, parts, effects.outcome(function));
        Ok(End::Return(outcome))
    }

    fn function_body(&mut self) -> Flow {
        let function = self.function;
        self.scope(&function.result, None, |this, landing| {
            this.returned = landing;
            this.leave(landing, &function.body)
        })
    }

    fn temporary(&mut self, name: &str, ty: Type) -> LocalId {
        self.flat.variables.push(Variable {
            name: name.to_owned(),
            ty,
            is_temporary: true,
        });
        self.flat.variables.len() - 1
    }

    fn local(&self, local: LocalId) -> Term {
        let ty = self.flat.variables[local].ty.clone();
        Term::new(Kind::Local(local), [], ty)
    }

    fn target(&mut self) -> Target {
        self.targets += 1;
        self.targets
    }

    /// The lines of a library's model would mean nothing to a reader.
    fn line_of(&self, expr: &Expr) -> Option<usize> {
        let at = self.function.file.as_ref().and(expr.at);
        at.map(|it| it.line).or(self.line)
    }

    fn push(&mut self, step: Step) {
        self.steps.push((step, self.line));
    }

    fn set(&mut self, local: LocalId, term: Term) {
        if term.kind != Kind::Local(local) {
            self.push(Step::Set(local, term));
        }
    }

    fn ended(&self, end: End) -> Ended {
        Box::new((end, self.line))
    }

    fn refuse(&mut self, reason: impl Into<String>) -> Ended {
        self.flat.problem.get_or_insert((reason.into(), self.line));
        self.ended(End::Unreachable)
    }

    fn check_type(&mut self, ty: &Type) {
        if !self.over_reals && ty.contains(&|it| matches!(it, Type::Float(_))) {
            self.refuse("a float, without `floats = { over = \"reals\" }` in `[compare]`");
        }
    }

    /// The block of the steps that `build` appends.
    fn block(&mut self, build: impl FnOnce(&mut Self) -> Flow<End>) -> Block {
        let (outer, line) = (std::mem::take(&mut self.steps), self.line);
        let (end, last) = build(self).map_or_else(|ended| *ended, |end| (end, self.line));
        self.line = line;
        Block {
            steps: std::mem::replace(&mut self.steps, outer),
            end,
            line: last,
        }
    }

    /// The term in a variable that nothing else sets.
    fn saved(&mut self, term: Term) -> Term {
        let local = self.temporary("value", term.ty.clone());
        self.set(local, term);
        self.local(local)
    }

    /// The term in a form that may be written twice.
    fn repeatable(&mut self, term: Term) -> Term {
        let is_costly = |it: &Term| matches!(it.kind, Kind::Call(_) | Kind::If);
        if term.size() > LARGEST_REPEATED || term.any(&is_costly) {
            return self.saved(term);
        }
        term
    }

    /// Evaluates operands in order. One is saved if a later one assigns a variable that it reads.
    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Flow<Vec<Term>> {
        let exprs = Vec::from_iter(exprs);
        let mut terms = Vec::new();
        for (at, expr) in exprs.iter().enumerate() {
            let term = self.value(expr)?;
            let assigned = Vec::from_iter(exprs[at + 1..].iter().flat_map(|it| it.assigned()));
            let is_stale = term.reads().iter().any(|it| assigned.contains(it));
            terms.push(if is_stale { self.saved(term) } else { term });
        }
        Ok(terms)
    }

    fn value(&mut self, expr: &Expr) -> Flow {
        self.value_for(expr, None)
    }

    /// `wanted` is a variable that the value is about to be assigned to, which spares a temporary.
    fn value_for(&mut self, expr: &Expr, wanted: Option<LocalId>) -> Flow {
        let outer = self.line;
        self.line = self.line_of(expr);
        let is_exact = !expr.ty.contains(&|it| *it == Type::Never);
        let term = self.node(expr, wanted.filter(|_| is_exact));
        if term.is_ok() {
            self.check_type(&expr.ty);
        }
        self.line = outer;
        match term {
            Ok(_) if expr.ty == Type::Never => Err(self.ended(End::Unreachable)),
            other => other,
        }
    }

    /// Evaluates `expr`, and jumps to the landing with its value.
    fn leave(&mut self, (target, variable): Landing, expr: &Expr) -> Flow<End> {
        if let Node::Block(statements) = &expr.node
            && let Some((last, earlier)) = statements.split_last()
            && !is_in_claim(self.function)
        {
            earlier.iter().try_for_each(|it| self.statement(it))?;
            return self.leave((target, variable), last);
        }
        let term = self.value_for(expr, variable)?;
        self.line = self.line_of(expr);
        if let Some(variable) = variable {
            self.set(variable, term);
        }
        Ok(End::Jump(target))
    }

    fn statement(&mut self, expr: &Expr) -> Flow<()> {
        // What lowering adds after a statement, without a location, belongs to that statement's line.
        let mut first = None;
        expr.visit(&mut |it| first = first.or(it.at.and(self.line_of(it))));
        self.line = first.or(self.line);
        self.value(expr).map(drop)
    }

    fn node(&mut self, expr: &Expr, wanted: Option<LocalId>) -> Flow {
        let ty = expr.ty.clone();
        if let Some(term) = self.quantified(expr) {
            return Ok(term);
        }
        match &expr.node {
            Node::Literal(Literal::Float(bits)) if !f64::from_bits(*bits).is_finite() => {
                self.check_type(&ty);
                Err(self.refuse("an infinity or NaN, which is no real number"))
            }
            Node::Literal(literal) => Ok(Term::literal(literal.clone(), ty)),
            Node::Local(local) => Ok(self.local(*local)),
            Node::Make(parts) => Ok(Term::new(Kind::Make, self.values(parts)?, ty)),
            Node::Variant(index, fields) => {
                Ok(Term::new(Kind::Variant(*index), self.values(fields)?, ty))
            }
            Node::Part(whole, index) => Ok(self.value(whole)?.part(*index)),
            Node::Apply(op, operands) => self.apply(*op, operands, ty),
            Node::Call(name, arguments) => self.call(name, arguments, wanted),
            Node::Assign(place, value) => self.assign(place, value),
            Node::Block(statements) => {
                let Some((last, earlier)) = statements.split_last() else {
                    return Ok(Term::unit());
                };
                earlier.iter().try_for_each(|it| self.statement(it))?;
                self.value_for(last, wanted)
            }
            Node::If(condition, then, otherwise) => {
                self.branch(condition, [then, otherwise], &ty, wanted)
            }
            Node::Match(subject, arms, otherwise) => {
                self.choose(subject, arms, otherwise.as_deref(), &ty, wanted)
            }
            Node::For(local, list, body) => self.for_each(*local, list, body),
            Node::While(condition, body) => self.while_loop(expr, condition, body),
            Node::Labeled(label, body) => self.scope(&ty, wanted, |this, landing| {
                this.labels.push((*label, landing));
                let end = this.leave(landing, body);
                this.labels.pop();
                end
            }),
            Node::Exit(label, value) => {
                let found = self.labels.iter().rfind(|(it, _)| it == label);
                let end = self.leave(found.expect("the program was checked").1, value)?;
                Err(self.ended(end))
            }
            Node::Return(value) => {
                let end = self.leave(self.returned, value)?;
                Err(self.ended(end))
            }
            Node::Raise(failure, fields) => {
                let fields = self.values(fields)?;
                let end = self.raise(failure, fields);
                Err(self.ended(end))
            }
            Node::Attempt(body, failures) => self.attempt(body, failures, &ty),
            Node::Unknown(unknown) => {
                self.values(expr.children())?;
                if unknown.effect != Effect::Message {
                    return Err(self.refuse(&unknown.reason));
                }
                Ok(Term::literal(Literal::Text(String::new()), Type::text()))
            }
        }
    }
}
