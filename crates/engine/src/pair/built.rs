//! [`Pair`]: two sides that are built and ready to run, with their domain and settings.
//!
//! Throughout, an array of two holds upstream's item and then the port's.

use super::builder::SideBuilder;
use super::domain::{WiderDomains, parameters, wording};
use super::enum_values::EnumConflict;
use super::object::Object;
use super::projection::Projection;
use super::settings::{Compare, Deviation, SolverSettings};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::error::Result;
use twinfuzz_side::worker::{Launch, Limits, Program};
use twinfuzz_side::{
    BuildContext, Execution, Instrumentation, LoweringJob, Side, Snapshot, Unsupported,
};
use twinfuzz_value::Shape;

#[derive(Clone)]
pub struct Pair {
    /// Its name, which is also its folder in `corpora/`.
    pub name: String,
    /// The name without `/function`: its folder in `mutants/`, which the functions of one manifest
    /// share.
    pub family: String,
    /// A `Record` of the parameters.
    pub domain: Shape,
    pub upstream: Side,
    /// It is `None` if the manifest only checks an `ensure` on upstream.
    pub port: Option<Side>,
    /// How each side gets an input. Without a port, both are upstream's.
    pub projections: [Projection; 2],
    pub wider_domains: WiderDomains,
    pub enum_conflicts: Vec<EnumConflict>,
    /// For each side, a bit for each parameter that it can change where its caller sees it.
    pub changeable: [u64; 2],
    /// A bit for each parameter that both can change. These are compared after each call.
    pub watch: u64,
    pub limits: Limits,
    pub compare: Compare,
    pub assume: Option<String>,
    pub ensure: Option<String>,
    pub deviations: Vec<Deviation>,
    pub solver: SolverSettings,
    /// Where the domain leaves out something that only the port accepts.
    pub notes: Vec<String>,
    /// The methods, if the sides are classes. `watch` is then 0 and `changeable` only says whether
    /// a side can change any argument, as each method has its own.
    pub object: Option<Arc<Object>>,
    /// The interpreter for expressions, where no side brings one.
    pub(super) expression_host: Option<Program>,
    pub(super) builders: Vec<Arc<SideBuilder>>,
    /// Which of the builders' functions this pair is.
    pub(super) function: usize,
}

impl Pair {
    /// A side as the pair's manifest names it, or would.
    pub fn target_of(&self, side: usize) -> String {
        let builder = &self.builders[side];
        // A manifest with `functions` names only the file.
        if self.name != self.family {
            return builder.spec.file.clone();
        }
        builder.spec.naming(&builder.functions[self.function])
    }

    /// Whether the manifest names the libraries in a side's scope, which makes them what is checked.
    pub fn names_scope(&self, side: usize) -> bool {
        self.builders[side].spec.target.scope.is_some()
    }

    /// The revision that a side is taken from, unless it is the working tree's.
    pub fn snapshot(&self, side: usize) -> Option<&Snapshot> {
        self.builders.get(side)?.spec.target.snapshot.as_ref()
    }

    /// Where the file is that reports show as `shown`, in the project at `root`.
    pub fn path_of_source(&self, shown: &str, root: &Path) -> PathBuf {
        let mut snapshots = (0..self.builders.len()).filter_map(|side| self.snapshot(side));
        let past = snapshots.find_map(|it| Some(it.root(root).join(it.unshown(shown)?)));
        // A file outside the root may be shown by the end of its path alone.
        let sources = || self.sides().flat_map(|side| side.sources.keys());
        let source = sources()
            .find(|path| *path == shown)
            .or_else(|| sources().find(|path| Path::new(path).ends_with(shown)));
        past.unwrap_or_else(|| root.join(source.map_or(shown, String::as_str)))
    }

    /// Upstream, then the port if there is one.
    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.upstream].into_iter().chain(&self.port)
    }

    pub fn parameters(&self) -> &[String] {
        parameters::names(&self.domain)
    }

    /// Whether there are two sides in one language, which has `Quirks::is_dynamic`. Their callers
    /// then see more of a result than its content.
    pub fn is_all_dynamic(&self) -> bool {
        let language = self.upstream.language;
        language.quirks.is_dynamic && self.port.as_ref().is_some_and(|it| it.language == language)
    }

    pub fn has_expressions(&self) -> bool {
        self.assume.is_some() || self.ensure.is_some() || !self.deviations.is_empty()
    }

    /// The domain in words: a line for each parameter or method, then the `assume`.
    pub fn domain_in_words(&self) -> Vec<String> {
        let assume = self
            .assume
            .iter()
            .map(|assume| format!("assume {}", assume.replace("\n)", ")")));
        let parameters = match &self.object {
            Some(object) => object.in_words(),
            None => wording::fields(&self.domain),
        };
        parameters.into_iter().chain(assume).collect()
    }

    /// What a worker must load to run this pair.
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
            let spec = serde_json::json!({
                "assume": self.assume,
                "ensure": self.ensure,
                "deviations": deviations,
            });
            launch.expressions = Some(spec.to_string());
            launch.host = launch.host.or_else(|| self.expression_host.clone());
        }
        launch
    }

    /// The name by which a side's build knows the function.
    pub fn function_of(&self, side: usize) -> &str {
        &self.builders[side].functions[self.function]
    }

    /// Whether the two are functions of the same builds, so that one call can translate both.
    pub fn shares_builds_with(&self, other: &Self) -> bool {
        let mut builders = self.builders.iter().zip(&other.builders);
        self.builders.len() == other.builders.len() && builders.all(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// The manifest's folder, else the current one.
    pub fn folder(&self) -> &Path {
        &self.builders[0].spec.target.folder
    }

    /// Translates a side's code to the intermediate language, once for each job.
    pub fn lower(
        &self,
        side: usize,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<twinfuzz_ir::Program, Unsupported>>> {
        self.builders[side].lower(jobs, context)
    }

    /// The same domain on other builds. `overlay` stands in for files of the port (of upstream, if
    /// there is none).
    pub fn rebuilt(
        &self,
        context: &BuildContext,
        instrumentation: [Instrumentation; 2],
        overlay: &BTreeMap<PathBuf, String>,
    ) -> Result<Pair> {
        let mut pair = self.clone();
        let sides = [&mut pair.upstream].into_iter().chain(&mut pair.port);
        for (at, (side, builder)) in sides.zip(&self.builders).enumerate() {
            let is_last = at + 1 == self.builders.len();
            *side = if overlay.is_empty() || !is_last {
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
