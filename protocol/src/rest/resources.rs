//! Fleets and game servers, in Agones's shape.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_domain::{
    conditions::{Condition, ConditionKind, conditions},
    drain::Notice,
    fleet::{self, Failure},
    id::Position,
    metadata::{Labels, Metadata},
    name::{Name, Namespace, Text},
    pod::TypedAddress,
    server::{Server, ServerState},
    spec::{AssignedPort, Counter, Eviction, FleetSpec, GameServerSpec, Kind, List},
    state::{Objects, State},
};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    counts::{FleetTotal, FleetTotals, PlayerStatus},
    location::LocationStatus,
    rollout::{RevisionStatus, RolloutStatus},
};

/// In a request, all but `name`, `namespace`, `labels` and `annotations` is dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectMeta {
    pub name: Name,
    #[schema(required = false)]
    pub namespace: Namespace,
    #[schema(read_only, required = false)]
    pub uid: Uuid,
    /// Also the `ETag`.
    #[schema(read_only, required = false)]
    pub resource_version: String,
    #[schema(read_only, required = false)]
    pub creation_timestamp: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(read_only)]
    pub deletion_timestamp: Option<Timestamp>,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub annotations: Labels,
}

impl ObjectMeta {
    pub(super) fn new(
        (namespace, name, uid): (&Namespace, &Name, Uuid),
        metadata: &Metadata,
        version: Position,
        (created_at, deleted_at): (Timestamp, Option<Timestamp>),
    ) -> Self {
        Self {
            name: name.clone(),
            namespace: namespace.clone(),
            uid,
            resource_version: version.to_string(),
            creation_timestamp: created_at,
            deletion_timestamp: deleted_at,
            labels: metadata.labels.clone(),
            annotations: metadata.annotations.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    #[schema(example = "agones.dev/v1")]
    pub api_version: String,
    pub kind: Kind,
    pub metadata: ObjectMeta,
    pub spec: FleetSpec,
    #[schema(read_only, required = false)]
    pub status: FleetStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetStatus {
    /// All of its servers but those that are shutting down, quarantined, drained or shelved.
    pub replicas: u32,
    /// Its autoscaler's size, or else `spec.replicas`. Zero while it drains.
    pub desired_replicas: u32,
    pub ready_replicas: u32,
    pub reserved_replicas: u32,
    pub allocated_replicas: u32,
    /// Summed over the servers that `replicas` counts.
    pub counters: BTreeMap<String, FleetTotal>,
    /// Likewise. A list's count is how many values it has.
    pub lists: BTreeMap<String, FleetTotal>,
    /// Summed over its Ready, Reserved and Allocated servers. Null if none tracks players.
    pub players: Option<FleetTotal>,
    /// A fleet that lists none has the one location `default`.
    pub locations: Vec<LocationStatus>,
    /// How many allocations it has ever had.
    pub allocations: u64,
    /// The number of its current template.
    pub revision: u32,
    /// Each revision that has servers, and the current one.
    pub revisions: Vec<RevisionStatus>,
    pub rollout: RolloutStatus,
    pub drain: Option<Notice>,
    /// Those that hold now, the most pressing first.
    pub conditions: Vec<Condition>,
    /// The first condition that it is waiting on, if there is one.
    pub waiting_for: Option<String>,
    pub last_failure: Option<Failure>,
}

impl Fleet {
    pub fn new(fleet: &fleet::Fleet, state: &State) -> Self {
        let (identity, tally) = ((&fleet.namespace, &fleet.name, fleet.uid.0), fleet.tally());
        let life = (fleet.created_at, fleet.deleted_at);
        let FleetTotals { counters, lists, players } = FleetTotals::of(fleet);
        let conditions = conditions(fleet, state);
        let settled =
            [ConditionKind::RolledBack, ConditionKind::Shelved, ConditionKind::Quarantined];
        let awaited = conditions.iter().find(|condition| !settled.contains(&condition.kind));
        Self {
            api_version: Kind::Fleet.api_version().to_owned(),
            kind: Kind::Fleet,
            metadata: ObjectMeta::new(identity, &fleet.metadata, fleet.version, life),
            spec: fleet.spec(),
            status: FleetStatus {
                replicas: tally.replicas(),
                desired_replicas: fleet.target(),
                ready_replicas: tally.ready,
                reserved_replicas: tally.reserved,
                allocated_replicas: tally.allocated,
                counters,
                lists,
                players,
                locations: fleet.parts().map(|part| LocationStatus::new(part, state)).collect(),
                allocations: fleet.allocations,
                revision: fleet.current.number,
                revisions: RevisionStatus::all(fleet),
                rollout: RolloutStatus::of(fleet),
                drain: fleet.drain.clone(),
                waiting_for: awaited.map(|condition| condition.message.clone()),
                conditions,
                last_failure: fleet.last_failure.clone(),
            },
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Scale {
    #[schema(value_type = u32, required, maximum = 100_000)]
    pub replicas: Option<u32>,
    /// Required if the fleet has several.
    pub location: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GameServer {
    #[schema(example = "agones.dev/v1")]
    pub api_version: String,
    pub kind: Kind,
    pub metadata: ObjectMeta,
    pub spec: GameServerSpec,
    #[schema(read_only, required = false)]
    pub status: GameServerStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GameServerStatus {
    pub state: ServerState,
    /// Why it failed, shut down, is set aside or has not started.
    pub reason: Option<Text>,
    /// Empty until it is scheduled, as are `addresses` and `nodeName`.
    pub address: String,
    pub addresses: Vec<TypedAddress>,
    pub ports: Vec<AssignedPort>,
    pub node_name: String,
    pub reserved_until: Option<Timestamp>,
    pub counters: BTreeMap<String, Counter>,
    pub lists: BTreeMap<String, List>,
    /// Null if it tracks no players.
    pub players: Option<PlayerStatus>,
    pub eviction: Eviction,
    pub fleet: Option<Name>,
    pub revision: Option<u32>,
    pub location: Option<Name>,
    pub cluster: Option<Name>,
    /// Whether its pod is running, and its sidecar and its cluster's agent are in touch. If not, it
    /// is not allocated.
    pub reachable: bool,
    /// The notice that its game has been given. While it has one, it is not allocated.
    pub drain: Option<Notice>,
    /// Why it is kept out of the pool for debugging.
    pub quarantine: Option<Text>,
}

impl GameServer {
    /// `objects` must hold the server's fleet and cluster.
    pub fn new(server: &Server, objects: &Objects) -> Option<Self> {
        let fleet = server
            .fleet
            .as_ref()
            .and_then(|fleet| objects.fleets.get(&fleet.uid))
            .map(AsRef::as_ref);
        let mut spec = server.origin.template(fleet)?.spec.clone();
        spec.scheduling = fleet.map_or(spec.scheduling, |fleet| fleet.settings.scheduling);
        let (identity, site) =
            ((&server.namespace, &server.name, server.uid.0), server.site.as_deref());
        let life = (server.created_at, server.deleted_at);
        Some(Self {
            api_version: Kind::GameServer.api_version().to_owned(),
            kind: Kind::GameServer,
            metadata: ObjectMeta::new(identity, &server.metadata, server.version, life),
            status: GameServerStatus {
                state: server.state,
                reason: server.explanation(),
                address: site.map(|site| site.address.to_string()).unwrap_or_default(),
                addresses: site.map(|site| site.addresses.clone()).unwrap_or_default(),
                ports: server.ports.clone(),
                node_name: site.map(|site| site.node_name.to_string()).unwrap_or_default(),
                reserved_until: server.reserved_until,
                counters: server.counts.counters.clone(),
                lists: server.counts.lists.clone(),
                players: server.counts.players.as_ref().map(PlayerStatus::from),
                eviction: spec.effective_eviction(),
                fleet: server.fleet.as_ref().map(|fleet| fleet.name.clone()),
                revision: server.revision().map(|(_, number)| number),
                location: server.location().cloned(),
                cluster: server.cluster.as_ref().map(|cluster| cluster.name.clone()),
                reachable: objects.can_reach(server),
                drain: server.notice().cloned(),
                quarantine: server.quarantine.clone(),
            },
            spec,
        })
    }
}
