//! The line protocol with real processes. Each server is a small Python program.

use super::{Answer, Process, Protocol, Server};
use crate::log::tests::logged;
use crate::worker::{Limits, Program, Stop};
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::CoverageSource::Port;
use twinfuzz_value::{FailureKind, Value};
use twinfuzz_wire::call::{Call, INFECTED_PROBE};

/// Doubles its input. Mutant 1 triples it, and mutant 2 runs out of fuel.
const COMMAND_WITH_MUTANTS: &str = r#"
print("ready options")
for line in sys.stdin:
    request = json.loads(line)
    options, x = request if isinstance(request, list) else ({"mutant": 0}, request)
    probes = {5: 1, 0: options["mutant"]}
    answer = {"returned": x * (2 + options["mutant"]), "feedback": {"probes": probes, "fuel": 7}}
    print(json.dumps({"failed": {"kind": "timeout"}} if options["mutant"] == 2 else answer))
"#;

const DRIVER_WITH_MUTANTS: &str = r#"
print("loading\nready options")
for line in sys.stdin:
    options, _, tokens = line.rpartition("\t")
    mutant = json.loads(options)["mutant"] if options else 0
    feedback = json.dumps({"probes": {5: 1, 0: mutant}, "fuel": 7})
    print("timeout s" if mutant == 2 else f"returned i{int(tokens[1:]) * (2 + mutant)}\t{feedback}")
"#;

fn start(protocol: Protocol, script: &str) -> Process {
    let script = format!("import json, sys\n{script}");
    let program = Program {
        path: "python3".into(),
        arguments: ["-I", "-u", "-c", &script].map(Into::into).into(),
        ..Program::default()
    };
    let server = Server {
        program,
        protocol,
        _mirror: None,
    };
    Process::start(&server, Vec::new(), &Control::default()).unwrap()
}

fn run(process: &mut Process, input: i128, call: Call) -> Result<Answer> {
    let limits = Limits {
        time: Duration::from_secs(60),
        ..Limits::default()
    };
    let stop = Stop {
        deadline: None,
        at_hang: false,
    };
    Ok(process
        .run(&[Value::Int(input)], &call, limits, stop)?
        .remove(0))
}

fn returned(answer: Result<Answer>) -> Value {
    answer.unwrap().outcome.unwrap().result.unwrap()
}

fn mutant(mutant: u32) -> Call {
    Call {
        mutant,
        probe: true,
        ..Call::default()
    }
}

#[test]
fn a_mutant_is_switched_on_for_its_call_alone_and_reports_its_probes() {
    for (protocol, script) in [
        (Protocol::Json, COMMAND_WITH_MUTANTS),
        (Protocol::Tokens, DRIVER_WITH_MUTANTS),
    ] {
        // The very first request has a mutant, before a command can have greeted.
        let mut process = start(protocol, script);
        let answer = run(&mut process, 10, mutant(1)).unwrap();
        let probes = answer
            .feedback
            .features(Port)
            .filter_map(|feature| feature.probe(Port));
        assert_eq!(Vec::from_iter(probes), [5, INFECTED_PROBE]);
        assert_eq!(answer.feedback.fuel_spent, 7);
        assert_eq!(returned(Ok(answer)), Value::Int(30));
        assert_eq!(
            returned(run(&mut process, 10, Call::default())),
            Value::Int(20)
        );
        let spent = run(&mut process, 10, mutant(2)).unwrap().outcome.unwrap();
        assert_eq!(spent.failure_kind(), Some(FailureKind::Timeout));
    }
}

#[test]
fn a_server_that_declared_nothing_sees_no_options_and_can_have_no_mutant() {
    let command = "for line in sys.stdin: print(json.dumps({'returned': line}))";
    let driver = "print('ready')\n\
        for line in sys.stdin: print('returned s' + ','.join(str(ord(c)) for c in line))";
    let traced = Call {
        trace: true,
        probe: true,
        ..Call::default()
    };
    for (protocol, script, line) in [
        (Protocol::Json, command, "4\n"),
        (Protocol::Tokens, driver, "i4\n"),
    ] {
        let mut process = start(protocol, script);
        assert_eq!(
            returned(run(&mut process, 4, traced)),
            Value::Text(line.into())
        );
        assert!(matches!(
            run(&mut process, 4, mutant(1)),
            Err(Error::Protocol(_))
        ));
    }
}

#[test]
fn a_reset_restarts_the_process_only_before_and_after_a_mutant() {
    let counter = "print('ready options')\n\
        for count, _ in enumerate(sys.stdin): print(f'returned i{count}')";
    let mut process = start(Protocol::Tokens, counter);
    for (switch, earlier_calls) in [(0, 0), (0, 1), (1, 0), (2, 0), (0, 0), (0, 1)] {
        process.reset();
        assert_eq!(
            returned(run(&mut process, 0, mutant(switch))),
            Value::Int(earlier_calls)
        );
    }
    // Without a reset, the state stays.
    assert_eq!(returned(run(&mut process, 0, mutant(1))), Value::Int(2));
}

#[test]
fn stderr_is_logged_and_a_flood_of_it_blocks_nothing() {
    let script = "print('loading', file=sys.stderr)\n\
        for line in sys.stdin: sys.stderr.write('noise\\n' * 200_000); print('{\"returned\": 1}')";
    let messages = logged(|| {
        let mut process = start(Protocol::Json, script);
        assert_eq!(
            returned(run(&mut process, 0, Call::default())),
            Value::Int(1)
        );
    });
    assert_eq!(messages[..2], ["loading", "noise"]);
    assert!(messages.len() < 2000 && messages.last().unwrap().contains("dropped"));
}
