//! Runs the jobs of a stage side by side.

use crate::error::{Context, Result};

/// Works on all items at once, the first on this thread.
pub fn each<T: Send, R: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let (mut items, work) = (items, &work);
        let first = items.next();
        let spawn = |item| {
            std::thread::Builder::new()
                .stack_size(16 << 20)
                .spawn_scoped(scope, move || work(item))
        };
        let threads: Vec<_> = items.map(spawn).collect();
        let first = first.map(work);
        let others = threads.into_iter().map(|thread| match thread {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(error).context(|| "cannot start a job (try fewer with --jobs)"),
        });
        first
            .into_iter()
            .chain(others.collect::<Vec<_>>())
            .collect()
    })
}
