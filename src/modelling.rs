//! The options that `model` has beside the common ones, on the command line and over MCP.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use std::path::PathBuf;
use twinfuzz_engine::gate::Request;

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Modelling {
    /// The folder of the Lean project; with several pairs, each gets a folder in it [default: proofs/<pair>]
    #[arg(long, value_name = "DIR", help_heading = "Models")]
    to: Option<PathBuf>,
    /// Write nothing, and be weak unless the folder has the models of today's sources
    #[arg(long, help_heading = "Models")]
    check: bool,
}

impl Modelling {
    pub fn added_to(&self, request: Request) -> Request {
        Request {
            models_folder: self.to.clone(),
            only_checks_models: self.check,
            ..request
        }
    }
}
