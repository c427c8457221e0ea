//! Builds one side of a pair through its language's front end, and remembers the builds.

use super::past;
use super::target::TargetSpec;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_ir::Program;
use twinfuzz_side::{
    BuildContext, BuildRequest, Conventions, Instrumentation, LoweringJob, ManifestTypes, Side,
    Unsupported,
};

/// The outer error is the whole build's, and an inner one is one function's.
type Build = Result<Vec<Result<Side>>>;

/// Builds one target for all the functions of a manifest, once for each instrumentation. The pairs
/// of those functions share it.
pub(super) struct SideBuilder {
    pub spec: TargetSpec,
    pub functions: Vec<String>,
    manifest_types: ManifestTypes,
    /// It lacks the signatures, which come from `partner`.
    pub conventions: Conventions,
    /// The other side, if this one reads its signatures by that one's.
    pub partner: Option<Arc<SideBuilder>>,
    builds: Mutex<Vec<(Instrumentation, Build)>>,
}

impl SideBuilder {
    pub fn new(spec: TargetSpec, functions: Vec<String>, manifest_types: ManifestTypes) -> Self {
        Self {
            spec,
            functions,
            manifest_types,
            conventions: Conventions::default(),
            partner: None,
            builds: Mutex::default(),
        }
    }

    /// The side for the function of this index. A failed build is remembered too.
    pub fn side(
        &self,
        context: &BuildContext,
        instrumentation: Instrumentation,
        function: usize,
    ) -> Result<Side> {
        let mut builds = self.builds.lock().unwrap_or_else(PoisonError::into_inner);
        let at = match builds
            .iter()
            .position(|(built, _)| *built == instrumentation)
        {
            Some(at) => at,
            None => {
                let build = self.build(context, instrumentation, BTreeMap::new());
                builds.push((instrumentation, build));
                builds.len() - 1
            }
        };
        let sides = builds[at].1.as_ref().map_err(Error::clone)?;
        sides[function].clone()
    }

    /// Translates the code of the plain build. Each program has passed its check.
    pub fn lower(
        &self,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<Program, Unsupported>>> {
        let request = self.request(Instrumentation::Plain, BTreeMap::new());
        let language = request.target.language;
        let Some(lowering) = language.frontend.lowering() else {
            let unsupported = Unsupported {
                reason: format!("a side in {}", language.name),
                file: Some(self.spec.file.clone()),
                line: None,
            };
            return Ok(vec![Err(unsupported); jobs.len()]);
        };
        let mut programs = lowering.lower(&request, jobs, context)?;
        for lowered in &mut programs {
            if let Ok(program) = lowered
                && let Err(problem) = program.check()
            {
                tracing::debug!(%program, problem, "a model is not well formed");
                *lowered = Err(Unsupported {
                    reason: format!("code that twinfuzz translates wrongly ({problem})"),
                    file: Some(self.spec.file.clone()),
                    line: None,
                });
            }
        }
        programs
            .iter_mut()
            .flatten()
            .for_each(Program::demote_used_messages);
        Ok(programs)
    }

    fn request(
        &self,
        instrumentation: Instrumentation,
        overlay: BTreeMap<PathBuf, String>,
    ) -> BuildRequest {
        BuildRequest {
            target: self.spec.target.clone(),
            functions: self.functions.clone(),
            manifest_types: self.manifest_types.clone(),
            conventions: self.conventions.clone(),
            instrumentation,
            overlay,
        }
    }

    /// Builds anew, with the texts of `overlay` in place of their files.
    pub fn build(
        &self,
        context: &BuildContext,
        instrumentation: Instrumentation,
        overlay: BTreeMap<PathBuf, String>,
    ) -> Build {
        let started = Instant::now();
        let mut request = self.request(instrumentation, overlay);
        if let Some(partner) = &self.partner {
            for (at, function) in self.functions.iter().enumerate() {
                // A partner that cannot be built has an error of its own.
                let side = partner.side(context, Instrumentation::Plain, at).ok();
                let signature = side.and_then(|side| side.signature);
                let partners = &mut request.conventions.partners;
                partners.extend(signature.map(|it| (function.clone(), it)));
            }
        }
        let build = match &request.target.snapshot {
            Some(snapshot) => past::build(&request, snapshot, context),
            None => request.target.language.frontend.build(&request, context),
        };
        tracing::debug!(
            file = self.spec.file,
            ?instrumentation,
            functions = self.functions.len(),
            patched_files = request.overlay.len(),
            succeeded = build.is_ok(),
            elapsed = ?started.elapsed(),
            "built a side"
        );
        build
    }
}

/// Shares the builders of upstream and the port. A side with conventions reads its signatures by the
/// other's. If both have them, neither does, so that the same declaration means the same in both.
pub(super) fn link(builders: Vec<SideBuilder>) -> Vec<Arc<SideBuilder>> {
    let adapts = |it: &SideBuilder| it.spec.target.language.quirks.has_conventions;
    match <[SideBuilder; 2]>::try_from(builders) {
        Ok([mut upstream, port]) if adapts(&upstream) && !adapts(&port) => {
            let port = Arc::new(port);
            upstream.partner = Some(port.clone());
            vec![Arc::new(upstream), port]
        }
        Ok([upstream, mut port]) => {
            let upstream = Arc::new(upstream);
            port.conventions.is_port = true;
            if adapts(&port) && !adapts(&upstream) {
                port.partner = Some(upstream.clone());
            }
            vec![upstream, Arc::new(port)]
        }
        Err(alone) => alone.into_iter().map(Arc::new).collect(),
    }
}
