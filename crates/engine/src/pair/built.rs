//! A pair that is built and ready to run.

use super::domain::{parameters, wording};
use super::{
    Compare, Deviation, EnumConflict, Projection, SolverSettings, Surroundings, TargetSpec,
};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::worker::{Launch, Limits, Program};
use twinfuzz_side::{BuildContext, BuildRequest, Execution, Instrumentation, Side};
use twinfuzz_value::Shape;

#[derive(Clone)]
pub struct Pair {
    /// Also its folder in `corpora/`.
    pub name: String,
    /// The name without `/function`: its folder in `mutants/`, which the functions of one manifest share.
    pub family: String,
    /// A `Record` of the parameters.
    pub domain: Shape,
    pub upstream: Side,
    pub port: Option<Side>,
    /// Without a port, both are upstream's.
    pub projections: [Projection; 2],
    pub surroundings: Surroundings,
    pub enum_conflicts: Vec<EnumConflict>,
    /// For each side, a bit for each parameter that it can change where its caller sees it.
    pub changeable: [u64; 2],
    /// Those that both can change, which are compared after each call.
    pub watch: u64,
    pub limits: Limits,
    pub compare: Compare,
    pub assume: Option<String>,
    pub ensure: Option<String>,
    pub deviations: Vec<Deviation>,
    pub solver: SolverSettings,
    /// Where the domain leaves out something that only the port accepts.
    pub notes: Vec<String>,
    /// The interpreter for expressions, where no side brings one.
    pub(super) expression_host: Option<Program>,
    pub(super) builders: Vec<Arc<Builder>>,
    /// Which of the builders' functions this pair is.
    pub(super) function: usize,
}

impl Pair {
    /// A side as the pair's manifest names it, or would.
    pub fn target_of(&self, side: usize) -> String {
        let builder = &self.builders[side];
        builder.written.naming(if self.name == self.family {
            &builder.functions[self.function]
        } else {
            ""
        })
    }

    /// Upstream, then the port if there is one.
    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.upstream].into_iter().chain(&self.port)
    }

    pub fn parameters(&self) -> &[String] {
        parameters::names(&self.domain)
    }

    pub fn is_all_dynamic(&self) -> bool {
        self.port.is_some() && self.sides().all(|side| side.language.quirks.is_dynamic)
    }

    pub fn has_expressions(&self) -> bool {
        self.assume.is_some() || self.ensure.is_some() || !self.deviations.is_empty()
    }

    /// The domain in words: a line for each parameter, then the `assume`.
    pub fn domain_in_words(&self) -> Vec<String> {
        let assume = self
            .assume
            .iter()
            .map(|assume| format!("assume {}", assume.replace("\n)", ")")));
        wording::fields(&self.domain)
            .into_iter()
            .chain(assume)
            .collect()
    }

    pub fn launch(&self) -> Launch {
        let mut launch = Launch::default();
        for (slot, side) in launch.sides.iter_mut().zip(self.sides()) {
            if let Execution::Hosted { side, host } = &side.execution {
                *slot = Some(side.clone());
                launch.host = launch.host.take().or_else(|| host.clone());
            }
        }
        if self.has_expressions() {
            let deviations: Vec<_> = self
                .deviations
                .iter()
                .map(|deviation| &deviation.when)
                .collect();
            let spec = serde_json::json!({ "assume": self.assume, "ensure": self.ensure, "deviations": deviations });
            launch.expressions = Some(spec.to_string());
            launch.host = launch.host.or_else(|| self.expression_host.clone());
        }
        launch
    }

    /// The same domain on other builds. `overlay` stands in for files of the port (of upstream, if there is none).
    pub fn rebuilt(
        &self,
        context: &BuildContext,
        instrumentation: [Instrumentation; 2],
        overlay: &BTreeMap<PathBuf, String>,
    ) -> Result<Pair> {
        let mut pair = self.clone();
        let sides = [&mut pair.upstream].into_iter().chain(&mut pair.port);
        for (at, (side, builder)) in sides.zip(&self.builders).enumerate() {
            *side = if overlay.is_empty() || at + 1 < self.builders.len() {
                builder.side(context, instrumentation[at], self.function)?
            } else {
                builder
                    .build(context, instrumentation[at], overlay.clone())?
                    .swap_remove(self.function)?
            };
        }
        Ok(pair)
    }
}

type Build = Result<Vec<Result<Side>>>;

/// Builds one target for all the functions of a manifest, once for each instrumentation.
pub(super) struct Builder {
    pub written: TargetSpec,
    pub functions: Vec<String>,
    builds: Mutex<Vec<(Instrumentation, Build)>>,
}

impl Builder {
    pub fn new(written: TargetSpec, functions: Vec<String>) -> Self {
        Self {
            written,
            functions,
            builds: Mutex::default(),
        }
    }

    pub fn side(
        &self,
        context: &BuildContext,
        instrumentation: Instrumentation,
        function: usize,
    ) -> Result<Side> {
        let mut builds = self.builds.lock().unwrap_or_else(PoisonError::into_inner);
        let at = builds
            .iter()
            .position(|(built, _)| *built == instrumentation)
            .unwrap_or_else(|| {
                builds.push((
                    instrumentation,
                    self.build(context, instrumentation, BTreeMap::new()),
                ));
                builds.len() - 1
            });
        builds[at].1.as_ref().map_err(Error::clone)?[function].clone()
    }

    fn build(
        &self,
        context: &BuildContext,
        instrumentation: Instrumentation,
        overlay: BTreeMap<PathBuf, String>,
    ) -> Build {
        let request = BuildRequest {
            target: self.written.target.clone(),
            functions: self.functions.clone(),
            instrumentation,
            overlay,
        };
        request.target.language.frontend.build(&request, context)
    }
}
