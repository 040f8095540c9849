//! The answers to an allocation, and allocation policies.

use serde::{Deserialize, Serialize};
use stadion_domain::{
    allocation::{self, Allocation, Explanation},
    command::Outcome,
    name::{Name, Text},
    spec::{AllocationPolicySpec, AssignedPort, Kind},
};
use utoipa::ToSchema;

use super::ObjectMeta;

/// The allocation, or with a `count` the first of them.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Allocated<'a> {
    #[serde(flatten)]
    pub first: &'a Allocation,
    /// All of them, the first included. It is there only if the request had a `count`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub items: Option<&'a [Allocation]>,
}

impl<'a> Allocated<'a> {
    pub fn of(outcome: &'a Outcome) -> Option<Self> {
        let all = outcome.allocations();
        let items = matches!(outcome, Outcome::AllocatedMany(_)).then_some(all);
        Some(Self { first: all.first()?, items })
    }
}

/// What a request would get just now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    /// Empty if it would be refused, or would wait.
    pub servers: Vec<Candidate>,
    pub explanation: Explanation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    pub game_server_name: Name,
    pub fleet: Option<Name>,
    pub cluster: Option<Name>,
    pub region: Option<Text>,
    pub address: Text,
    pub ports: Vec<AssignedPort>,
}

impl Forecast {
    pub fn new(given: &[Allocation], explanation: Explanation) -> Self {
        let servers = given.iter().cloned().map(|one| {
            let Allocation { game_server_name, fleet, cluster, region, address, ports, .. } = one;
            Candidate { game_server_name, fleet, cluster, region, address, ports }
        });
        Self { servers: servers.collect(), explanation }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AllocationPolicy {
    #[schema(example = "multicluster.agones.dev/v1")]
    pub api_version: String,
    pub kind: Kind,
    pub metadata: ObjectMeta,
    pub spec: AllocationPolicySpec,
}

impl From<&allocation::AllocationPolicy> for AllocationPolicy {
    fn from(policy: &allocation::AllocationPolicy) -> Self {
        let (identity, life) =
            ((&policy.namespace, &policy.name, policy.uid.0), (policy.created_at, None));
        Self {
            api_version: Kind::GameServerAllocationPolicy.api_version().to_owned(),
            kind: Kind::GameServerAllocationPolicy,
            metadata: ObjectMeta::new(identity, &policy.metadata, policy.version, life),
            spec: policy.spec.clone(),
        }
    }
}
