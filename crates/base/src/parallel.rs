//! Runs the jobs of a stage side by side, each on a thread of its own.

use crate::error::{Context, Result};
use std::thread;

/// Jobs recurse over deeply nested values, so they need more than a thread's default stack.
const STACK_BYTES: usize = 16 << 20;

/// Works on all items at once, the first on this thread, and waits for all of them. Gives their
/// results in order, or the first error in that order.
pub fn each<T: Send, R: Send>(
    mut items: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let Some(first) = items.next() else {
        return Ok(Vec::new());
    };
    let work = &work;
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for item in items {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let span = tracing::Span::current();
            threads.push(builder.spawn_scoped(scope, move || span.in_scope(|| work(item))));
        }
        let mut results = vec![work(first)];
        for thread in threads {
            results.push(match thread {
                Ok(thread) => thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(error) => Err(error).context(|| "cannot start a job (try fewer with --jobs)"),
            });
        }
        results.into_iter().collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn results_and_errors_come_in_the_order_of_the_items() {
        assert_eq!(each(0..4, |item| Ok(2 * item)).unwrap(), [0, 2, 4, 6]);
        let failing = each(0..4, |item| match item {
            0 => Ok(()),
            _ => Err(Error::Usage(item.to_string())),
        });
        assert_eq!(failing.unwrap_err().to_string(), "1");
    }
}
