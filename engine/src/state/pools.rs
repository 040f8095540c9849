//! The allocatable servers, indexed so that finding the best server costs the same in a fleet of any size.
//!
//! A `RevisionGroup` is the servers of one fleet revision. They share the revision's labels, so a selector
//! is tested against those labels once. Standalone servers, and servers whose shared labels were
//! overwritten, are in groups without shared labels. In each cluster, a group has a `Pool` of all its
//! servers, a pool for each label that is not shared, and a pool for each level (count and available
//! room) of each counter or list.
//! One more pool holds the Ready servers of all of a namespace's groups, for selectors that span many fleets.
//!
//! A node is in many pools, and Packed allocations come to one node after another. So the few nodes whose load
//! changed last keep their old place in the rankings, and a search puts them in their right place as it reads.
//!
//! The search checks whether a cluster is in service, so losing a cluster re-indexes no server.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use imbl::{OrdMap, OrdSet};
use itertools::Itertools;
use stadion_model::{
    allocation::SelectableState,
    counts::{Level, Priority, PriorityKind},
    id::{ClusterUid, FleetUid},
    metadata::{Labels, includes},
    name::Namespace,
    server::{Server, ServerPhase},
    spec::Scheduling,
};

use super::{
    objects::Objects,
    pool::{Load, NodeKey, Pool},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RevisionGroup {
    pub namespace: Namespace,
    pub state: SelectableState,
    pub revision: Option<(FleetUid, u32)>,
    pub shares_labels: bool,
    pub is_outgoing: bool,
}

impl RevisionGroup {
    /// The first in order among the namespace's groups in this state.
    pub fn first(namespace: &Namespace, state: SelectableState) -> Self {
        let namespace = namespace.clone();
        Self { namespace, state, revision: None, shares_labels: false, is_outgoing: false }
    }
}

/// A server with more counters and lists than this would cost too much to move between pools.
const MAX_INDEXED_KEYS: usize = 8;

/// One counter or list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CountKey(pub PriorityKind, pub String);

impl CountKey {
    pub fn of(priority: &Priority) -> Option<Self> {
        Some(Self(priority.kind?, priority.key.clone()))
    }
}

/// What the servers of a pool have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PoolFilter {
    All,
    Label(Arc<str>, Arc<str>),
    Level(CountKey, Level),
    /// The servers have more than `MAX_INDEXED_KEYS` counters and lists, so they are in no `Level` pool.
    Unindexed,
    /// The servers are Ready and not draining, in any group of the namespace.
    AnyGroup,
}

