//! Writes the functions of the claim, each of which takes the domain's parameters.

use super::domain::Membership;
use super::errors::Sampler;
use super::expressions::{self, mentions};
use super::runs::{Ending, SideRun, is_watched};
use super::types::parameter_shapes;
use super::values::Comparer;
use super::views::Viewer;
use super::writer::{Writer, all_of, any_of, call, catching, not, sequence, unknown};
use super::{AGREE, CLAIM, ENSURES, IN_DOMAIN};
use crate::oracle::{Oracle, Unordered};
use crate::pair::{Pair, Tolerance};
use std::cell::{Cell, RefCell};
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Expr, Function, ListKind, Literal, Local, Node, Op, Program, Type};
use twinfuzz_side::BuildContext;
use twinfuzz_value::{FailureKind, Shape};

const ROLES: [&str; 2] = ["upstream", "port"];

pub(super) struct ClaimWriter<'a> {
    pair: &'a Pair,
    context: &'a BuildContext,
    parameters: &'a [Local],
    runs: &'a [SideRun<'a>],
    /// Each function comes after those that it calls, as far as they are written here.
    functions: RefCell<Vec<Function>>,
    /// Whether the claim may be false where the oracle finds no difference.
    pub is_stricter: Cell<bool>,
    /// Whether [`IN_DOMAIN`] may hold of an input that is outside the domain.
    pub is_wider: Cell<bool>,
}

/// One of the manifest's expressions, as a function of the domain's parameters.
struct Condition {
    /// It gives the expression's truth, inside a `Result` if that can raise.
    function: Function,
}

impl Condition {
    /// The expression's truth, or `if_raised`.
    fn test(&self, writer: &Writer, if_raised: impl Fn() -> Expr) -> Expr {
        self.by_ending(writer, |holds| holds.unwrap_or_else(&if_raised))
    }

    /// `arm` gets the truth, or `None` where the expression raised.
    fn by_ending(&self, writer: &Writer, arm: impl Fn(Option<Expr>) -> Expr) -> Expr {
        let answer = call(&self.function, writer.parameters());
        if answer.ty == Type::Bool {
            return arm(Some(answer));
        }
        writer.bind("answer", answer, |answer| {
            writer.by_variant(&answer, &Type::Bool, |variant, mut held| {
                arm(held.pop().filter(|_| variant == Type::OK))
            })
        })
    }
}

