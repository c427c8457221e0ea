//! Builds the sides of a recipe and joins them into a [`Pair`].
//!
//! The mistakes in a manifest that only the signatures can show are found here too.

use super::builder::SideBuilder;
use super::built::Pair;
use super::declarations;
use super::domain::{Domain, DomainBuilder, PORT, TypedSide, UPSTREAM, glue, parameters};
use super::enum_values;
use super::manifest::Section;
use super::object;
use super::projection::Projection;
use super::settings::Segment;
use super::untyped::Untyped;
use crate::gap::Partial;
use std::path::Path;
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::{BuildContext, Instrumentation, Side, Target};
use twinfuzz_value::{Shape, same_name};
use twinfuzz_wire::call::Call;

/// All that the user said of one pair.
#[derive(Clone)]
pub(super) struct PairSpec {
    /// Upstream's, then the port's if there is one.
    pub builders: Vec<Arc<SideBuilder>>,
    /// Which of the builders' functions this pair is.
    pub function: usize,
    pub section: Section,
    pub untyped: Untyped,
}

impl PairSpec {
    pub fn assemble(
        &self,
        name: &str,
        family: &str,
        context: &BuildContext,
    ) -> Result<Partial<Pair>> {
        self.check_before_building(name, context)?;
        let sides = self.build_sides(context)?;
        self.check_common_rules(context)?;

        let mut gaps = Vec::new();
        let mut pair = match object::classes_of(&sides) {
            Some(classes) => object::assemble(self, &sides, classes, context)?.take(&mut gaps),
            None => self.of_functions(&sides, context)?.take(&mut gaps),
        };
        pair.name = name.to_owned();
        pair.family = family.to_owned();
        tracing::debug!(
            pair = name,
            domain = ?pair.domain_in_words(),
            watched_arguments = pair.watch.count_ones(),
            gaps = gaps.len(),
            "matched the signatures"
        );
        if pair.has_expressions() && self.scripted_target(context).is_none() {
            let scripting = context.languages.scripting;
            pair.expression_host = Some(scripting.worker(context, self.folder())?);
        }
        Ok(Partial::new(pair, gaps))
    }

    /// Whether its manifest or its two files have other members too.
    pub fn has_siblings(&self) -> bool {
        self.builders[0].functions.len() != 1
    }

    /// A class that is compared with a function stands for its constructor.
    fn of_functions(&self, sides: &[Side], context: &BuildContext) -> Result<Partial<Pair>> {
        let signatures = sides.iter().filter_map(|side| side.signature.as_ref());
        let mut classes = signatures.filter_map(|signature| signature.class.as_ref());
        if let Some(problem) = classes.find_map(|class| class.unusable_result.clone()) {
            return Err(Error::Signature(problem));
        }
        if self.section.methods.iter().any(|rule| !rule.is_common) {
            object::check_names(&self.section, &[])?;
        }
        let mut gaps = Vec::new();
        let pair = self
            .join(sides, &self.section, None, context)?
            .take(&mut gaps);
        gaps.extend(declarations::of_pair(&pair));
        self.check_unordered(&pair.domain, pair.watch)?;
        Ok(Partial::new(pair, gaps))
    }

    /// Matches the signatures of two functions, or of two methods that inputs call `method`.
    /// The pair has no name yet.
    pub fn join(
        &self,
        sides: &[Side],
        section: &Section,
        method: Option<&str>,
        context: &BuildContext,
    ) -> Result<Partial<Pair>> {
        let mut gaps = Vec::new();
        let typed = self.typed_sides(sides);
        let domain = self
            .domain(&typed, section, method, context)?
            .take(&mut gaps);
        let mut enum_conflicts = Vec::new();
        if let [upstream, port] = typed.as_slice() {
            let signatures = [upstream.signature, port.signature];
            let is_one_language = upstream.language == port.language;
            enum_conflicts =
                enum_values::conflicts(signatures, is_one_language, &domain.shape).take(&mut gaps);
        }
        let project = |side| projection(&domain.shape, side, &typed);
        let projections = [project(&sides[0])?, project(&sides[sides.len() - 1])?];
        let changeable = [0, 1].map(|at| {
            sides
                .get(at)
                .map_or(0, |side| changeable(&domain.shape, side))
        });
        let watch = changeable[0] & changeable[1];
        let pair = Pair {
            name: String::new(),
            family: String::new(),
            domain: domain.shape,
            upstream: sides[0].clone(),
            port: sides.get(1).cloned(),
            projections,
            wider_domains: domain.wider,
            enum_conflicts,
            changeable,
            watch,
            limits: section.limits,
            compare: section.compare.clone(),
            assume: section.assume.clone(),
            ensure: section.ensure.clone(),
            deviations: section.deviations.clone(),
            solver: section.solver.clone(),
            notes: domain.notes,
            expression_host: None,
            builders: self.builders.clone(),
            function: self.function,
            object: None,
        };
        Ok(Partial::new(pair, gaps))
    }

    pub fn build_sides(&self, context: &BuildContext) -> Result<Vec<Side>> {
        self.builders
            .iter()
            .map(|builder| builder.side(context, Instrumentation::Plain, self.function))
            .collect()
    }

    fn folder(&self) -> &Path {
        &self.builders[0].spec.target.folder
    }

