//! The reconciler's central half. It turns the domain's plans into commands.
//!
//! ```text
//!  state, clock ──> plan ─────────────┐
//!  gateways' leases ──> after_losing ─┴──> commands ──> log
//! ```
//!
//! Every command is checked again under the log's lock, so any number of these may run at once and
//! none needs to be the leader.

mod gateways;
mod housekeeping;
mod planner;

use futures::future::join_all;
use stadion_domain::{access::Actor, command::Command};
use stadion_eventlog::{Log, Submission};

/// Few enough that agents and sidecars, which share the queue, are not kept waiting.
const COMMANDS_AT_ONCE: usize = 16;

pub async fn run(log: Log) -> ! {
    tokio::select! {
        never = planner::run(log.clone()) => never,
        never = gateways::watch(&log) => never,
        never = housekeeping::run(&log) => never,
    }
}

/// A command that fails is not retried: if it is still needed, the next plan has it.
async fn carry_out(log: &Log, commands: Vec<Command>) {
    for some in commands.chunks(COMMANDS_AT_ONCE) {
        let submit = |command: &Command| {
            log.submit_internal(Submission::new(Actor::system("reconciler"), command.clone()))
        };
        if let Some(error) =
            join_all(some.iter().map(submit)).await.into_iter().find_map(Result::err)
        {
            tracing::debug!(%error, "a planned command was not carried out");
            return;
        }
    }
}
