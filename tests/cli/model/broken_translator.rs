//! A wrong translation is caught by the test of the compiled model against its code.
//!
//! The binary has no way to break its translator, so this runs the engine with one of its own. Its
//! sides are Python, as a Rust side needs the binary as its worker.

use crate::support::Project;
use twinfuzz_base::control::Control;
use twinfuzz_engine::gate::{self, Command, ProofStatus, Request, Verdict};
use twinfuzz_lean::model::Lean;
use twinfuzz_side::assistant::{Assistant, Development, Theory};
use twinfuzz_side::{Languages, Unsupported};

/// It rounds toward zero where the code rounds down.
struct Truncates;

impl Assistant for Truncates {
    fn develop(&self, theory: &Theory<'_>) -> Result<Development, Unsupported> {
        let mut development = Lean.develop(theory)?;
        for file in development
            .files
            .iter_mut()
            .filter(|it| it.name == "Port.lean")
        {
            assert!(file.text.contains("Int.fdiv"), "{}", file.text);
            file.text = file.text.replace("Int.fdiv", "Int.tdiv");
        }
        Ok(development)
    }
}

static LANGUAGES: Languages = Languages {
    all: &[&twinfuzz_python::PYTHON],
    scripting: &twinfuzz_python::Python,
    assistant: Some(&Truncates),
};

/// The engine takes its folder, its PATH and its cache from the process, so the test starts itself
/// again in a project.
#[test]
fn truncation_for_floor_is_caught() {
    const INSIDE: &str = "TWINFUZZ_TEST_IS_IN_PROJECT";
    if std::env::var_os(INSIDE).is_some() {
        return run_engine();
    }
    let Some(_) = crate::support::tool("lean") else {
        return;
    };
    let code = "def share(cents: int, people: int) -> int:\n    return cents // people\n";
    let project = Project::new(&[("up.py", code), ("port.py", code)]);
    let mut itself = project.program(std::env::current_exe().unwrap());
    itself
        .env(INSIDE, "1")
        .arg("truncation_for_floor_is_caught");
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
            vec!["up.py:share".into(), "port.py:share".into()],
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
