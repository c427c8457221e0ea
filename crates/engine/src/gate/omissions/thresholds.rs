//! Finds the numbers and texts that upstream compares an input with, and that the port's type
//! cannot hold.
//!
//! Upstream has `quantity >= 1000` and the port takes a `u8`: no input of the domain can show that
//! the port lacks the rule. Upstream's operand log suggests such comparisons. Operands can be equal
//! to a part of the input by chance, so each number is then confirmed by experiments on upstream
//! alone.

use super::{AtHang, Omissions, Sample, observe, only};
use crate::gap::{Gap, GapKind};
use crate::gate::UPSTREAM;
use crate::oracle::PairExecutor;
use crate::pair::Pair;
use crate::search::parts::{self, Part, Path};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value, same_words};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::operands::{self, Operands, Relation};

/// How many samples run with the operand log on.
const MOST_TRACED: usize = 600;
/// Of one input, only this many parts are looked at.
const MOST_PARTS: usize = 64;
/// How many candidates are tested for each part of the input.
const MOST_EXPERIMENTS: usize = 12;
/// A number that the source does not have is a constant if this many inputs met it, and none met
/// another in its place.
const LEAST_SIGHTINGS: usize = 3;

/// One comparison, with both operands as values.
#[derive(Clone, PartialEq)]
pub(super) struct Comparison {
    site: u32,
    operands: [Value; 2],
    /// A compiler wrote it, and may have turned `x >= 1000` into `x > 999`.
    is_compiled: bool,
}

/// A comparison of a part of an input with a number outside the domain.
struct Candidate<'a> {
    input: &'a Value,
    path: Path,
    site: u32,
    /// The number as the operand log has it.
    logged: Value,
    /// The number as the source has it, if it does.
    written: Option<Value>,
    sightings: usize,
}

impl Candidate<'_> {
    fn number(&self) -> &Value {
        self.written.as_ref().unwrap_or(&self.logged)
    }

    /// Whether its site compared the number with one that is further from zero.
    fn is_reached_in(&self, log: &[u8]) -> bool {
        let mut at_site = comparisons(log);
        at_site.retain(|it| it.site == self.site && !it.is_compiled);
        partners(&at_site, &self.logged).any(|(_, other)| match (other, &self.logged) {
            (Value::Int(other), Value::Int(number)) if *number > 0 => other > number,
            (Value::Int(other), Value::Int(number)) => *number < 0 && other < number,
            _ => false,
        })
    }
}

/// What the operand logs of all the samples show about one part of the input, such as
/// `order.count`.
#[derive(Default)]
struct Sightings<'a> {
    candidates: Vec<Candidate<'a>>,
    /// For each site, how often it compared this part with anything.
    visits: BTreeMap<u32, usize>,
}

impl<'a> Sightings<'a> {
    fn add(&mut self, pair: &Pair, input: &'a Value, part: &Part<'_>, comparisons: &[Comparison]) {
        let mut met: Vec<_> = partners(comparisons, part.value).collect();
        met.dedup_by_key(|(comparison, number)| (comparison.site, *number));
        let sites: BTreeSet<_> = met.iter().map(|(comparison, _)| comparison.site).collect();
        for site in sites {
            *self.visits.entry(site).or_default() += 1;
        }
        let shape = parts::bare(part.shape, part.value);
        for (comparison, number) in met {
            let written = as_written(pair, number, comparison.is_compiled);
            if holds(shape, written.as_ref().unwrap_or(number)) {
                continue;
            }
            let mut known = self.candidates.iter_mut();
            match known.find(|it| it.site == comparison.site && it.logged == *number) {
                Some(candidate) => candidate.sightings += 1,
                None => self.candidates.push(Candidate {
                    input,
                    path: part.path.clone(),
                    site: comparison.site,
                    logged: number.clone(),
                    written,
                    sightings: 1,
                }),
            }
        }
    }

    /// The candidates that may be constants, those seen most often first.
    fn likeliest(mut self) -> Vec<Candidate<'a>> {
        self.candidates.retain(|it| {
            it.written.is_some() || it.sightings >= self.visits[&it.site].max(LEAST_SIGHTINGS)
        });
        self.candidates.sort_by_key(|it| Reverse(it.sightings));
        self.candidates.truncate(MOST_EXPERIMENTS);
        self.candidates
    }
}

pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    samples: &[Sample],
    found: &mut Omissions,
) -> Result<()> {
    let has_narrowed_part =
        |input: &&Value| parts_of(pair, input).any(|part| is_narrowed(pair, input, &part));
    let inputs: Vec<Value> = samples
        .iter()
        .map(|it| &it.input)
        .filter(has_narrowed_part)
        .take(MOST_TRACED)
        .cloned()
        .collect();
    let mut by_label = BTreeMap::<String, Sightings<'_>>::new();
    let mut logs = Vec::new();
    for (input, observed) in observe(executor, &inputs, logging_operands(), AtHang::Stop)? {
        let comparisons = comparisons(&observed.operands[UPSTREAM]);
        for part in parts_of(pair, input).filter(|part| is_narrowed(pair, input, part)) {
            let label = parts::label(&pair.domain, input, &part.path);
            if let Some(stand_ins) = stand_ins(pair, &part) {
                find_lacking_variants(pair, input, &label, stand_ins, &comparisons, found);
            } else {
                by_label
                    .entry(label)
                    .or_default()
                    .add(pair, input, &part, &comparisons);
            }
        }
        logs.push(observed.operands);
    }
    for (label, sightings) in by_label {
        for candidate in sightings.likeliest() {
            if compares_the_part(pair, executor, &candidate)?
                && is_constant(pair, executor, &candidate)?
                && !(is_computed(pair, executor, &candidate)?
                    && logs.iter().any(|it| candidate.is_reached_in(&it[UPSTREAM])))
            {
                found.add(narrowed_gap(&label, candidate.number()), &[candidate.input]);
                break;
            }
        }
    }
    Ok(())
}

/// The calls that run upstream alone, with its operand log on.
pub(super) fn logging_operands() -> [Option<Call>; 2] {
    let call = Call {
        trace: true,
        ..Call::default()
    };
    only(UPSTREAM, call)
}

pub(super) fn parts_of<'a>(pair: &'a Pair, input: &'a Value) -> impl Iterator<Item = Part<'a>> {
    parts::parts(&pair.domain, input)
        .into_iter()
        .take(MOST_PARTS)
}

/// Whether upstream takes more at this part than the domain has.
pub(super) fn is_narrowed(pair: &Pair, input: &Value, part: &Part<'_>) -> bool {
    let Some((wanted, _)) = parts::part(&pair.wider_domains.wanted, input, &part.path) else {
        return false;
    };
    match (
        parts::bare(part.shape, part.value),
        parts::bare(wanted, part.value),
    ) {
        (Shape::Int(ours), Shape::Int(wanted)) => ours != wanted,
        (Shape::Float(ours), Shape::Float(wanted)) => ours != wanted,
        _ => stand_ins(pair, part).is_some(),
    }
}

/// For a variant of the port's enum: what upstream gets for it, and what it gets for all the
/// variants.
fn stand_ins<'a>(pair: &'a Pair, part: &Part<'_>) -> Option<(&'a Value, Vec<&'a Value>)> {
    let (Shape::Enum(shape), Value::Variant(name, None)) =
        (parts::bare(part.shape, part.value), part.value)
    else {
        return None;
    };
    let all = &pair
        .wider_domains
        .stand_ins
        .iter()
        .find(|known| known.enum_name == shape.name)?
        .values;
    let (_, own) = all.iter().find(|(variant, _)| variant == name)?;
    Some((own, all.iter().map(|(_, value)| value).collect()))
}

/// Reads an operand log.
pub(super) fn comparisons(log: &[u8]) -> Vec<Comparison> {
    let mut all = Vec::new();
    for (site, operands) in operands::entries(log) {
        let mut add = |operands, is_compiled| {
            all.push(Comparison {
                site,
                operands,
                is_compiled,
            })
        };
        match operands {
            Operands::Integers {
                left,
                right,
                width: 0,
            } => add([left, right].map(Value::Int), false),
            Operands::Integers { left, right, width } => {
                // The log does not say whether they are signed, so both readings count: with the
                // sign bit of their `width` bytes extended, and as they are.
                let spare_bits = 128 - 8 * u32::from(width.min(16));
                add(
                    [left, right].map(|bits| Value::Int(bits << spare_bits >> spare_bits)),
                    true,
                );
                add([left, right].map(Value::Int), true);
            }
            Operands::Floats { left, right } => add([left, right].map(Value::Float), false),
            Operands::Strings {
                left,
                right,
                relation: Relation::Equal,
            } => {
                add(
                    [left, right]
                        .map(|text| Value::Text(String::from_utf8_lossy(text).into_owned())),
                    false,
                );
            }
            Operands::Strings { .. } => {}
        }
    }
    all
}

