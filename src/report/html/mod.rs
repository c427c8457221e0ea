//! The report as one page that works offline.
//!
//! This gathers the values for the template `page.html`, which reads their fields by name.

mod plot;
mod source;

use super::advice::advice;
use super::comparison::Comparison;
use super::detail::Detail;
use super::terminal::errors;
use super::text::grouped;
use super::{findings, proof, replayed, shell, summary, visible};
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use std::collections::HashSet;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Group, PairReport, Report};

const DETAIL: Detail = Detail {
    characters: 3000,
    ..Detail::FULL
};

pub fn html(report: &Report) -> Result<String> {
    let mut listed = HashSet::new();
    let mut pairs: Vec<_> = report.pairs.iter().collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.verdict));
    let pairs: Vec<_> = pairs
        .into_iter()
        .enumerate()
        .map(|(at, pair)| section(report, at, pair, &mut listed))
        .collect();
    let page = context! {
        verdict => report.verdict.word(),
        command => Serde(report.command),
        headline => summary::headline(report),
        meaning => summary::meaning(report),
        shard => report.shard.map(|shard| shard.to_string()),
        errors => errors(report),
        unpaired => Serde(&report.unpaired),
        pairs => pairs,
        version => env!("CARGO_PKG_VERSION"),
        nonce => format!("{:032x}", fastrand::u128(..)),
        style => Value::from_safe_string(include_str!("page.css").into()),
        script => Value::from_safe_string(include_str!("page.js").into()),
    };
    // The template's name makes it escape every value as HTML.
    let page = Environment::new().render_named_str("page.html", include_str!("page.html"), page);
    page.map(|page| visible(&page.replace("\r\n", "\n")))
        .map_err(|error| Error::Bug(format!("{error:#}")))
}

/// `listed` holds the files that earlier sections show in full.
fn section<'a>(
    report: &Report,
    index: usize,
    pair: &'a PairReport,
    listed: &mut HashSet<&'a str>,
) -> Value {
    let differences = pair.differences.iter().map(|difference| {
        let comparison = Comparison::of(difference, DETAIL.characters);
        let command = shell::replay_anywhere(pair, difference);
        context! { comparison => Serde(comparison), command => command }
    });
    let total: u64 = pair.outcomes.values().sum();
    let outcomes = summary::outcomes(pair).into_iter().map(|(count, class)| {
        let share = format!("{:.1}", 100.0 * count as f64 / total.max(1) as f64);
        context! { class => class, count => grouped(count), share => share }
    });
    let mut sources = Vec::new();
    for listing in &pair.listings {
        // A file without annotations looks the same for every pair, so it is shown only once.
        if !listing.lines.is_empty() || listed.insert(&listing.path) {
            sources.push(source::Source::of(listing, pair));
        }
    }
    context! {
        anchor => format!("pair-{index}"),
        name => pair.name.as_str(),
        verdict => pair.verdict.word(),
        reason => summary::reason(pair),
        seed => pair.seed,
        facts => Serde(summary::facts(pair)),
        proof => pair.proof.as_ref().map(|it| context! {
            status => it.status.word(),
            message => proof::message(it),
            next_step => proof::next_step(pair),
        }),
        statuses => replayed::statuses(pair),
        replayed => Serde(replayed::explained(pair, DETAIL)),
        differences => differences.collect::<Vec<_>>(),
        groups => Vec::from_iter(pair.groups.iter().map(|it| group(pair, it))),
        gaps => Serde(&pair.gaps),
        advice => advice(pair),
        waivers => findings::waivers_to_paste(pair, &report.root, DETAIL),
        waivers_file => pair.waivers_file.as_str(),
        waived => Serde(&pair.waived),
        notes => summary::notes(pair),
        outcomes => outcomes.collect::<Vec<_>>(),
        plot => Serde(plot::Plot::of(&pair.timeline, pair.seconds)),
        sources => Serde(sources),
    }
}

/// A group with its survivors, each with its number in the pair's list. The example comes first.
fn group(pair: &PairReport, group: &Group) -> Value {
    let numbered = (1usize..).zip(&pair.survivors);
    let mut survivors: Vec<_> = numbered.filter(|(_, it)| it.group == group.id).collect();
    survivors.sort_by_key(|(_, survivor)| survivor.id != group.example);
    context! {
        what => group.kind.in_words(),
        advice => group.advice.as_str(),
        waiver => group.waiver.as_str(),
        survivors => Serde(survivors),
    }
}