    /// The first side that is in the language of the manifest's expressions.
    fn scripted_target(&self, context: &BuildContext) -> Option<&Target> {
        let language = context.languages.scripting.language();
        let mut targets = self.builders.iter().map(|builder| &builder.spec.target);
        targets.find(|target| target.language == language)
    }

    /// The sides that have a signature, which a command has not.
    fn typed_sides<'a>(&'a self, sides: &'a [Side]) -> Vec<TypedSide<'a>> {
        let mut typed = Vec::new();
        for ((side, builder), role) in sides.iter().zip(&self.builders).zip([UPSTREAM, PORT]) {
            if let Some(signature) = &side.signature {
                typed.push(TypedSide {
                    role,
                    language: side.language,
                    file: &builder.spec.file,
                    function: &builder.functions[self.function],
                    signature,
                    constants: &side.constants,
                });
            }
        }
        typed
    }

    fn domain(
        &self,
        sides: &[TypedSide<'_>],
        section: &Section,
        method: Option<&str>,
        context: &BuildContext,
    ) -> Result<Partial<Domain>> {
        let scripting = context.languages.scripting;
        let scope = self.scripted_target(context);
        let builder = DomainBuilder {
            sides,
            rules: &section.inputs,
            finite: section.compare.over_reals,
            is_read: &|name| section.expressions_mention(name),
            shape_of: &|annotation| scripting.shape_of(annotation, context, self.folder(), scope),
            type_of_untyped: &|name, declared| {
                self.untyped.type_of(method, name, declared, scripting)
            },
        };
        builder.build()
    }

    fn check_before_building(&self, name: &str, context: &BuildContext) -> Result<()> {
        if self.builders.len() == 1 && self.section.ensure.is_none() {
            return Err(Error::Usage(format!(
                "{name} has neither a `port` nor an `ensure`: give it one"
            )));
        }
        if let Some(line) = &self.section.reals_line
            && self.scripted_target(context).is_none()
        {
            let language = context.languages.scripting.language().name;
            return Err(line.error(format!(
                "`over = \"reals\"` needs a {language} side, whose comparisons tell rounding from \
                 a mistake"
            )));
        }
        Ok(())
    }

    /// A rule for all the functions of a manifest must fit at least one.
    fn check_common_rules(&self, context: &BuildContext) -> Result<()> {
        let rules = self.section.inputs.iter().filter(|rule| rule.is_common);
        let rules: Vec<_> = rules.collect();
        let has_methods = self.section.methods.iter().any(|rule| rule.is_common);
        if rules.is_empty() && !has_methods {
            return Ok(());
        }
        let upstream = &self.builders[0];
        let mut names = Vec::new();
        let mut classes = Vec::new();
        for function in 0..upstream.functions.len() {
            // The rule may be for a function that cannot be built, which has an error of its own.
            let Ok(side) = upstream.side(context, Instrumentation::Plain, function) else {
                return Ok(());
            };
            if let Some(signature) = side.signature {
                names.extend(signature.parameters.into_iter().map(|it| it.name));
                classes.extend(signature.class);
            }
        }
        names.extend(classes.iter().flat_map(object::path_starts));
        object::check_names(&self.section, &Vec::from_iter(&classes))?;
        names.sort();
        names.dedup();
        for rule in rules {
            if !names.iter().any(|name| rule.is_for(name)) {
                let hint = suggestion(&rule.name, &names);
                return Err(rule.error(format!("no function has such a parameter{hint}")));
            }
        }
        Ok(())
    }

    /// An `unordered` path into `changed` must name an argument that is compared.
    fn check_unordered(&self, domain: &Shape, watch: u64) -> Result<()> {
        // With several functions, the path may be meant for another.
        if self.has_siblings() {
            return Ok(());
        }
        let watched: Vec<_> = Call::watched(watch, parameters::names(domain))
            .map(|(_, name)| name)
            .collect();
        let paths = &self.section.compare.unordered;
        for (path, line) in paths.iter().zip(&self.section.unordered_lines) {
            if !Segment::is_in_outcome(path) {
                let problem = "only a path for two classes can start with the name of a method";
                return Err(line.error(problem));
            }
            if let [Segment::Name(start), Segment::Name(name), ..] = path.as_slice()
                && start == "changed"
                && !watched.iter().any(|known| same_name(known, name))
            {
                let hint = suggestion(name, &watched);
                return Err(line.error(format!(
                    "`{name}` is no argument that both sides can change{hint}"
                )));
            }
        }
        Ok(())
    }
}

/// How `side` gets the inputs of `domain`. `typed` is for the error's advice.
fn projection(domain: &Shape, side: &Side, typed: &[TypedSide<'_>]) -> Result<Projection> {
    let Some(signature) = &side.signature else {
        return Ok(Projection::self_describing(domain));
    };
    Projection::onto(domain, signature).ok_or_else(|| {
        let problem = "a type in [inputs], or one side's, cannot be given to both".to_owned();
        glue::for_mismatch([typed[0], typed[typed.len() - 1]], problem)
    })
}

/// A bit for each parameter that the side can change. A command may change any.
fn changeable(domain: &Shape, side: &Side) -> u64 {
    let Shape::Record(_, shapes) = domain else {
        return 0;
    };
    let can_change = |&(at, shape): &(usize, &Shape)| {
        side.signature
            .as_ref()
            .is_none_or(|signature| parameters::can_change(side.language, signature, at, shape))
    };
    Call::watched(u64::MAX, shapes)
        .filter(can_change)
        .map(|(at, _)| 1 << at)
        .sum()
}
