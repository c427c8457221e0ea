//! Reads the history of the user's repository, for `--since`, `--against` and a manifest's `rev`.
//!
//! It runs only those commands of git that change neither the working tree nor the index.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use twinfuzz_base::cache;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::tool::{printed, run_tool};
use twinfuzz_side::{BuildContext, Snapshot};

/// These would make git write to the repository, or run its hooks, even with an index of our own.
const SETTINGS: [&str; 4] = [
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
];
/// Git sets these for a hook. They would lead each command to that repository, from any folder.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// How `ls-tree` starts the entry of a submodule.
const SUBMODULE_ENTRY: &str = "160000 commit ";

#[derive(Clone)]
pub struct Repository {
    /// The top of the working tree, as a canonical path. Git's paths start there.
    pub top: PathBuf,
    control: Control,
}

/// A file that may differ between a commit and the working tree.
#[derive(Debug, PartialEq)]
pub struct ChangedFile {
    /// Its path in the commit, unless it is new.
    pub then: Option<PathBuf>,
    /// Its path in the working tree, unless it is gone.
    pub now: Option<PathBuf>,
}

impl Repository {
    /// The repository that holds `path`, which need not exist any more.
    pub fn around(path: &Path, control: &Control) -> Result<Self> {
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(path);
        let mut repository = Self {
            top: folder.to_owned(),
            control: control.clone(),
        };
        let top = repository
            .read(["rev-parse", "--show-toplevel"])
            .context(|| format!("{} has no history to read", folder.display()))?;
        let top = Path::new(OsStr::from_bytes(top.trim_ascii_end()));
        repository.top = top.canonicalize().context(|| top.display())?;
        Ok(repository)
    }

