//! Refusing a request that names a region or a policy which does not exist, or a server ambiguously.

use stadion_model::{
    allocation::{AllocationRequest, POLICY_SELECTOR},
    cluster::Cluster,
    input::Invalid,
    name::Namespace,
    selector::Selector,
};

use super::policies::{drawn_policies, selected_policies};
use crate::state::State;

/// Ignoring an unknown region or an unmatched policy selector would send players to the wrong cluster.
pub(crate) fn check_references(
    request: &AllocationRequest,
    state: &State,
    namespace: &Namespace,
) -> Result<(), Invalid> {
    if let Some(name) = &request.game_server_name
        && request.home.is_none()
        && request.placement.is_none()
        && state.servers_named(namespace, name).len() > 1
    {
        let rule = "names a server in each of several clusters: add a placement to choose one";
        return Err(Invalid::field("gameServerName", rule));
    }
    if request.policies.as_ref().is_some_and(|selector| *selector != Selector::default())
        && drawn_policies(request).is_empty()
        && selected_policies(state, namespace, request).is_empty()
    {
        let rule =
            format_args!("matches no GameServerAllocationPolicy in the namespace {namespace}");
        return Err(Invalid::field(POLICY_SELECTOR, rule));
    }
    request.placement.as_ref().map_or(Ok(()), |placement| {
        let remote = state.cells().into_iter().flat_map(|cells| cells.remote_clusters());
        let remote = remote.filter_map(|(.., cluster)| cluster.spec.region());
        placement
            .check_regions(&state.clusters().filter_map(Cluster::region).chain(remote).collect())
    })
}