impl PoolFilter {
    pub fn level(&self, count_key: &CountKey) -> Option<Level> {
        match self {
            Self::Level(key, level) if key == count_key => Some(*level),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PoolKey {
    pub cluster: Option<ClusterUid>,
    pub group: RevisionGroup,
    pub filter: PoolFilter,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct GroupSummary {
    /// The labels that the group's servers share.
    pub labels: Labels,
    /// How many of the group's servers are allocatable in each cluster.
    pub clusters: OrdMap<Option<ClusterUid>, usize>,
}

/// Each search of a pool looks up this many nodes.
const MAX_MISRANKED_NODES: usize = 4;

#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Pools {
    /// Each group that has an allocatable server.
    pub groups: OrdMap<RevisionGroup, GroupSummary>,
    pub pools: OrdMap<Arc<PoolKey>, Pool>,
    loads: OrdMap<NodeKey, Load>,
    /// For each node, the pools whose ranking includes the node.
    ranked_in: OrdMap<NodeKey, OrdSet<Arc<PoolKey>>>,
    /// The nodes that the rankings hold under an earlier load, with that load. The last to change comes last.
    misranked: Vec<(NodeKey, Load)>,
}

/// Which nodes are misranked depends on the order of past events, and changes no search's result.
impl PartialEq for Pools {
    fn eq(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(|pools| {
            let mut pools = pools.clone();
            pools.rerank_all_but(0);
            (pools.groups, pools.pools, pools.loads, pools.ranked_in)
        });
        one == other
    }
}

impl Pools {
    /// Computes node loads before filling the pools, since a change of load re-ranks the node in each pool.
    pub fn of(objects: &Objects) -> Self {
        let mut servers = Vec::from_iter(objects.servers.values());
        // Sorted servers go into adjacent index entries, which then stay in the CPU cache.
        servers.sort_by_cached_key(|server| (server.revision(), NodeKey::of(server)));
        let mut pools = Self::default();
        for server in &servers {
            pools.update_load(None, Some(server));
        }
        pools.rerank_all_but(0);
        servers.retain(|server| server.is_available());
        for server in &servers {
            pools.insert_server(server, objects);
        }
        pools
    }

    pub fn reindex(&mut self, before: Option<&Server>, after: Option<&Server>, objects: &Objects) {
        if let Some(server) = before.filter(|server| server.is_available()) {
            self.remove_server(server);
        }
        self.update_load(before, after);
        if let Some(server) = after.filter(|server| server.is_available()) {
            self.insert_server(server, objects);
        }
    }

    pub fn all_ready(&self, namespace: &Namespace, cluster: Option<ClusterUid>) -> Option<&Pool> {
        self.pools.get(&all_ready_key(namespace, cluster))
    }

    pub fn load(&self, node: &NodeKey) -> Load {
        self.loads.get(node).copied().unwrap_or_default()
    }

    /// The pool's nodes, from the best for `scheduling` to the worst.
    pub fn ranked_nodes<'a>(
        &'a self,
        pool: &'a Pool,
        scheduling: Scheduling,
    ) -> Box<dyn Iterator<Item = NodeKey> + 'a> {
        if let Some(node) = pool.only_node() {
            return Box::new(std::iter::once(node));
        }
        let moved = self.misranked.iter().filter(|(node, _)| pool.is_on(node));
        let mut moved = Vec::from_iter(moved.map(|(node, _)| (self.load(node), node.clone())));
        moved.sort();
        let others = pool
            .ranking()
            .filter(|(_, node)| self.misranked.iter().all(|(other, _)| other != node));
        match scheduling {
            Scheduling::Packed => Box::new(others.merge(moved).map(|(_, node)| node)),
            Scheduling::Distributed => Box::new(
                others.rev().merge_by(moved.into_iter().rev(), |a, b| a >= b).map(|(_, node)| node),
            ),
        }
    }

    fn insert_server(&mut self, server: &Server, objects: &Objects) {
        let Some(node) = NodeKey::of(server) else { return };
        let (group, shared) = self.group_of(server, |(fleet, number)| {
            let fleet = objects.fleets.get(&fleet)?;
            Some(fleet.revision(number)?.server_metadata(&fleet.name, &Labels::new()).labels)
        });
        for key in pool_keys(&group, &shared, server) {
            let key = self.shared_key(key);
            let pool = self.pools.entry(key.clone()).or_insert_with(|| Pool::new(node.cluster));
            let load_of = |node: &NodeKey| ranked_load(&self.misranked, &self.loads, node);
            for node in pool.insert(&node, server, load_of) {
                self.ranked_in.entry(node).or_default().insert(key.clone());
            }
        }
        let summary = || GroupSummary { labels: shared, clusters: OrdMap::new() };
        *self
            .groups
            .entry(group)
            .or_insert_with(summary)
            .clusters
            .entry(node.cluster)
            .or_default() += 1;
    }

    fn shared_key(&self, key: PoolKey) -> Arc<PoolKey> {
        match self.pools.get_key_value(&key) {
            Some((shared, _)) => shared.clone(),
            None => Arc::new(key),
        }
    }

    fn remove_server(&mut self, server: &Server) {
        let Some(node) = NodeKey::of(server) else { return };
        let (group, shared) = self.group_of(server, |_| None);
        for key in pool_keys(&group, &shared, server) {
            let Some(pool) = self.pools.get_mut(&key) else { continue };
            let load = ranked_load(&self.misranked, &self.loads, &node);
            for node in pool.remove(&node, server, load) {
                let emptied = self.ranked_in.get_mut(&node).is_some_and(|keys| {
                    keys.remove(&key);
                    keys.is_empty()
                });
                if emptied {
                    self.ranked_in.remove(&node);
                }
            }
            if pool.size() == 0 {
                self.pools.remove(&key);
            }
        }
        let Some(GroupSummary { clusters, .. }) = self.groups.get_mut(&group) else { return };
        match clusters.get_mut(&node.cluster) {
            Some(count @ 2..) => *count -= 1,
            _ => {
                clusters.remove(&node.cluster);
            }
        }
        if clusters.is_empty() {
            self.groups.remove(&group);
        }
    }

    /// Counts a server's change toward its node's load.
    fn update_load(&mut self, before: Option<&Server>, after: Option<&Server>) {
        let mut changed = BTreeMap::new();
        for (server, step) in [(before, -1), (after, 1)] {
            let Some((server, node)) = server.and_then(|s| Some((s, NodeKey::of(s)?))) else {
                continue;
            };
            let load = changed.entry(node).or_insert_with_key(|node| self.load(node));
            let Reverse(count) = match server.phase() {
                ServerPhase::Allocated => &mut load.allocated,
                ServerPhase::Ready => &mut load.ready,
                _ => continue,
            };
            *count = count.saturating_add_signed(step);
        }
        for (node, new) in changed {
            let old = self.load(&node);
            if old == new {
                continue;
            }
            let place = self.misranked.iter().position(|(other, _)| *other == node);
            let ranked = place.map_or(old, |place| self.misranked.remove(place).1);
            if ranked != new {
                self.misranked.push((node.clone(), ranked));
            }
            match new.total() {
                0 => self.loads.remove(&node),
                _ => self.loads.insert(node, new),
            };
        }
        self.rerank_all_but(MAX_MISRANKED_NODES);
    }

    fn rerank_all_but(&mut self, latest: usize) {
        for (node, old) in self.misranked.drain(..self.misranked.len().saturating_sub(latest)) {
            let new = self.loads.get(&node).copied().unwrap_or_default();
            for key in self.ranked_in.get(&node).into_iter().flatten() {
                if let Some(pool) = self.pools.get_mut(key) {
                    pool.rerank(&node, old, new);
                }
            }
        }
    }

    fn group_of(
        &self,
        server: &Server,
        labels_of_new: impl FnOnce((FleetUid, u32)) -> Option<Labels>,
    ) -> (RevisionGroup, Labels) {
        let state = SelectableState::of(server);
        let group = RevisionGroup {
            namespace: server.namespace.clone(),
            state,
            revision: server.revision(),
            shares_labels: true,
            is_outgoing: server.is_outgoing(),
        };
        let shared = group.revision.and_then(|revision| {
            self.groups
                .get(&group)
                .map(|summary| summary.labels.clone())
                .or_else(|| labels_of_new(revision))
        });
        match shared.filter(|shared| includes(&server.metadata.labels, shared)) {
            Some(shared) => (group, shared),
            None => (RevisionGroup { shares_labels: false, ..group }, Labels::new()),
        }
    }
}

/// The load under which the rankings hold the node.
fn ranked_load(
    misranked: &[(NodeKey, Load)],
    loads: &OrdMap<NodeKey, Load>,
    node: &NodeKey,
) -> Load {
    let earlier = misranked.iter().find(|(other, _)| other == node).map(|(_, load)| load);
    earlier.or_else(|| loads.get(node)).copied().unwrap_or_default()
}

fn all_ready_key(namespace: &Namespace, cluster: Option<ClusterUid>) -> PoolKey {
    let group = RevisionGroup::first(namespace, SelectableState::Ready);
    PoolKey { cluster, group, filter: PoolFilter::AnyGroup }
}

fn pool_keys(
    group: &RevisionGroup,
    shared: &Labels,
    server: &Server,
) -> impl Iterator<Item = PoolKey> {
    let unshared = server.metadata.labels.iter().filter(|(key, _)| !shared.contains_key(key));
    let labels = unshared.map(|(key, value)| PoolFilter::Label(key.clone(), value.clone()));
    let indexed = server.counts.counters.len() + server.counts.lists.len() <= MAX_INDEXED_KEYS;
    let levels = server.counts.levels().take_while(move |_| indexed);
    let levels =
        levels.map(|(kind, key, level)| PoolFilter::Level(CountKey(kind, key.clone()), level));
    let filters = [PoolFilter::All].into_iter().chain(labels).chain(levels);
    let is_ready = group.state == SelectableState::Ready && !group.is_outgoing;
    filters
        .chain((!indexed).then_some(PoolFilter::Unindexed))
        .map(|filter| PoolKey { cluster: server.cluster_uid(), group: group.clone(), filter })
        .chain(is_ready.then(|| all_ready_key(&group.namespace, server.cluster_uid())))
}
