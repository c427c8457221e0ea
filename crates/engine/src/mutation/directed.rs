//! Searches for the inputs that mutation testing lacks, and divides `--time` among those searches.
//!
//! A directed search has uncaught mutants as its targets, and starts from inputs that come near
//! each. An undirected one looks for new coverage. Neither decides anything: what they find goes to
//! [`Campaign::learn`] like any other input.

use super::campaign::{Campaign, MutantStatus};
use super::groups::Regions;
use super::survivors::SurvivalReason;
use super::{PORT, SearchEffort, unreached};
use crate::pair::Pair;
use crate::search::{self, HuntTarget, Lead, Search, Settings, fuel_for};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use tracing::debug;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_side::Mutant;
use twinfuzz_value::Value;

/// An input that catches one mutant may enter new functions, whose mutants need another round.
const MOST_ROUNDS: u64 = 4;
/// An input that catches one mutant often catches or leads to others. So with this many targets,
/// the first round is short, and what it finds is shared before the rest of the time is spent.
const MANY_TARGETS: usize = 4;
/// The short round gets one part in this many of the time that is left.
const SHORT_ROUND_DIVISOR: u32 = 3;
/// A search gets at least one part in this many of `--time`, even when that is used up.
const LEAST_TIME_DIVISOR: u32 = 8;
/// The parts of `--time` for the undirected search of `mutate`, and at most for that of `check`.
const FIRST_EXPLORATION_DIVISOR: u32 = 4;
const LAST_EXPLORATION_DIVISOR: u32 = 2;
/// A member of a module gets between these multiples of `--time`, as far as the pool allows.
const LEAST_SHARE: f64 = 0.25;
const MOST_SHARE: f64 = 3.0;
/// A target starts from a spread of the older inputs near it, and from the newest.
const OLDER_SEEDS: usize = 64;
const NEWEST_SEEDS: usize = 16;
/// These are added to the run's random seed, so that no search repeats an earlier one.
const EXPLORATION_SEED_OFFSET: u64 = 1 << 32;
const ROUND_SEED_OFFSET: u64 = 1 << 40;

/// Whose code a mutant is in.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    User,
    Library,
}

struct Searches<'c, 'a> {
    campaign: &'c mut Campaign<'a>,
    /// The pair's share of the module's time, and what is left of that.
    time: Duration,
    time_left: Duration,
    effort: SearchEffort,
}

/// `check` has just searched. `mutate` may have only a few stored inputs, or none, and searches
/// here. It returns what that search did.
pub fn search_if_inputs_lack(campaign: &mut Campaign<'_>) -> Result<SearchEffort> {
    let job = campaign.job();
    let lacks_inputs = campaign.coverage().is_empty() || !wanted(campaign).is_empty();
    let mut searches = Searches::new(campaign, job.settings.time);
    if !job.is_check && job.may_search() && lacks_inputs {
        searches.explore(job.settings.time / FIRST_EXPLORATION_DIVISOR)?;
    }
    Ok(searches.effort)
}

/// Pools `--time` of each member, and shares it out by the mutants that each has left to catch. A
/// mutant that three members enter counts as a third for each.
pub fn share_time(members: &[Option<&Campaign<'_>>]) -> Vec<Duration> {
    let targets: Vec<_> = members
        .iter()
        .map(|it| it.map(wanted).unwrap_or_default())
        .collect();
    let mut seekers = FxHashMap::<&String, f64>::default();
    for (id, _) in targets.iter().flatten() {
        *seekers.entry(id).or_default() += 1.0;
    }
    let count = members.iter().flatten().count() as f64;
    let mut needs = Vec::new();
    for own in &targets {
        let need: f64 = own.iter().map(|(id, _)| 1.0 / seekers[id]).sum();
        needs.push(need.clamp(LEAST_SHARE.max(1.0 / count.max(1.0)), MOST_SHARE));
    }
    let scale = (count / needs.iter().sum::<f64>()).min(1.0);
    let time_of = |(member, need): (&Option<&Campaign<'_>>, f64)| {
        member.map_or(Duration::ZERO, |it| {
            it.job().settings.time.mul_f64(need * scale)
        })
    };
    members.iter().zip(needs).map(time_of).collect()
}

/// The mutants that are worth a search: those that survive so far, and that nobody has accepted.
fn wanted<'c>(campaign: &'c Campaign<'_>) -> Vec<(&'c String, &'c Mutant)> {
    let regions = Regions::of(campaign);
    let is_wanted = |&(id, mutant): &(&String, &Mutant)| {
        campaign.status(id, mutant) == MutantStatus::Survived
            && !campaign.is_waived_table(mutant.function)
            && !campaign.job().accepts(&regions.waiver_ids(id, mutant))
    };
    campaign.mutants().filter(is_wanted).collect()
}

