//! Finding the best server for a request.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use stadion_model::{
    allocation::{Allocation, AllocationRequest, SelectableState, ServerSelector},
    counts::{MAX_TEXT_BYTES, Precedence},
    name::Namespace,
    selector::Requirement,
    server::Server,
    spec::Scheduling,
};

use super::{
    cluster_order::{ClusterCandidate, ClusterOrder},
    pool_selector::{FilteredPool, PoolSelector},
    sources::{Source, Sources, spans_most_fleets},
};
use crate::state::{CountKey, Load, NodeKey, PoolFilter, State};

/// How many tests and pool look-ups one request may cost. A search holds the log's lock, so every
/// other command waits for it.
pub const SEARCH_BUDGET: usize = 100_000;

/// Reading this many list values costs as much as one test.
const VALUES_PER_TEST: usize = 16;

/// What a search node by node may cost, before it gives way to a search fleet by fleet.
const NODE_SEARCH_BUDGET: usize = 500;

/// Such searches stop once a request has cost this much, so that those that find nothing cannot use up its budget.
const NODE_SEARCH_CUTOFF: usize = SEARCH_BUDGET / 20;

/// Why a search found no server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchFailure {
    Nothing,
    /// A server matched, but the request would take its labels or annotations past their limit.
    NoRoomForMetadata,
    /// A server matched, but the request would take its list values past their limit.
    NoRoomForValues,
    TooLong,
}

/// Finds the best server for the request, and subtracts the work done from `budget`.
pub fn search(
    state: &State,
    namespace: &Namespace,
    request: &AllocationRequest,
    budget: &mut usize,
) -> Result<Arc<Server>, SearchFailure> {
    search_along(state, &ClusterOrder::new(state, namespace, request), request, &[], budget)
}

/// A draining server is returned only if no other server matches in any eligible cluster.
pub(crate) fn search_along(
    state: &State,
    cluster_order: &ClusterOrder,
    request: &AllocationRequest,
    given: &[Allocation],
    budget: &mut usize,
) -> Result<Arc<Server>, SearchFailure> {
    let requirements: Vec<_> = request.selectors.iter().map(ServerSelector::requirements).collect();
    let mut search = Search {
        state,
        request,
        includes_draining: false,
        given,
        added_bytes: request.added_bytes(),
        budget,
        best: None,
        failure: SearchFailure::Nothing,
    };
    search.run(cluster_order, &requirements)?;
    let has_draining = state.outgoing.keys().next().is_some()
        || cluster_order.open.iter().any(ClusterCandidate::is_draining);
    if search.best.is_none() && has_draining {
        search.includes_draining = true;
        search.run(cluster_order, &requirements)?;
    }
    search.best.map(|found| found.server.clone()).ok_or(search.failure)
}

pub(super) struct Search<'a, 'b> {
    pub state: &'a State,
    pub request: &'a AllocationRequest,
    /// Whether Ready servers that are draining count too.
    pub includes_draining: bool,
    /// The allocations already made for this request, whose servers must not be chosen again.
    given: &'a [Allocation],
    added_bytes: usize,
    budget: &'b mut usize,
    best: Option<Best<'a>>,
    failure: SearchFailure,
}

/// What the servers under test must match, and the rank of their cluster.
#[derive(Clone, Copy)]
struct Criteria<'a> {
    selector: &'a ServerSelector,
    open: &'a [&'a Requirement],
    cluster_rank: usize,
    /// Servers of a revision that ranks after this do not count.
    max_preference: u32,
}

struct Best<'a> {
    preference: u32,
    cluster_rank: usize,
    node: (Load, NodeKey),
    /// Only where the selector asks about players.
    free_places: Option<i64>,
    precedence: Vec<Precedence>,
    server: &'a Arc<Server>,
}

impl Best<'_> {
    fn compare(&self, other: &Self, scheduling: Scheduling) -> Ordering {
        let (by_node, by_priority) =
            (self.node.cmp(&other.node), self.precedence.cmp(&other.precedence));
        let order = match scheduling {
            Scheduling::Packed => {
                by_node.then(self.free_places.cmp(&other.free_places)).then(by_priority)
            }
            Scheduling::Distributed => by_priority.then(by_node.reverse()),
        };
        (self.preference, self.cluster_rank)
            .cmp(&(other.preference, other.cluster_rank))
            .then(order)
            .then_with(|| self.server.name.cmp(&other.server.name))
    }
}

