//! How many of the servers that a request selects each cluster has.

use std::collections::{BTreeMap, BTreeSet};

use super::{AllocationRequest, Itinerary, Stop, fit::Fit};
use crate::{
    fleet::Fleet, id::ClusterUid, metadata::FLEET_LABEL, name::Namespace, selector::Requirement,
    server::Server, state::State, tally::Tally,
};

/// Standalone servers have no running count by label, so only this many are looked at.
const STANDALONE: usize = 256;

#[derive(Default)]
pub(super) struct Stock<'a> {
    /// Whether any fleet or server has the labels or the name that were asked for.
    pub is_selected: bool,
    pub fleets: Vec<&'a Fleet>,
    /// A condition that a fleet did not meet, other than being another fleet.
    pub unmet: Option<Requirement>,
    tallies: BTreeMap<(Option<ClusterUid>, &'a Namespace), Tally>,
}

impl<'a> Stock<'a> {
    pub fn take(
        state: &'a State,
        (own, request): (&Namespace, &AllocationRequest),
        itinerary: &Itinerary,
    ) -> Self {
        let mut stock = Self::default();
        let stops = itinerary.open.iter().chain(itinerary.barred.iter().map(|(stop, _)| stop));
        for namespace in BTreeSet::from_iter(stops.map(|stop| stop.namespace).chain([own])) {
            if let Some(name) = &request.game_server_name {
                state.server_named(namespace, name).into_iter().for_each(|one| stock.count(one));
                continue;
            }
            state.fleets_in(namespace).for_each(|fleet| stock.consider(state, request, fleet));
            let servers = state.standalone.members(namespace).take(STANDALONE);
            for server in servers.filter_map(|uid| state.server(uid)) {
                if request.selectors.iter().any(|one| one.matches(&server.metadata.labels)) {
                    stock.count(server);
                }
            }
        }
        stock
    }

    pub fn at(&self, stop: &Stop) -> Tally {
        self.tallies.get(&(stop.uid(), stop.namespace)).copied().unwrap_or_default()
    }

    fn count(&mut self, server: &'a Server) {
        self.is_selected = true;
        self.tallies.entry((server.cluster_uid(), &server.namespace)).or_default().count(server, 1);
    }

    fn consider(&mut self, state: &State, request: &AllocationRequest, fleet: &'a Fleet) {
        let fits = request.selectors.iter().flat_map(|selector| {
            fleet.revisions().map(move |revision| Fit::of(selector, fleet, revision))
        });
        for fit in fits {
            match fit {
                Fit::Lacks(term) => self.unmet = Some(term),
                Fit::Fails(term) if *term.key == *FLEET_LABEL => {}
                Fit::Fails(term) => drop(self.unmet.get_or_insert(term)),
                Fit::Yes => {
                    self.is_selected = true;
                    self.fleets.push(fleet);
                    for (cluster, share) in fleet.parts().flat_map(|part| state.shares_of(part)) {
                        let sum = self.tallies.entry((cluster, &fleet.namespace)).or_default();
                        *sum = [*sum, share].into_iter().sum();
                    }
                    return;
                }
            }
        }
    }
}