impl<'a> ClaimWriter<'a> {
    pub fn new(
        pair: &'a Pair,
        context: &'a BuildContext,
        parameters: &'a [Local],
        runs: &'a [SideRun<'a>],
    ) -> Self {
        let models = runs.iter().flat_map(|run| &run.model().functions);
        let functions = models.chain(runs.iter().map(|run| &run.function));
        Self {
            pair,
            context,
            parameters,
            runs,
            functions: RefCell::new(functions.cloned().collect()),
            is_stricter: Cell::new(pair.compare.over_reals),
            is_wider: Cell::new(pair.compare.over_reals),
        }
    }

    pub fn write(&self) -> Result<Program> {
        let pair = self.pair;
        let assume = pair.assume.as_ref();
        let assume = assume.map(|text| self.condition("assume", "assume", text));
        let assume = assume.transpose()?;
        self.define(IN_DOMAIN, |writer| {
            let membership = Membership {
                writer,
                over_reals: pair.compare.over_reals,
                is_wider: &self.is_wider,
            };
            let has_shape = membership.each(&writer.parameters(), parameter_shapes(pair));
            // An `assume` that raises is an error, so the claim must fail there.
            let assumed = assume.iter().map(|it| it.test(writer, || Expr::bool(true)));
            all_of([has_shape].into_iter().chain(assumed))
        });

        let mut deviations = Vec::new();
        for (number, deviation) in (1..).zip(&pair.deviations) {
            let name = format!("deviation{number}");
            deviations.push(self.condition(&name, "when", &deviation.when)?);
        }
        let name = if deviations.is_empty() {
            AGREE
        } else {
            "outcomes_agree"
        };
        let outcomes_agree = self.define(name, |writer| self.outcomes_agree(writer));
        let agree = match deviations[..] {
            [] => outcomes_agree.clone(),
            _ => self.define(AGREE, |writer| {
                let excused = excused(writer, &deviations);
                any_of([call(&outcomes_agree, writer.parameters()), excused])
            }),
        };

        let mut claimed = vec![agree];
        if let Some(text) = &pair.ensure {
            let ensure = self.condition("ensure", "ensure", text)?;
            // Where a deviation lets the sides differ, a claim about their values need not apply.
            claimed.push(self.define(ENSURES, |writer| {
                ensure.test(writer, || match deviations[..] {
                    [] => Expr::bool(false),
                    _ => not(call(&outcomes_agree, writer.parameters())),
                })
            }));
        }
        self.define(CLAIM, |writer| {
            let can_raise = assume.iter().filter(|it| it.function.result != Type::Bool);
            let ends =
                can_raise.map(|it| it.by_ending(writer, |holds| Expr::bool(holds.is_some())));
            all_of(ends.chain(claimed.iter().map(|it| call(it, writer.parameters()))))
        });
        Ok(Program {
            entry: CLAIM.into(),
            functions: self.functions.take(),
            defaults: Vec::new(),
        })
    }

    fn define(&self, name: &str, body: impl FnOnce(&Writer) -> Expr) -> Function {
        let writer = Writer::new(self.parameters);
        let body = body(&writer);
        let function = writer.finish(name, body);
        self.functions.borrow_mut().push(function.clone());
        function
    }

    /// Without a port, both sides are upstream.
    fn run(&self, side: usize) -> &SideRun<'a> {
        &self.runs[side.min(self.runs.len() - 1)]
    }

    /// Translates the expression `text`, which the manifest has under `key`.
    fn condition(&self, name: &str, key: &str, text: &str) -> Result<Condition> {
        let writer = Writer::new(self.parameters);
        let mut statements = Vec::new();
        let mut given = Vec::new();
        if mentions(text, "input") {
            given.push(("input", expressions::input(&writer, self.pair, text)));
        }
        for (side, role) in ROLES.into_iter().enumerate() {
            if key == "assume" || !mentions(text, role) {
                continue;
            }
            let run = self.run(side);
            let result = writer.declare(role, run.function.result.clone());
            statements.push(Expr::assign(
                result,
                call(&run.function, writer.parameters()),
            ));
            let viewer = Viewer {
                writer: &writer,
                is_dynamic: run.side.language.quirks.is_dynamic,
                unreachable: &Expr::unit(),
            };
            given.push((
                role,
                expressions::outcome(viewer, run, &writer.read(result), text),
            ));
        }
        let names = Vec::from_iter(given.iter().map(|(name, value)| (*name, value.ty.clone())));
        let answer = match self.lower(text, &names)? {
            Ok(program) => {
                let program =
                    program.prefixed(&format!("{}{}.", name[..1].to_uppercase(), &name[1..]));
                let arguments = given.into_iter().map(|it| it.1).collect();
                let (answer, _) = catching(call(program.entry_function(), arguments), &program);
                self.add_expression(program, key);
                answer
            }
            Err(reason) => unknown(format!("{reason} in `{key}`"), &Type::Bool),
        };
        let function = writer.finish(name, sequence(statements, answer));
        self.functions.borrow_mut().push(function.clone());
        Ok(Condition { function })
    }

    /// The inner error is what is not modelled.
    fn lower(&self, text: &str, names: &[(&str, Type)]) -> Result<Result<Program, String>> {
        if let Some(attribute) = expressions::unmodelled_attribute(text) {
            return Ok(Err(format!("the `{attribute}` of a failure")));
        }
        let scripting = self.context.languages.scripting;
        let lowered = scripting.lower_expression(text, names, self.context, self.pair.folder())?;
        Ok(lowered.map_err(|it| it.reason).and_then(|program| {
            let wrong = |problem| format!("code that twinfuzz translates wrongly ({problem})");
            program.check().map_err(wrong).map(|()| program)
        }))
    }

    /// An expression has no file, so what is not modelled in it names its key.
    fn add_expression(&self, program: Program, key: &str) {
        for mut function in program.functions {
            function.file = None;
            function.body.visit_mut(&mut |expr| {
                expr.at = None;
                if let Node::Unknown(unknown) = &mut expr.node {
                    unknown.reason += &format!(" in `{key}`");
                }
            });
            self.functions.borrow_mut().push(function);
        }
    }

    fn outcomes_agree(&self, writer: &Writer) -> Expr {
        let result_of = |side: usize| call(&self.run(side).function, writer.parameters());
        writer.bind(ROLES[0], result_of(0), |upstream| {
            // Upstream must still run, as the claim is also that its model ends.
            if self.pair.port.is_none() {
                return Expr::bool(true);
            }
            writer.bind(ROLES[1], result_of(1), |port| {
                self.results_agree(writer, [&upstream, &port])
            })
        })
    }

    fn results_agree(&self, writer: &Writer, results: [&Expr; 2]) -> Expr {
        let compare = &self.pair.compare;
        let comparer = Comparer {
            writer,
            pair: self.pair,
            oracle: &Oracle::of(self.pair),
            texts: &self.texts(),
            is_stricter: &self.is_stricter,
            tolerance: Some(compare.floats).filter(|it| *it != Tolerance::default()),
            ignores_text: false,
            is_flipped: false,
        };
        let unordered = Unordered::of(&compare.unordered);
        let samplers = [comparer, comparer.flipped()].map(|it| Sampler::new(it.viewer()));
        let arguments_agree =
            || self.arguments_agree(comparer, results, unordered.field("changed"));
        self.run(0).split(results[0], &samplers[0], &|upstream| {
            self.run(1)
                .split(results[1], &samplers[1], &|port| match (&upstream, &port) {
                    (Ending::Returned(a), Ending::Returned(b)) => all_of([
                        comparer.agree(a, b, unordered.field("returned")),
                        arguments_agree(),
                    ]),
                    (Ending::Failed(a), Ending::Failed(b)) => {
                        let agree = comparer.failures_agree([(a, &samplers[0]), (b, &samplers[1])]);
                        // A call that panics does not hand its arguments back.
                        let are_errors = [a.kind, b.kind] == [FailureKind::Error; 2];
                        all_of([agree].into_iter().chain(are_errors.then(arguments_agree)))
                    }
                    _ => Expr::bool(false),
                })
        })
    }

    /// Each side took an argument in a type of its own, so two that do not agree count only if a
    /// side changed one.
    fn arguments_agree(
        &self,
        comparer: Comparer<'_>,
        results: [&Expr; 2],
        unordered: &Unordered,
    ) -> Expr {
        let writer = comparer.writer;
        let mut tests = Vec::new();
        for (at, name) in self.pair.parameters().iter().enumerate() {
            let last = [0, 1].map(|side| self.run(side).last_value(results[side], at));
            if !is_watched(self.pair, at) || last == [None, None] {
                continue;
            }
            let first = |side: usize| self.run(side).argument(writer, self.pair, at);
            let [a, b] = [0, 1].map(|side| last[side].clone().unwrap_or_else(|| first(side)));
            tests.push(writer.bind(name, a, |a| {
                writer.bind(name, b, |b| {
                    let agree = comparer.agree(&a, &b, unordered.field(name));
                    let is_omittable =
                        matches!(parameter_shapes(self.pair)[at], Shape::Omittable(_));
                    let has_order =
                        |it: &Type| matches!(it, Type::List(ListKind::Set | ListKind::Map, _));
                    if is_omittable || a.ty.contains(&has_order) || b.ty.contains(&has_order) {
                        self.is_stricter.set(true);
                    }
                    if comparer.is_direct(&a.ty, &b.ty) {
                        return agree;
                    }
                    let changeable = (0..2).filter_map(|side| Some((side, last[side].clone()?)));
                    let is_kept = |(side, last): (usize, Expr)| match last
                        .ty
                        .contains(&|it| matches!(it, Type::Opaque(_)))
                    {
                        true => Expr::bool(false),
                        false => Expr::test(Op::Same, [last, first(side)]),
                    };
                    any_of([agree, all_of(changeable.map(is_kept))])
                })
            }));
        }
        all_of(tests)
    }

    fn texts(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for function in self.runs.iter().flat_map(|run| &run.model().functions) {
            function.body.visit(&mut |expr| {
                if let Node::Literal(Literal::Text(text)) = &expr.node {
                    texts.push(text.clone());
                }
            });
        }
        texts.sort();
        texts.dedup();
        texts
    }
}

/// Whether a deviation holds, with none before it that raises.
fn excused(writer: &Writer, deviations: &[Condition]) -> Expr {
    let Some((first, later)) = deviations.split_first() else {
        return Expr::bool(false);
    };
    first.by_ending(writer, |holds| match holds {
        Some(holds) => any_of([holds, excused(writer, later)]),
        None => Expr::bool(false),
    })
}
