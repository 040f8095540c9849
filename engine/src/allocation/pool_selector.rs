//! Choosing which of a revision group's pools a search must read.

use stadion_model::{
    allocation::{CounterSelector, ServerSelector},
    counts::{Level, Priority},
    id::ClusterUid,
    selector::{Operator, Requirement},
};

use crate::state::{CountKey, Pool, PoolFilter, PoolKey, Pools, RevisionGroup};

/// A counter or list with more distinct levels than this is not used as an index: listing them is a scan.
const MAX_LEVELS: usize = 1024;

/// A pool, and what its servers have in common.
pub(super) type FilteredPool<'a> = (&'a PoolFilter, &'a Pool);

pub(super) struct PoolSelector<'a> {
    pub pools: &'a Pools,
    pub cluster: Option<ClusterUid>,
    pub group: &'a RevisionGroup,
    pub lookups: usize,
}

fn server_count(pools: &[FilteredPool]) -> usize {
    pools.iter().map(|(_, pool)| pool.size()).sum()
}

impl<'a> PoolSelector<'a> {
    fn key(&self, filter: PoolFilter) -> PoolKey {
        PoolKey { cluster: self.cluster, group: self.group.clone(), filter }
    }

    fn pool(&mut self, filter: PoolFilter) -> Option<FilteredPool<'a>> {
        self.lookups += 1;
        let (key, pool) = self.pools.pools.get_key_value(&self.key(filter))?;
        Some((&key.filter, pool))
    }

    fn levels(
        &self,
        count_key: &CountKey,
        from: i64,
    ) -> impl Iterator<Item = FilteredPool<'a>> + use<'a> {
        let key = |available, count| {
            self.key(PoolFilter::Level(count_key.clone(), Level { available, count }))
        };
        let pools = self.pools.pools.range(key(from, i64::MIN)..=key(i64::MAX, i64::MAX));
        pools.map(|(key, pool)| (&key.filter, pool))
    }

    /// Pools that cover every server whose counter or list is within `bounds`. None above `MAX_LEVELS`.
    fn within(
        &mut self,
        count_key: &CountKey,
        bounds: Option<CounterSelector>,
    ) -> Option<Vec<FilteredPool<'a>>> {
        let from = bounds.map_or(i64::MIN, |bounds| bounds.min_available);
        let mut pools: Vec<_> = self.levels(count_key, from).take(MAX_LEVELS + 1).collect();
        self.lookups += pools.len();
        if pools.len() > MAX_LEVELS {
            return None;
        }
        pools.retain(|(filter, _)| {
            bounds.zip(filter.level(count_key)).is_none_or(|(b, l)| b.admits(l))
        });
        pools.extend(self.pool(PoolFilter::Unindexed));
        Some(pools)
    }

    /// The counters and lists that `priorities` compare, except any that no server of the group has here.
    pub fn count_keys(&mut self, priorities: &[Priority]) -> Vec<CountKey> {
        let unindexed = !priorities.is_empty() && self.pool(PoolFilter::Unindexed).is_some();
        self.lookups += priorities.len();
        let count_keys = priorities.iter().filter_map(CountKey::of);
        count_keys
            .filter(|count_key| unindexed || self.levels(count_key, i64::MIN).next().is_some())
            .collect()
    }

    /// The cheapest set of pools that holds every server that could match. The pools of `leading`, the first
    /// priority's key, count as half their size, since servers at the same level need no comparison.
    pub fn narrowest(
        &mut self,
        (selector, open): (&ServerSelector, &[&Requirement]),
        leading: Option<&CountKey>,
    ) -> Vec<FilteredPool<'a>> {
        let all = Vec::from_iter(self.pool(PoolFilter::All));
        let (total, mut options) = (server_count(&all), vec![(false, all)]);
        for term in open.iter().filter(|term| term.operator == Some(Operator::In)) {
            let labels =
                term.values.iter().map(|value| PoolFilter::Label(term.key.clone(), value.clone()));
            options.push((false, labels.filter_map(|label| self.pool(label)).collect()));
        }
        let mut unbounded = leading;
        for (kind, key, bounds) in selector.bounds() {
            let count_key = CountKey(kind, key.clone());
            let is_leading = unbounded.take_if(|leading| **leading == count_key).is_some();
            options.extend(self.within(&count_key, Some(bounds)).map(|pools| (is_leading, pools)));
        }
        let levels = unbounded.and_then(|count_key| self.within(count_key, None));
        options.extend(levels.filter(|pools| server_count(pools) == total).map(|all| (true, all)));
        let cost = |(is_leading, pools): &(bool, Vec<FilteredPool>)| {
            server_count(pools) * if *is_leading { 1 } else { 2 }
        };
        options.into_iter().min_by_key(cost).map(|(_, pools)| pools).unwrap_or_default()
    }
}