fn is_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(int), Value::Float(float)) | (Value::Float(float), Value::Int(int)) => {
            *int as f64 == *float
        }
        (Value::Bytes(bytes), Value::Text(text)) | (Value::Text(text), Value::Bytes(bytes)) => {
            bytes == text.as_bytes()
        }
        _ => a == b,
    }
}

/// What `subject` was compared with.
pub(super) fn partners<'a>(
    comparisons: &'a [Comparison],
    subject: &'a Value,
) -> impl Iterator<Item = (&'a Comparison, &'a Value)> {
    comparisons.iter().filter_map(move |comparison| {
        let position = comparison
            .operands
            .iter()
            .position(|operand| is_equal(operand, subject))?;
        Some((comparison, &comparison.operands[1 - position]))
    })
}

/// The literal of upstream's source that a logged operand comes from.
fn as_written(pair: &Pair, logged: &Value, is_compiled: bool) -> Option<Value> {
    let is_literal = |value: &Value| {
        pair.upstream
            .constants
            .iter()
            .any(|constant| is_equal(constant, value))
    };
    match *logged {
        Value::Int(number) => {
            let steps: &[i128] = if is_compiled { &[0, 1, -1] } else { &[0] };
            let near = steps.iter().map(|step| number.saturating_add(*step));
            // A minus sign is an operator, so the source may have only the magnitude.
            let is_written = |number: &i128| {
                is_literal(&Value::Int(*number)) || is_literal(&Value::Int(number.saturating_abs()))
            };
            near.filter(is_written)
                .min_by_key(|number| number.unsigned_abs())
                .map(Value::Int)
        }
        Value::Float(number) => {
            (is_literal(logged) || is_literal(&Value::Float(-number))).then(|| logged.clone())
        }
        _ => is_literal(logged).then(|| logged.clone()),
    }
}

/// Whether a number is within a shape's bounds. That a narrower float only rounds it does not
/// count.
fn holds(shape: &Shape, number: &Value) -> bool {
    match (shape, number) {
        (Shape::Int(range), Value::Int(number)) => range.contains(&(*number).into()),
        (Shape::Int(range), Value::Float(number)) => {
            !number.is_finite() || range.contains(&(*number as i128).into())
        }
        (Shape::Float(range), Value::Float(number)) => {
            !number.is_finite() || range.contains(range.round(*number))
        }
        (Shape::Float(range), Value::Int(number)) => range.contains(range.round(*number as f64)),
        _ => true,
    }
}

/// Runs upstream on `input`, and returns what it compared at `site`.
fn comparisons_at(
    executor: &mut PairExecutor,
    input: &Value,
    site: u32,
) -> Result<Vec<Comparison>> {
    let observed = executor.observe(std::slice::from_ref(input), logging_operands())?;
    let all = observed
        .iter()
        .flat_map(|observed| comparisons(&observed.operands[UPSTREAM]));
    Ok(all.filter(|comparison| comparison.site == site).collect())
}

/// The first experiment puts the number in place of the part. If the site does compare that part,
/// it then sees the number on both sides.
fn compares_the_part(
    pair: &Pair,
    executor: &mut PairExecutor,
    candidate: &Candidate<'_>,
) -> Result<bool> {
    let Candidate {
        input,
        path,
        site,
        logged,
        ..
    } = candidate;
    let number = match (parts::part(&pair.domain, input, path), candidate.number()) {
        (Some((_, Value::Int(_))), Value::Float(number)) => Value::Int(*number as i128),
        (Some((_, Value::Float(_))), Value::Int(number)) => Value::Float(*number as f64),
        (_, number) => number.clone(),
    };
    let beyond = parts::replaced(input, path, number.clone());
    // Upstream's own type, or the manifest, may rule the number out too.
    if !pair.wider_domains.wanted.contains(&beyond) {
        return Ok(false);
    }
    let meets = |comparisons: &[Comparison]| {
        partners(comparisons, &number).any(|(_, other)| is_equal(other, logged))
    };
    Ok(meets(&comparisons_at(executor, &beyond, *site)?)
        && !meets(&comparisons_at(executor, input, *site)?))
}