/// Returns what the undirected searches did, as only they ran the real port.
pub fn search_for_inputs(campaign: &mut Campaign<'_>, time: Duration) -> Result<SearchEffort> {
    if !campaign.job().may_search() {
        return Ok(SearchEffort::default());
    }
    let mut searches = Searches::new(campaign, time);
    searches.search_for_all_targets()?;
    if searches.has_unreached_code()? {
        let least = time / LEAST_TIME_DIVISOR;
        searches.explore(
            searches
                .time_left
                .clamp(least, time / LAST_EXPLORATION_DIVISOR),
        )?;
        searches.search_for_all_targets()?;
    }
    Ok(searches.effort)
}

/// Searches for an input that may catch a patched port.
pub fn search_patched(
    campaign: &Campaign<'_>,
    patched: &Pair,
    time: Duration,
) -> Result<Option<Value>> {
    let job = campaign.job();
    if !job.may_search() {
        return Ok(None);
    }
    // A patched build has no switch, probes or fuel.
    let target = HuntTarget {
        switch: 0,
        probe: 0,
        seeds: campaign.coverage().agreeing_values(),
        fuel: 0,
    };
    let settings = Settings {
        time,
        ..job.settings
    };
    let mut results = search::hunt(patched, &[target], &settings, &job.context.control)?;
    Ok(results.pop().and_then(|result| result.caught_by))
}

impl<'c, 'a> Searches<'c, 'a> {
    fn new(campaign: &'c mut Campaign<'a>, time: Duration) -> Self {
        Self {
            campaign,
            time,
            time_left: time,
            effort: SearchEffort::default(),
        }
    }

    /// Whether upstream has unreached code that nobody has accepted.
    fn has_unreached_code(&self) -> Result<bool> {
        let Some(upstream) = self.campaign.upstream_inventory()? else {
            return Ok(false);
        };
        let unreached = unreached::in_upstream(self.campaign, &upstream)?;
        Ok(!unreached
            .iter()
            .all(|code| unreached::is_accepted(self.campaign, code, &upstream)))
    }

    /// The user's own mutants come first, and those of libraries get the time that is left.
    fn search_for_all_targets(&mut self) -> Result<()> {
        self.search_for_targets(Owner::User)?;
        self.search_for_targets(Owner::Library)?;
        // What was found for a library may enter more of the user's code.
        self.search_for_targets(Owner::User)
    }

    fn search_for_targets(&mut self, owner: Owner) -> Result<()> {
        let job = self.campaign.job();
        let control = &job.context.control;
        let mut search_again = false;
        for round in 0..MOST_ROUNDS {
            let (ids, targets): (Vec<_>, Vec<_>) =
                self.targets(owner, search_again).into_iter().unzip();
            if ids.is_empty() {
                break;
            }
            control.report(Progress::Step(format!(
                "searching for inputs that catch the mutants that are left ({})",
                ids.len()
            )));
            let is_short = round == 0 && ids.len() >= MANY_TARGETS;
            let time = if is_short {
                self.time_left / SHORT_ROUND_DIVISOR
            } else {
                self.time_left
            };
            let settings = Settings {
                time: time.max(self.time / LEAST_TIME_DIVISOR),
                seed: job.settings.seed.wrapping_add(round * ROUND_SEED_OFFSET),
                ..job.settings
            };
            let started = Instant::now();
            let results = search::hunt(self.campaign.pair(), &targets, &settings, control)?;
            let elapsed = started.elapsed();
            self.time_left = self.time_left.saturating_sub(elapsed);
            search_again = is_short && elapsed >= settings.time && !self.time_left.is_zero();

            let mut found = Vec::new();
            for (id, result) in ids.into_iter().zip(results) {
                let seen = if result.excused_on.is_some() {
                    SurvivalReason::Excused
                } else if result.reached {
                    SurvivalReason::SameOutcome
                } else {
                    SurvivalReason::NotReached
                };
                self.campaign.note_search(id, seen);
                found.extend(result.caught_by.or(result.excused_on));
                // Without a port, the upstream that gave no answer was a mutant, which is no lead.
                if self.campaign.mutated_side() == PORT {
                    self.campaign.add_leads(result.leads);
                }
            }
            debug!(
                ?owner,
                round,
                targets = targets.len(),
                found = found.len(),
                ?elapsed,
                "searched for mutants"
            );
            self.campaign.learn(&found)?;
        }
        Ok(())
    }

