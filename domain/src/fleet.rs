//! A fleet: its revisions, its size, and a running count of its servers.

use std::{collections::BTreeMap, iter::Sum, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    autoscale::Demand,
    counts::Totals,
    drain::Notice,
    id::{FleetUid, Position, Ref},
    metadata::{FLEET_LABEL, Metadata, REVISION_LABEL},
    name::{Name, Namespace, Text},
    rollout::{Rollback, Trial},
    server::{Manager, Server, Standing},
    spec::{FleetSettings, FleetSpec, ServerTemplate},
};

const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_secs(30);

/// One version of a fleet's template: what Agones calls a GameServerSet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub number: u32,
    pub name: Name,
    pub template: Arc<ServerTemplate>,
}

impl Revision {
    /// What its servers start with.
    pub fn server_metadata(&self, fleet: &Name) -> Metadata {
        let mut metadata = self.template.metadata.clone();
        metadata.labels.insert(FLEET_LABEL.into(), (**fleet).into());
        metadata.labels.insert(REVISION_LABEL.into(), (*self.name).into());
        metadata
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub starting: u32,
    pub ready: u32,
    pub reserved: u32,
    pub allocated: u32,
    pub failed: u32,
    pub sidelined: u32,
    pub leaving: u32,
    /// Of those starting and ready, the ones whose sidecar is lost.
    pub silent: u32,
    /// Of those starting, the ones whose pod cannot start.
    pub stalled: u32,
    /// Of those sidelined.
    pub quarantined: u32,
}

impl Tally {
    pub fn count(&mut self, server: &Server, step: i32) {
        for (count, holds) in [
            (&mut self.silent, server.is_unused() && !server.is_spare()),
            (&mut self.stalled, server.is_unused() && server.stall.is_some()),
            (&mut self.quarantined, server.quarantine.is_some() && server.deleted_at.is_none()),
        ] {
            *count = count.saturating_add_signed(step * i32::from(holds));
        }
        let count = match server.standing() {
            Standing::Starting => &mut self.starting,
            Standing::Ready => &mut self.ready,
            Standing::Reserved => &mut self.reserved,
            Standing::Allocated => &mut self.allocated,
            Standing::Failed => &mut self.failed,
            Standing::Sidelined => &mut self.sidelined,
            Standing::Leaving => &mut self.leaving,
        };
        *count = count.saturating_add_signed(step);
    }

    pub fn unused(self) -> u32 {
        self.starting + self.ready
    }

    /// Those that may be removed.
    pub fn spare(self) -> u32 {
        self.unused() - self.silent
    }

    pub fn in_use(self) -> u32 {
        self.reserved + self.allocated
    }

    /// Agones's `status.replicas`.
    pub fn replicas(self) -> u32 {
        self.unused() + self.in_use() + self.failed
    }

    pub fn all(self) -> u32 {
        self.replicas() + self.sidelined + self.leaving
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            starting: a.starting + b.starting,
            ready: a.ready + b.ready,
            reserved: a.reserved + b.reserved,
            allocated: a.allocated + b.allocated,
            failed: a.failed + b.failed,
            sidelined: a.sidelined + b.sidelined,
            quarantined: a.quarantined + b.quarantined,
            leaving: a.leaving + b.leaving,
            silent: a.silent + b.silent,
            stalled: a.stalled + b.stalled,
        })
    }
}

/// A location's size. What the user declared survives whatever is computed for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub declared: u32,
    pub computed: Option<u32>,
}

/// The place of a server that failed early, kept empty for a while. Back-off is for each place,
/// so that a few failures never stop a large fleet from refilling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    pub attempt: u32,
    pub at: Timestamp,
}

