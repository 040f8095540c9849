//! Planning whenever the state changes or a timer may have run out.

use std::time::Duration;

use jiff::Timestamp;
use stadion_domain::plan::plan;
use stadion_eventlog::Log;
use tokio::time::{sleep, timeout};

/// How late a back-off or a token's expiry may be noticed.
const TICK: Duration = Duration::from_millis(250);
/// Under load the state changes thousands of times a second, and one plan serves for many.
const PAUSE: Duration = Duration::from_millis(10);

pub(crate) async fn run(mut log: Log) -> ! {
    loop {
        let commands = log.read(|state| plan(state, Timestamp::now()));
        crate::carry_out(&log, commands).await;
        sleep(PAUSE).await;
        let _ = timeout(TICK, log.changed()).await;
    }
}
