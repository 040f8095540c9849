//! Clusters and tokens.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_domain::{
    access::{Role, Scope, Token},
    cluster::{Cluster, Runtime},
    drain::Notice,
    id::{ClusterUid, TokenId},
    metadata::Labels,
    name::{Name, Text},
    pod::StrayPod,
};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Cluster)]
pub struct ClusterInfo {
    pub name: Name,
    pub uid: ClusterUid,
    pub created_at: Timestamp,
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    pub runtime: Runtime,
    pub status: ClusterStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    /// While false, the cluster gets no allocations and no new servers.
    pub connected: bool,
    pub agent_version: Option<Text>,
    /// Where its agent works.
    pub namespaces: Scope,
    pub port_ranges: BTreeSet<Text>,
    pub stray_pods: Vec<StrayPod>,
    #[schema(value_type = BTreeMap<String, Notice>)]
    pub drained_nodes: BTreeMap<Text, Notice>,
}

impl ClusterInfo {
    /// Shows nothing of namespaces outside `visible`.
    pub fn new(cluster: &Cluster, visible: &Scope) -> Self {
        let profile = cluster.profile.as_ref();
        let mut namespaces = profile.map_or(Scope(Some(BTreeSet::new())), |p| p.namespaces.clone());
        namespaces
            .0
            .iter_mut()
            .for_each(|listed| listed.retain(|namespace| visible.covers(namespace)));
        let strays = cluster.strays.iter().filter(|pod| visible.covers(&pod.namespace));
        Self {
            name: cluster.name.clone(),
            uid: cluster.uid,
            created_at: cluster.created_at,
            labels: cluster.spec.labels.clone(),
            runtime: cluster.spec.runtime,
            status: ClusterStatus {
                connected: cluster.agent.is_up(),
                agent_version: profile.map(|profile| profile.version.clone()),
                namespaces,
                port_ranges: profile.map(|profile| profile.port_ranges.clone()).unwrap_or_default(),
                stray_pods: strays.cloned().collect(),
                drained_nodes: cluster.drained_nodes.clone(),
            },
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TokenRequest {
    /// Whose it is. The log shows this name, and tokens that share it share idempotency keys.
    #[schema(required, example = "matchmaker")]
    pub name: String,
    #[schema(value_type = Role, required)]
    pub role: Option<Role>,
    pub namespaces: Scope,
    /// For the agent role only.
    pub cluster: Option<Name>,
    /// By default 30 days (for an agent, 3650), or until the issuing token expires if that is sooner.
    pub lifetime_seconds: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Token)]
pub struct TokenInfo {
    pub id: TokenId,
    pub name: Text,
    pub role: Role,
    pub namespaces: Scope,
    pub cluster: Option<Name>,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

impl From<Token> for TokenInfo {
    fn from(token: Token) -> Self {
        let Token { id, name, role, namespaces, cluster, issued_at, expires_at } = token;
        Self { id, name, role, namespaces, cluster: cluster.map(|c| c.name), issued_at, expires_at }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    /// Shown once. Stadion keeps no copy.
    pub token: String,
    #[serde(flatten)]
    pub info: TokenInfo,
}
