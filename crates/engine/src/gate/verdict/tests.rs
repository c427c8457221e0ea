//! The verdict for each kind of fact, command and waiver.

use super::*;
use crate::gap::{GapKind, Subject};
use crate::gate::facts::Identity;
use crate::gate::{Difference, Ending, ShownOutcome, Survivor};
use twinfuzz_value::Value;

const COMMANDS: [Command; 4] = [
    Command::Check,
    Command::Fuzz,
    Command::Replay,
    Command::Mutate,
];

/// A search that compared enough and found nothing.
fn clean() -> Facts {
    let search = Findings {
        executions: 100,
        outcomes: [("returned".into(), 100)].into(),
        ..Findings::default()
    };
    Facts {
        search: Some(search),
        ..Facts::default()
    }
}

fn with_gap(gap: Gap) -> Facts {
    Facts {
        gaps: vec![gap],
        ..clean()
    }
}

fn with_survivor(id: &str, group: &str) -> Facts {
    let survivor = Survivor {
        id: id.into(),
        group: group.into(),
        ..Survivor::default()
    };
    Facts {
        mutation: Some(MutationResults {
            survivors: vec![survivor],
            ..MutationResults::default()
        }),
        ..clean()
    }
}

fn differing(facts: Facts) -> Facts {
    let upstream = ShownOutcome {
        ending: Ending::Returned(Value::Null),
        changed: None,
        code: Vec::new(),
    };
    let difference = Difference {
        input: Value::Null,
        code: Vec::new(),
        upstream,
        port: None,
        ensure: None,
        first_difference: None,
    };
    Facts {
        differences: vec![difference],
        ..facts
    }
}

fn of_function(function: &str, has_siblings: bool, facts: Facts) -> Facts {
    Facts {
        identity: Identity {
            name: function.into(),
            function: Some(function.into()),
            has_siblings,
            ..Identity::default()
        },
        ..facts
    }
}

fn waivers_of(ids: &[&str]) -> Waivers {
    let tables: String = ids
        .iter()
        .map(|id| format!("[[waiver]]\nid = {id:?}\nreason = \"Safe.\"\n"))
        .collect();
    Waivers::parse(&format!("format = 1\n{tables}")).unwrap()
}

