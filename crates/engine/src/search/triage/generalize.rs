//! Learns the predicate of a minimal difference, by changing its input and seeing if it still
//! shows.
//!
//! It tries other values for each parameter, other chars for each char of a text, and at last
//! random mutations, whose edges tell which the cause needs.

use super::buckets::Buckets;
use super::candidates::Candidate;
use super::classes::{self, CharClass, is_rare};
use super::effect::Effect;
use super::experiments::run_until_hang;
use super::predicate::{
    FreePart, NeededPart, Predicate, TextPattern, longest_numeral, longest_sequence,
};
use super::trace::edges;
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::search::corpus::{Corpus, EntryClass};
use crate::search::generate::Generator;
use crate::search::mutators::{SpliceSources, havoc};
use crate::search::parts::{self, Part, Path};
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// The shrinker turns each char that does not matter into this one.
const FILLER: char = 'a';
/// A text with more chars than this that matter is in some format, and has no few special chars.
const MOST_SPECIAL_CHARS: usize = 4;
/// A list or text that could not be shrunk below this length is itself what sets the cause off.
const LONG_LIST: usize = 16;
const LONG_TEXT: usize = 64;
/// A numeral with this many digits is at the limit of some integer type.
const LONG_NUMERAL: usize = 10;
const MAX_PARTS: usize = 64;
/// Other values for a parameter come from this many entries of the corpus, and as many new inputs.
const SAMPLE_INPUTS: usize = 30;
/// A part is free if a larger percentage of other values show the cause than for the part with the
/// smallest, but that threshold stays within these bounds.
const LEAST_FREE_PERCENT: usize = 33;
const MOST_FREE_PERCENT: usize = 95;
/// The mutated copies may take this effort, within these bounds on their number.
const VARIATION_EFFORT: u64 = 2_000_000;
const VARIATION_OVERHEAD: u64 = 100;
const FEWEST_VARIATIONS: usize = 30;
const MOST_VARIATIONS: usize = 600;
/// An edge is needed if it rules out more than one in this many of the runs that agree.
const TELLING_SHARE: usize = 8;
/// This many results with equally many parts are taken to be tuples or records.
const RESULTS_FOR_FIXED_FIELDS: usize = 20;

pub struct Generalizer<'a> {
    pub executor: &'a mut PairExecutor,
    pub options: RunOptions,
    pub generator: &'a mut Generator,
    pub corpus: &'a Corpus,
    pub buckets: &'a Buckets,
    pub minimal: &'a Candidate,
    /// It starts as the widest one, and each experiment narrows it.
    pub predicate: Predicate,
}

/// What other values did in place of one parameter or field.
struct Sensitivity {
    /// The percentage of them with which the difference still showed.
    percent: usize,
    part: FreePart,
}