impl Retry {
    /// The first retry is at once; then after 1, 2, 4 and so on up to 30 seconds.
    pub fn after(failed_attempt: u32, now: Timestamp) -> Self {
        let delay =
            SignedDuration::from_secs((1 << failed_attempt.min(8)) / 2).min(LONGEST_BACK_OFF);
        Self {
            attempt: failed_attempt.saturating_add(1),
            at: now.checked_add(delay).unwrap_or(now),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub game_server_name: Name,
    pub reason: Text,
    pub time: Timestamp,
}

/// The kind of a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mishap {
    #[default]
    Ended,
    Refused,
    /// It was on a node that is draining.
    Displaced,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub uid: FleetUid,
    pub namespace: Namespace,
    pub name: Name,
    pub manager: Manager,
    pub metadata: Metadata,
    pub settings: FleetSettings,
    /// By location. A fleet that lists none has the one location `default`.
    pub sizes: BTreeMap<Name, Size>,
    pub current: Arc<Revision>,
    /// Earlier revisions that still have servers, and the fallback.
    pub earlier: Vec<Arc<Revision>>,
    pub highest_revision: u32,
    pub revised_at: Timestamp,
    /// How many servers of the current revision have become Ready.
    pub readied: u32,
    /// Whether the fleet went back to it, which vouches for it.
    pub restored: bool,
    pub trial: Option<Trial>,
    /// The share at which its rollouts are held.
    pub paused: Option<u32>,
    /// Until someone applies a template, be it the one that it went back to.
    pub rolled_back: Option<Rollback>,
    /// A fleet that is being deleted always has one.
    pub drain: Option<Notice>,
    /// By revision number; only those that have servers.
    pub tallies: BTreeMap<u32, Tally>,
    pub totals: Totals,
    /// By revision number.
    pub retries: BTreeMap<u32, Vec<Retry>>,
    pub last_failure: Option<Failure>,
    pub last_mishap: Mishap,
    pub last_stall: Option<Text>,
    pub allocations: u64,
    pub demand: Demand,
    /// Where its metadata or spec last changed. Its servers do not move this.
    pub version: Position,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    /// Whether its deletion ends its matches too.
    pub forced: bool,
}

impl Fleet {
    pub fn reference(&self) -> Ref<FleetUid> {
        Ref { name: self.name.clone(), uid: self.uid }
    }

    pub fn revisions(&self) -> impl Iterator<Item = &Arc<Revision>> {
        self.earlier.iter().chain([&self.current])
    }

    pub fn revision(&self, number: u32) -> Option<&Arc<Revision>> {
        self.revisions().find(|revision| revision.number == number)
    }

    pub fn tally(&self) -> Tally {
        self.tallies.values().copied().sum()
    }

    pub fn tally_of(&self, revision: u32) -> Tally {
        self.tallies.get(&revision).copied().unwrap_or_default()
    }

    /// Whether it makes servers of this revision.
    pub fn maintains(&self, revision: u32) -> bool {
        revision == self.current.number || Some(revision) == self.fallback()
    }

    pub fn computed_replicas(&self) -> Option<u32> {
        self.sizes.values().filter_map(|size| size.computed).reduce(|a, b| a + b)
    }

    pub fn declared_replicas(&self) -> u32 {
        self.sizes.values().map(|size| size.declared).sum()
    }

    /// How many live servers it should have.
    pub fn target(&self) -> u32 {
        let sizes = self.sizes.values().map(|size| size.computed.unwrap_or(size.declared));
        if self.drain.is_some() { 0 } else { sizes.sum() }
    }

    /// Whether it is deleted, and nothing of it is left to wait for.
    pub fn is_spent(&self) -> bool {
        self.deleted_at.is_some() && self.tallies.is_empty()
    }

    /// How many of the places that a revision lacks are not backing off.
    pub fn openings(&self, (revision, lacking): (u32, u32), now: Timestamp) -> usize {
        let retries = self.retries.get(&revision).into_iter().flatten();
        (lacking as usize).saturating_sub(retries.filter(|retry| retry.at > now).count())
    }

    /// The spec that would make this fleet.
    pub fn spec(&self) -> FleetSpec {
        let FleetSettings { scheduling, strategy, priorities, allocation_overflow } =
            self.settings.clone();
        let template = ServerTemplate::clone(&self.current.template);
        let replicas = Some(self.declared_replicas());
        FleetSpec { replicas, scheduling, strategy, priorities, allocation_overflow, template }
    }
}