fn policy(command: Command, left_aside: LeftAside<'_>) -> Policy<'_> {
    Policy {
        command,
        has_given_inputs: false,
        counts_omissions: command == Command::Check,
        left_aside,
    }
}

fn judged(facts: Facts, command: Command, waived: &[&str]) -> PairReport {
    let baseline = BTreeSet::new();
    judge(
        vec![(facts, waivers_of(waived))],
        policy(command, LeftAside::Listed(&baseline)),
    )
    .remove(0)
}

fn omission() -> Gap {
    Gap::omission(GapKind::Missing, "tier.Gold", "Not tried.")
}

#[test]
fn each_fact_has_its_verdict_under_each_command() {
    use Verdict::{Differ, Error as Failed, Pass, Weak};
    type Row = (&'static str, fn() -> Facts, [Verdict; 4]);
    let table: [Row; 9] = [
        ("nothing found", clean, [Pass; 4]),
        (
            "an omission",
            || with_gap(omission()),
            [Weak, Pass, Pass, Pass],
        ),
        (
            "another gap",
            || with_gap(Gap::new(GapKind::Unusable, "a.txt:1", "")),
            [Weak; 4],
        ),
        ("a survivor", || with_survivor("a", "a"), [Weak; 4]),
        (
            "a difference beside a survivor",
            || differing(with_survivor("a", "a")),
            [Differ; 4],
        ),
        (
            "an interruption",
            || Facts {
                stopped_by: Some(Error::Interrupted),
                ..clean()
            },
            [Weak; 4],
        ),
        (
            "an error",
            || {
                differing(Facts {
                    stopped_by: Some(Error::Usage(String::new())),
                    ..clean()
                })
            },
            [Failed; 4],
        ),
        (
            "a flaky input",
            || Facts {
                search: Some(Findings {
                    flaky: Some(Value::Null),
                    ..clean().search.unwrap()
                }),
                ..clean()
            },
            [Weak; 4],
        ),
        (
            "nothing compared",
            || Facts {
                search: Some(Findings {
                    vacuous: true,
                    ..Findings::default()
                }),
                ..clean()
            },
            [Weak, Weak, Weak, Pass],
        ),
    ];
    for (name, facts, expected) in table {
        assert_eq!(
            COMMANDS.map(|command| judged(facts(), command, &[]).verdict),
            expected,
            "{name}"
        );
    }
}

#[test]
fn an_omission_is_a_note_outside_check_unless_it_is_waived() {
    assert_eq!(
        judged(with_gap(omission()), Command::Fuzz, &[]).notes,
        ["Not tried."]
    );
    assert!(
        judged(with_gap(omission()), Command::Fuzz, &["missing:tier.Gold"])
            .notes
            .is_empty()
    );
}

#[test]
fn a_waiver_holds_only_for_what_it_names() {
    let no_mutants = || with_gap(Gap::new(GapKind::NoMutants, "", ""));
    let unparsed = || {
        with_gap(Gap::about(
            GapKind::Opaque,
            Subject::File("rules.rs".into()),
            String::new(),
        ))
    };
    let in_library = || {
        with_gap(Gap {
            group: Some("library:regex".into()),
            ..omission()
        })
    };
    let table = [
        (with_gap(omission()), "missing:tier.Gold", true),
        (with_gap(omission()), "missing", false),
        (
            of_function("f", true, with_gap(omission())),
            "missing:f:tier.Gold",
            true,
        ),
        (
            of_function("g", true, with_gap(omission())),
            "missing:f:tier.Gold",
            false,
        ),
        (of_function("f", false, no_mutants()), "no-mutants", true),
        (of_function("f", true, no_mutants()), "no-mutants", false),
        (unparsed(), "opaque", true),
        (unparsed(), "opaque:rules.rs", true),
        (
            with_gap(Gap::omission(GapKind::Opaque, "upstream", "")),
            "opaque",
            false,
        ),
        (in_library(), "library:regex", true),
        (with_survivor("a", "library:regex"), "a", true),
        (with_survivor("a", "library:regex"), "library:regex", true),
        (with_survivor("a", "a"), "library:regex", false),
        (
            with_gap(gaps::interrupted()),
            "unfinished:interrupted",
            false,
        ),
    ];
    for (facts, waiver, holds) in table {
        let report = judged(facts, Command::Check, &[waiver]);
        assert_eq!(
            (report.verdict == Verdict::Pass, report.waived.len()),
            (holds, usize::from(holds)),
            "{waiver}"
        );
    }
}

#[test]
fn a_bare_waiver_among_several_functions_is_told_its_new_id() {
    let facts = of_function("f", true, with_gap(Gap::new(GapKind::NoMutants, "", "")));
    assert!(
        judged(facts, Command::Check, &["no-mutants"]).notes[0]
            .contains(r#"put "no-mutants:f" in its place"#)
    );
}

#[test]
fn a_difference_takes_the_mutants_off_the_report_and_leaves_the_omissions() {
    let facts = differing(Facts {
        gaps: vec![omission()],
        ..with_survivor("a", "a")
    });
    let report = judged(facts, Command::Check, &[]);
    assert!(report.survivors.is_empty() && report.mutants.is_none());
    assert_eq!(report.gaps.len(), 1);
}

#[test]
fn a_replay_outside_the_domain_names_the_manifests_limits_only_if_there_is_a_manifest() {
    for has_manifest in [false, true] {
        let facts = Facts {
            identity: Identity {
                has_manifest,
                ..Identity::default()
            },
            search: Some(Findings {
                out_of_domain: 1,
                ..Findings::default()
            }),
            ..Facts::default()
        };
        let advice = &judged(facts, Command::Replay, &[]).gaps[0].message;
        assert!(advice.contains("type"), "{advice}");
        assert_eq!(advice.contains("[inputs]"), has_manifest, "{advice}");
    }
}

#[test]
fn a_survivor_that_two_members_meet_is_listed_once_and_neither_passes_until_one_waives_it() {
    let module = |waived: &[&str]| {
        let member = |name, waived| {
            (
                of_function(name, true, with_survivor("a", "a")),
                waivers_of(waived),
            )
        };
        let members = vec![member("f", &[]), member("g", waived)];
        judge(
            members,
            policy(Command::Check, LeftAside::Listed(&BTreeSet::new())),
        )
    };
    let row = |it: &PairReport| (it.verdict, it.survivors.len(), it.mutants.unwrap().total);
    let reports = module(&[]);
    assert_eq!(
        Vec::from_iter(reports.iter().map(row)),
        [(Verdict::Weak, 1, 1), (Verdict::Weak, 0, 0)]
    );
    assert_eq!(reports[1].shares_findings_with, ["f"]);
    let reports = module(&["a"]);
    assert_eq!(
        Vec::from_iter(reports.iter().map(row)),
        [(Verdict::Pass, 0, 1), (Verdict::Pass, 0, 0)]
    );
}

#[test]
fn a_baseline_holds_survivors_and_gaps_but_never_a_difference_or_a_run_that_says_nothing() {
    let table = [
        (with_survivor("a", "group:a"), Verdict::Pass, 1),
        (with_gap(omission()), Verdict::Pass, 1),
        (differing(clean()), Verdict::Differ, 0),
        (
            with_gap(Gap::new(GapKind::Vacuous, "", "")),
            Verdict::Weak,
            0,
        ),
        (with_gap(gaps::interrupted()), Verdict::Weak, 0),
    ];
    for (facts, verdict, baselined) in table {
        let report = &judge(
            vec![(facts, Waivers::default())],
            policy(Command::Check, LeftAside::All),
        )[0];
        assert_eq!((report.verdict, report.baselined), (verdict, baselined));
    }
}

#[test]
fn a_new_survivor_in_a_baselined_group_counts() {
    let baseline = BTreeSet::from(["a".to_owned(), "group:a".to_owned()]);
    let members = vec![(with_survivor("b", "group:a"), Waivers::default())];
    let reports = judge(
        members,
        policy(Command::Check, LeftAside::Listed(&baseline)),
    );
    assert_eq!(reports[0].verdict, Verdict::Weak);
}
