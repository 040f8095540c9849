//! A change to a server's counts, as operations. Events store these shapes.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::{Counts, MAX_LIST_CAPACITY, json_bytes};
use crate::spec::{Counter, List};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CountsChange {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, CounterChange>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, ListChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<ListChange>,
}

/// In this order. After each, the count is brought within zero and the capacity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CounterChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<i64>,
    pub add: i64,
}

/// In this order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListChange {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub add: Vec<String>,
}

impl CountsChange {
    /// What takes `before` to `after`. Values that are in both keep their order.
    pub fn between(before: &Counts, after: &Counts) -> Self {
        fn by_key<T: PartialEq, C>(
            (before, after): (&BTreeMap<String, T>, &BTreeMap<String, T>),
            between: fn(&T, &T) -> C,
        ) -> BTreeMap<String, C> {
            let pairs = after.iter().filter_map(|(key, new)| Some((key, before.get(key)?, new)));
            let changed = pairs.filter(|(_, old, new)| old != new);
            changed.map(|(key, old, new)| (key.clone(), between(old, new))).collect()
        }
        let players = after.players.as_ref().filter(|_| before.players != after.players);
        Self {
            counters: by_key((&before.counters, &after.counters), CounterChange::between),
            lists: by_key((&before.lists, &after.lists), ListChange::between),
            players: players.map(|new| ListChange::between(&before.players_or_none(), new)),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn text_bytes(&self) -> usize {
        let lists = self.lists.values().chain(&self.players);
        let values = lists.flat_map(|list| list.remove.iter().chain(&list.add));
        json_bytes(self.counters.keys().chain(self.lists.keys()).chain(values))
    }
}

impl CounterChange {
    fn between(old: &Counter, new: &Counter) -> Self {
        let capacity = Some(new.capacity).filter(|capacity| *capacity != old.capacity);
        Self { capacity, add: new.count.saturating_sub(old.count.min(new.capacity)) }
    }

    pub fn apply_to(self, counter: &mut Counter) {
        let capacity = self.capacity.unwrap_or(counter.capacity).max(0);
        let count = counter.count.min(capacity).saturating_add(self.add).clamp(0, capacity);
        *counter = Counter { count, capacity };
    }
}

impl ListChange {
    fn between(old: &List, new: &List) -> Self {
        Self {
            remove: without(&old.values, &new.values),
            capacity: Some(new.capacity).filter(|capacity| *capacity != old.capacity),
            add: without(&new.values, &old.values),
        }
    }

    /// Pays no heed to the capacity.
    fn apply_to(&self, list: &mut List) {
        list.remove(&self.remove);
        list.capacity = self.capacity.unwrap_or(list.capacity).max(0);
        list.add(&self.add);
    }
}

/// `values` in order, once each, save those in `others`.
fn without(values: &[String], others: &[String]) -> Vec<String> {
    if values.is_empty() {
        return Vec::new();
    }
    let mut seen: HashSet<_> = others.iter().collect();
    values.iter().filter(|value| seen.insert(*value)).cloned().collect()
}

impl List {
    pub(crate) fn add(&mut self, values: &[String]) {
        self.values.extend(without(values, &self.values));
    }

    pub(crate) fn remove(&mut self, values: &[String]) {
        let unwanted: HashSet<_> = values.iter().collect();
        self.values.retain(|value| !unwanted.contains(value));
    }
}

impl Counts {
    /// Does as much of `change` as fits. A key that the server lacks is passed over.
    pub fn apply(&mut self, change: &CountsChange) {
        for (key, change) in &change.counters {
            self.counters.get_mut(key).into_iter().for_each(|counter| change.apply_to(counter));
        }
        for (key, change) in &change.lists {
            let Some(list) = self.lists.get_mut(key) else { continue };
            change.apply_to(list);
            list.capacity = list.capacity.min(MAX_LIST_CAPACITY);
            // A spec may overfill a list, and taking one value out of it must take only that one.
            if change.capacity.is_some() || !change.add.is_empty() {
                list.cut_to_capacity();
            }
        }
        // Only the game changes its players, and its sidecar has checked that they fit.
        if let Some(change) = &change.players {
            let mut players = self.players_or_none();
            change.apply_to(&mut players);
            self.players = Some(players);
        }
    }

    /// A server whose spec names no players has room for none.
    pub fn players_or_none(&self) -> List {
        self.players.clone().unwrap_or(List { capacity: 0, values: Vec::new() })
    }
}
