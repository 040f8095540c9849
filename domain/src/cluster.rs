//! A cluster, and which clusters can take a server.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    access::Scope,
    drain::Notice,
    id::{ClusterUid, Position, Ref},
    link::Link,
    metadata::Labels,
    name::{Name, Namespace, Text},
    pod::StrayPod,
    spec::GameServerSpec,
};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Runtime {
    /// One pod for each server.
    #[default]
    Kubernetes,
    /// Each game's `command` runs on the agent's machine, unconfined. For development.
    Process,
}

/// What an administrator declares about a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ClusterSpec {
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    pub runtime: Runtime,
}

/// The members of a JSON Web Key.
pub type PublicKey = BTreeMap<Text, Text>;

/// What an agent says about its cluster when it connects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentProfile {
    /// The UID of `kube-system`, or of the process runtime's folder.
    pub identity: Text,
    pub runtime: Runtime,
    pub version: Text,
    pub namespaces: Scope,
    pub port_ranges: BTreeSet<Text>,
    /// The keys that sign its pods' tokens.
    pub keys: Vec<PublicKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    pub uid: ClusterUid,
    pub name: Name,
    pub spec: ClusterSpec,
    pub version: Position,
    pub created_at: Timestamp,
    pub agent: Link,
    pub profile: Option<AgentProfile>,
    pub strays: Vec<StrayPod>,
    pub drained_nodes: BTreeMap<Text, Notice>,
}

impl Cluster {
    pub fn reference(&self) -> Ref<ClusterUid> {
        Ref { name: self.name.clone(), uid: self.uid }
    }

    /// A stray pod that still runs may hold a match, so it is left for a person to judge.
    pub fn removable_strays(&self) -> Vec<StrayPod> {
        self.strays.iter().filter(|pod| pod.finished).cloned().collect()
    }
}

/// Why no cluster can take a server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCluster {
    #[error("no cluster's agent is connected")]
    Connected,
    #[error("no connected agent works in the namespace {0}")]
    Namespace(Namespace),
    #[error("no connected agent in this namespace has the port ranges {}", .0.join(", "))]
    PortRanges(Vec<String>),
}

/// The clusters that could run `spec` now. There is at least one.
pub fn candidates<'a>(
    clusters: impl Iterator<Item = &'a Cluster>,
    namespace: &Namespace,
    spec: &GameServerSpec,
) -> Result<Vec<&'a Cluster>, NoCluster> {
    let connected = clusters.filter(|cluster| cluster.agent.is_up());
    let mut fit: Vec<_> = connected.filter_map(|c| Some((c, c.profile.as_ref()?))).collect();
    if fit.is_empty() {
        return Err(NoCluster::Connected);
    }
    fit.retain(|(_, profile)| profile.namespaces.covers(namespace));
    if fit.is_empty() {
        return Err(NoCluster::Namespace(namespace.clone()));
    }
    let ranges: BTreeSet<Text> =
        spec.ports.iter().filter(|p| p.is_chosen()).map(|p| p.range.as_str().into()).collect();
    fit.retain(|(_, profile)| profile.port_ranges.is_superset(&ranges));
    if fit.is_empty() {
        return Err(NoCluster::PortRanges(ranges.iter().map(Text::to_string).collect()));
    }
    Ok(fit.into_iter().map(|(cluster, _)| cluster).collect())
}
