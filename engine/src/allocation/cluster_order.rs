//! The clusters that a request searches, in order, and why each other cluster is excluded.

use stadion_model::{
    allocation::{AllocationPolicy, AllocationRequest, ExclusionReason, Score},
    cluster::{Cluster, ClusterState},
    id::ClusterUid,
    name::Namespace,
};

use super::policies::{PolicyOrder, draw_policy_order};
use crate::state::State;

#[derive(Clone, Copy, Debug)]
pub struct ClusterCandidate<'a> {
    /// None stands for the development servers.
    pub cluster: Option<&'a Cluster>,
    pub namespace: &'a Namespace,
    pub policy: Option<&'a AllocationPolicy>,
    /// The placement score and the policy order. The request has no preference within a tier.
    pub tier: (Score, usize),
    pub priority: u32,
    load: u64,
}

pub struct ClusterOrder<'a> {
    /// The eligible clusters: by tier, then by priority, then by fewest matches for their weight.
    pub open: Vec<ClusterCandidate<'a>>,
    pub excluded: Vec<(ClusterCandidate<'a>, ExclusionReason)>,
    /// Whether the request chooses clusters: by its `placement`, allocation policies or its caller's home.
    pub has_placement: bool,
}

impl<'a> ClusterCandidate<'a> {
    pub(super) fn anywhere(namespace: &'a Namespace) -> Self {
        Self {
            cluster: None,
            namespace,
            policy: None,
            tier: Default::default(),
            priority: 0,
            load: 0,
        }
    }

    pub fn uid(&self) -> Option<ClusterUid> {
        self.cluster.map(|cluster| cluster.uid)
    }

    /// A draining cluster's Ready servers are the last choice, and its other servers are not allocatable.
    pub fn is_draining(&self) -> bool {
        self.cluster.is_some_and(|cluster| cluster.drain.is_some())
    }

    /// The allocation's `source`, if the cluster is not the caller's home.
    pub fn remote_source(&self, request: &AllocationRequest) -> Option<String> {
        let (cluster, home) = self.cluster.zip(request.home.as_ref())?;
        let endpoint = || self.policy.and_then(AllocationPolicy::endpoint);
        (cluster.name != *home).then(|| endpoint().unwrap_or_else(|| cluster.name.to_string()))
    }

    /// Why the cluster has this rank, if the request's placement or a policy decided the rank.
    pub fn describe_rank(&self, request: &AllocationRequest) -> Option<String> {
        let placed = request.placement.as_ref().zip(self.cluster);
        placed.map(|(placement, cluster)| placement.describe(&cluster.spec)).or_else(|| {
            let AllocationPolicy { name, spec, .. } = self.policy?;
            Some(format!("the policy {name} gives it priority {}", spec.priority?))
        })
    }
}

impl<'a> ClusterOrder<'a> {
    pub fn new(state: &'a State, namespace: &'a Namespace, request: &'a AllocationRequest) -> Self {
        // The log's position seeds the draw, so that a dry run predicts the result.
        let policy_order =
            draw_policy_order(state, namespace, request, state.position().0.unsigned_abs());
        let ranks_clusters = policy_order.is_some() || request.placement.is_some();
        let has_placement = ranks_clusters || request.home.is_some();
        let (mut open, mut excluded) = (Vec::new(), Vec::new());
        let anywhere = ClusterCandidate::anywhere(namespace);
        let deferred = request.cell_step.as_ref().map_or(&[][..], |step| &step.deferred);
        for cluster in state.clusters().filter(|cluster| !deferred.contains(&cluster.name)) {
            let (priority, counts) =
                (cluster.spec.priority, state.cluster_counts(Some(cluster.uid)));
            let mut candidate = ClusterCandidate {
                cluster: Some(cluster),
                priority,
                load: cluster.load(counts.allocated),
                ..anywhere
            };
            match rank(&mut candidate, cluster, request, policy_order.as_ref()) {
                Ok(()) => open.push(candidate),
                Err(ExclusionReason::Draining)
                    if cluster.offers_while_draining() && counts.ready + counts.outgoing > 0 =>
                {
                    open.push(candidate)
                }
                Err(exclusion) => excluded.push((candidate, exclusion)),
            }
        }
        if !ranks_clusters && state.cluster_counts(None).all() > 0 {
            open.push(anywhere);
        }
        open.sort_unstable_by_key(|s| (s.tier, s.priority, s.load, s.cluster.map(|c| &c.name)));
        Self { open, excluded, has_placement }
    }

    pub fn tiers(&self) -> impl Iterator<Item = &[ClusterCandidate<'a>]> {
        self.open.chunk_by(|a, b| a.tier == b.tier)
    }

    pub fn candidate_for(&self, cluster: Option<ClusterUid>) -> Option<&ClusterCandidate<'a>> {
        self.open.iter().find(|candidate| candidate.uid() == cluster)
    }
}

/// Sets the candidate's tier, or says why the cluster is excluded. The request's own exclusions are
/// checked first, since the state of a cluster that the caller ruled out is irrelevant to the caller.
fn rank<'a>(
    candidate: &mut ClusterCandidate<'a>,
    cluster: &Cluster,
    request: &AllocationRequest,
    policy_order: Option<&PolicyOrder<'a>>,
) -> Result<(), ExclusionReason> {
    let position = policy_order
        .map(|policy_order| policy_order.get(&*cluster.name).ok_or(ExclusionReason::NoPolicy));
    if let Some(Ok(&(position, policy))) = position {
        (candidate.tier.1, candidate.policy, candidate.namespace) =
            (position, Some(policy), policy.target_namespace());
    }
    if cluster.profile.is_some() && !cluster.works_in(candidate.namespace) {
        return Err(ExclusionReason::OtherNamespace);
    }
    position.transpose()?;
    if let Some(placement) = &request.placement {
        candidate.tier.0 = placement.score(&cluster.spec)?;
    } else if policy_order.is_none() && request.home.as_ref().is_some_and(|h| *h != cluster.name) {
        return Err(ExclusionReason::NotHome);
    }
    match cluster.condition() {
        ClusterState::Active => Ok(()),
        ClusterState::Cordoned => Err(ExclusionReason::Cordoned),
        ClusterState::Draining => Err(ExclusionReason::Draining),
        ClusterState::Silent => Err(ExclusionReason::Silent),
        ClusterState::AwaitingAgent => Err(ExclusionReason::AwaitingAgent),
    }
}
