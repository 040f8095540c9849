//! Agones's allocation policies, and the order of clusters that they give.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::{Deserialize, Serialize};

use crate::{
    id::{PolicyUid, Position},
    metadata::Metadata,
    name::{Name, Namespace},
    selector::Selector,
    server::Manager,
    spec::AllocationPolicySpec,
    state::State,
};

/// In one namespace. Every request that goes by policies reads them all.
pub const MAX_POLICIES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AllocationPolicy {
    pub uid: PolicyUid,
    pub namespace: Namespace,
    pub name: Name,
    pub manager: Manager,
    pub metadata: Metadata,
    pub spec: AllocationPolicySpec,
    pub version: Position,
    pub created_at: Timestamp,
}

impl AllocationPolicy {
    pub fn cluster_name(&self) -> String {
        self.spec.connection_info.cluster_name.to_ascii_lowercase()
    }

    pub fn target_namespace(&self) -> &Namespace {
        self.spec.connection_info.namespace.as_ref().unwrap_or(&self.namespace)
    }
}

/// By a cluster's name: its turn, and the policy that gave it.
pub(super) type Turns<'a> = BTreeMap<String, (usize, &'a AllocationPolicy)>;

/// The lowest priority goes first, and within one the clusters are drawn by weight. The log's position
/// seeds the draw, so that a dry run foretells it. None if no policy is selected.
pub(super) fn draw<'a>(
    state: &'a State,
    namespace: &Namespace,
    by: &Selector,
) -> Option<Turns<'a>> {
    let mut groups = BTreeMap::<_, Vec<&AllocationPolicy>>::new();
    for policy in state.policies_in(namespace).filter(|one| by.matches(&one.metadata.labels)) {
        groups.entry((policy.spec.priority, policy.cluster_name())).or_default().push(policy);
    }
    groups.first_key_value()?;
    let mut chance = Xoshiro256PlusPlus::seed_from_u64(state.position().0.unsigned_abs());
    let mut drawn = Vec::new();
    for ((priority, cluster), policies) in groups {
        let sum: u64 = policies.iter().filter_map(|one| one.spec.weight).map(u64::from).sum();
        let weight = sum.checked_div(policies.len() as u64).filter(|weight| *weight > 0);
        // Each waits an exponential time at the rate of its weight, and so wins in proportion to that.
        let time = weight.map(|weight| -chance.random::<f64>().ln() / weight as f64);
        drawn.extend(time.zip(policies.first()).map(|(time, one)| (priority, time, cluster, *one)));
    }
    drawn.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
    let mut turns = Turns::new();
    for (turn, (.., cluster, policy)) in drawn.into_iter().enumerate() {
        turns.entry(cluster).or_insert((turn, policy));
    }
    Some(turns)
}
