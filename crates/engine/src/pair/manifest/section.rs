//! The settings that a manifest gives for all its functions, or for one.

use super::document::{ManifestLine, Node};
use super::inputs::{self, InputRule};
use crate::pair::settings::{Compare, Deviation, Segment, SolverSettings, Tolerance};
use num_bigint::{BigInt, Sign};
use num_traits::FromPrimitive;
use std::time::Duration;
use twinfuzz_base::error::Result;
use twinfuzz_side::worker::Limits;

pub(super) const KEYS: [&str; 9] = [
    "assume",
    "ensure",
    "inputs",
    "compare",
    "limits",
    "solver",
    "deviation",
    "methods",
    "success",
];
/// The bounds of `[limits] seconds`.
const SHORTEST_CALL: f64 = 0.001;
const LONGEST_CALL: f64 = 86_400.0;
/// The largest power of ten that a float holds exactly.
const LARGEST_FLOAT_SCALE: f64 = 1e22;

#[derive(Clone, Default)]
pub struct Section {
    pub assume: Option<String>,
    pub ensure: Option<String>,
    pub inputs: Vec<InputRule>,
    pub compare: Compare,
    /// Where `over = "reals"` stands.
    pub reals_line: Option<ManifestLine>,
    /// Where each of `compare.unordered` stands.
    pub unordered_lines: Vec<ManifestLine>,
    pub limits: Limits,
    pub solver: SolverSettings,
    pub deviations: Vec<Deviation>,
    pub methods: Vec<MethodRule>,
    /// The statuses and conditions that mean success, where a side returns a status.
    pub success: Option<(Vec<String>, ManifestLine)>,
}

/// Reads a `success`, which is a status, a condition as text, or a list of those.
pub(super) fn read_success(node: Node<'_>) -> Result<Vec<String>> {
    let expected = "a status such as 1, true or \"OK\", a condition such as \">= 0\", or a list";
    let read = |item: Node<'_>| match (item.as_integer(), item.value.as_bool()) {
        (Some(number), _) => Ok(number.to_string()),
        (_, Some(flag)) => Ok(if flag { "!= 0" } else { "0" }.to_owned()),
        _ => item.words().map_err(|_| node.expected(expected)),
    };
    let items = node.items();
    if items.is_empty() {
        return Err(node.expected(expected));
    }
    items.into_iter().map(read).collect()
}

/// One line of `[methods]`.
#[derive(Clone)]
pub struct MethodRule {
    pub line: ManifestLine,
    /// Upstream's name for the method.
    pub name: String,
    /// The port's name for it, or `None` if it is left out.
    pub partner: Option<String>,
    /// Whether it is for every class of the manifest that has such a method.
    pub is_common: bool,
}

impl Section {
    /// Whether its `assume`, its `ensure` or a `when` has `name` as a word.
    pub fn expressions_mention(&self, name: &str) -> bool {
        let conditions = self.deviations.iter().map(|deviation| &deviation.when);
        let expressions = self.assume.iter().chain(&self.ensure).chain(conditions);
        let ends_word = |c: char| !c.is_alphanumeric() && c != '_';
        expressions
            .flat_map(|text| text.split(ends_word))
            .any(|word| word == name)
    }

