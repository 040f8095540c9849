//! The SDK's calls, whichever protocol brought them.

use std::{sync::Arc, time::Duration};

use futures::Stream;
use jiff::Timestamp;
use stadion_domain::{
    id::{AllocationId, Position},
    sdk::SdkCall,
};
use stadion_protocol::{sdk, sidecar::ServerView};
use tokio::{sync::Semaphore, time::timeout};
use tonic::Status;

use crate::{
    HealthMonitor,
    journal::{Entry, Journal},
};

pub(crate) const MAX_REQUEST_BYTES: usize = 1 << 20;
const MAX_WATCHERS: usize = 100;
/// How long a game may wait for a new sidecar's first word from the gateway.
const FIRST_VIEW_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct GameServer {
    journal: Arc<Journal>,
    pub health: HealthMonitor,
    watchers: Arc<Semaphore>,
}

impl GameServer {
    pub fn new(journal: Arc<Journal>, health: HealthMonitor) -> Self {
        Self { journal, health, watchers: Arc::new(Semaphore::new(MAX_WATCHERS)) }
    }

    pub fn ready(&self) -> Result<(), Status> {
        self.call(SdkCall::Ready { seen: self.last_allocation() })
    }

    pub fn reserve(&self, seconds: i64) -> Result<(), Status> {
        self.call(SdkCall::Reserve { seconds, seen: self.last_allocation() })
    }

    fn last_allocation(&self) -> Option<AllocationId> {
        self.journal.read(|entry| entry.view.as_ref()?.last_allocation)
    }

    /// Refuses at once what the log would refuse, so that a bad call never holds up later ones.
    pub fn call(&self, call: SdkCall) -> Result<(), Status> {
        let patch =
            call.patch().map_err(|invalid| Status::invalid_argument(invalid.to_string()))?;
        let mut result = Ok(());
        self.journal.update(|Entry { view, outbox, reserved_until, .. }| {
            if let Some(view) = view {
                if !view.metadata.has_room_for(&patch) {
                    let limits = "a server can have 100 labels and 256 KiB of annotations";
                    result = Err(Status::invalid_argument(limits));
                    return false;
                }
                // Games repeat themselves every frame, and the log is forever.
                if outbox.is_empty() && call.changes_nothing(view.state, &view.metadata) {
                    return false;
                }
            }
            if call.changes_state() {
                *reserved_until = call.reserves_until(Timestamp::now());
            }
            result = outbox.push(call).map_err(|full| Status::resource_exhausted(full.to_string()));
            result.is_ok()
        });
        result
    }

    pub async fn get(&self) -> Result<sdk::GameServer, Status> {
        let view = timeout(FIRST_VIEW_LIMIT, view_after(&self.journal, Default::default())).await;
        Ok((&*view.map_err(|_| Status::unavailable("the gateway has not been reached yet"))?)
            .into())
    }

    /// The server now, and after each change. A slow watcher skips to the latest.
    pub fn watch(&self) -> Result<impl Stream<Item = sdk::GameServer> + Send + use<>, Status> {
        let place = self.watchers.clone().try_acquire_owned();
        let place =
            place.map_err(|_| Status::resource_exhausted("100 watches are open already"))?;
        let start = (self.journal.clone(), Default::default(), place);
        Ok(futures::stream::unfold(start, |(journal, seen, place)| async move {
            let view = view_after(&journal, seen).await;
            Some(((&*view).into(), (journal, view.moment(), place)))
        }))
    }

    pub async fn report_silence(&self) -> ! {
        self.health.failure().await;
        tracing::warn!("the game has stopped sending health pings");
        let _ = self.call(SdkCall::ReportUnhealthy);
        std::future::pending().await
    }

    /// The deadline is in the journal, so a restarted sidecar resumes it.
    pub async fn expire_reservations(&self) -> ! {
        loop {
            let until = self.journal.wait_for(|entry| entry.reserved_until).await;
            let changed =
                self.journal.wait_for(|entry| (entry.reserved_until != Some(until)).then_some(()));
            let left = Timestamp::now().duration_until(until).try_into().unwrap_or_default();
            if timeout(left, changed).await.is_err() {
                self.journal.update(|entry| {
                    let expired = entry.reserved_until.take_if(|current| *current == until);
                    expired.is_some() && entry.outbox.push(SdkCall::ExpireReservation).is_ok()
                });
            }
        }
    }
}

async fn view_after(journal: &Journal, seen: (i32, Position)) -> Arc<ServerView> {
    journal.wait_for(|entry| entry.view.clone().filter(|view| view.moment() > seen)).await
}
