//! The inputs that a run starts from: those given with `--input`, or else the pair's stored
//! counterexamples and corpus, and the warm inputs of an MCP session.

use super::facts::Facts;
use super::{InputSource, Request, gaps, replay};
use crate::corpus::Corpus;
use crate::pair::Pair;
use crate::search::Search;
use tracing::debug;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_side::BuildContext;
use twinfuzz_value::{Json, Value};

/// Of a larger corpus, later stages get only this many inputs and those that reach new code.
const MOST_LOADED: usize = 50_000;

pub(super) struct KnownInputs<'a> {
    pair: &'a Pair,
    request: &'a Request,
    context: &'a BuildContext,
    corpus: Corpus,
}

impl<'a> KnownInputs<'a> {
    pub fn new(pair: &'a Pair, request: &'a Request, context: &'a BuildContext) -> Self {
        let corpus = Corpus::of(&context.root, &pair.name);
        Self {
            pair,
            request,
            context,
            corpus,
        }
    }

    /// Runs them through `search`, which keeps those that reach new code as its seeds.
    pub fn replay(&self, search: &mut Search<'_>, facts: &mut Facts) -> Result<()> {
        if !self.request.inputs.is_empty() {
            for source in &self.request.inputs {
                self.replay_file(search, source, &source.name(), facts)?;
            }
            return Ok(());
        }
        for (name, path) in self.corpus.counterexamples()? {
            self.replay_file(search, &InputSource::File(path), &name, facts)?;
        }
        search.absorb(&self.warm())?;
        self.replay_corpus(search, facts)
    }

    fn replay_file(
        &self,
        search: &mut Search<'_>,
        source: &InputSource,
        name: &str,
        facts: &mut Facts,
    ) -> Result<()> {
        let entries = replay::read(self.pair, self.request.scale.as_ref(), source, name)?;
        debug!(file = %name, entries = entries.len(), "replaying a file");
        let first = facts.replayed.len();
        replay::run(self.pair, search, name, &entries, &mut facts.replayed)?;
        facts.gaps.extend(gaps::unusable(&facts.replayed[first..]));
        Ok(())
    }

    fn replay_corpus(&self, search: &mut Search<'_>, facts: &mut Facts) -> Result<()> {
        let wider = &self.pair.wider_domains;
        let mut stored = self
            .corpus
            .inputs(&self.pair.domain)?
            .within(&wider.upstream_accepts, &wider.wanted);
        while !search.has_failed_fast()
            && let Some(chunk) = stored.next_chunk()?
        {
            if facts.stored.replayed == 0 {
                let step = Progress::Step("replaying stored inputs".into());
                self.context.control.report(step);
            }
            search.absorb(&chunk)?;
            facts.stored.replayed += chunk.len() as u64;
        }
        let misfits = stored.misfits().take(&mut facts.gaps);
        facts.stored.misfits = misfits.count;
        debug!(
            inputs = facts.stored.replayed,
            misfits = misfits.count,
            "replayed the corpus"
        );
        if let Some(first) = misfits.first_ruled_out {
            facts.notes.push(format!(
                "Stored inputs that [inputs] rules out are kept, but not run. The first is {first}"
            ));
        }
        facts.notes.extend(note_on_strays(&self.corpus.strays()?));
        Ok(())
    }

    /// The request's inputs from earlier runs that still fit the domain.
    pub fn warm(&self) -> Vec<Value> {
        let texts = self.request.warm.get(&self.pair.name).into_iter().flatten();
        let parsed = texts.filter_map(|text| Json::parse(text).ok());
        parsed
            .filter_map(|json| self.pair.domain.read_json(&json).ok())
            .collect()
    }

    /// Loads the counterexamples and the corpus again. The search kept only the inputs that reach
    /// new code, but any of the user's may be the one that catches a mutant.
    pub fn load_stored(&self, facts: &Facts) -> Result<Vec<Value>> {
        let mut inputs: Vec<_> = facts
            .replayed
            .iter()
            .filter_map(|it| it.input.clone())
            .collect();
        let mut stored = self.corpus.inputs(&self.pair.domain)?;
        while inputs.len() < MOST_LOADED
            && let Some(chunk) = stored.next_chunk()?
        {
            inputs.extend(chunk);
        }
        Ok(inputs)
    }
}

/// `names` are the files in the corpus's folder that are not read, because of their endings.
fn note_on_strays(names: &[String]) -> Option<String> {
    let (first, others) = names.split_first()?;
    let unread = if others.is_empty() {
        format!("{first} is")
    } else {
        format!("{first} and {} more are", others.len())
    };
    Some(format!(
        "{unread} not read. Name a file of inputs .jsonl, and put a solver's output in \
         counterexamples/."
    ))
}
