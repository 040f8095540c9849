//! Finding the best server for a request.

use std::{cmp::Ordering, sync::Arc};

use super::{
    State,
    narrowing::{Narrowing, Slice},
    pools::{Family, Gauge, Load, Node},
};
use crate::{
    allocation::{AllocationRequest, SelectableState, ServerSelector},
    counts::{MAX_TEXT_BYTES, Precedence},
    id::FleetUid,
    metadata::Labels,
    name::Namespace,
    selector::Requirement,
    server::Server,
    spec::Scheduling,
};

/// How many tests and pool look-ups one request may cost. It is decided under the log's lock, where
/// everyone waits for it.
pub const SEARCH_BUDGET: usize = 100_000;
/// A list value that no more servers hold than this is looked up, not searched for.
const FEW_HOLDERS: usize = 256;
/// Reading this many list values costs as much as one test.
const VALUES_PER_TEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchTooLong;

/// The search for one selector.
struct Search<'a> {
    state: &'a State,
    request: &'a AllocationRequest,
    selector: &'a ServerSelector,
    added_bytes: usize,
    budget: &'a mut usize,
    best: Option<Found<'a>>,
}

struct Found<'a> {
    preference: u32,
    node: (Load, Node),
    /// Only where the selector asks about players.
    free_places: Option<i64>,
    precedence: Vec<Precedence>,
    server: &'a Arc<Server>,
}

impl Found<'_> {
    fn compare(&self, other: &Self, scheduling: Scheduling) -> Ordering {
        let (by_node, by_priority) =
            (self.node.cmp(&other.node), self.precedence.cmp(&other.precedence));
        let order = match scheduling {
            Scheduling::Packed => {
                by_node.then(self.free_places.cmp(&other.free_places)).then(by_priority)
            }
            Scheduling::Distributed => by_priority.then(by_node.reverse()),
        };
        self.preference
            .cmp(&other.preference)
            .then(order)
            .then_with(|| self.server.name.cmp(&other.server.name))
    }
}

impl State {
    /// The best server for the first selector that matches any. The work done is taken from `budget`.
    pub fn search(
        &self,
        namespace: &Namespace,
        request: &AllocationRequest,
        budget: &mut usize,
    ) -> Result<Option<Arc<Server>>, SearchTooLong> {
        let added_bytes = request.added_bytes();
        for selector in &request.selectors {
            let mut search =
                Search { state: self, request, selector, added_bytes, budget, best: None };
            search.select(namespace)?;
            if let Some(found) = search.best {
                return Ok(Some(found.server.clone()));
            }
        }
        Ok(None)
    }
}

impl<'a> Search<'a> {
    fn spend(&mut self, work: usize) -> Result<(), SearchTooLong> {
        *self.budget = self.budget.checked_sub(work.max(1)).ok_or(SearchTooLong)?;
        Ok(())
    }

    fn select(&mut self, namespace: &Namespace) -> Result<(), SearchTooLong> {
        let (requirements, state) = (self.selector.requirements(), self.selector.game_server_state);
        if let Some(holders) = self.few_holders()? {
            let on_offer = |server: &Server| {
                (&server.namespace, SelectableState::of(server)) == (namespace, state)
                    && self.state.is_offered(server)
            };
            let holders: Vec<_> = holders.into_iter().filter(|server| on_offer(server)).collect();
            let open: Vec<_> = requirements.iter().collect();
            return holders
                .into_iter()
                .try_for_each(|server| self.consider(server, &open).map(drop));
        }
        let pools = &self.state.pools;
        let families = pools.families.range(
            Family { namespace: namespace.clone(), state, revision: None, shares_labels: false }..,
        );
        for (family, shared) in
            families.take_while(|(f, _)| f.namespace == *namespace && f.state == state)
        {
            self.spend(requirements.len())?;
            let Some(open) = undecided(&requirements, shared) else { continue };
            let preference = self.preference(family.revision);
            let is_beaten =
                |own: &u32| self.best.as_ref().is_some_and(|best| best.preference < *own);
            let Some(preference) = preference.filter(|own| !is_beaten(own)) else { continue };
            let mut narrowing = Narrowing { pools, family, look_ups: 0 };
            let gauges = narrowing.gauges(&self.request.priorities);
            let slices = narrowing.narrowest((self.selector, &open), gauges.first());
            self.spend(narrowing.look_ups)?;
            slices
                .into_iter()
                .try_for_each(|slice| self.look_in(slice, preference, &open, &gauges))?;
        }
        Ok(())
    }

