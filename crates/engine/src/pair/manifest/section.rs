//! The settings that a manifest gives for all its functions, or for one.

use super::document::{Node, Origin};
use super::inputs;
use super::inputs::InputRule;
use crate::pair::{Compare, Deviation, Segment, SolverSettings, Tolerance};
use num_bigint::{BigInt, Sign};
use num_traits::FromPrimitive;
use std::time::Duration;
use twinfuzz_base::error::Result;
use twinfuzz_side::worker::Limits;

pub(super) const KEYS: [&str; 7] = [
    "assume",
    "ensure",
    "inputs",
    "compare",
    "limits",
    "solver",
    "deviation",
];
const LONGEST_CALL: f64 = 86_400.0;

#[derive(Clone, Default)]
pub struct Section {
    pub assume: Option<String>,
    pub ensure: Option<String>,
    pub inputs: Vec<InputRule>,
    pub compare: Compare,
    /// Where `over = "reals"` stands.
    pub reals_origin: Option<Origin>,
    /// Where each of `compare.unordered` stands.
    pub unordered_origins: Vec<Origin>,
    pub limits: Limits,
    pub solver: SolverSettings,
    pub deviations: Vec<Deviation>,
}

impl Section {
    /// The text of its `assume`, its `ensure` and each `when`.
    pub fn expressions(&self) -> impl Iterator<Item = &String> {
        self.assume
            .iter()
            .chain(&self.ensure)
            .chain(self.deviations.iter().map(|deviation| &deviation.when))
    }

    /// Expressions and lists add to those that are there; single values replace theirs.
    pub(super) fn with(mut self, nodes: [Option<Node<'_>>; KEYS.len()]) -> Result<Self> {
        let [assume, ensure, inputs, compare, limits, solver, deviations] = nodes;
        for (expression, node) in [(&mut self.assume, assume), (&mut self.ensure, ensure)] {
            if let Some(added) = node.map(Node::words).transpose()? {
                *expression = Some(
                    expression
                        .take()
                        .map_or(added.clone(), |both| format!("({both}\n) and ({added}\n)")),
                );
            }
        }
        inputs
            .map(|node| inputs::read(node, &mut self.inputs))
            .transpose()?;
        compare.map(|node| self.read_compare(node)).transpose()?;
        limits.map(|node| self.read_limits(node)).transpose()?;
        solver.map(|node| self.read_solver(node)).transpose()?;
        for node in deviations.map(Node::items).unwrap_or_default() {
            let [Some(reason), Some(when)] = node.fields(["reason", "when"])? else {
                return Err(node.error("a [[deviation]] needs a `reason` and a `when`"));
            };
            self.deviations.push(Deviation {
                reason: reason.words()?,
                when: when.words()?,
            });
        }
        Ok(self)
    }

    fn read_compare(&mut self, node: Node<'_>) -> Result<()> {
        let [floats, errors, unordered] = node.fields(["floats", "errors", "unordered"])?;
        if let Some(floats) = floats {
            let [relative, absolute, over] = floats.fields(["relative", "absolute", "over"])?;
            let tolerance = |node: Option<Node<'_>>| match node {
                Some(node) if !(0.0..f64::INFINITY).contains(&node.number()?) => {
                    Err(node.expected("finite, 0 or more"))
                }
                _ => node.map_or(Ok(0.0), Node::number),
            };
            self.compare.floats = Tolerance {
                relative: tolerance(relative)?,
                absolute: tolerance(absolute)?,
            };
            if let Some(over) = over.filter(|over| over.value.as_str() != Some("reals")) {
                return Err(over.expected("\"reals\", or left out"));
            }
            self.compare.over_reals = over.is_some();
            self.reals_origin = over.map(Node::origin);
        }
        for entry in errors.map(Node::entries).transpose()?.unwrap_or_default() {
            // Outcomes carry no module or enum in front of the name.
            let bare = |name: &str| name.rsplit(['.', ':']).next().unwrap_or(name).to_owned();
            let partners = entry
                .list_of_words()?
                .iter()
                .map(|name| bare(name))
                .collect();
            self.compare.errors.insert(0, (bare(entry.key), partners));
        }
        for item in unordered.map(Node::items).unwrap_or_default() {
            let starts_well = |path: &Vec<Segment>| match path.as_slice() {
                [Segment::Name(start), rest @ ..] => {
                    start == "returned"
                        || start == "changed" && matches!(rest.first(), Some(Segment::Name(_)))
                }
                _ => false,
            };
            let text = item.words()?;
            let problem = format!(
                "`{text}` is no path such as `returned`, `returned[].tags` or `changed.PARAMETER`"
            );
            self.compare.unordered.push(
                Segment::path(&text)
                    .filter(starts_well)
                    .ok_or_else(|| item.error(problem))?,
            );
            self.unordered_origins.push(item.origin());
        }
        Ok(())
    }

    fn read_limits(&mut self, node: Node<'_>) -> Result<()> {
        let [seconds, memory] = node.fields(["seconds", "memory_mb"])?;
        if let Some(node) = seconds {
            let seconds =
                Some(node.number()?).filter(|seconds| (0.001..=LONGEST_CALL).contains(seconds));
            let seconds =
                seconds.ok_or_else(|| node.expected(&format!("from 0.001 to {LONGEST_CALL}")))?;
            self.limits.time = Duration::from_secs_f64(seconds);
        }
        if let Some(node) = memory {
            let megabytes = u32::try_from(node.count()?)
                .ok()
                .filter(|&megabytes| megabytes > 0);
            self.limits.memory_mb = megabytes
                .ok_or_else(|| node.expected(&format!("from 1 to {}", u32::MAX)))?
                .into();
        }
        Ok(())
    }

    fn read_solver(&mut self, node: Node<'_>) -> Result<()> {
        let [scale, variables] = node.fields(["scale", "variables"])?;
        if let Some(node) = scale {
            // As `1e14`, where the float is that number exactly.
            let whole = || {
                node.number()
                    .ok()
                    .filter(|scale| scale.fract() == 0.0 && *scale <= 1e22)
            };
            let scale = node.as_integer().or_else(|| BigInt::from_f64(whole()?));
            let scale = scale.filter(|scale| scale.sign() == Sign::Plus);
            self.solver.scale = Some(scale.ok_or_else(|| node.expected("a whole number above 0"))?);
        }
        variables.map_or(Ok(()), |variables| self.read_variables("", variables))
    }

    /// A dotted key without quotes makes nested tables.
    fn read_variables(&mut self, prefix: &str, table: Node<'_>) -> Result<()> {
        for entry in table.entries()? {
            let path = format!("{prefix}{}", entry.key);
            if entry.value.is_table() {
                self.read_variables(&format!("{path}."), entry)?;
            } else {
                self.solver.variables.retain(|(known, _)| *known != path);
                self.solver.variables.push((path, entry.words()?));
            }
        }
        Ok(())
    }
}
