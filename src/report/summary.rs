//! The facts and the verdict of a run, in the words that every form of the report uses.

use super::text::{count, grouped};
use super::{advice, proof};
use twinfuzz_engine::gate::{Command, MutantCounts, PairReport, ProofStatus, Report, Verdict};

/// Beyond this many classes of outcome, the rarest are counted together.
const MOST_OUTCOME_CLASSES: usize = 8;

/// What was run, as labels with their lines. A label with nothing to say is left out.
pub fn facts(pair: &PairReport) -> Vec<(&'static str, Vec<String>)> {
    let mut upstream = Vec::new();
    if !pair.upstream.is_empty() {
        upstream.push(pair.upstream.clone());
    }
    let mut scopes = Vec::new();
    for (side, scope) in [
        ("upstream", &pair.scope.upstream),
        ("port", &pair.scope.port),
    ] {
        if !scope.is_empty() {
            scopes.push(format!("{side}: {}", scope.join(", ")));
        }
    }
    let used_deviations = pair.deviations.iter().filter(|it| it.hits > 0);
    let deviations =
        used_deviations.map(|it| format!("{} ({})", it.reason, count(it.hits, "input")));
    let mut facts = vec![
        ("upstream", upstream),
        ("port", Vec::from_iter(pair.port.clone())),
        ("domain", pair.domain.clone()),
        ("scope", scopes),
        ("ran", Vec::from_iter(effort(pair))),
        ("stored", Vec::from_iter(stored(pair))),
        ("outcomes", Vec::from_iter(tally(outcomes(pair)))),
        ("deviates", deviations.collect()),
        ("mutants", Vec::from_iter(pair.mutants.map(mutants))),
        ("models", proof::model_tests(pair)),
        ("waivers", wide_waivers(pair)),
        (
            "baseline",
            Vec::from_iter(tally([(
                pair.baselined as u64,
                "left aside, not yet judged",
            )])),
        ),
    ];
    facts.retain(|(_, lines)| !lines.is_empty());
    facts
}

/// Each nonzero count with its noun, as `1 survivor` and `2 gaps`.
pub fn nonzero_counts<'a>(counts: impl IntoIterator<Item = (usize, &'a str)>) -> Vec<String> {
    let nonzero = counts.into_iter().filter(|&(number, _)| number > 0);
    nonzero.map(|(number, noun)| count(number, noun)).collect()
}

/// The nonzero ones of `counts`, as `3 caught, 1 waived`.
pub fn tally<'a>(counts: impl IntoIterator<Item = (u64, &'a str)>) -> Option<String> {
    let parts = counts
        .into_iter()
        .filter(|&(n, _)| n > 0)
        .map(|(n, what)| format!("{} {what}", grouped(n)));
    parts.reduce(|all, part| format!("{all}, {part}"))
}

fn effort(pair: &PairReport) -> Option<String> {
    let whole = if pair.exhaustive {
        ": the whole domain"
    } else {
        ""
    };
    let ran = format!(
        "{} in {:.1} s{whole}",
        count(pair.executions, "input"),
        pair.seconds
    );
    match tally([
        (pair.out_of_domain, "outside the domain"),
        (pair.rounding, "differed only by rounding"),
    ]) {
        Some(aside) => Some(format!("{ran} ({aside})")),
        None => (pair.executions > 0).then_some(ran),
    }
}

fn stored(PairReport { stored, .. }: &PairReport) -> Option<String> {
    tally([
        (stored.replayed, "replayed"),
        (stored.misfits, "outside the domain and kept"),
        (stored.saved, "saved"),
    ])
}

/// Upstream's classes of outcome, the commonest first.
pub fn outcomes(pair: &PairReport) -> Vec<(u64, &str)> {
    let mut outcomes: Vec<_> = pair
        .outcomes
        .iter()
        .map(|(class, &n)| (n, class.as_str()))
        .collect();
    outcomes.sort_by_key(|&(n, _)| std::cmp::Reverse(n));
    if outcomes.len() > MOST_OUTCOME_CLASSES {
        let others = outcomes
            .drain(MOST_OUTCOME_CLASSES - 1..)
            .map(|(n, _)| n)
            .sum();
        outcomes.push((others, "others"));
    }
    outcomes
}

fn mutants(counts: MutantCounts) -> String {
    let caught = format!(
        "{} of {} caught",
        grouped(counts.caught),
        grouped(counts.total)
    );
    let rest = tally([
        (counts.waived as u64, "waived"),
        (counts.equivalent as u64, "more proved equivalent"),
        (counts.unviable as u64, "more did not compile"),
    ]);
    rest.map_or(caught.clone(), |rest| format!("{caught}, {rest}"))
}

/// How many mutants each waiver of a group or a whole function took.
fn wide_waivers(pair: &PairReport) -> Vec<String> {
    let wide = pair.waived.iter().filter(|waiver| waiver.is_wide);
    wide.map(|it| format!("{} took {}", it.id, count(it.mutants, "mutant")))
        .collect()
}

