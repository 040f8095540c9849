//! Choosing the one fleet location where a waiting request counts as demand.

use jiff::Timestamp;
use stadion_model::{
    allocation::{AllocationRequest, DemandTarget, SelectableState, Waiter},
    cluster::ClusterState,
    fleet::{FleetLocation, ReplicaCounts},
    id::ClusterUid,
    name::Namespace,
};

use super::{
    cluster_order::{ClusterCandidate, ClusterOrder},
    fit::Fit,
};
use crate::{autoscaling::evaluate, placement::PlacementRequest, state::State};

/// The most forecasts computed for a request in one namespace, since computing them holds the log's lock.
const MAX_FORECASTS: usize = 200;

/// How many servers one location can be expected to provide for waiting requests.
struct CapacityForecast<'a> {
    location: FleetLocation<'a>,
    state: &'a State,
    /// How many unused servers the location could have, with its autoscaler at its maximum.
    headroom: u32,
    /// The clusters in which a new server is likely to start soon.
    likely_clusters: Vec<ClusterUid>,
}

impl<'a> CapacityForecast<'a> {
    fn of(location: FleetLocation<'a>, state: &'a State, now: Timestamp) -> Self {
        let fleet = location.fleet;
        let autoscaler = state.autoscaler_of(fleet);
        let ceiling = autoscaler
            .and_then(|autoscaler| evaluate(autoscaler, state, location.name, now).ceiling);
        let headroom =
            ceiling.unwrap_or(location.target()).saturating_sub(location.replica_counts().in_use());
        let likely_clusters = (headroom > 0).then(|| {
            PlacementRequest::for_revision(location, &fleet.current).likely_clusters(state, now)
        });
        let likely_clusters =
            likely_clusters.into_iter().flatten().map(|cluster| cluster.uid).collect();
        Self { location, state, headroom, likely_clusters }
    }

    /// Whether the location can provide for the requests already counted there, plus `more` servers.
    fn covers(&self, cluster: Option<ClusterUid>, more: u32) -> bool {
        let (location, state) = (self.location, self.state);
        let total_wanted = state.wanted_in(location);
        let is_targeted = |uid: &ClusterUid| cluster.is_none_or(|cluster| cluster == *uid);
        let is_active =
            |uid| state.cluster(uid).is_some_and(|c| c.condition() == ClusterState::Active);
        let shares = state
            .counts_by_cluster(location)
            .filter(|(uid, _)| uid.filter(is_targeted).is_some_and(is_active));
        // Ready servers count too: a request for several leaves them Ready until the last has started.
        let targeted: ReplicaCounts = shares.map(|(_, share)| share).sum();
        let elsewhere = location.replica_counts().ready.saturating_sub(targeted.ready);
        let wanted = cluster.map_or(total_wanted, |uid| state.wanted_on(location, uid));
        wanted + more <= targeted.removable().saturating_sub(targeted.stalled)
            || (self.likely_clusters.iter().any(is_targeted)
                && total_wanted + more + elsewhere <= self.headroom)
    }
}

/// Returns the best target, and whether it is expected to provide the request's servers. Targets that are
/// expected to do so are preferred.
pub(crate) fn choose_demand_target(
    request: &AllocationRequest,
    state: &State,
    namespace: &Namespace,
    now: Timestamp,
) -> Option<(DemandTarget, bool)> {
    if request.game_server_name.is_some() {
        return None;
    }
    let (cluster_order, mut fallback) = (ClusterOrder::new(state, namespace, request), None);
    let has_placement = cluster_order.has_placement;
    let demand_target = |location: FleetLocation, candidate: &ClusterCandidate| DemandTarget {
        fleet: location.fleet.uid,
        location: location.name.clone(),
        cluster: candidate.uid().filter(|_| has_placement),
    };
    let candidates: Vec<_> = if has_placement {
        cluster_order.open.iter().filter(|candidate| candidate.cluster.is_some()).copied().collect()
    } else {
        vec![ClusterCandidate::anywhere(namespace)]
    };
    for candidates in candidates.chunk_by(|a, b| a.namespace == b.namespace) {
        let forecasts = forecasts(request, state, (candidates.first()?.namespace, candidates), now);
        for (candidate, forecast) in
            candidates.iter().flat_map(|c| forecasts.iter().map(move |f| (c, f)))
        {
            if can_serve(forecast.location, candidate) {
                if forecast.covers(candidate.uid(), request.servers()) {
                    return Some((demand_target(forecast.location, candidate), true));
                }
                fallback.get_or_insert_with(|| demand_target(forecast.location, candidate));
            }
        }
    }
    fallback.map(|demand_target| (demand_target, false))
}

/// Whether a request that waited here could be expected to get its servers.
pub fn can_provide(
    state: &State,
    namespace: &Namespace,
    request: &AllocationRequest,
    now: Timestamp,
) -> bool {
    choose_demand_target(request, state, namespace, now).is_some_and(|(_, is_covered)| is_covered)
}

fn can_serve(location: FleetLocation, candidate: &ClusterCandidate) -> bool {
    candidate.cluster.is_none_or(|cluster| location.selects(cluster))
}

/// Forecasts for the locations whose new servers the request would accept, in the order of its selectors.
fn forecasts<'a>(
    request: &AllocationRequest,
    state: &'a State,
    (namespace, candidates): (&Namespace, &[ClusterCandidate]),
    now: Timestamp,
) -> Vec<CapacityForecast<'a>> {
    let fleets = state.fleets_in(namespace).filter(|fleet| fleet.drain.is_none());
    let mut locations =
        Vec::from_iter(fleets.flat_map(|fleet| fleet.listed_locations()).filter_map(|location| {
            let index = request.selectors.iter().position(|selector| {
                selector.game_server_state == SelectableState::Ready
                    && Fit::of(selector, location, &location.fleet.current) == Fit::Yes
            });
            Some((index?, location))
        }));
    locations.retain(|(_, location)| candidates.iter().any(|c| can_serve(*location, c)));
    locations.sort_by_key(|(index, _)| *index);
    locations
        .into_iter()
        .take(MAX_FORECASTS)
        .map(|(_, location)| CapacityForecast::of(location, state, now))
        .collect()
}

/// A new target for the waiter, if its current target is missing or cannot be expected to provide a server.
pub(crate) fn better_demand_target(
    waiter: &Waiter,
    state: &State,
    now: Timestamp,
) -> Option<DemandTarget> {
    if let Some(current) = &waiter.demand_target
        && let Some(fleet) = state.fleet(current.fleet)
        && let Some(location) = fleet.location(&current.location)
        && CapacityForecast::of(location, state, now).covers(current.cluster, 0)
    {
        return None;
    }
    let (demand_target, is_covered) =
        choose_demand_target(&waiter.request, state, &waiter.namespace, now)?;
    Some(demand_target).filter(|demand_target| {
        waiter.demand_target.as_ref().is_none_or(|current| is_covered && current != demand_target)
    })
}