impl<'a> Search<'a, '_> {
    /// Finds the best server for the first selector that matches, in the first tier that has a match.
    fn run(
        &mut self,
        cluster_order: &ClusterOrder,
        requirements: &'a [Vec<Requirement>],
    ) -> Result<(), SearchFailure> {
        let mut cached_sources = BTreeMap::new();
        for tier in cluster_order.tiers() {
            let Some(&ClusterCandidate { namespace, .. }) = tier.first() else { continue };
            for (index, (selector, terms)) in
                self.request.selectors.iter().zip(requirements).enumerate()
            {
                if self.includes_draining && selector.game_server_state != SelectableState::Ready {
                    continue;
                }
                if self.search_nodes(namespace, tier, (selector, terms))? {
                    return Ok(());
                }
                let sources = match cached_sources.entry((namespace, index)) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(self.sources(namespace, selector, terms)?),
                };
                match sources {
                    Sources::Few(servers) => {
                        self.search_servers(servers, tier, (selector, terms))?
                    }
                    Sources::Groups(groups) => self.search_groups(groups, tier, selector)?,
                }
                if self.best.is_some() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// A shortcut for a selector that spans many fleets, whose cost does not grow with their number. It reads the
    /// best nodes' servers, and takes only one whose revision ranks first, since nothing elsewhere can beat that.
    /// Returns whether it found one.
    fn search_nodes(
        &mut self,
        namespace: &Namespace,
        tier: &[ClusterCandidate],
        (selector, terms): (&ServerSelector, &[Requirement]),
    ) -> Result<bool, SearchFailure> {
        let request = self.request;
        let is_ordered_by_node =
            request.scheduling == Scheduling::Packed || request.priorities.is_empty();
        if !is_ordered_by_node
            || *self.budget < SEARCH_BUDGET - NODE_SEARCH_CUTOFF
            || self.includes_draining
            || request.game_server_name.is_some()
            || selector.game_server_state != SelectableState::Ready
            || selector.wanted_values().next().is_some()
            || !spans_most_fleets(self.state, namespace, terms)
        {
            return Ok(false);
        }
        let (open, mut budget) = (Vec::from_iter(terms), NODE_SEARCH_BUDGET);
        let count_keys = Vec::from_iter(request.priorities.iter().filter_map(CountKey::of));
        let mut trial = Search { budget: &mut budget, best: None, ..*self };
        let mut is_complete = true;
        for (cluster_rank, candidate) in tier.iter().enumerate() {
            let pool = self.state.pools.all_ready(namespace, candidate.uid());
            let Some(pool) = pool.filter(|_| self.includes_cluster(candidate)) else { continue };
            let criteria = Criteria { selector, open: &open, cluster_rank, max_preference: 0 };
            is_complete =
                trial.search_pool((&PoolFilter::AnyGroup, pool), criteria, &count_keys).is_ok();
            if !is_complete || trial.best.is_some() {
                break;
            }
        }
        self.best = trial.best.filter(|_| is_complete);
        self.spend(NODE_SEARCH_BUDGET - budget)?;
        Ok(self.best.is_some())
    }

    fn includes_cluster(&self, candidate: &ClusterCandidate) -> bool {
        self.includes_draining || !candidate.is_draining()
    }

    pub fn spend(&mut self, work: usize) -> Result<(), SearchFailure> {
        *self.budget = self.budget.checked_sub(work.max(1)).ok_or(SearchFailure::TooLong)?;
        Ok(())
    }

    /// Clusters rank in order. With Distributed scheduling and `priorities`, clusters of equal priority tie.
    fn cluster_rank(&self, index: usize, candidate: &ClusterCandidate) -> usize {
        let AllocationRequest { scheduling, priorities, .. } = self.request;
        let orders_by_counts = *scheduling == Scheduling::Distributed && !priorities.is_empty();
        if orders_by_counts { candidate.priority as usize } else { index }
    }

    fn search_servers(
        &mut self,
        servers: &[&'a Arc<Server>],
        tier: &[ClusterCandidate],
        (selector, requirements): (&ServerSelector, &[Requirement]),
    ) -> Result<(), SearchFailure> {
        let open: Vec<_> = requirements.iter().collect();
        for server in servers {
            let mut candidates = tier.iter().enumerate();
            if let Some((index, candidate)) =
                candidates.find(|(_, candidate)| candidate.uid() == server.cluster_uid())
                && self.includes_cluster(candidate)
            {
                self.consider(
                    server,
                    Criteria {
                        selector,
                        open: &open,
                        cluster_rank: self.cluster_rank(index, candidate),
                        max_preference: u32::MAX,
                    },
                )?;
            }
        }
        Ok(())
    }

    /// Stops at the first cluster that has a matching server, so that later clusters cost nothing.
    fn search_groups(
        &mut self,
        sources: &[Source<'a>],
        tier: &[ClusterCandidate],
        selector: &ServerSelector,
    ) -> Result<(), SearchFailure> {
        for tied_sources in sources.chunk_by(|a, b| a.preference == b.preference) {
            for (index, candidate) in tier.iter().enumerate() {
                if !self.includes_cluster(candidate) {
                    continue;
                }
                let (cluster_rank, cluster) =
                    (self.cluster_rank(index, candidate), candidate.uid());
                if self.best.as_ref().is_some_and(|best| best.cluster_rank < cluster_rank) {
                    break;
                }
                self.spend(tied_sources.len() / VALUES_PER_TEST)?;
                for source in tied_sources
                    .iter()
                    .filter(|source| source.summary.clusters.contains_key(&cluster))
                {
                    let (pools, group, open) = (&self.state.pools, source.group, &source.open);
                    let mut pool_selector = PoolSelector { pools, cluster, group, lookups: 0 };
                    let count_keys = pool_selector.count_keys(&self.request.priorities);
                    let filtered_pools =
                        pool_selector.narrowest((selector, open), count_keys.first());
                    self.spend(pool_selector.lookups)?;
                    for pool in filtered_pools {
                        self.search_pool(
                            pool,
                            Criteria { selector, open, cluster_rank, max_preference: u32::MAX },
                            &count_keys,
                        )?;
                    }
                }
            }
            if self.best.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Searches a pool from its best node, and stops once no later server could be better.
    fn search_pool(
        &mut self,
        (filter, pool): FilteredPool<'a>,
        criteria: Criteria,
        count_keys: &[CountKey],
    ) -> Result<(), SearchFailure> {
        let packed = self.request.scheduling == Scheduling::Packed;
        let are_alike = count_keys.iter().all(|count_key| filter.level(count_key).is_some())
            && !(packed && criteria.selector.players.is_some());
        for node in self.state.pools.ranked_nodes(pool, self.request.scheduling) {
            let is_beaten =
                |best: &Best| (best.node.0, &best.node.1) < (self.state.pools.load(&node), &node);
            if packed && self.best.as_ref().is_some_and(is_beaten) {
                break;
            }
            for server in pool.servers_on(&node).filter_map(|uid| self.state.server(uid)) {
                if self.consider(server, criteria)? && are_alike {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Keeps the server if it is the best so far. Returns whether the server matches.
    fn consider(
        &mut self,
        server: &'a Arc<Server>,
        Criteria { selector, open, cluster_rank, max_preference }: Criteria,
    ) -> Result<bool, SearchFailure> {
        let (request, counts) = (self.request, &server.counts);
        let reads_values = self.added_bytes > 0 || selector.wanted_values().next().is_some();
        let lists = counts.lists.values().chain(&counts.players).filter(|_| reads_values);
        let tests = selector.counters.len() + selector.lists.len() + request.priorities.len();
        self.spend(
            open.iter().map(|term| term.values.len().max(1)).sum::<usize>()
                + lists.map(|list| 1 + list.values.len() / VALUES_PER_TEST).sum::<usize>()
                + tests,
        )?;
        // Development servers are in no cluster, so the cluster order does not keep a caller to its own.
        let is_foreign = server.development
            && (self.state.objects().home_of(server).zip(request.home.as_ref()))
                .is_some_and(|(home, callers)| home != callers);
        let matches = !is_foreign
            && open.iter().all(|term| term.holds(&server.metadata.labels))
            && selector.admits(counts)
            && self.given.iter().all(|given| given.game_server_uid != server.uid);
        let rank = matches.then(|| NodeKey::of(server).zip(self.preference(server.revision())));
        let Some((node, preference)) = rank.flatten().filter(|(_, it)| *it <= max_preference)
        else {
            return Ok(false);
        };
        if self.added_bytes > 0 && counts.text_bytes() + self.added_bytes > MAX_TEXT_BYTES {
            self.failure = SearchFailure::NoRoomForValues;
            return Ok(false);
        }
        if !server.metadata.has_room_for(&request.metadata) {
            self.failure = SearchFailure::NoRoomForMetadata;
            return Ok(false);
        }
        let free_places = || counts.players.as_ref().map_or(i64::MAX, |p| p.level().available);
        let found = Best {
            preference,
            cluster_rank,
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
