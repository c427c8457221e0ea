//! Makes a command write down its calls to Python functions, for `twinfuzz record`.
//!
//! The command gets a `sitecustomize` on its `PYTHONPATH`, which starts
//! `twinfuzz_host/recording.py` in each of its Python processes. That reads the functions to watch
//! from `TWINFUZZ_RECORD`.

use crate::{guest, query};
use serde_json::json;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::worker::Hosted;
use twinfuzz_side::{BuildContext, Execution, Recorder, Side};

pub struct CallRecorder {
    /// It holds the list of functions, and a folder of calls for each.
    folder: TempDir,
    functions: Vec<serde_json::Value>,
    /// The folder of the `sitecustomize` that starts the recording.
    start_up: PathBuf,
}

fn cannot_write() -> &'static str {
    "cannot write to the temporary folder"
}

impl CallRecorder {
    pub fn new(context: &BuildContext) -> Result<Self> {
        let start_up = guest::scripts(context)?.join("recording");
        Ok(Self {
            folder: tempfile::tempdir().context(cannot_write)?,
            functions: Vec::new(),
            start_up,
        })
    }
}

impl Recorder for CallRecorder {
    fn watch(&mut self, side: &Side, as_object: bool, context: &BuildContext) -> Result<PathBuf> {
        let Execution::Hosted {
            side: Hosted::Interpreted { spec },
            host: Some(host),
        } = &side.execution
        else {
            return Err(Error::Usage(
                "only calls to a Python upstream can be recorded".into(),
            ));
        };
        let question = json!({"record": spec, "as_object": as_object});
        let mut function: serde_json::Value = query::ask(host, &question, "upstream", context)?;
        let calls = self.folder.path().join(self.functions.len().to_string());
        fs::create_dir(&calls).context(cannot_write)?;
        function["folder"] = calls.to_string_lossy().into();
        self.functions.push(function);
        Ok(calls)
    }

    /// The command's subprocesses inherit the recording through the environment.
    fn attach(&self, command: &mut Command) -> Result<()> {
        let list = self.folder.path().join("functions.json");
        fs::write(&list, json!(self.functions).to_string()).context(cannot_write)?;
        let mut path = vec![self.start_up.clone()];
        if let Some(users) = std::env::var_os("PYTHONPATH")
            && !users.is_empty()
        {
            path.extend(std::env::split_paths(&users));
        }
        let path = std::env::join_paths(path).context(|| "cannot put the cache on PYTHONPATH")?;
        command.env("PYTHONPATH", path).env("TWINFUZZ_RECORD", list);
        Ok(())
    }
}
