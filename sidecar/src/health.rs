//! The game's health, and the probes that ask about it. Neither depends on the gateway.

use std::{io, sync::Arc, time::Duration};

use axum::{Router, extract::State, http::StatusCode, routing::get};
use stadion_domain::{health::Pulse, spec::Health};
use tokio::{net::TcpListener, sync::watch};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// The game may not even have been downloaded yet.
    #[default]
    Waiting,
    Judging,
    Failed,
}

#[derive(Clone)]
pub struct HealthMonitor {
    rules: Health,
    state: Arc<watch::Sender<(Phase, Pulse)>>,
}

impl HealthMonitor {
    pub(crate) fn new(rules: Health) -> Self {
        Self { rules, state: Arc::default() }
    }

    /// The game has been running for its initial delay. In a pod, the kubelet's first probe says so.
    pub fn start_clock(&self) {
        self.state.send_if_modified(|(phase, _)| {
            let starts = *phase == Phase::Waiting && !self.rules.disabled;
            if starts {
                *phase = Phase::Judging;
            }
            starts
        });
    }

    pub(crate) fn ping(&self) {
        self.state.send_modify(|(_, pulse)| pulse.ping());
    }

    /// Ends when the game has missed too many pings. Later pings do not undo that.
    pub(crate) async fn failure(&self) {
        let _ = self.state.subscribe().wait_for(|(phase, _)| *phase == Phase::Judging).await;
        let period = Duration::from_secs(self.rules.period_seconds.unsigned_abs().max(1).into());
        while !self.has_failed() {
            tokio::time::sleep(period).await;
            self.state.send_modify(|(phase, pulse)| {
                if !pulse.end_period(&self.rules) {
                    *phase = Phase::Failed;
                }
            });
        }
    }

    fn has_failed(&self) -> bool {
        self.state.borrow().0 == Phase::Failed
    }

    pub(crate) async fn serve_probes(&self, listener: TcpListener) -> io::Result<()> {
        let game = async |State(monitor): State<Self>| {
            monitor.start_clock();
            if monitor.has_failed() { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
        };
        let routes =
            Router::new().route("/healthz", get(async || "ok")).route("/gshealthz", get(game));
        axum::serve(listener, routes.with_state(self.clone())).await
    }
}