    /// Adds the values of [`KEYS`]. Expressions and lists add to those that are there, and single
    /// values replace theirs.
    pub(super) fn with(mut self, nodes: [Option<Node<'_>>; KEYS.len()]) -> Result<Self> {
        let [
            assume,
            ensure,
            inputs,
            compare,
            limits,
            solver,
            deviations,
            methods,
            success,
        ] = nodes;
        if let Some(node) = success {
            self.success = Some((read_success(node)?, node.line()));
        }
        for (expression, node) in [(&mut self.assume, assume), (&mut self.ensure, ensure)] {
            let Some(node) = node else { continue };
            let added = node.words()?;
            // Each line break ends a comment that the expression may end in.
            *expression = Some(match expression.take() {
                Some(earlier) => format!("({earlier}\n) and ({added}\n)"),
                None => added,
            });
        }
        if let Some(node) = inputs {
            inputs::read(node, &mut self.inputs)?;
        }
        if let Some(node) = compare {
            self.read_compare(node)?;
        }
        if let Some(node) = limits {
            self.read_limits(node)?;
        }
        if let Some(node) = solver {
            self.read_solver(node)?;
        }
        if let Some(node) = methods {
            self.read_methods(node)?;
        }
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

    fn read_methods(&mut self, node: Node<'_>) -> Result<()> {
        for entry in node.entries()? {
            let partner = match entry.value.as_bool() {
                Some(false) => None,
                _ if entry.value.is_str() => Some(entry.words()?),
                _ => return Err(entry.expected("the port's name for the method, or false")),
            };
            self.methods.retain(|earlier| earlier.name != entry.key);
            self.methods.push(MethodRule {
                line: entry.line(),
                name: entry.key.to_owned(),
                partner,
                is_common: false,
            });
        }
        Ok(())
    }

    fn read_compare(&mut self, node: Node<'_>) -> Result<()> {
        let [floats, errors, unordered] = node.fields(["floats", "errors", "unordered"])?;
        if let Some(node) = floats {
            self.read_floats(node)?;
        }
        if let Some(node) = errors {
            self.read_errors(node)?;
        }
        if let Some(node) = unordered {
            self.read_unordered(node)?;
        }
        Ok(())
    }

    fn read_floats(&mut self, node: Node<'_>) -> Result<()> {
        let [relative, absolute, over] = node.fields(["relative", "absolute", "over"])?;
        let tolerance = |node: Option<Node<'_>>| {
            let Some(node) = node else { return Ok(0.0) };
            let number = node.number()?;
            if !(0.0..f64::INFINITY).contains(&number) {
                return Err(node.expected("finite, 0 or more"));
            }
            Ok(number)
        };
        self.compare.floats = Tolerance {
            relative: tolerance(relative)?,
            absolute: tolerance(absolute)?,
        };
        if let Some(over) = over
            && over.value.as_str() != Some("reals")
        {
            return Err(over.expected("\"reals\", or left out"));
        }
        self.compare.over_reals = over.is_some();
        self.reals_line = over.map(Node::line);
        Ok(())
    }

    fn read_errors(&mut self, node: Node<'_>) -> Result<()> {
        // Outcomes carry no module or enum in front of the name.
        let bare = |name: &str| name.rsplit(['.', ':']).next().unwrap_or(name).to_owned();
        for entry in node.entries()? {
            let partners = entry.list_of_words()?;
            let partners = partners.iter().map(|name| bare(name)).collect();
            // The oracle takes the first that fits, so a function's own goes before a common one.
            self.compare.errors.insert(0, (bare(entry.key), partners));
        }
        Ok(())
    }

    fn read_unordered(&mut self, node: Node<'_>) -> Result<()> {
        for item in node.items() {
            let text = item.words()?;
            let path = Segment::path(&text).unwrap_or_default();
            let after_method = path.get(1..).unwrap_or_default();
            if !Segment::is_in_outcome(&path) && !Segment::is_in_outcome(after_method) {
                return Err(item.error(format!(
                    "`{text}` is no path such as `returned`, `returned[].tags` or \
                     `changed.PARAMETER`"
                )));
            }
            self.compare.unordered.push(path);
            self.unordered_lines.push(item.line());
        }
        Ok(())
    }

    fn read_limits(&mut self, node: Node<'_>) -> Result<()> {
        let [seconds, memory] = node.fields(["seconds", "memory_mb"])?;
        if let Some(node) = seconds {
            let seconds = node.number()?;
            if !(SHORTEST_CALL..=LONGEST_CALL).contains(&seconds) {
                return Err(node.expected(&format!("from {SHORTEST_CALL} to {LONGEST_CALL}")));
            }
            self.limits.time = Duration::from_secs_f64(seconds);
        }
        if let Some(node) = memory {
            let Ok(megabytes @ 1..) = u32::try_from(node.count()?) else {
                return Err(node.expected(&format!("from 1 to {}", u32::MAX)));
            };
            self.limits.memory_mb = megabytes.into();
        }
        Ok(())
    }

    fn read_solver(&mut self, node: Node<'_>) -> Result<()> {
        let [scale, variables] = node.fields(["scale", "variables"])?;
        if let Some(node) = scale {
            // A float such as `1e14` will do, where it is that number exactly.
            let whole = || {
                node.number()
                    .ok()
                    .filter(|scale| scale.fract() == 0.0 && *scale <= LARGEST_FLOAT_SCALE)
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
