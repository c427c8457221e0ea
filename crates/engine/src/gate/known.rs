//! The inputs that a run starts from: given files, counterexamples and the stored corpus.

use super::stages::Stages;
use super::{Given, gaps, given};
use crate::corpus::Corpus;
use crate::search::Search;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Json, Value};

/// Of a larger corpus, mutants meet only these and the inputs that reach new code.
const MOST_STORED_FOR_MUTANTS: usize = 50_000;

impl Stages<'_> {
    pub fn replay(&mut self, search: &mut Search<'_>) -> Result<()> {
        let corpus = Corpus::of(&self.context.root, &self.pair.name);
        for given in &self.request.inputs {
            let name = match given {
                Given::File(path) => path.display().to_string(),
                Given::Text { name, .. } => name.clone(),
            };
            self.replay_file(search, given, &name)?;
        }
        if !self.request.inputs.is_empty() {
            return Ok(());
        }
        for (name, path) in corpus.counterexamples()? {
            self.replay_file(search, &Given::File(path), &name)?;
        }
        search.absorb(&self.warm())?;
        let mut stored = corpus
            .inputs(&self.pair.domain)?
            .within(&self.pair.surroundings);
        while !search.has_failed_fast()
            && let Some(chunk) = stored.next_chunk()?
        {
            if self.facts.stored.replayed == 0 {
                self.context
                    .control
                    .report(Progress::Step("replaying stored inputs".into()));
            }
            search.absorb(&chunk)?;
            self.facts.stored.replayed += chunk.len() as u64;
        }
        let misfits = stored.misfits().take(&mut self.facts.gaps);
        self.facts.stored.misfits = misfits.count;
        let note = |first| {
            format!(
                "Stored inputs that [inputs] rules out are kept, but not run. The first is {first}"
            )
        };
        self.facts.notes.extend(misfits.first_ruled_out.map(note));
        self.facts.notes.extend(note_on_strays(&corpus.strays()?));
        Ok(())
    }

    pub fn warm(&self) -> Vec<Value> {
        let warm = self.request.warm.get(&self.pair.name).into_iter().flatten();
        warm.filter_map(|text| self.pair.domain.read_json(&Json::parse(text).ok()?).ok())
            .collect()
    }

    /// The search keeps only inputs that reach new code, but any of the user's may be the one that catches a mutant.
    pub fn stored_inputs(&self) -> Result<Vec<Value>> {
        let mut inputs = Vec::from_iter(
            self.facts
                .replayed
                .iter()
                .filter_map(|replayed| replayed.input.clone()),
        );
        let corpus = Corpus::of(&self.context.root, &self.pair.name);
        let mut stored = corpus.inputs(&self.pair.domain)?;
        while inputs.len() < MOST_STORED_FOR_MUTANTS
            && let Some(chunk) = stored.next_chunk()?
        {
            inputs.extend(chunk);
        }
        Ok(inputs)
    }

    fn replay_file(&mut self, search: &mut Search<'_>, given: &Given, name: &str) -> Result<()> {
        let entries = given::read(self.pair, self.request.scale.as_ref(), given, name)?;
        let first = self.facts.replayed.len();
        given::replay(self.pair, search, name, &entries, &mut self.facts.replayed)?;
        self.facts
            .gaps
            .extend(gaps::unusable(&self.facts.replayed[first..]));
        Ok(())
    }
}

fn note_on_strays(names: &[String]) -> Option<String> {
    let (first, others) = names.split_first()?;
    let unread = if others.is_empty() {
        format!("{first} is")
    } else {
        format!("{first} and {} more are", others.len())
    };
    Some(format!(
        "{unread} not read. Name a file of inputs .jsonl, and put a solver's output in counterexamples/."
    ))
}
