//! Runs one call on a thread of its own, passing progress out and cancellation in.

use super::state::State;
use super::tools::Call;
use crate::report::{describe, visible};
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ProgressNotificationParam};
use rmcp::service::RequestContext;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tokio::sync::{Mutex, watch};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};

/// Progress goes out even while nothing changes, since clients give up on a silent call.
const HEARTBEAT: Duration = Duration::from_secs(1);

pub async fn run(
    state: Arc<Mutex<State>>,
    call: Call,
    context: RequestContext<RoleServer>,
) -> Result<CallToolResult> {
    let (status, latest) = watch::channel("starting".to_owned());
    let observer = move |progress| drop(status.send(visible(&describe(&progress))));
    let control = Control {
        observer: Arc::new(observer),
        ..Control::default()
    };
    let cancelled = control.cancelled.clone();
    let mut work = tokio::task::spawn_blocking(move || {
        let mut state = state.blocking_lock();
        control.check()?;
        state.answer(call, &control)
    });

    let start = Instant::now();
    let mut heartbeat = tokio::time::interval(HEARTBEAT);
    heartbeat.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            biased;
            () = context.ct.cancelled() => {
                cancelled.store(true, Ordering::Relaxed);
                return Err(Error::Interrupted);
            }
            _ = heartbeat.tick() => if let Some(token) = context.meta.get_progress_token() {
                let message = latest.borrow().clone();
                let progress = ProgressNotificationParam::new(token, start.elapsed().as_secs_f64());
                let _ = context.peer.notify_progress(progress.with_message(message)).await;
            },
            reply = &mut work => {
                return reply.unwrap_or_else(|panic| Err(Error::Bug(panic.to_string())));
            }
        }
    }
}
