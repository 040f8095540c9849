//! The reconciler's central half. It turns the domain's plans into commands.
//!
//! ```text
//!  state, clock ──> plan ──> commands ──> log
//! ```
//!
//! Every command is checked again under the log's lock, so any number of these may run at once and
//! none needs to be the leader.

mod housekeeping;
mod planner;

use stadion_eventlog::Log;

pub async fn run(log: Log) -> ! {
    tokio::select! {
        never = planner::run(log.clone()) => never,
        never = housekeeping::run(&log) => never,
    }
}