    /// Between a fleet's revisions, this comes before every other order. None rules a server out.
    fn preference(&self, revision: Option<(FleetUid, u32)>) -> Option<u32> {
        revision.map_or(Some(0), |(fleet, number)| self.state.fleet(fleet)?.preference(number))
    }

    fn few_holders(&mut self) -> Result<Option<Vec<&'a Arc<Server>>>, SearchTooLong> {
        for (key, value) in self.selector.wanted_values() {
            let holders = self.state.holders.of(key, value).take(FEW_HOLDERS + 1);
            let holders: Vec<_> = holders.filter_map(|uid| self.state.server(uid)).collect();
            self.spend(holders.len())?;
            if holders.len() <= FEW_HOLDERS {
                return Ok(Some(holders));
            }
        }
        Ok(None)
    }

    /// Goes through a pool from its best node, and stops once nothing further on could be better.
    fn look_in(
        &mut self,
        (facet, pool): Slice<'a>,
        preference: u32,
        open: &[&Requirement],
        gauges: &[Gauge],
    ) -> Result<(), SearchTooLong> {
        let packed = self.request.scheduling == Scheduling::Packed;
        let are_alike = gauges.iter().all(|gauge| facet.level(gauge).is_some())
            && !(packed && self.selector.players.is_some());
        let ranked = pool.ranking.iter().map(|(_, node)| node);
        let nodes: Box<dyn Iterator<Item = &'a Node>> = match packed {
            _ if pool.ranking.is_empty() => Box::new(pool.nodes.keys()),
            true => Box::new(ranked),
            false => Box::new(ranked.rev()),
        };
        for node in nodes {
            let is_beaten = |best: &Found| {
                (best.preference, best.node.0, &best.node.1)
                    < (preference, self.state.pools.load(node), node)
            };
            if packed && self.best.as_ref().is_some_and(is_beaten) {
                break;
            }
            let members = pool.nodes.get(node).into_iter().flat_map(|members| members.values());
            for server in members.filter_map(|uid| self.state.server(*uid)) {
                if self.consider(server, open)? && are_alike {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Keeps a server if it is the best so far. Says whether it matches.
    fn consider(
        &mut self,
        server: &'a Arc<Server>,
        open: &[&Requirement],
    ) -> Result<bool, SearchTooLong> {
        let (request, selector, counts) = (self.request, self.selector, &server.counts);
        let reads_values = self.added_bytes > 0 || selector.wanted_values().next().is_some();
        let lists = counts.lists.values().chain(&counts.players).filter(|_| reads_values);
        let tests = selector.counters.len() + selector.lists.len() + request.priorities.len();
        self.spend(
            open.iter().map(|term| term.values.len().max(1)).sum::<usize>()
                + lists.map(|list| 1 + list.values.len() / VALUES_PER_TEST).sum::<usize>()
                + tests,
        )?;
        let matches = open.iter().all(|term| term.holds(&server.metadata.labels))
            && selector.admits(counts)
            && server.metadata.has_room_for(&request.metadata)
            && (self.added_bytes == 0 || counts.text_bytes() + self.added_bytes <= MAX_TEXT_BYTES);
        let place = matches.then(|| Node::of(server).zip(self.preference(server.revision())));
        let Some((node, preference)) = place.flatten() else { return Ok(false) };
        let free_places = || counts.players.as_ref().map_or(i64::MAX, |p| p.level().available);
        let found = Found {
            preference,
            node: (self.state.pools.load(&node), node),
            free_places: selector.players.map(|_| free_places()),
            precedence: counts.precedence(&request.priorities),
            server,
        };
        if self.best.as_ref().is_none_or(|best| found.compare(best, request.scheduling).is_lt()) {
            self.best = Some(found);
        }
        Ok(true)
    }
}

/// The requirements that a family's shared labels leave open, or None if they rule the family out.
fn undecided<'r>(requirements: &'r [Requirement], shared: &Labels) -> Option<Vec<&'r Requirement>> {
    let mut open = Vec::new();
    for term in requirements {
        if !shared.contains_key(&term.key) {
            open.push(term);
        } else if !term.holds(shared) {
            return None;
        }
    }
    Some(open)
}
