//! Choosing the pools of a family that a search must look in.

use super::pools::{Facet, Family, Gauge, Pool, Pools};
use crate::{
    allocation::{CounterSelector, ServerSelector},
    counts::Level,
    id::ClusterUid,
    selector::{Operator, Requirement},
    spec::Priority,
};

/// A counter with more distinct levels than this narrows nothing: listing them would be a scan.
const MAX_LEVELS: usize = 1024;

/// A pool, and what its servers have in common.
pub(super) type Slice<'a> = (&'a Facet, &'a Pool);

pub(super) struct Narrowing<'a> {
    pub pools: &'a Pools,
    pub cluster: Option<ClusterUid>,
    pub family: &'a Family,
    pub look_ups: usize,
}

fn size(slices: &[Slice]) -> usize {
    slices.iter().map(|(_, pool)| pool.size).sum()
}

impl<'a> Narrowing<'a> {
    fn slice(&mut self, facet: Facet) -> Option<Slice<'a>> {
        self.look_ups += 1;
        let ((.., facet), pool) =
            self.pools.pools.get_key_value(&(self.cluster, self.family.clone(), facet))?;
        Some((facet, pool))
    }

    fn levels(&self, gauge: &Gauge, from: i64) -> impl Iterator<Item = Slice<'a>> + use<'a> {
        let key = |available, count| {
            (
                self.cluster,
                self.family.clone(),
                Facet::Level(gauge.clone(), Level { available, count }),
            )
        };
        let pools = self.pools.pools.range(key(from, i64::MIN)..=key(i64::MAX, i64::MAX));
        pools.map(|((.., facet), pool)| (facet, pool))
    }

    /// Every server that has this counter or list, and is within `bounds`, is in one of these.
    fn within(&mut self, gauge: &Gauge, bounds: Option<CounterSelector>) -> Option<Vec<Slice<'a>>> {
        let from = bounds.map_or(i64::MIN, |bounds| bounds.min_available);
        let mut slices: Vec<_> = self.levels(gauge, from).take(MAX_LEVELS + 1).collect();
        self.look_ups += slices.len();
        if slices.len() > MAX_LEVELS {
            return None;
        }
        slices.retain(|(facet, _)| bounds.zip(facet.level(gauge)).is_none_or(|(b, l)| b.admits(l)));
        slices.extend(self.slice(Facet::Unindexed));
        Some(slices)
    }

    /// What the priorities compare, leaving out what no server here has.
    pub fn gauges(&mut self, priorities: &[Priority]) -> Vec<Gauge> {
        let unindexed = !priorities.is_empty() && self.slice(Facet::Unindexed).is_some();
        self.look_ups += priorities.len();
        let gauges = priorities.iter().filter_map(Gauge::of);
        gauges.filter(|gauge| unindexed || self.levels(gauge, i64::MIN).next().is_some()).collect()
    }

    /// The cheapest set of pools that holds every server that could match. The levels of `leading`,
    /// the first priority, count for half, since the servers of one level need no comparing.
    pub fn narrowest(
        &mut self,
        (selector, open): (&ServerSelector, &[&Requirement]),
        leading: Option<&Gauge>,
    ) -> Vec<Slice<'a>> {
        let all = Vec::from_iter(self.slice(Facet::All));
        let (everyone, mut options) = (size(&all), vec![(false, all)]);
        for term in open.iter().filter(|term| term.operator == Some(Operator::In)) {
            let labels =
                term.values.iter().map(|value| Facet::Label(term.key.clone(), value.clone()));
            options.push((false, labels.filter_map(|label| self.slice(label)).collect()));
        }
        let mut unbounded = leading;
        for (kind, key, bounds) in selector.bounds() {
            let gauge = Gauge(kind, key.clone());
            let leads = unbounded.take_if(|leading| **leading == gauge).is_some();
            options.extend(self.within(&gauge, Some(bounds)).map(|slices| (leads, slices)));
        }
        let levels = unbounded.and_then(|gauge| self.within(gauge, None));
        options.extend(levels.filter(|slices| size(slices) == everyone).map(|all| (true, all)));
        let cost = |(leads, slices): &(bool, Vec<Slice>)| size(slices) * if *leads { 1 } else { 2 };
        options.into_iter().min_by_key(cost).map(|(_, slices)| slices).unwrap_or_default()
    }
}