/// The second experiment changes each other number of the input a little. If the operand moves with
/// one of them, it is no constant.
fn is_constant(
    pair: &Pair,
    executor: &mut PairExecutor,
    candidate: &Candidate<'_>,
) -> Result<bool> {
    let Candidate {
        input,
        path,
        site,
        logged,
        ..
    } = candidate;
    let Some((_, subject)) = parts::part(&pair.domain, input, path) else {
        return Ok(false);
    };
    // A number that the source lacks may be another part, or come from one that is not looked at.
    let all = parts::parts(&pair.domain, input);
    let may_be_given = all.len() > MOST_PARTS || all.iter().any(|it| is_equal(it.value, logged));
    if may_be_given && candidate.written.is_none() {
        return Ok(false);
    }
    for moved in with_other_numbers_moved(pair, input, path) {
        let comparisons = comparisons_at(executor, &moved, *site)?;
        let met: Vec<&Value> = partners(&comparisons, subject)
            .map(|(_, number)| number)
            .collect();
        if !met.is_empty() && !met.contains(&logged) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The third experiment moves the other numbers too. If the site then runs and no longer sees the
/// part, it compares something like `a + b`, and met the part by chance. That excuses the candidate
/// only if some input of the domain passes the number there, and so tests the rule.
fn is_computed(
    pair: &Pair,
    executor: &mut PairExecutor,
    candidate: &Candidate<'_>,
) -> Result<bool> {
    let Some((_, subject)) = parts::part(&pair.domain, candidate.input, &candidate.path) else {
        return Ok(false);
    };
    for moved in with_other_numbers_moved(pair, candidate.input, &candidate.path) {
        let comparisons = comparisons_at(executor, &moved, candidate.site)?;
        if !comparisons.is_empty() && partners(&comparisons, subject).next().is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For each number of the input but that at `path`, the input with that number changed a little.
fn with_other_numbers_moved(pair: &Pair, input: &Value, path: &Path) -> Vec<Value> {
    let mut all = Vec::new();
    for other in parts_of(pair, input).filter(|other| other.path != *path) {
        let neighbours = match *other.value {
            Value::Int(number) => {
                [number.saturating_add(1), number.saturating_sub(1)].map(Value::Int)
            }
            Value::Float(number) => [number + 1.0, number / 2.0].map(Value::Float),
            _ => continue,
        };
        let mut moved = neighbours
            .into_iter()
            .map(|number| parts::replaced(input, &other.path, number));
        all.extend(moved.find(|moved| pair.domain.contains(moved)));
    }
    all
}

fn narrowed_gap(label: &str, number: &Value) -> Gap {
    let bound = if number.to_json().starts_with('-') {
        "min"
    } else {
        "max"
    };
    let message = format!(
        "Upstream compares `{label}` with {}, which the port's type cannot hold. So no input \
         shows whether the port has that rule. Give the port a wider type. If no caller goes that \
         far, bound the input in the pair's manifest:\n  [inputs]\n  {label:?} = {{ {bound} = … \
         }}",
        number.to_json()
    );
    Gap::omission(GapKind::Narrowed, label, message)
}

/// Upstream takes text or numbers for an enum of the port. Each that it tests for must be one of
/// the variants.
fn find_lacking_variants(
    pair: &Pair,
    input: &Value,
    label: &str,
    (own, all): (&Value, Vec<&Value>),
    comparisons: &[Comparison],
    found: &mut Omissions,
) {
    let is_variant = |value: &Value| {
        all.iter().any(|known| match (known, value) {
            (Value::Text(known), Value::Text(text)) => same_words(text, known),
            _ => is_equal(known, value),
        })
    };
    for (comparison, other) in partners(comparisons, own) {
        let Some(written) = as_written(pair, other, comparison.is_compiled) else {
            continue;
        };
        if is_variant(&written) || parts_of(pair, input).any(|part| is_equal(part.value, other)) {
            continue;
        }
        let shown = written.to_json();
        let message = format!(
            "Upstream compares `{label}` with {shown}, and the port's enum has no variant for \
             that, so it was never tried. Add one for it to the port."
        );
        let kind = if matches!(written, Value::Text(_)) {
            GapKind::Missing
        } else {
            GapKind::Narrowed
        };
        found.add(
            Gap::omission(
                kind,
                format!("{label}.{}", shown.trim_matches('"')),
                message,
            ),
            &[input],
        );
    }
}
