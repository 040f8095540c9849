//! The background work for one other cell: pinging it, exchanging reports, and settling forwards.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use reqwest::Method;
use stadion_engine::{
    cell::{CellCommand, Report},
    command::Command,
    forward::{ForwardCommand, needs_settling, settlement_for},
    state::State,
};
use stadion_eventlog::{Log, LogError, Submission, SubmitError};
use stadion_model::{access::Actor, id::Position, name::Name, outcome::Outcome};
use tokio::time::{Instant, sleep, timeout};

use super::{
    messages::{Heartbeat, PING_PATH, SYNC_PATH, SyncMessage},
    peer::{NoAnswer, Peer, PeerStatus, Traffic},
};
use crate::error::ApiError;

const PING_PERIOD: Duration = Duration::from_millis(500);
/// A cell that takes longer than this to answer a ping is unreachable.
const PING_LIMIT: Duration = Duration::from_secs(2);
/// How often a gateway looks for a change to pass on. A user's change is passed on at once.
const SYNC_POLL: Duration = Duration::from_millis(50);
const SYNC_RETRY: Duration = Duration::from_millis(500);
/// How often shared objects that could not be taken are tried again.
const PROBLEM_RETRY: Duration = Duration::from_secs(10);
/// How long the answer to a change waits for the other cells to have that change.
const PROPAGATION_LIMIT: Duration = Duration::from_secs(3);

/// What this cell tells `to`, in a ping or in its answer.
pub(crate) fn heartbeat(log: &Log, to: &Name) -> Heartbeat {
    log.read(|state| {
        let (settlement, acknowledged) = settlement_for(state, to);
        let known = state.cells().and_then(|cells| cells.peers.get(to));
        Heartbeat {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            format_level: log.format_level(),
            version: state.cells().map(|cells| cells.version()).unwrap_or_default(),
            has: known.and_then(|known| known.completed),
            problems: known.map(|known| known.problems.clone()).unwrap_or_default(),
            settlement,
            acknowledged,
        }
    })
}

async fn submit(log: &Log, command: impl Into<Command>) -> Result<Outcome, SubmitError> {
    log.submit_internal(Submission::new(Actor::system("cells"), command)).await
}

pub(crate) async fn take_report(log: &Log, report: Arc<Report>) -> Result<(), ApiError> {
    let mut webhook_starts = BTreeMap::new();
    for (webhook, time) in log.read(|state| report.new_webhooks(state)) {
        webhook_starts.insert(webhook, log.history().last_before(time).await?);
    }
    let command = CellCommand::Synchronize(report, webhook_starts);
    while submit(log, command.clone()).await? == Outcome::Synchronizing {}
    Ok(())
}

impl SyncMessage {
    /// For the cell `to`, which has this cell's changes up to `since`.
    pub fn new(state: &State, to: &Name, since: Option<Position>) -> Self {
        let cells = state.cells();
        let is_behind = since < cells.map(|cells| cells.version());
        Self {
            has: cells.and_then(|cells| cells.peers.get(to)?.completed),
            report: is_behind.then(|| Report::new(state, since)).flatten().map(Arc::new),
        }
    }
}

impl Peer {
    pub(super) async fn run(self: Arc<Self>) {
        tokio::join!(self.keep_pinging(), self.keep_synchronizing(), self.keep_settling());
    }

    /// Takes a heartbeat that the cell sent of its own accord.
    pub fn hear(&self, heartbeat: Heartbeat) {
        self.heard.send_replace(Some(heartbeat));
    }

    async fn ping(&self) -> Result<Heartbeat, NoAnswer> {
        if self.is_revoked() {
            return Err(NoAnswer::unsent(&self.name, "it has been revoked"));
        }
        let request = self.request(Traffic::Urgent, Method::POST, PING_PATH, None)?;
        let answer = self.fetch(request.json(&heartbeat(&self.log, &self.name))).await?;
        answer.map_err(|refusal| NoAnswer::sent(&self.name, refusal))
    }

    async fn keep_pinging(&self) {
        let mut has_warned = false;
        loop {
            // One failure may be only a closed connection, or one gateway of several that is stopping.
            let twice = async {
                match self.ping().await {
                    Err(_) => self.ping().await,
                    answer => answer,
                }
            };
            let answer = timeout(PING_LIMIT, twice)
                .await
                .map_err(|_| format!("no answer in {PING_LIMIT:?}"));
            match answer.and_then(|answer| answer.map_err(|error| error.cause)) {
                Ok(heartbeat) => {
                    if std::mem::take(&mut has_warned) {
                        tracing::info!(cell = %self.name, "a cell is reachable again");
                    }
                    self.hear(heartbeat.clone());
                    self.update(|status| {
                        (status.error, status.has, status.pings) =
                            (None, heartbeat.has, status.pings + 1);
                        status.last_answer = Some((Timestamp::now(), heartbeat));
                    });
                }
                Err(cause) => {
                    // The first ping may come just before the cell has joined.
                    if !has_warned && self.status.borrow().pings > 0 {
                        has_warned = true;
                        tracing::warn!(cell = %self.name, cause, "a cell is unreachable");
                    }
                    self.mark_unreachable(cause);
                }
            }
            let _ = timeout(PING_PERIOD, self.ping_now.notified()).await;
        }
    }

