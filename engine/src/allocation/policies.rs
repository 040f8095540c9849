//! Declaring allocation policies, and the order of clusters that they give.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use stadion_model::{
    allocation::{AllocationPolicy, AllocationRequest, MAX_POLICIES},
    event::{PolicyEvent, Subject},
    home::Home,
    id::{PolicyUid, Ref},
    input::checked,
    manager::Manager,
    metadata::Metadata,
    name::Namespace,
    outcome::Outcome,
    spec::{AllocationPolicySpec, Kind},
};

use crate::{
    decision::{DecisionResult, Draft, Refusal, Target},
    ownership::{calling_manager, check_bridge, check_manager},
    state::State,
};

/// For each cluster's name, the cluster's position in the order and the policy that put it there.
pub(crate) type PolicyOrder<'a> = BTreeMap<String, (usize, &'a AllocationPolicy)>;

/// The policies that a request selects: those declared in its home cluster or, if there are none, those that
/// were applied through the API.
pub(super) fn selected_policies<'a>(
    state: &'a State,
    namespace: &Namespace,
    request: &AllocationRequest,
) -> Vec<&'a AllocationPolicy> {
    let Some(selector) = &request.policies else { return Vec::new() };
    let mut policies = state.policies_in(namespace, request.home.as_ref());
    if policies.is_empty() {
        policies = state.policies_in(namespace, None);
    }
    // A bridge may have lost its grant for the namespace that its policy allocates from.
    let is_granted = |policy: &AllocationPolicy| match policy.manager {
        Manager::Bridge(cluster) | Manager::FormerBridge(cluster) => {
            *policy.target_namespace() == policy.namespace
                || check_bridge(state, cluster, policy.target_namespace()).is_ok()
        }
        Manager::Api => true,
    };
    policies.retain(|policy| selector.matches(&policy.metadata.labels) && is_granted(policy));
    policies
}

/// The policies that the cell which leads the request drew for this cell. Empty if it drew none.
pub(super) fn drawn_policies(request: &AllocationRequest) -> &[AllocationPolicy] {
    request.cell_step.as_ref().map_or(&[], |step| &step.policies)
}

/// Orders clusters by ascending priority, and by a weighted random draw within a priority. None if no policy is
/// selected.
pub(crate) fn draw_policy_order<'a>(
    state: &'a State,
    namespace: &Namespace,
    request: &'a AllocationRequest,
    seed: u64,
) -> Option<PolicyOrder<'a>> {
    if let drawn @ [_, ..] = drawn_policies(request) {
        return Some(
            drawn.iter().enumerate().map(|entry| (entry.1.cluster_name(), entry)).collect(),
        );
    }
    let mut groups = BTreeMap::<_, Vec<&AllocationPolicy>>::new();
    for policy in selected_policies(state, namespace, request) {
        groups.entry((policy.spec.priority, policy.cluster_name())).or_default().push(policy);
    }
    groups.first_key_value()?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut drawn = Vec::new();
    for ((priority, cluster), policies) in groups {
        let sum: u64 = policies.iter().filter_map(|policy| policy.spec.weight).map(u64::from).sum();
        let weight = sum.checked_div(policies.len() as u64).filter(|weight| *weight > 0);
        // Exponential samples, with the weights as rates, make a cluster first in proportion to its weight.
        let sample = weight.map(|weight| -rng.random::<f64>().ln() / weight as f64);
        drawn.extend(
            sample
                .zip(policies.first())
                .map(|(sample, policy)| (priority, sample, cluster, *policy)),
        );
    }
    drawn.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut order = PolicyOrder::new();
    for (index, (.., cluster, policy)) in drawn.into_iter().enumerate() {
        order.entry(cluster).or_insert((index, policy));
    }
    Some(order)
}

pub(crate) fn apply_policy(
    draft: &mut Draft,
    (Target { namespace, name, .. }, home): (&Target, Option<Home>),
    existing: Option<&AllocationPolicy>,
    (metadata, spec): (&Metadata, &AllocationPolicySpec),
) -> Result<(), Refusal> {
    // A bridge must be granted the namespace that the policy allocates from, as well as the policy's own.
    let manager =
        calling_manager(draft, spec.connection_info.namespace.as_ref().unwrap_or(namespace))?;
    if manager == Manager::Api && home.is_none() {
        checked(|at| {
            spec.check_cluster_name(&at.key("spec"));
            Some(())
        })?;
    }
    let count = draft.state().policies_in(namespace, home.as_ref().map(|home| &home.name)).len();
    let uid = match existing {
        Some(old) if (&old.metadata, &old.spec) == (metadata, spec) => return Ok(()),
        Some(old) => old.uid,
        None if count < MAX_POLICIES => PolicyUid::random(draft.entropy),
        None => {
            return Err(Refusal::Conflict(format!(
                "the namespace {namespace} has {MAX_POLICIES} allocation policies, which is the limit: delete one"
            )));
        }
    };
    let (namespace, policy) = (Some(namespace.clone()), Some(Ref { name: name.clone(), uid }));
    let (metadata, spec) = (metadata.clone(), spec.clone());
    draft.emit(
        Subject { namespace, policy, cluster: home, ..Subject::default() },
        PolicyEvent::AllocationPolicyDeclared { manager, metadata, spec },
    );
    Ok(())
}

pub(super) fn delete_policy(draft: &mut Draft, target: &Target) -> DecisionResult {
    let found = draft.state().policies_named(&target.namespace, &target.name);
    let policy = target.check(Kind::GameServerAllocationPolicy, found, |policy| policy.version)?;
    let named = (Kind::GameServerAllocationPolicy, &target.namespace, &target.name);
    check_manager(draft, named, &policy.manager)?;
    draft.emit(&*policy, PolicyEvent::AllocationPolicyRemoved {});
    Ok(Outcome::Done)
}
