//! Clusters, and their regions.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_model::{
    access::Scope,
    cluster::{Cluster, ClusterState},
    drain::DrainNotice,
    id::ClusterUid,
    metadata::Labels,
    name::{Name, Namespace, Text},
    pod::StrayPod,
    spec::{Cost, Runtime},
};
use utoipa::ToSchema;

use super::ServerCounts;

/// A cluster's `ClusterSpec` with the defaults filled in, and its status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Cluster)]
pub struct ClusterInfo {
    pub name: Name,
    pub uid: ClusterUid,
    /// The cell that it belongs to, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub cell: Option<Name>,
    pub created_at: Timestamp,
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    pub runtime: Runtime,
    pub priority: u32,
    pub weight: u32,
    pub cost: Option<Cost>,
    pub max_servers: Option<u32>,
    pub ping_endpoint: Option<String>,
    pub silence_seconds: u32,
    pub grace_seconds: u32,
    pub spill_seconds: u32,
    #[serde(default)]
    pub bridge_namespaces: BTreeSet<Namespace>,
    #[serde(default)]
    pub bridge_all_namespaces: bool,
    pub status: ClusterStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    pub state: ClusterState,
    /// The UID of the namespace `kube-system`, or of the process runtime's folder. Left out until an agent connects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub identity: Option<Text>,
    /// While false, the cluster gets no allocations and no new servers.
    pub connected: bool,
    /// When `connected` last changed.
    pub since: Timestamp,
    /// Whether the agent has been disconnected for so long that the cluster's unused servers are replaced
    /// elsewhere.
    pub overdue: bool,
    pub cordoned: bool,
    pub drain: Option<DrainNotice>,
    /// The servers that count toward `maxServers`. This field and `counts` are null for a token that is
    /// limited to listed namespaces.
    pub servers: Option<u32>,
    pub counts: Option<ServerCounts>,
    pub agent_version: Option<Text>,
    /// `generic` or `gke-autopilot`, as configured on the agent.
    #[serde(default)]
    pub platform: String,
    /// The namespaces that the agent serves.
    pub namespaces: Scope,
    pub port_ranges: BTreeSet<Text>,
    pub stray_pods: Vec<StrayPod>,
    #[schema(value_type = BTreeMap<String, DrainNotice>)]
    pub drained_nodes: BTreeMap<Text, DrainNotice>,
}

/// The clusters that share a `region` label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub name: String,
    /// Whether any of the region's clusters is Active.
    pub active: bool,
    /// The endpoints of Active clusters come first.
    pub ping_endpoints: Vec<String>,
}

impl Region {
    pub fn of<'a>(clusters: impl Iterator<Item = &'a Cluster>) -> Vec<Self> {
        let is_active = |cluster: &Cluster| cluster.condition() == ClusterState::Active;
        let mut clusters: Vec<_> = clusters.collect();
        clusters
            .sort_by_key(|&cluster| (!is_active(cluster), cluster.spec.priority, &cluster.name));
        let mut regions = BTreeMap::<&str, Self>::new();
        for (name, cluster) in
            clusters.into_iter().filter_map(|cluster| Some((cluster.region()?, cluster)))
        {
            let region =
                regions.entry(name).or_insert(Self { name: name.into(), ..Self::default() });
            region.active |= is_active(cluster);
            let endpoint = cluster.spec.ping_endpoint.clone();
            region
                .ping_endpoints
                .extend(endpoint.filter(|endpoint| !region.ping_endpoints.contains(endpoint)));
        }
        regions.into_values().collect()
    }
}