impl Generalizer<'_> {
    pub fn learn(mut self) -> Result<Predicate> {
        let input = &self.minimal.input;
        let domain = self.generator.domain.clone();
        let parts = parts::parts(&domain, input);
        let is_long = |part: &Part<'_>| match part.value {
            Value::Text(text) => text.len() >= LONG_TEXT,
            value => parts::child_count(value) >= LONG_LIST,
        };
        if parts.iter().any(is_long) {
            self.predicate.least_length = longest_sequence(input);
            return Ok(self.predicate);
        }
        let digits = longest_numeral(input);
        if digits >= LONG_NUMERAL && self.is_unusual(|other| longest_numeral(other) >= digits) {
            self.predicate.least_digits = digits;
            return Ok(self.predicate);
        }
        self.learn_parameters(&domain, &parts)?;
        self.learn_texts(&parts)?;
        // A special char does its harm along many paths, so no edge is needed.
        if !self.predicate.has_special_chars {
            self.learn_trace(&domain)?;
        }
        Ok(self.predicate)
    }

    /// Whether a trial differs in the same way as the minimal input, and by no known cause.
    fn shows(&self, input: &Value, trial: &Trial) -> bool {
        self.predicate.trace.kind.is_kind_of(trial)
            && self.buckets.explaining(input, trial).is_none()
    }

    /// Finds which parameters, and which of their fields, are needed and which are free.
    fn learn_parameters(&mut self, domain: &Shape, parts: &[Part<'_>]) -> Result<()> {
        let input = &self.minimal.input;
        let mut samples: Vec<Value> = self
            .corpus
            .valid_inputs()
            .take(SAMPLE_INPUTS)
            .cloned()
            .collect();
        samples.extend((0..SAMPLE_INPUTS).map(|_| self.generator.fresh()));
        let has_fields = |path: &[usize]| {
            matches!(
                parts::part(domain, input, path),
                Some((Shape::Record(..) | Shape::Tuple(_), _))
            )
        };
        let mut sensitivities = Vec::new();
        for part in parts {
            let is_in_every_input =
                (0..part.path.len()).all(|depth| has_fields(&part.path[..depth]));
            if is_in_every_input && !has_fields(&part.path) {
                sensitivities.push(self.try_other_values(domain, part, &samples)?);
            }
        }
        // Even where many values of each part show it, the part with the fewest is what matters.
        let least = sensitivities
            .iter()
            .map(|found| found.percent)
            .min()
            .unwrap_or_default();
        let threshold = least.clamp(LEAST_FREE_PERCENT, MOST_FREE_PERCENT);
        sensitivities.retain(|found| found.percent > threshold);
        self.predicate.free = sensitivities.into_iter().map(|found| found.part).collect();
        Ok(())
    }

    /// Gives `part` its simplest value and those that it has in `samples`. It is noted as needed if
    /// the simplest hides the difference.
    fn try_other_values(
        &mut self,
        domain: &Shape,
        part: &Part<'_>,
        samples: &[Value],
    ) -> Result<Sensitivity> {
        let simplest = part.shape.simplest();
        let sampled = samples
            .iter()
            .filter_map(|sample| Some(parts::part(domain, sample, &part.path)?.1));
        let mut seen = FxHashSet::from_iter([part.value]);
        let others: Vec<&Value> = simplest
            .iter()
            .chain(sampled)
            .filter(|other| seen.insert(other))
            .collect();
        let with =
            |&other: &&Value| parts::replaced(&self.minimal.input, &part.path, other.clone());
        let inputs: Vec<Value> = others.iter().map(with).collect();
        let options = RunOptions {
            stop_at_hang: true,
            ..self.options
        };
        let results = self.executor.run(&inputs, &options)?;

        let mut values = vec![part.value.clone()];
        for trial in &results.trials {
            if self.predicate.trace.kind.is_kind_of(trial) {
                values.push(others[trial.index].clone());
            }
        }
        // Where both sides refuse a value, the mistake had no chance to show.
        let had_a_chance = |judgement: &&Judgement| {
            !matches!(judgement, Judgement::BothFailed | Judgement::OutOfDomain)
        };
        let chances = results.judgements.iter().filter(had_a_chance).count();
        let path = part.path.clone();
        // A text is never needed as such. Its chars may be in any text, so patterns stand for them.
        if let Some(simplest) = simplest
            && !values.contains(&simplest)
            && !matches!(simplest, Value::Text(_))
        {
            self.predicate.needed.push(NeededPart {
                path: path.clone(),
                simplest,
            });
        }
        Ok(Sensitivity {
            percent: 100 * (values.len() - 1) / chances.max(1),
            part: FreePart { path, values },
        })
    }

    /// Finds a pattern for each text, or that it must be empty.
    fn learn_texts(&mut self, parts: &[Part<'_>]) -> Result<()> {
        let mut needs_chars = false;
        // Beside a rare char, letters, digits and other texts only make the input well-formed.
        let has_rare = parts::any_text(&self.minimal.input, &mut |text| text.contains(is_rare));
        for Part { path, value, .. } in parts.iter().take(MAX_PARTS) {
            let Value::Text(text) = value else {
                continue;
            };
            if text.is_empty() {
                let is_argument = path.len() == 1;
                let filled = parts::replaced(&self.minimal.input, path, Value::Text(FILLER.into()));
                if is_argument && self.try_each(&[filled])?[0].is_none() {
                    self.predicate.empty_texts.push(path.clone());
                }
            } else if has_rare && !text.contains(is_rare) {
                continue;
            } else if !has_rare && text.replace(FILLER, "").chars().count() > MOST_SPECIAL_CHARS {
                let pattern = self.format_pattern(text)?;
                self.predicate.patterns.push(pattern);
            } else {
                let pattern = self.pattern(path, text)?;
                needs_chars |= !pattern.classes.is_empty();
                self.predicate.patterns.push(pattern);
            }
        }
        // A few rare chars are the cause wherever they stand. A broad class may hold such a few.
        let narrow = self.predicate.rare_classes().find(|class| !class.is_broad);
        if let Some(class) = narrow.cloned() {
            self.predicate.patterns = vec![TextPattern::new("", vec![class])];
        }
        self.predicate.has_special_chars =
            needs_chars && self.is_unusual(|input| self.predicate.admits(input));
        Ok(())
    }

    /// Whether at most half of the inputs on which the sides agree on a value pass `test`.
    fn is_unusual(&self, test: impl Fn(&Value) -> bool) -> bool {
        let passing = self.corpus.valid_inputs().filter(|input| test(input));
        2 * passing.count() <= self.corpus.valid_inputs().count()
    }

    /// The signs of a text in some format, and those of its first letters that are keywords.
    fn format_pattern(&mut self, text: &str) -> Result<TextPattern> {
        let mut classes = Vec::new();
        let mut letters = 0;
        for c in text.chars().filter(|&c| c != FILLER) {
            if c.is_ascii_punctuation() {
                classes.push(CharClass::new(c, &[]));
            } else if c.is_ascii_alphabetic() && letters < MOST_SPECIAL_CHARS {
                letters += 1;
                classes.extend(self.class(c)?);
            }
        }
        Ok(TextPattern::new(text, classes))
    }

    fn pattern(&mut self, path: &Path, text: &str) -> Result<TextPattern> {
        let mut pattern = TextPattern::new(text, Vec::new());
        let has_rare = text.contains(is_rare);
        let matters = |c: char| c != FILLER && !(has_rare && c.is_ascii_alphanumeric());
        for (at, c) in text.char_indices().filter(|&(_, c)| matters(c)) {
            let Some(class) = self.class(c)? else {
                continue;
            };
            pattern.classes.push(class);
            if at == 0 {
                pattern.at_start = !self.is_alike_with(path, format!("{FILLER}{text}"))?;
            }
            if at + c.len_utf8() == text.len() {
                pattern.at_end = !self.is_alike_with(path, format!("{text}{FILLER}"))?;
            }
        }
        Ok(pattern)
    }

    /// The chars that can take the place of `own`, wherever the input has it. `None` for a letter
    /// that is only there to differ from its neighbours, so that most others would do.
    fn class(&mut self, own: char) -> Result<Option<CharClass>> {
        let others = classes::samples(own);
        let renamed = |new: &char| {
            parts::with_texts(&self.minimal.input, &|it| it.replace(own, &new.to_string()))
        };
        let trials = self.try_each(&Vec::from_iter(others.iter().map(renamed)))?;
        let showing = others.iter().zip(&trials).filter(|(_, it)| it.is_some());
        let letters = showing.filter(|(c, _)| c.is_ascii_lowercase()).count();
        if own.is_ascii_lowercase() && 2 * letters > ('a'..='z').count() {
            return Ok(None);
        }
        // Visible chars are syntax, so another that takes other edges has another meaning.
        let is_alike = |c: char, trial: Trial| {
            edges(&trial) == self.predicate.trace.edges
                || (own.is_ascii_digit() && c.is_ascii_digit())
                || (!own.is_ascii_graphic() && self.has_the_effect(&trial))
        };
        let verdict = |(c, trial): (char, Option<_>)| (c, trial.is_some_and(|it| is_alike(c, it)));
        let tried = Vec::from_iter(others.into_iter().zip(trials).map(verdict));
        Ok(Some(CharClass::new(own, &tried)))
    }

    fn has_the_effect(&self, trial: &Trial) -> bool {
        Effect::of(trial) == Effect::of(&self.minimal.trial)
    }

    /// For each of `inputs`, its trial if it differs in the same way as the minimal input.
    fn try_each(&mut self, inputs: &[Value]) -> Result<Vec<Option<Trial>>> {
        let mut results = vec![None; inputs.len()];
        let (indices, members): (Vec<usize>, Vec<Value>) = (inputs.iter().cloned().enumerate())
            .filter(|(_, input)| self.generator.domain.contains(input))
            .unzip();
        for trial in run_until_hang(self.executor, &members, &self.options)? {
            if self.predicate.trace.kind.is_kind_of(&trial) {
                let at = indices[trial.index];
                results[at] = Some(trial);
            }
        }
        Ok(results)
    }

    fn is_alike_with(&mut self, path: &Path, text: String) -> Result<bool> {
        let input = parts::replaced(&self.minimal.input, path, Value::Text(text));
        let trial = self.try_each(&[input])?.pop().flatten();
        Ok(trial.is_some_and(|trial| self.has_the_effect(&trial)))
    }

    /// Finds the edges that the cause needs, and the fields of the result that it spoils.
    fn learn_trace(&mut self, domain: &Shape) -> Result<()> {
        let variations = self.variations(domain);
        let options = RunOptions {
            report_all: true,
            ..self.options
        };
        let trials = run_until_hang(self.executor, &variations, &options)?;
        let shared = self.shared_edges(&variations, &trials);
        self.predicate.needed_edges = telling_edges(&shared, self.agreeing_runs(&trials));
        if has_fixed_fields(&trials) {
            self.predicate.fields = self.predicate.trace.unequal_fields;
        }
        Ok(())
    }

    /// Mutated copies of the minimal input that the predicate admits, with no special chars of
    /// their own.
    fn variations(&mut self, domain: &Shape) -> Vec<Value> {
        let parent = &self.minimal.input;
        let is_plain = |c: char| {
            c.is_ascii_alphanumeric() || parts::any_text(parent, &mut |text| text.contains(c))
        };
        let made_plain = |text: &str| {
            text.chars()
                .map(|c| if is_plain(c) { c } else { FILLER })
                .collect()
        };
        let affordable = VARIATION_EFFORT / (VARIATION_OVERHEAD + self.minimal.trial.work);
        let mut variations = Vec::new();
        let mut child = Value::Null;
        for _ in 0..(affordable as usize).clamp(FEWEST_VARIATIONS, MOST_VARIATIONS) {
            let other = self
                .corpus
                .any(&mut self.generator.rng)
                .map_or(parent, |entry| &entry.input);
            havoc(
                self.generator,
                domain,
                SpliceSources::new(parent, other),
                &mut child,
            );
            variations.push(parts::with_texts(&child, &made_plain));
        }
        variations.retain(|input| domain.contains(input) && self.predicate.admits(input));
        variations
    }

    /// The edges of the minimal input that every variation which shows the difference takes too.
    fn shared_edges(&self, variations: &[Value], trials: &[Trial]) -> Vec<u32> {
        let own = &self.predicate.trace;
        // A variation that goes where nothing has agreed may have met another cause.
        let is_foreign = |&edge: &u32| {
            let counts = self.corpus.counts(edge);
            counts.valid + counts.invalid == 0 && !own.reaches(edge)
        };
        let mut shared = own.edges.clone();
        for trial in trials
            .iter()
            .filter(|trial| self.shows(&variations[trial.index], trial))
        {
            let reached = edges(trial);
            if !reached.iter().any(is_foreign) {
                shared.retain(|edge| reached.binary_search(edge).is_ok());
            }
        }
        shared
    }

    /// The sorted edges of each run that agreed, among `trials` and in the corpus.
    fn agreeing_runs(&self, trials: &[Trial]) -> Vec<Vec<u32>> {
        let mut runs: Vec<Vec<u32>> = trials
            .iter()
            .filter(|trial| trial.judgement.is_agreement())
            .map(edges)
            .collect();
        let entries = self
            .corpus
            .entries()
            .iter()
            .filter(|entry| matches!(entry.class, EntryClass::Valid | EntryClass::Invalid));
        for entry in entries.take(MOST_VARIATIONS) {
            let mut edges: Vec<u32> = entry
                .features
                .iter()
                .map(|feature| feature.edge())
                .collect();
            edges.sort_unstable();
            runs.push(edges);
        }
        runs
    }
}

/// A few of the `shared` edges that rule out most of the `agreeing` runs, chosen greedily.
fn telling_edges(shared: &[u32], mut agreeing: Vec<Vec<u32>>) -> Vec<u32> {
    let too_few = agreeing.len() / TELLING_SHARE;
    let mut telling = Vec::new();
    loop {
        let ruled_out = |edge: &u32| {
            agreeing
                .iter()
                .filter(|run| run.binary_search(edge).is_err())
                .count()
        };
        match shared.iter().map(|edge| (ruled_out(edge), *edge)).max() {
            Some((count, edge)) if count > too_few => {
                agreeing.retain(|run| run.binary_search(&edge).is_ok());
                telling.push(edge);
            }
            _ => return telling,
        }
    }
}

/// Whether upstream's results seem to be tuples or records, since all have equally many parts.
fn has_fixed_fields(trials: &[Trial]) -> bool {
    let results = trials
        .iter()
        .filter_map(|trial| trial.outcomes.as_ref()?[0].result.as_ref().ok());
    let counts: Vec<usize> = results.map(parts::child_count).collect();
    counts.len() >= RESULTS_FOR_FIXED_FIELDS && counts.iter().all(|&count| count == counts[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_edges_that_rule_out_further_agreeing_runs_are_needed() {
        // Every run takes edge 1, and edge 2 rules out nothing that edge 3 does not.
        let agreeing = vec![vec![1], vec![1, 2], vec![1, 2, 4], vec![1, 2, 3]];
        assert_eq!(telling_edges(&[1, 2, 3], agreeing), [3]);
    }
}
