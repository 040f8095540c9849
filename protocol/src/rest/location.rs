//! Where a fleet's servers are.

use serde::{Deserialize, Serialize};
use stadion_domain::{location::Part, name::Name, state::State, tally::Tally};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LocationStatus {
    pub name: Name,
    pub desired_replicas: u32,
    #[serde(flatten)]
    pub servers: ServerCounts,
    /// How many servers requests are waiting for.
    pub waiting_allocations: u32,
    /// Those in which it has servers, by name.
    pub clusters: Vec<ClusterShare>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ClusterShare {
    pub name: Name,
    #[serde(flatten)]
    pub servers: ServerCounts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerCounts {
    /// All but those that are shutting down, quarantined, drained or shelved.
    pub replicas: u32,
    pub ready_replicas: u32,
    pub reserved_replicas: u32,
    pub allocated_replicas: u32,
    /// Unused servers that do not count while their cluster is out of service.
    pub shelved_replicas: u32,
}

impl From<Tally> for ServerCounts {
    fn from(tally: Tally) -> Self {
        Self {
            replicas: tally.replicas(),
            ready_replicas: tally.ready,
            reserved_replicas: tally.reserved,
            allocated_replicas: tally.allocated,
            shelved_replicas: tally.shelved,
        }
    }
}

impl LocationStatus {
    pub fn new(part: Part, state: &State) -> Self {
        let mut clusters = Vec::from_iter(state.shares_of(part).filter_map(|(cluster, tally)| {
            Some(ClusterShare {
                name: state.cluster(cluster?)?.name.clone(),
                servers: tally.into(),
            })
        }));
        clusters.sort_by(|one, other| one.name.cmp(&other.name));
        Self {
            name: part.name.clone(),
            desired_replicas: part.target(),
            servers: part.tally().into(),
            waiting_allocations: state.wanted_in(part),
            clusters,
        }
    }
}
