//! How much memory user code holds.

use rustix::process::Pid;
use std::fs;

/// The private memory of a process and its descendants; 0 once it has ended. Mapped files, such as Lean's libraries,
/// are left out.
pub fn memory_mb(process: Pid) -> u64 {
    let (mut pages, mut waiting) = (0, vec![process.as_raw_nonzero().to_string()]);
    while let Some(id) = waiting.pop() {
        pages += private_pages(&id).unwrap_or(0);
        let children =
            fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        waiting.extend(children.split_whitespace().map(str::to_owned));
    }
    (pages * rustix::param::page_size() as u64) >> 20
}

fn private_pages(id: &str) -> Option<u64> {
    let statm = fs::read_to_string(format!("/proc/{id}/statm")).ok()?;
    let mut sizes = statm
        .split(' ')
        .skip(1)
        .map_while(|size| size.parse::<u64>().ok());
    let (resident, shared) = (sizes.next()?, sizes.next()?);
    Some(resident.saturating_sub(shared))
}
