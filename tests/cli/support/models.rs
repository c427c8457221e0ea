//! Tests many models against their real code in one build, without a solver.

use super::{Project, Report};
use serde_json::{Value, json};

impl Project {
    /// Runs the models of `pairs` on about `runs` new inputs each, and on the corpus of a search of
    /// as many runs. `"f.py f.py"` selects every function of one file.
    #[track_caller]
    pub fn test_models(&self, pairs: &str, runs: u64) -> Report {
        self.report(&format!(
            "prove {pairs} --time 0 --runs {runs} --seed 1 --jobs 1"
        ))
    }
}

impl Report {
    /// For each pair, the status of its proof and the place that it names.
    pub fn places(&self) -> Vec<Value> {
        let proofs = self.of_pairs("proof");
        let proofs = proofs.as_array().unwrap().iter();
        Vec::from_iter(proofs.map(|it| json!([it["status"], it["file"], it["line"]])))
    }

    /// Asserts that no input reached code without a model, and that each model ended as its code did
    /// on at least `least` inputs.
    #[track_caller]
    pub fn has_faithful_models(self, least: u64) -> Self {
        let pairs = self.json["pairs"].as_array().unwrap();
        assert!(!pairs.is_empty(), "no pair ran:\n{}", self.run.text());
        let mut wrong = Vec::new();
        for pair in pairs {
            let is_faithful = pair["models"].as_object().is_some_and(|sides| {
                let mut tests = sides.values();
                tests.all(|it| it["agrees"] == true && it["executions"].as_u64() >= Some(least))
            });
            let is_unsupported = pair["proof"]["status"] == "unsupported";
            if !is_faithful || is_unsupported || pair["verdict"] == "error" {
                let facts = ["name", "message", "proof", "models"].map(|it| pair[it].to_string());
                wrong.push(facts.join(" "));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        self
    }
}