/// The reason for a pair's verdict, in a few words.
pub fn reason(pair: &PairReport) -> String {
    let mut parts = nonzero_counts([
        (pair.differences.len(), "difference"),
        (pair.survivors.len(), "survivor"),
        (pair.gaps.len(), "gap"),
    ]);
    if let Some(proof) = &pair.proof {
        parts.insert(0, proof.status.word().into());
    }
    if !pair.shares_findings_with.is_empty() {
        parts.push(format!(
            "shares findings with {}",
            pair.shares_findings_with.join(" and ")
        ));
    }
    if pair.verdict == Verdict::Error && pair.executions > 0 {
        parts.push("could not finish".into());
    } else if pair.verdict == Verdict::Error {
        parts.push("could not run".into());
    } else if parts.is_empty() && pair.executions == 0 && pair.mutants.is_none() {
        parts.push("not compared".into());
        parts.extend(tally([(pair.waived.len() as u64, "waived")]));
    } else if parts.is_empty() {
        parts.push(format!(
            "no difference in {}",
            count(pair.executions, "input")
        ));
        parts.extend(
            pair.mutants
                .map(|counts| format!("{} caught", count(counts.caught, "mutant"))),
        );
        let equivalent = pair.mutants.map_or(0, |counts| counts.equivalent);
        parts.extend(tally([(equivalent as u64, "proved equivalent")]));
        parts.extend(tally([(pair.waived.len() as u64, "waived")]));
    }
    parts.extend(tally([(pair.baselined as u64, "in the baseline")]));
    parts.join(", ")
}

/// The reason for the whole run's verdict.
pub fn headline(report: &Report) -> String {
    if let [pair] = &report.pairs[..] {
        return reason(pair);
    }
    let worst_first = [
        Verdict::Error,
        Verdict::Differ,
        Verdict::Weak,
        Verdict::Pass,
    ];
    let counts = worst_first.map(|verdict| {
        let pairs = report.pairs.iter().filter(|it| it.verdict == verdict);
        (pairs.count() as u64, verdict.word())
    });
    match tally(counts) {
        Some(verdicts) => format!("{} ({verdicts})", count(report.pairs.len(), "pair")),
        None => "no pair ran".into(),
    }
}

/// What the verdict does and does not say.
pub fn meaning(report: &Report) -> Option<String> {
    let mut differences = report.pairs.iter().flat_map(|pair| &pair.differences);
    let meaning = match (report.verdict, report.command, report.shard) {
        _ if report.interrupted => "The run was interrupted: these are the findings so far.",
        (Verdict::Pass, _, Some(shard)) => {
            return Some(format!(
                "This is shard {shard} alone. The gate passes only if every shard does."
            ));
        }
        (Verdict::Pass, ..) if report.baselined > 0 => {
            return Some(format!(
                "Nothing is new. The baseline left {} aside: judge those before you start a proof.",
                count(report.baselined, "finding")
            ));
        }
        (Verdict::Pass, Command::Check | Command::Mutate, _) if report.since.is_some() => {
            "Mutants and lines counted only in code that changed. Without --since, it is the whole gate."
        }
        (Verdict::Pass, Command::Check, _) => {
            let mut languages = report.pairs.iter().map(|pair| pair.untranslated);
            if let Some(Some(language)) = languages.next()
                && languages.all(|it| it.is_some())
            {
                return Some(format!(
                    "This is evidence and no proof. `twinfuzz prove` does not translate {language}."
                ));
            }
            "A proof is worth attempting. Nothing is proved yet: `twinfuzz prove` tries."
        }
        (Verdict::Pass, Command::Prove | Command::Model, _) => {
            "This holds on the whole domain, and only there."
        }
        (Verdict::Weak, Command::Prove | Command::Model, _)
            if report.pairs.iter().all(is_proved_or_unpaired) =>
        {
            "The proof covers the domain, but not what the gaps name."
        }
        (Verdict::Weak, Command::Prove | Command::Model, _) => {
            "No difference was found, but not all of the domain is proved."
        }
        (Verdict::Pass, Command::Fuzz, _) => {
            "`twinfuzz check` also tests whether this search could have found one."
        }
        (Verdict::Pass, Command::Replay, _) => {
            "Only these inputs were run. `twinfuzz check` is the whole gate."
        }
        (Verdict::Pass, Command::Mutate, _) => {
            "This is the mutation stage alone. `twinfuzz check` is the whole gate."
        }
        (Verdict::Weak, ..) => "No difference was found, but this run could have missed one.",
        (Verdict::Differ, ..) if differences.any(|difference| difference.ensure.is_none()) => {
            "Fix the port, or say in the pair's manifest (see `twinfuzz init`) what is intended \
             or cannot occur."
        }
        (Verdict::Differ | Verdict::Error, ..) => return None,
    };
    Some(meaning.into())
}

fn is_proved_or_unpaired(pair: &PairReport) -> bool {
    let mut proof = pair.proof.iter();
    proof.all(|it| it.status == ProofStatus::Proved)
}

/// Things to tidy or to know that change no verdict.
pub fn notes(pair: &PairReport) -> Vec<String> {
    let waivers = pair.stale_waivers.iter().map(advice::on_stale_waiver);
    let unused = pair
        .deviations
        .iter()
        .filter(|deviation| deviation.hits == 0 && pair.verdict != Verdict::Error);
    let deviations = unused.map(|it| {
        format!(
            "This deviation matched no input, so it may be stale: {}",
            it.reason
        )
    });
    waivers
        .chain(deviations)
        .chain(pair.notes.iter().cloned())
        .collect()
}
