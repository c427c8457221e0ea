//! Learns by experiment which parts of a minimal input matter.

use super::course::{Course, Manner, places};
use super::trigger::{CharClass, Motif, Trigger, longest_sequence};
use super::{Causes, Suspect};
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::search::make::{Donors, Generator};
use crate::search::parts;
use crate::search::parts::Path;
use crate::search::pool::{Pool, Standing};
use rustc_hash::FxHashSet;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// A text with more chars than this that matter is a format, not a few special chars.
const MOST_PROBED: usize = 4;
/// A sequence that could not be shrunk below this length is itself what sets the cause off.
const LONG: usize = 16;
const VARIATIONS: usize = 600;
const DONORS: usize = 30;

pub struct Experiment<'a> {
    pub executor: &'a mut PairExecutor,
    pub options: RunOptions,
    pub generator: &'a mut Generator,
    pub pool: &'a Pool,
    pub known: &'a Causes,
    pub minimal: &'a Suspect,
    pub course: Course,
}

impl Experiment<'_> {
    /// Unless `thorough`, the trigger is the manner alone.
    pub fn trigger(mut self, thorough: bool) -> Result<Trigger> {
        let Suspect { input, trial } = self.minimal;
        let (motifs, empty, needed, marks, core, least_length, is_special, free) =
            Default::default();
        let (course, fields) = (self.course.clone(), u64::MAX);
        let mut trigger = Trigger {
            course,
            core,
            motifs,
            empty,
            needed,
            fields,
            least_length,
            is_special,
            free,
            marks,
        };
        trigger.remark(self.pool);
        // Every experiment that repeats a crash or a hang costs a worker, so each counts as one cause.
        if !thorough || trial.was_cut_off() {
            return Ok(trigger);
        }
        let domain = self.generator.domain.clone();
        let parts = parts::parts(&domain, input);
        let is_text_long = |part: &parts::Part<'_>| matches!(part.value, Value::Text(text) if text.len() >= 4 * LONG);
        let is_list_long = |part: &parts::Part<'_>| parts::child_count(part.value) >= LONG;
        if parts
            .iter()
            .any(|part| is_text_long(part) || is_list_long(part))
        {
            return Ok(Trigger {
                least_length: longest_sequence(input),
                ..trigger
            });
        }
        self.weigh_parts(&mut trigger)?;
        let mut has_special_chars = false;
        for part in parts.iter().take(64) {
            match part.value {
                Value::Text(text) if !text.is_empty() => {
                    let is_format = text.chars().filter(|&c| c != 'a').count() > MOST_PROBED;
                    let motif = if is_format {
                        format(text)
                    } else {
                        self.motif(&part.path, text, &trigger.course.places)?
                    };
                    has_special_chars |= !is_format && !motif.items.is_empty();
                    trigger.motifs.push(motif);
                }
                Value::Text(_)
                    if part.path.len() == 1
                        && trigger.free.iter().all(|(path, _)| *path != part.path)
                        && !self.persists(&part.path, "a")? =>
                {
                    trigger.empty.push(part.path.clone());
                }
                _ => {}
            }
        }
        // A special char does its harm along many ways through the code; one that most inputs need is not special.
        let sound = || {
            self.pool
                .entries
                .iter()
                .filter(|entry| entry.standing == Standing::Sound)
        };
        trigger.is_special = has_special_chars
            && 2 * sound().filter(|it| trigger.admits(&it.input)).count() <= sound().count();
        trigger.remark(self.pool);
        if !trigger.is_special {
            let variations = self.variations(&trigger);
            let options = RunOptions {
                report_all: true,
                stop_at_hang: true,
                ..self.options
            };
            let trials = self.executor.run(&variations, &options)?.trials;
            trigger.core = self.core(&variations, &trials);
            if has_fixed_fields(&trials) {
                trigger.fields = trigger.course.unequal_fields;
            }
        }
        Ok(trigger)
    }

    /// Tries other values for each parameter and field, and notes which of them matter.
    fn weigh_parts(&mut self, trigger: &mut Trigger) -> Result<()> {
        let (input, domain) = (&self.minimal.input, self.generator.domain.clone());
        let sound = self
            .pool
            .entries
            .iter()
            .filter(|entry| entry.standing == Standing::Sound)
            .take(DONORS);
        let donors: Vec<Value> = sound
            .map(|entry| entry.input.clone())
            .chain((0..DONORS).map(|_| self.generator.fresh()))
            .collect();
        let is_fixed = |path: &[usize]| {
            matches!(
                parts::part(&domain, input, path),
                Some((Shape::Record(..) | Shape::Tuple(_), _))
            )
        };
        let mut shares = Vec::new();
        for part in parts::parts(&domain, input) {
            if is_fixed(&part.path)
                || !(0..part.path.len()).all(|depth| is_fixed(&part.path[..depth]))
            {
                continue;
            }
            let simplest = part.shape.simplest();
            let others = donors
                .iter()
                .filter_map(|donor| Some(parts::part(&domain, donor, &part.path)?.1));
            let mut seen = FxHashSet::from_iter([part.value]);
            let others: Vec<&Value> = simplest
                .iter()
                .chain(others)
                .filter(|other| seen.insert(other))
                .collect();
            let inputs: Vec<Value> = others
                .iter()
                .map(|&it| parts::replaced(input, &part.path, it.clone()))
                .collect();
            let results = self.executor.run(
                &inputs,
                &RunOptions {
                    stop_at_hang: true,
                    ..self.options
                },
            )?;
            let showing = results
                .trials
                .iter()
                .filter(|trial| Manner::of(trial).as_ref() == Some(&self.course.manner));
            let showing: Vec<Value> = [part.value]
                .into_iter()
                .chain(showing.map(|trial| others[trial.index]))
                .cloned()
                .collect();
            // Where both sides refuse a value, the mistake had no chance to show.
            let silent = results
                .judgements
                .iter()
                .filter(|it| matches!(it, Judgement::BothFailed | Judgement::OutOfDomain));
            let share =
                100 * (showing.len() - 1) / (results.judgements.len() - silent.count()).max(1);
            // The chars that a text needs may be in any text, so motifs stand for those.
            let needed =
                simplest.filter(|it| !showing.contains(it) && !matches!(it, Value::Text(_)));
            trigger
                .needed
                .extend(needed.map(|simplest| (part.path.clone(), simplest)));
            shares.push((share, part.path, showing));
        }
        // Even where many values of each part show it, the one with the fewest is what matters.
        let least = shares
            .iter()
            .map(|(share, ..)| *share)
            .min()
            .unwrap_or_default()
            .clamp(33, 95);
        trigger.free = shares
            .into_iter()
            .filter(|(share, ..)| *share > least)
            .map(|(_, path, values)| (path, values))
            .collect();
        Ok(())
    }

    /// A few places that every differing variation reaches, and that tell them from the inputs which agree.
    fn core(&self, variations: &[Value], trials: &[Trial]) -> Vec<u32> {
        let unexplained = |place: &u32| {
            self.pool
                .places
                .get(place)
                .is_none_or(|it| it.sound + it.refused == 0)
        };
        let mut shared = self.course.places.clone();
        for reached in trials
            .iter()
            .filter(|trial| self.shows(&variations[trial.index], trial))
            .map(places)
        {
            // One that goes where nothing agrees may have met another cause.
            if !reached
                .iter()
                .any(|place| unexplained(place) && !self.course.places.contains(place))
            {
                shared.retain(|place| reached.binary_search(place).is_ok());
            }
        }
        let entries = self
            .pool
            .entries
            .iter()
            .filter(|entry| matches!(entry.standing, Standing::Sound | Standing::Refused));
        let stored = entries.take(VARIATIONS).map(|entry| {
            entry
                .features
                .iter()
                .map(|feature| feature.place())
                .collect()
        });
        let mut agreeing: Vec<Vec<u32>> = trials
            .iter()
            .filter(|it| it.judgement.is_agreement())
            .map(places)
            .chain(stored)
            .collect();
        agreeing
            .iter_mut()
            .for_each(|reached| reached.sort_unstable());
        let (mut core, enough) = (Vec::new(), 1 + agreeing.len() / 8);
        loop {
            let lacking = |place: &u32| {
                agreeing
                    .iter()
                    .filter(|reached| reached.binary_search(place).is_err())
                    .count()
            };
            let telling = shared.iter().map(|place| (lacking(place), *place)).max();
            let Some((_, place)) = telling.filter(|&(count, _)| count >= enough) else {
                return core;
            };
            agreeing.retain(|reached| reached.binary_search(&place).is_ok());
            core.push(place);
        }
    }

    /// Whether it differs in the same manner, and by no known cause.
    fn shows(&self, input: &Value, trial: &Trial) -> bool {
        Manner::of(trial).as_ref() == Some(&self.course.manner)
            && self.known.covering(input, trial).is_none()
    }

    /// For each text that still shows the difference in place of the one at `path`, the places that it reached.
    fn with_texts(&mut self, path: &Path, texts: Vec<String>) -> Result<Vec<Option<Vec<u32>>>> {
        let mut reached = vec![None; texts.len()];
        let inputs = texts
            .into_iter()
            .map(|text| parts::replaced(&self.minimal.input, path, Value::Text(text)));
        let (inside, batch): (Vec<usize>, Vec<Value>) = inputs
            .enumerate()
            .filter(|(_, it)| self.generator.domain.contains(it))
            .unzip();
        for trial in self
            .executor
            .run(
                &batch,
                &RunOptions {
                    stop_at_hang: true,
                    ..self.options
                },
            )?
            .trials
        {
            reached[inside[trial.index]] = self
                .shows(&batch[trial.index], &trial)
                .then(|| places(&trial));
        }
        Ok(reached)
    }

    fn persists(&mut self, path: &Path, text: &str) -> Result<bool> {
        Ok(self.with_texts(path, vec![text.to_owned()])?[0].is_some())
    }

    fn motif(&mut self, path: &Path, text: &str, reached: &[u32]) -> Result<Motif> {
        let mut motif = Motif {
            items: Vec::new(),
            length: text.chars().count(),
            at_start: false,
            at_end: false,
        };
        // The shrinker has turned into `a` whatever it could.
        for (at, c) in text.char_indices().filter(|&(_, c)| c != 'a') {
            let Some(class) = self.class(path, text, at, c, reached)? else {
                continue;
            };
            motif.items.push(class);
            motif.at_start |= at == 0 && !self.persists(path, &format!("a{text}"))?;
            motif.at_end |=
                at + c.len_utf8() == text.len() && !self.persists(path, &format!("{text}a"))?;
        }
        Ok(motif)
    }

    /// The chars that take the place of `own` and leave the difference, and the way to it, as they were.
    /// `None` if it only has to be another letter than its neighbours.
    fn class(
        &mut self,
        path: &Path,
        text: &str,
        at: usize,
        own: char,
        reached: &[u32],
    ) -> Result<Option<CharClass>> {
        if own.is_ascii_lowercase() && self.can_be_renamed(own)? {
            return Ok(None);
        }
        let above = (0..20).filter_map(|power| char::from_u32(u32::from(own) + (1 << power)));
        let others: Vec<char> = if own.is_ascii() {
            ('\0'..='\x7f').collect()
        } else {
            above.collect()
        };
        let swapped = |c: &char| format!("{}{c}{}", &text[..at], &text[at + own.len_utf8()..]);
        let results = self.with_texts(path, others.iter().map(swapped).collect())?;
        let showing = || {
            others
                .iter()
                .zip(&results)
                .filter_map(|(&c, places)| Some((c, places.as_deref()?)))
        };

        if own.is_ascii() {
            let alike = showing().filter(|(_, places)| *places == reached);
            return Ok(Some(alike.map(|(c, _)| c..=c).chain([own..=own]).collect()));
        }
        let unbroken = others
            .iter()
            .zip(&results)
            .take_while(|(_, places)| places.is_some())
            .last();
        let last = if 2 * showing().count() >= others.len() {
            char::MAX
        } else {
            unbroken.map_or(own, |(&c, _)| c)
        };
        Ok(Some(vec![own..=last]))
    }

    /// Whether most other letters would do, in every place where the input has this one.
    fn can_be_renamed(&mut self, letter: char) -> Result<bool> {
        let renamed = |new: char| {
            parts::with_texts(&self.minimal.input, &|text| {
                text.replace(letter, &new.to_string())
            })
        };
        let inputs: Vec<Value> = ('k'..='z')
            .map(renamed)
            .filter(|it| self.generator.domain.contains(it))
            .collect();
        let trials = self
            .executor
            .run(
                &inputs,
                &RunOptions {
                    stop_at_hang: true,
                    ..self.options
                },
            )?
            .trials;
        Ok(trials
            .iter()
            .filter(|trial| self.shows(&inputs[trial.index], trial))
            .count()
            > 8)
    }

    /// Changed copies of the minimal input that keep its motifs and bring no special chars of their own.
    fn variations(&mut self, trigger: &Trigger) -> Vec<Value> {
        let input = &self.minimal.input;
        let domain = self.generator.domain.clone();
        let plain = |c: char| {
            c.is_ascii_alphanumeric() || parts::any_text(input, &mut |text| text.contains(c))
        };
        let count = (2_000_000 / (100 + self.minimal.trial.work) as usize).clamp(30, VARIATIONS);
        let varied = (0..count).map(|_| {
            let other = self
                .pool
                .any(&mut self.generator.rng)
                .map_or(input, |entry| &entry.input);
            let mut child = Value::Null;
            self.generator
                .vary(&domain, &mut child, Donors { own: input, other });
            parts::with_texts(&child, &|text| {
                text.chars()
                    .map(|c| if plain(c) { c } else { 'a' })
                    .collect()
            })
        });
        varied
            .filter(|child| domain.contains(child) && trigger.admits(child))
            .collect()
    }
}

/// Whether the results are tuples or records: all have as many parts.
fn has_fixed_fields(trials: &[Trial]) -> bool {
    let results = trials
        .iter()
        .filter_map(|trial| trial.outcomes.as_ref()?[0].result.as_ref().ok());
    let counts: Vec<usize> = results.map(parts::child_count).collect();
    counts.len() >= 20 && counts.iter().all(|&count| count == counts[0])
}

/// The punctuation of a text in some format, whose letters and digits vary too much to list.
fn format(text: &str) -> Motif {
    let items = text
        .chars()
        .filter(char::is_ascii_punctuation)
        .map(|c| vec![c..=c])
        .collect();
    Motif {
        items,
        length: text.chars().count(),
        at_start: false,
        at_end: false,
    }
}