    fn command<T: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = T>) -> Command {
        let mut command = Command::new("git");
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for variable in HOOK_VARIABLES {
            command.env_remove(variable);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0");
        command.args(arguments).current_dir(&self.top);
        command
    }

    fn run(&self, command: Command) -> Result<Output> {
        let if_missing = "git is needed to read a revision: install it";
        run_tool(command, if_missing, None, &self.control)
    }

    fn output_of(&self, command: Command) -> Result<Vec<u8>> {
        let output = self.run(command)?;
        if !output.status.success() {
            return Err(Error::Usage(format!("git says: {}", printed(&output))));
        }
        Ok(output.stdout)
    }

    fn read<const N: usize>(&self, arguments: [&str; N]) -> Result<Vec<u8>> {
        self.output_of(self.command(arguments))
    }

    /// The id that git prints, or `None` if it fails.
    fn read_id<const N: usize>(&self, arguments: [&str; N]) -> Result<Option<String>> {
        let output = self.run(self.command(arguments))?;
        let id = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok(output.status.success().then_some(id))
    }

    fn find_commit(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        self.read_id([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ])
    }

    /// The id of the commit that the user's `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.find_commit(revision)?.ok_or_else(|| {
            Error::Usage(format!(
                "the repository in {} has no revision `{revision}`. Name a branch, tag or commit; \
                 a shallow clone must fetch it first",
                self.top.display()
            ))
        })
    }

    /// Where the current branch left `commit`. A shallow clone may not know, and gives `commit`.
    pub fn merge_base(&self, commit: String) -> Result<String> {
        Ok(self
            .read_id(["merge-base", &commit, "HEAD"])?
            .unwrap_or(commit))
    }

    /// The files that git tracks or would, from the top.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let listed = self.read([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let mut paths: Vec<_> = fields(&listed).map(PathBuf::from).collect();
        paths.retain(|path| self.top.join(path).is_file());
        // A file with a conflict is listed several times.
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The tracked files that may differ from those of `commit`. Git also lists a file that was only
    /// touched, so their contents must still be compared.
    pub fn changed_files(&self, commit: &str) -> Result<Vec<ChangedFile>> {
        let listed = self.read(["diff-index", "-z", "--name-status", "-M", commit, "--"])?;
        Ok(read_changes(&listed))
    }

    /// The content of a file in `commit`, if it has one at that path.
    pub fn file_at(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>> {
        let mut name = OsString::from(format!("{commit}:"));
        name.push(path);
        let output = self.run(self.command(["cat-file".as_ref(), "blob".as_ref(), &*name]))?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// Copies the files of `revision` to the cache, unless they are there.
    pub fn snapshot(&self, revision: &str, context: &BuildContext) -> Result<Snapshot> {
        let commit = self.commit(revision)?;
        let mut trees = BTreeMap::new();
        self.add_trees(commit, PathBuf::new(), &mut trees)?;
        let parts = trees
            .iter()
            .flat_map(|(path, (_, commit))| [path.as_os_str(), commit.as_ref()]);
        let name = format!("revisions/{}", cache::key(parts.map(OsStr::as_bytes)));
        // The copy's folder keeps its name, which may be that of a package.
        let folder = Path::new("files").join(self.top.file_name().unwrap_or_default());
        let entry = context.cache.entry(&name, &self.control, |entry| {
            self.control
                .report(Progress::Step(format!("copying {revision}")));
            for (path, (repository, commit)) in &trees {
                repository.check_out(
                    commit,
                    &entry.join(&folder).join(path),
                    &entry.join("index"),
                )?;
            }
            Ok(())
        })?;
        let copy = entry.join(folder);
        Ok(Snapshot {
            revision: revision.to_owned(),
            working_tree: self.top.clone(),
            copy: copy.canonicalize().context(|| copy.display())?,
        })
    }

    /// Adds `commit` at `path`, and below it the commits of those submodules that are fetched.
    fn add_trees(
        &self,
        commit: String,
        path: PathBuf,
        trees: &mut BTreeMap<PathBuf, (Self, String)>,
    ) -> Result<()> {
        for entry in fields(&self.read(["ls-tree", "-rz", &commit])?) {
            let entry = entry.to_string_lossy();
            let Some((id, inner)) = entry
                .strip_prefix(SUBMODULE_ENTRY)
                .and_then(|it| it.split_once('\t'))
            else {
                continue;
            };
            let submodule = Self {
                top: self.top.join(inner),
                control: self.control.clone(),
            };
            if submodule.top.join(".git").exists()
                && let Some(commit) = submodule.find_commit(id)?
            {
                submodule.add_trees(commit, path.join(inner), trees)?;
            }
        }
        trees.insert(path, (self.clone(), commit));
        Ok(())
    }

    /// Writes the files of `commit` to `folder`, through an `index` of its own.
    fn check_out(&self, commit: &str, folder: &Path, index: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).context(|| folder.display())?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(folder.join(""));
        let reading = self.command(["read-tree", commit]);
        let writing = self.command(["checkout-index".as_ref(), "--all".as_ref(), &*prefix]);
        for mut command in [reading, writing] {
            command.env("GIT_INDEX_FILE", index);
            self.output_of(command)?;
        }
        std::fs::remove_file(index).context(|| index.display())
    }
}

/// Splits what git prints with `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = &OsStr> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
        .map(OsStr::from_bytes)
}

/// Reads `--name-status`: a letter and a path for each file, or two paths if it was renamed.
fn read_changes(output: &[u8]) -> Vec<ChangedFile> {
    let mut fields = fields(output);
    let mut changes = Vec::new();
    while let Some(status) = fields.next() {
        let path = fields.next().map(PathBuf::from);
        let (then, now) = match status.as_bytes()[0] {
            b'A' => (None, path),
            b'D' => (path, None),
            b'R' => (path, fields.next().map(PathBuf::from)),
            _ => (path.clone(), path),
        };
        changes.push(ChangedFile { then, now });
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_file_has_both_its_paths() {
        let changes = read_changes(b"R093\0old.py\0a b.py\0D\0gone.py\0M\0kept.py\0");
        let file = |then: &str, now: Option<&str>| ChangedFile {
            then: Some(then.into()),
            now: now.map(PathBuf::from),
        };
        let expected = [
            file("old.py", Some("a b.py")),
            file("gone.py", None),
            file("kept.py", Some("kept.py")),
        ];
        assert_eq!(changes, expected);
    }
}
