//! Confines a child process with Landlock, so that it can change nothing outside a few folders.

use crate::error::{Context, Error, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// An older kernel enforces the part of this that it knows.
const NEWEST_ABI: ABI = ABI::V9;

const UNAVAILABLE: &str = "this kernel has no Landlock (Linux 5.13 or later), so nothing would \
    keep the code that is to run from changing your files. In a container where they are \
    read-only or disposable, set TWINFUZZ_SANDBOX=none";

/// Where the user's code may write during a run that confines it.
pub struct Sandbox {
    scratch: TempDir,
    /// The part of twinfuzz's cache that its workers fill.
    cache: PathBuf,
}

impl Sandbox {
    pub fn new(cache: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&cache).context(|| cache.display())?;
        let scratch = TempDir::new().context(|| "cannot make a temporary folder")?;
        Ok(Self { scratch, cache })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn confine(&self, command: &mut Command) -> Result<()> {
        confine(command, self.scratch(), &[&self.cache])
    }
}

/// The command and all that it starts may write only beneath `folder`, where its temporary files go
/// too, and beneath `others`. They can open no TCP connection, and reach no other process.
pub fn confine(command: &mut Command, folder: &Path, others: &[&Path]) -> Result<()> {
    command.env("TMPDIR", folder);
    if std::env::var_os("TWINFUZZ_SANDBOX").is_some_and(|value| value == "none") {
        return Ok(());
    }
    let writable = [&[folder, Path::new("/dev/null")], others].concat();
    let ruleset = ruleset(&writable).context(|| "cannot set up the sandbox")?;
    let ruleset = ruleset.ok_or_else(|| Error::Toolchain(UNAVAILABLE.into()))?;
    // SAFETY: the closure only makes system calls and allocates nothing.
    unsafe { command.pre_exec(move || restrict_self(&ruleset)) };
    Ok(())
}

/// Enforces the rules on this process. It runs between `fork` and `exec`, so it must not allocate.
fn restrict_self(ruleset: &OwnedFd) -> io::Result<()> {
    const ON: usize = 1;
    const UNUSED: usize = 0;
    // SAFETY: neither call takes a pointer, and the descriptor is open.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, ON, UNUSED, UNUSED, UNUSED) != 0
            || libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) != 0
    };
    if failed {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// The rules that allow changes only beneath `writable`, or `None` if the kernel has no Landlock.
fn ruleset(writable: &[&Path]) -> Result<Option<OwnedFd>, RulesetError> {
    let changes = AccessFs::from_all(NEWEST_ABI)
        & !(AccessFs::Execute | AccessFs::ReadFile | AccessFs::ReadDir);
    // A device file would be a way to the whole disk.
    let allowed = changes & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let ruleset = Ruleset::default()
        .handle_access(changes)?
        .handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?
        .scope(Scope::from_all(NEWEST_ABI))?
        .create()?
        .add_rules(landlock::path_beneath_rules(writable, allowed))?;
    Ok(ruleset.into())
}
