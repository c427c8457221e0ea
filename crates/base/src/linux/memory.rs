//! Measures how much memory the user's code holds, from `/proc`.
//!
//! A limit on address space would not do, because runtimes such as .NET's reserve far more than
//! they use.

use rustix::process::Pid;
use std::fs;

/// The private memory of a process and its descendants. Mapped files, such as Lean's libraries, are
/// left out.
pub(super) fn private_mb(process: Pid) -> u64 {
    let mut pages = 0;
    let mut unvisited = vec![process.as_raw_nonzero().to_string()];
    while let Some(id) = unvisited.pop() {
        pages += private_pages(&id).unwrap_or(0);
        let children =
            fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        unvisited.extend(children.split_whitespace().map(str::to_owned));
    }
    (pages * rustix::param::page_size() as u64) >> 20
}

/// `statm` starts with the total, the resident and the shared number of pages.
fn private_pages(id: &str) -> Option<u64> {
    let statm = fs::read_to_string(format!("/proc/{id}/statm")).ok()?;
    let mut sizes = statm.split(' ').skip(1);
    let resident: u64 = sizes.next()?.parse().ok()?;
    let shared: u64 = sizes.next()?.parse().ok()?;
    Some(resident.saturating_sub(shared))
}
