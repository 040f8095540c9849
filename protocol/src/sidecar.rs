//! The protocol between a sidecar and a gateway: JSON messages on a WebSocket. The path holds the version.
//! Within a version, fields may be added, and unknown fields are ignored.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_model::{
    counts::{Counter, Counts, List},
    id::{AllocationId, PodUid, Position, ServerUid},
    metadata::Metadata,
    name::{Name, Namespace, Text},
    pod::NodeAddress,
    restore::LastKnownState,
    sdk::NumberedCall,
    server::{Claim, Server, ServerState},
    spec::{AssignedPort, GameServerSpec, Health},
};
use utoipa::ToSchema;

use crate::{allocator::owned, sdk};

pub const PATH: &str = "/v1/sidecar/stream";

/// The audience of the service account token with which a pod proves its identity.
pub const AUDIENCE: &str = "stadion";

pub const MAX_MESSAGE_BYTES: usize = 2 << 20;

pub const MAX_BATCH: usize = 32;

pub fn credential_path(server: ServerUid) -> String {
    format!("/v1/sidecar/credentials/{server}")
}

/// The part of a projected service account token that names its pod.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PodClaims {
    #[serde(rename = "kubernetes.io")]
    pub kubernetes: BoundTo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BoundTo {
    pub pod: BoundPod,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BoundPod {
    pub uid: PodUid,
}

/// A token for one server's sidecar, valid for as long as the server exists.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    pub token: String,
}

/// A batch of SDK calls. The sidecar sends the next batch only after a view acknowledges this batch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    pub calls: Vec<NumberedCall>,
    /// No state change is queued behind these calls. A sidecar counts as connected only once it has sent
    /// true.
    pub drained: bool,
    /// The sidecar's last known state, in reply to a frozen view. It is applied before `calls`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Arc<LastKnownState>>,
}

/// A server as its sidecar sees it. Sent on connecting and at every change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerView {
    pub uid: ServerUid,
    pub namespace: Namespace,
    pub name: Name,
    /// Kept for sidecars of older releases, in which a restore reused positions.
    pub epoch: i32,
    pub version: Position,
    pub generation: i32,
    pub created_at: Timestamp,
    pub deleted_at: Option<Timestamp>,
    pub metadata: Metadata,
    pub health: Health,
    pub state: ServerState,
    #[serde(rename = "site")]
    pub node: Option<Arc<NodeAddress>>,
    pub ports: Vec<AssignedPort>,
    pub counts: Arc<Counts>,
    pub reserved_until: Option<Timestamp>,
    pub last_allocation: Option<AllocationId>,
    /// The trace context of `last_allocation`, if that allocation was traced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<Text>,
    pub claim: Option<Claim>,
    /// Acknowledges every call up to this number.
    pub last_call: u64,
    /// Whether the server's match has more than one allocation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// The sidecar may have newer state than this view, so it keeps its own view and sends that as `memory`.
    /// Every connection starts frozen, and stays frozen while the log recovers from a loss of events.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub frozen: bool,
}

impl ServerView {
    /// Whether a sidecar should take this view in place of `known`. A gateway may be behind the one before it, and
    /// a frozen view may come from a log that has lost events.
    pub fn supersedes(&self, known: &Self) -> bool {
        known.version < self.version && (known.frozen || !self.frozen)
    }

    pub fn memory(&self) -> LastKnownState {
        let Self {
            version,
            state,
            reserved_until,
            last_allocation,
            metadata,
            counts,
            last_call,
            ..
        } = self.clone();
        LastKnownState {
            version,
            state,
            reserved_until,
            last_allocation,
            metadata,
            counts,
            last_call,
        }
    }

    pub fn new(server: &Server, spec: &GameServerSpec, epoch: i32) -> Self {
        Self {
            epoch,
            uid: server.uid,
            namespace: server.namespace.clone(),
            name: server.name.clone(),
            version: server.version,
            generation: server.generation,
            created_at: server.created_at,
            deleted_at: server.deleted_at,
            metadata: server.metadata.clone(),
            health: spec.health,
            state: server.state,
            node: server.node.clone(),
            ports: server.ports.clone(),
            counts: server.counts.clone(),
            reserved_until: server.reserved_until,
            last_allocation: server.last_allocation,
            traceparent: server.traceparent.clone(),
            claim: server.claim,
            last_call: server.last_call,
            shared: server.open_allocations.is_shared(),
            frozen: server.frozen_at.is_some(),
        }
    }
}

impl From<&ServerView> for sdk::GameServer {
    fn from(view: &ServerView) -> Self {
        let object_meta = sdk::ObjectMeta {
            name: view.name.to_string(),
            namespace: view.namespace.to_string(),
            uid: view.uid.to_string(),
            resource_version: view.version.to_string(),
            // In Agones the status is not a subresource, so every change raises the generation.
            generation: view.generation.into(),
            creation_timestamp: view.created_at.as_second(),
            deletion_timestamp: view.deleted_at.map_or(0, Timestamp::as_second),
            annotations: owned(&view.metadata.annotations),
            labels: owned(&view.metadata.labels),
        };
        let Health { disabled, initial_delay_seconds, period_seconds, failure_threshold } =
            view.health;
        let health =
            sdk::HealthRules { disabled, period_seconds, failure_threshold, initial_delay_seconds };
        let spec = sdk::Spec { health: Some(health) };
        Self { object_meta: Some(object_meta), spec: Some(spec), status: Some(view.into()) }
    }
}

impl From<&ServerView> for sdk::Status {
    fn from(view: &ServerView) -> Self {
        let addresses = view.node.iter().flat_map(|node| &node.addresses);
        let counters = view.counts.counters.iter().map(|(key, &Counter { count, capacity })| {
            (key.clone(), sdk::Counter { count, capacity })
        });
        let lists = view.counts.lists.clone().into_iter();
        let ports = view.ports.iter();
        Self {
            state: view.state.to_string(),
            address: view.node.as_ref().map(|node| node.address.to_string()).unwrap_or_default(),
            ports: ports
                .map(|p| sdk::Port { name: p.name.to_string(), port: p.port.into() })
                .collect(),
            players: view.counts.players.as_ref().map(|players| sdk::Players {
                count: players.count(),
                capacity: players.capacity,
                ids: players.values.clone(),
            }),
            counters: counters.collect(),
            lists: lists
                .map(|(key, List { capacity, values })| (key, sdk::List { capacity, values }))
                .collect(),
            addresses: addresses
                .map(|a| sdk::Address {
                    r#type: a.kind.to_string(),
                    address: a.address.to_string(),
                })
                .collect(),
        }
    }
}