    /// The survivors so far that no waiver covers, each with its id. Those that have had a directed
    /// search are left out, unless `search_again` is set.
    fn targets(&self, owner: Owner, search_again: bool) -> Vec<(String, HuntTarget)> {
        let campaign = &*self.campaign;
        let coverage = campaign.coverage();
        let fuel = fuel_for(coverage.most_fuel(0..coverage.len()));
        let mut targets = Vec::new();
        for (id, mutant) in wanted(campaign) {
            if let Some(switch) = mutant.switch
                && campaign.library_group(mutant).is_some() == (owner == Owner::Library)
                && (search_again || campaign.history(id).searched.is_none())
            {
                let target = HuntTarget {
                    switch,
                    probe: campaign.required_probe(mutant).unwrap_or(mutant.probe),
                    seeds: self.seeds(mutant),
                    fuel,
                };
                targets.push((id.clone(), target));
            }
        }
        targets
    }

    /// Picks from the inputs that reach a mutant, or else from those that enter its function.
    ///
    /// Cheap inputs are quick to vary, costly ones have gone further, and the newest were hard to
    /// find. So it takes the older ones at even steps from cheap to costly, and then the newest.
    fn seeds(&self, mutant: &Mutant) -> Vec<Value> {
        let coverage = self.campaign.coverage();
        let mut near: Vec<_> = self.campaign.affected_inputs(mutant).collect();
        if near.is_empty() {
            near.extend(self.campaign.entering(mutant.function));
        }
        let (older, newest) = near.split_at(near.len().saturating_sub(NEWEST_SEEDS));
        let older = coverage.cheapest_first(older.iter().copied());
        let step = older.len().div_ceil(OLDER_SEEDS).max(1);
        let seeds: Vec<_> = older.iter().step_by(step).chain(newest).copied().collect();
        coverage.values(&seeds)
    }

    /// Runs an undirected search, with the probes as its coverage.
    fn explore(&mut self, time: Duration) -> Result<()> {
        let started = Instant::now();
        let job = self.campaign.job();
        let settings = Settings {
            seed: job.settings.seed.wrapping_add(EXPLORATION_SEED_OFFSET),
            time,
            ..job.settings
        };
        let mut search = Search::new(self.campaign.pair(), settings, &job.context.control, |_| {
            Ok(())
        })?;
        search.follow_probes();
        search.absorb(&self.campaign.coverage().agreeing_values())?;
        let explored = search.explore();
        let findings = search.finish();
        let elapsed = started.elapsed();
        self.time_left = self.time_left.saturating_sub(elapsed);
        debug!(
            executions = findings.executions,
            corpus = findings.corpus.len(),
            ?elapsed,
            "searched for new coverage"
        );

        self.effort.add(SearchEffort {
            executions: findings.executions,
            seconds: findings.seconds,
            outcomes: findings.outcomes,
        });
        let unanswered = findings.exhausted.into_iter();
        self.campaign
            .add_leads(unanswered.map(|it| Lead::UpstreamCutOff(it.input, it.failure.cut_off())));
        self.campaign.add_leads(findings.flaky.map(Lead::Differed));
        let differing = findings.differences.into_iter().map(|it| it.input);
        let inputs: Vec<_> = differing.chain(findings.corpus).collect();
        self.campaign.learn(&inputs).and(explored)
    }
}
