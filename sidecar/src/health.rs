//! The game's health, and the probes that ask about it. Neither depends on the gateway.

use std::{io, sync::Arc, time::Duration};

use axum::{Router, extract::State, http::StatusCode, routing::get};
use stadion_domain::{health::Pulse, spec::Health};
use tokio::{net::TcpListener, sync::watch};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// The game may not even have been downloaded yet.
    #[default]
    Waiting,
    /// The game has made a call.
    Met,
    Judging,
    Failed,
}

#[derive(Clone, Copy, Default)]
struct Record {
    rules: Health,
    phase: Phase,
    pulse: Pulse,
}

#[derive(Clone, Default)]
pub struct HealthMonitor(Arc<watch::Sender<Record>>);

fn seconds(number: i32) -> Duration {
    Duration::from_secs(number.unsigned_abs().into())
}

impl HealthMonitor {
    /// Starts over, with a game that has not yet been met.
    pub(crate) fn reset(&self, rules: Health) {
        self.0.send_replace(Record { rules, ..Record::default() });
    }

    fn reach(&self, phase: Phase) {
        self.0.send_if_modified(|record| {
            let moves = record.phase < phase && !record.rules.disabled;
            if moves {
                record.phase = phase;
            }
            moves
        });
    }

    async fn wait_for(&self, phase: Phase) {
        let _ = self.0.subscribe().wait_for(|record| record.phase >= phase).await;
    }

    pub(crate) fn meet_game(&self) {
        self.reach(Phase::Met);
    }

    /// Call this when the game starts. In a pod, the kubelet's first probe marks the delay's end.
    pub async fn start_clock_after_delay(&self) {
        let delay = seconds(self.0.borrow().rules.initial_delay_seconds);
        tokio::time::sleep(delay).await;
        self.reach(Phase::Judging);
    }

    pub(crate) async fn start_clock_after_meeting(&self) {
        self.wait_for(Phase::Met).await;
        self.start_clock_after_delay().await;
    }

    pub(crate) fn ping(&self) {
        self.meet_game();
        self.0.send_modify(|record| record.pulse.ping());
    }

    /// Ends when the game has missed too many pings. Later pings do not undo that.
    pub(crate) async fn failure(&self) {
        self.wait_for(Phase::Judging).await;
        let period = seconds(self.0.borrow().rules.period_seconds.max(1));
        while !self.has_failed() {
            tokio::time::sleep(period).await;
            self.0.send_modify(|Record { rules, phase, pulse }| {
                if !pulse.end_period(rules) {
                    *phase = Phase::Failed;
                }
            });
        }
    }

    fn has_failed(&self) -> bool {
        self.0.borrow().phase == Phase::Failed
    }

    pub(crate) async fn serve_probes(&self, listener: TcpListener) -> io::Result<()> {
        let game = async |State(monitor): State<Self>| {
            monitor.reach(Phase::Judging);
            if monitor.has_failed() { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
        };
        let routes =
            Router::new().route("/healthz", get(async || "ok")).route("/gshealthz", get(game));
        axum::serve(listener, routes.with_state(self.clone())).await
    }
}
