//! Learns by experiment which parts of a minimal input matter.

use super::trigger::{CharClass, Manner, Motif, Trigger, places};
use super::{Causes, Suspect};
use crate::error::Result;
use crate::oracle::{Bench, RunOptions};
use crate::search::make::{Donors, Generator};
use crate::search::parts::{self, Path};
use crate::search::pool::Pool;
use crate::value::Value;

/// A text with more chars than this that matter is a format, not a few special chars.
const MOST_PROBED: usize = 6;
const VARIATIONS: usize = 400;

pub struct Experiment<'a> {
    pub bench: &'a mut Bench,
    pub options: RunOptions,
    pub generator: &'a mut Generator,
    pub pool: &'a Pool,
    pub known: &'a Causes,
    pub minimal: &'a Suspect,
    pub manner: Manner,
}

impl Experiment<'_> {
    pub fn trigger(mut self, thorough: bool) -> Result<Trigger> {
        let Suspect { input, trial } = self.minimal;
        let reached = places(trial);
        let (motifs, empty, marks, core) = Default::default();
        let mut trigger = Trigger { manner: self.manner.clone(), places: reached.clone(), core, motifs, empty, marks };
        trigger.remark(self.pool);
        // Every experiment that repeats a crash or a hang costs a worker, so each counts as one cause.
        if !thorough || trial.was_cut_off() {
            return Ok(trigger);
        }
        let domain = self.generator.domain.clone();
        for part in parts::parts(&domain, input).iter().take(64) {
            match part.value {
                Value::Text(text) if !text.is_empty() => trigger.motifs.push(self.motif(&part.path, text, &reached)?),
                Value::Text(_) if !self.persists(&part.path, "a")? => trigger.empty.push(part.path.clone()),
                _ => {}
            }
        }
        trigger.core = reached;
        let unexplained =
            |place: &u32| self.pool.places.get(place).is_none_or(|visits| visits.sound + visits.refused == 0);
        let variations = self.variations(&trigger);
        for reached in self.run(&variations)?.into_iter().flatten() {
            // One that goes where nothing agrees may have met another cause.
            if !reached.iter().any(|place| unexplained(place) && !trigger.places.contains(place)) {
                trigger.core.retain(|place| reached.binary_search(place).is_ok());
            }
        }
        Ok(trigger)
    }

    /// For each input that differs in the same manner and by no known cause, the places that it reached.
    fn run(&mut self, inputs: &[Value]) -> Result<Vec<Option<Vec<u32>>>> {
        let inside: Vec<usize> = (0..inputs.len()).filter(|&at| self.generator.domain.contains(&inputs[at])).collect();
        let batch: Vec<Value> = inside.iter().map(|&at| inputs[at].clone()).collect();
        let mut reached = vec![None; inputs.len()];
        for trial in self.bench.run(&batch, &RunOptions { stop_at_hang: true, ..self.options })?.trials {
            if Manner::of(&trial).as_ref() == Some(&self.manner)
                && self.known.covering(&batch[trial.index], &trial).is_none()
            {
                reached[inside[trial.index]] = Some(places(&trial));
            }
        }
        Ok(reached)
    }

    fn with(&self, path: &Path, text: String) -> Value {
        parts::replaced(&self.minimal.input, path, Value::Text(text))
    }

    fn persists(&mut self, path: &Path, text: &str) -> Result<bool> {
        Ok(self.run(&[self.with(path, text.to_owned())])?[0].is_some())
    }

    fn motif(&mut self, path: &Path, text: &str, reached: &[u32]) -> Result<Motif> {
        // The shrinker has turned into `a` whatever it could.
        let is_format = text.chars().filter(|&c| c != 'a').count() > MOST_PROBED;
        let mut items = Vec::new();
        for (at, c) in text.char_indices() {
            items.push(match c {
                'a' => CharClass::new(),
                '0'..='9' if is_format => vec!['0'..='9'],
                _ if is_format => vec![c..=c],
                _ => self.class(path, text, at, c, reached)?,
            });
        }
        let at_start = !text.starts_with('a') && !self.persists(path, &format!("a{text}"))?;
        let at_end = !text.ends_with('a') && !self.persists(path, &format!("{text}a"))?;
        Ok(Motif { items, at_start: at_start && !is_format, at_end: at_end && !is_format })
    }

    /// The chars that take the place of `own` and leave the difference, and the way to it, as they were.
    fn class(&mut self, path: &Path, text: &str, at: usize, own: char, reached: &[u32]) -> Result<CharClass> {
        let above = (0..20).filter_map(|power| char::from_u32(u32::from(own) + (1 << power)));
        let others: Vec<char> = if own.is_ascii() { ('\0'..='\x7f').collect() } else { above.collect() };
        let swapped = |c: &char| self.with(path, format!("{}{c}{}", &text[..at], &text[at + own.len_utf8()..]));
        let results = self.run(&others.iter().map(swapped).collect::<Vec<_>>())?;
        if own.is_ascii() {
            let alike = others.into_iter().zip(results).filter(|(_, places)| places.as_deref() == Some(reached));
            return Ok(alike.map(|(c, _)| c..=c).chain([own..=own]).collect());
        }
        let last = match results.iter().flatten().count() {
            most if 2 * most >= others.len() => char::MAX,
            _ => others
                .into_iter()
                .zip(results)
                .take_while(|(_, places)| places.is_some())
                .last()
                .map_or(own, |(c, _)| c),
        };
        Ok(vec![own..=last])
    }

    /// Changed copies of the minimal input that keep its motifs and bring no special chars of their own.
    fn variations(&mut self, trigger: &Trigger) -> Vec<Value> {
        let input = &self.minimal.input;
        let domain = self.generator.domain.clone();
        let plain = |c: char| c.is_ascii_alphanumeric() || parts::any_text(input, &mut |text| text.contains(c));
        let count = (2_000_000 / (100 + self.minimal.trial.work) as usize).clamp(30, VARIATIONS);
        let varied = (0..count).map(|_| {
            let other = self.pool.any(&mut self.generator.rng).map_or(input, |entry| &entry.input);
            let mut child = Value::Null;
            self.generator.vary(&domain, &mut child, Donors { own: input, other });
            parts::with_texts(&child, &|text| text.chars().map(|c| if plain(c) { c } else { 'a' }).collect())
        });
        varied.filter(|child| trigger.admits(child)).collect()
    }
}