    fn is_in_step(&self, status: &PeerStatus) -> bool {
        let theirs = status.last_answer.as_ref().map(|(_, heartbeat)| heartbeat.version);
        self.log.read(|state| {
            state.cells().is_none_or(|cells| {
                let taken = cells.peers.get(&self.name).and_then(|known| known.completed);
                status.has >= Some(cells.version()) && taken >= theirs
            })
        })
    }

    fn update(&self, change: impl FnOnce(&mut PeerStatus)) {
        self.status.send_modify(|status| {
            change(status);
            if status.error.is_none() && self.is_in_step(status) {
                (status.lagging_since, status.sync_error) = (None, None);
            } else {
                status.lagging_since.get_or_insert_with(Timestamp::now);
            }
        });
    }

    /// One gateway of the cell does this by itself, and the others only for their own callers' changes.
    async fn keep_synchronizing(&self) {
        let mut last_whole = Instant::now();
        loop {
            let is_demanded = timeout(SYNC_POLL, self.sync_now.notified()).await.is_ok();
            if let Err(error) = self.check_for_lost_changes().await {
                tracing::debug!(%error, "a loss of events was not recorded");
                sleep(SYNC_RETRY).await;
            }
            let has_problems =
                |state: &State| Some(!state.cells()?.peers.get(&self.name)?.problems.is_empty());
            let wants_whole =
                last_whole.elapsed() > PROBLEM_RETRY && self.log.read(has_problems) == Some(true);
            let is_due = wants_whole || !self.is_in_step(&self.status.borrow());
            if !is_due
                || !(is_demanded || self.log.has_first_lease())
                || self.check_reachable().is_err()
            {
                continue;
            }
            if wants_whole {
                last_whole = Instant::now();
            }
            if let Err(error) = self.while_reachable(self.exchange_reports(wants_whole)).await {
                tracing::debug!(%error, "reports were not exchanged");
                self.update(|status| status.sync_error = Some(error.cause));
                sleep(SYNC_RETRY).await;
            }
        }
    }

    /// If the cell has a later version of this cell than this log has, the log was restored and nobody marked it.
    async fn check_for_lost_changes(&self) -> Result<(), LogError> {
        let has = self.status.borrow().has;
        let is_ahead = || {
            self.log.read(|state| state.cells().is_some_and(|cells| has > Some(cells.version())))
        };
        if is_ahead() {
            // This gateway may only be lagging behind another.
            self.log.reach(self.log.history().head().await?).await;
        }
        if is_ahead() {
            tracing::warn!(cell = %self.name, "a cell knows of events that the log has lost, as after a failover or a restore");
            self.log.report_loss().await?;
            sleep(SYNC_RETRY).await;
        }
        Ok(())
    }

    /// With `wants_whole`, the cell answers with all of its state, not only with what has changed.
    pub async fn exchange_reports(&self, wants_whole: bool) -> Result<(), NoAnswer> {
        let since = self.status.borrow().has;
        let mut message = self.log.read(|state| SyncMessage::new(state, &self.name, since));
        message.has.take_if(|_| wants_whole);
        let request = self.request(Traffic::Bulk, Method::POST, SYNC_PATH, None)?;
        let answer = self.fetch(request.json(&message)).await?;
        let SyncMessage { has, report } =
            answer.map_err(|refusal| NoAnswer::sent(&self.name, refusal))?;
        if let Some(report) = report.filter(|report| report.cell == self.name) {
            let taken = take_report(&self.log, report).await;
            taken.map_err(|error| {
                NoAnswer::sent(&self.name, format_args!("its report was not taken: {error}"))
            })?;
        }
        self.update(|status| (status.has, status.sync_error) = (has, None));
        Ok(())
    }

    /// Returns whether the cell has this cell's changes up to `version`.
    pub(super) async fn deliver(&self, version: Option<Position>) -> bool {
        let mut status = self.status.subscribe();
        let is_over = |status: &PeerStatus| {
            status.has >= version || status.error.is_some() || status.sync_error.is_some()
        };
        let wait = async {
            while !is_over(&status.borrow_and_update()) {
                self.sync_now.notify_one();
                if status.changed().await.is_err() {
                    break;
                }
            }
        };
        let _ = timeout(PROPAGATION_LIMIT, wait).await;
        status.borrow().has >= version
    }

    /// A settlement that fails is not retried, since the next heartbeat repeats it.
    async fn keep_settling(&self) {
        let mut heard = self.heard.subscribe();
        while heard.changed().await.is_ok() {
            let Some(Heartbeat { settlement, acknowledged, .. }) =
                heard.borrow_and_update().clone()
            else {
                continue;
            };
            if self.log.read(|state| needs_settling(state, &self.name, &settlement, &acknowledged))
            {
                let command = ForwardCommand::SettleForwards {
                    cell: self.name.clone(),
                    settlement,
                    acknowledged,
                };
                if let Err(error) = submit(&self.log, command).await {
                    tracing::debug!(%error, cell = %self.name, "forwards were not settled");
                }
            }
        }
    }
}
