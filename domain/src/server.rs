//! A game server.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    counts::Counts,
    id::{AllocationId, ClusterUid, FleetUid, Position, Ref, ServerUid},
    link::Link,
    metadata::Metadata,
    name::{Name, Namespace, Text},
    pod::{Binding, Goal, Site},
    spec::{AssignedPort, ServerTemplate},
};

/// Agones's states. Those of start-up are in the order in which they come.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
)]
pub enum ServerState {
    PortAllocation,
    Creating,
    Starting,
    Scheduled,
    RequestReady,
    Ready,
    Reserved,
    Allocated,
    Unhealthy,
    Error,
    Shutdown,
}

/// What a server's state and flags add up to, for counting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Starting,
    Ready,
    Reserved,
    Allocated,
    Failed,
    Leaving,
}

/// A server's step into a state, or out of its last one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub namespace: Namespace,
    pub fleet: Option<Name>,
    /// With how long it was in it.
    pub left: Option<(ServerState, SignedDuration)>,
    pub entered: Option<ServerState>,
}

impl Transition {
    pub(crate) fn between(
        before: Option<&Server>,
        after: Option<&Server>,
        now: Timestamp,
    ) -> Option<Self> {
        let entered = after.map(|server| server.state);
        let server = before.or(after).filter(|_| before.map(|server| server.state) != entered)?;
        Some(Self {
            namespace: server.namespace.clone(),
            fleet: server.fleet.as_ref().map(|fleet| fleet.name.clone()),
            left: before.map(|server| (server.state, now.duration_since(server.state_since))),
            entered,
        })
    }
}

/// Who may change an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Manager {
    #[default]
    Api,
    /// It mirrors an object in this cluster's own API.
    Bridge(ClusterUid),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// `attempt` counts the servers that failed early in this one's place.
    Fleet {
        revision: u32,
        location: Name,
        attempt: u32,
    },
    Standalone {
        manager: Manager,
        template: Arc<ServerTemplate>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub uid: ServerUid,
    pub namespace: Namespace,
    pub name: Name,
    /// Its owner. Labels never decide this.
    pub fleet: Option<Ref<FleetUid>>,
    pub origin: Origin,
    pub development: bool,
    pub metadata: Metadata,
    pub version: Position,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,

    pub state: ServerState,
    pub state_since: Timestamp,
    /// Why it failed or shut down.
    pub reason: Option<Text>,
    /// What keeps its pod from starting, such as an image that cannot be pulled.
    pub stall: Option<Text>,
    pub first_ready_at: Option<Timestamp>,
    pub reserved_until: Option<Timestamp>,
    /// When its fleet gives up on it, if it has failed.
    pub retry_at: Option<Timestamp>,
    /// The last allocation that a matchmaker made. The game's own do not count: it knows of those.
    pub last_allocation: Option<AllocationId>,
    pub has_served: bool,
    pub counts: Arc<Counts>,

    pub cluster: Option<Ref<ClusterUid>>,
    pub pod: Binding,
    pub ports: Vec<AssignedPort>,
    pub site: Option<Arc<Site>>,
    pub sidecar: Link,
    /// The number of the last SDK call that was dealt with.
    pub last_call: u64,
}

impl Server {
    pub fn reference(&self) -> Ref<ServerUid> {
        Ref { name: self.name.clone(), uid: self.uid }
    }

    pub fn standing(&self) -> Standing {
        use ServerState as S;
        match self.state {
            _ if self.deleted_at.is_some() => Standing::Leaving,
            S::Shutdown => Standing::Leaving,
            S::Unhealthy | S::Error => Standing::Failed,
            S::Ready => Standing::Ready,
            S::Reserved => Standing::Reserved,
            S::Allocated => Standing::Allocated,
            S::PortAllocation | S::Creating | S::Starting | S::Scheduled | S::RequestReady => {
                Standing::Starting
            }
        }
    }

    pub fn is_live(&self) -> bool {
        !matches!(self.standing(), Standing::Failed | Standing::Leaving)
    }

    /// Its fleet and revision.
    pub fn revision(&self) -> Option<(FleetUid, u32)> {
        match (&self.fleet, &self.origin) {
            (Some(fleet), Origin::Fleet { revision, .. }) => Some((fleet.uid, *revision)),
            _ => None,
        }
    }

    /// So far as the log knows.
    pub fn is_unused(&self) -> bool {
        matches!(self.standing(), Standing::Starting | Standing::Ready)
    }

    /// Whether its fleet may remove it. While its sidecar is lost it may not: the game's `Allocate`
    /// could be waiting in a queue.
    pub fn is_spare(&self) -> bool {
        self.is_unused() && self.sidecar != Link::Lost
    }

    /// Whether players could be sent to it, so far as the server itself shows.
    pub fn is_reachable(&self) -> bool {
        let running = matches!(self.pod, Binding::Bound(_)) && self.sidecar.is_up();
        self.site.is_some() && (self.development || running)
    }

    /// Why it failed, shut down or has not started.
    pub fn explanation(&self) -> Option<Text> {
        let unheard = self.state == ServerState::Scheduled && self.sidecar == Link::Absent;
        let known = self.reason.clone().or_else(|| self.stall.clone());
        known.or_else(|| unheard.then(|| "its sidecar has not reached the gateway yet".into()))
    }

    pub fn awaits_cluster(&self) -> bool {
        self.cluster.is_none() && !self.development && self.is_live()
    }

    pub fn goal(&self) -> Goal {
        match self.standing() {
            Standing::Leaving => Goal::Remove,
            Standing::Failed => Goal::Keep,
            _ => Goal::Run,
        }
    }
}
