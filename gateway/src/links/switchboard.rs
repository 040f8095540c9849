//! Who is connected to this gateway. One task compares each state with the last and wakes only the
//! sidecars, agents and waiting callers that the change concerns.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use stadion_domain::id::{ClusterUid, Position, ServerUid, WaiterId};
use stadion_eventlog::Log;
use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

use super::bells::Bells;

/// Counting those that have closed in the last few seconds.
const MAX_CONNECTIONS: usize = 8;
/// How far ahead of its allowance a server may get.
const BURST: Duration = Duration::from_secs(2);
/// The same on the way to a change of state, which matchmakers must not be left ignorant of. It is
/// enough for a full outbox.
const URGENT_BURST: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Switchboard {
    lines: Mutex<HashMap<ServerUid, Arc<Line>>>,
    pub(super) agents: Bells<ClusterUid>,
    pub waiters: Bells<WaiterId>,
    /// The generations of the links that open connections stand behind.
    claims: Mutex<BTreeSet<Position>>,
}

/// What all of one server's connections share.
pub(crate) struct Line {
    pub(super) server: ServerUid,
    pub(super) changes: watch::Sender<()>,
    paid_until: Mutex<Instant>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Switchboard {
    pub async fn run(&self, mut log: Log) -> ! {
        let mut known = log.state();
        loop {
            let state = log.changed().await;
            let lines = lock(&self.lines);
            if !lines.is_empty() {
                let changed = state.servers_changed_since(&known).filter_map(|uid| lines.get(&uid));
                changed.for_each(|line| line.changes.send_replace(()));
            }
            self.agents.ring(|cluster| state.has_news_for(cluster, &known));
            // A request may have come and gone between the two states, so it is not enough to compare.
            let queue = &state.objects().waiters;
            if queue.is_empty() || !queue.ptr_eq(&known.objects().waiters) {
                self.waiters.ring(|waiter| !queue.contains_key(&waiter));
            }
            known = state;
        }
    }

    /// None if the server has too many connections.
    pub fn line_to(&self, server: ServerUid) -> Option<Arc<Line>> {
        let new = || Line {
            server,
            changes: watch::Sender::new(()),
            paid_until: Mutex::new(Instant::now()),
        };
        let mut lines = lock(&self.lines);
        let line = lines.entry(server).or_insert_with(|| Arc::new(new()));
        (Arc::strong_count(line) <= MAX_CONNECTIONS).then(|| line.clone())
    }

    pub(super) fn hang_up(&self, line: Arc<Line>) {
        let (server, mut lines) = (line.server, lock(&self.lines));
        drop(line);
        if lines.get(&server).is_some_and(|line| Arc::strong_count(line) == 1) {
            lines.remove(&server);
        }
    }

    pub(super) fn claim(&self, generation: Position) {
        lock(&self.claims).insert(generation);
    }

    pub(super) fn release(&self, generation: Position) {
        lock(&self.claims).remove(&generation);
    }

    pub(super) fn is_claimed(&self, generation: Position) -> bool {
        lock(&self.claims).contains(&generation)
    }
}

impl Line {
    /// Takes `cost` from the server's allowance, and waits if that is used up.
    pub(super) async fn pay(&self, cost: Duration, is_urgent: bool) {
        let burst = if is_urgent { URGENT_BURST } else { BURST };
        let now = Instant::now();
        let debt = {
            let mut paid_until = lock(&self.paid_until);
            *paid_until = now.max(*paid_until) + cost;
            *paid_until - now
        };
        if debt > burst {
            sleep_until(now + debt - burst).await;
        }
    }
}
