//! A wrong translation is caught by the test of the compiled model against its code.
//!
//! The binary has no way to break its translator, so this runs the engine with one of its own.

use crate::support::Project;
use twinfuzz_base::control::Control;
use twinfuzz_engine::gate::{self, Command, ProofStatus, Request, Verdict};
use twinfuzz_lean::model::Lean;
use twinfuzz_side::assistant::{Assistant, Development, Theory};
use twinfuzz_side::{Languages, Unsupported};

/// It rounds down where the code rounds toward zero.
struct Floors;

impl Assistant for Floors {
    fn develop(&self, theory: &Theory<'_>) -> Result<Development, Unsupported> {
        let mut development = Lean.develop(theory)?;
        for file in development
            .files
            .iter_mut()
            .filter(|it| it.name == "Port.lean")
        {
            assert!(file.text.contains("Int.tdiv"), "{}", file.text);
            file.text = file.text.replace("Int.tdiv", "Int.fdiv");
        }
        Ok(development)
    }
}

static LANGUAGES: Languages = Languages {
    all: &[&twinfuzz_python::PYTHON, &twinfuzz_rust::RUST],
    scripting: &twinfuzz_python::Python,
    assistant: Some(&Floors),
};

/// The engine takes its folder, its PATH and its cache from the process, so the test starts itself
/// again in a project.
#[test]
fn floor_for_truncation_is_caught() {
    const INSIDE: &str = "TWINFUZZ_TEST_IS_IN_PROJECT";
    if std::env::var_os(INSIDE).is_some() {
        return run_engine();
    }
    let Some(_) = crate::support::tool("lean") else {
        return;
    };
    let upstream = "def euros(cents: int) -> int:\n    return -(-cents // 100) if cents < 0 else cents // 100\n";
    let port = "pub fn euros(cents: i32) -> i32 { cents / 100 }\n";
    let project = Project::new(&[("up.py", upstream), ("port.rs", port)]);
    let mut itself = project.program(std::env::current_exe().unwrap());
    itself
        .env(INSIDE, "1")
        .arg("floor_for_truncation_is_caught");
    crate::support::Run::of(&mut itself)
        .exits(0)
        .says("1 passed");
    assert!(!project.path("proofs").exists());
}

fn run_engine() {
    let request = Request {
        runs: Some(100),
        seed: Some(1),
        jobs: 1,
        ..Request::new(
            Command::Model,
            vec!["up.py:euros".into(), "port.rs:euros".into()],
        )
    };
    let report = gate::run(&request, &LANGUAGES, &Control::default());
    let pair = &report.pairs[0];
    let message = pair.message.as_deref().unwrap_or_default();
    assert!(
        message.contains("Its compiled model of the port is wrong"),
        "{message}"
    );
    let models = pair.models.unwrap();
    assert!(models.upstream.agrees && !models.port.unwrap().agrees);
    assert_eq!(pair.verdict, Verdict::Error);
    assert_eq!(pair.proof.as_ref().unwrap().status, ProofStatus::Open);
}
