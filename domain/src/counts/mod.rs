//! What a server counts: its counters, its lists and its players.
//!
//! A game and a matchmaker both change these, each from a view that may be out of date. So neither
//! writes a value: each sends a [`CountsChange`], which the log applies to what it has by then.

mod calls;
mod change;
mod totals;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::{
    calls::{CountError, CounterUpdate},
    change::{CounterChange, CountsChange, ListChange},
    totals::{Total, Totals},
};
use crate::{
    input::Field,
    spec::{Counter, GameServerSpec, List, Order, Priority, PriorityKind},
};

/// These two are Agones's limits.
pub const MAX_LIST_CAPACITY: i64 = 1000;
const MAX_KEYS: usize = 1000;
/// For all of a server's keys, list values and player ids together, written as JSON.
pub const MAX_TEXT_BYTES: usize = 256 * 1024;

/// The spec fixes the keys. Only the players can appear later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, Counter>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, List>,
    /// Unlike a list, it keeps its values when its capacity falls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<List>,
}

/// How full a counter or a list is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level {
    pub available: i64,
    pub count: i64,
}

/// A server's place by one priority. The lowest comes first, and a server without the key last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    At(i64),
    Lacking,
}

impl Counter {
    pub fn level(&self) -> Level {
        Level { available: self.capacity.saturating_sub(self.count), count: self.count }
    }
}

impl List {
    pub fn count(&self) -> i64 {
        self.values.len().try_into().unwrap_or(i64::MAX)
    }

    pub fn level(&self) -> Level {
        Counter { count: self.count(), capacity: self.capacity }.level()
    }

    pub(crate) fn cut_to_capacity(&mut self) {
        self.values.truncate(self.capacity.try_into().unwrap_or(0));
    }
}

impl Priority {
    pub fn precedence(&self, level: Option<Level>) -> Precedence {
        level.map_or(Precedence::Lacking, |level| match self.order {
            Order::Ascending => Precedence::At(level.available),
            Order::Descending => Precedence::At(level.available.saturating_neg()),
        })
    }
}

impl Counts {
    /// What a new server starts with.
    pub fn of(spec: &GameServerSpec) -> Self {
        let players = spec
            .players
            .map(|players| List { capacity: players.initial_capacity.into(), values: Vec::new() });
        Self { counters: spec.counters.clone(), lists: spec.lists.clone(), players }
    }

    pub fn level(&self, kind: PriorityKind, key: &str) -> Option<Level> {
        match kind {
            PriorityKind::Counter => self.counters.get(key).map(Counter::level),
            PriorityKind::List => self.lists.get(key).map(List::level),
        }
    }

    pub fn levels(&self) -> impl Iterator<Item = (PriorityKind, &String, Level)> {
        let counters = self.counters.iter().map(|(key, c)| (PriorityKind::Counter, key, c.level()));
        counters.chain(self.lists.iter().map(|(key, list)| (PriorityKind::List, key, list.level())))
    }

    pub fn precedence(&self, priorities: &[Priority]) -> Vec<Precedence> {
        let level = |priority: &Priority| self.level(priority.kind?, &priority.key);
        priorities.iter().map(|priority| priority.precedence(level(priority))).collect()
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        let values = self.lists.values().chain(&self.players).flat_map(|list| &list.values);
        self.counters.keys().chain(self.lists.keys()).chain(values)
    }

    pub fn text_bytes(&self) -> usize {
        json_bytes(self.texts())
    }

    /// Whether the log can store it.
    pub fn check(&self) -> Result<(), CountError> {
        if self.texts().any(|text| text.contains('\0')) {
            return Err(CountError::Nul);
        }
        if self.text_bytes() > MAX_TEXT_BYTES { Err(CountError::TooLarge) } else { Ok(()) }
    }

    /// The rules for what a document declares.
    pub(crate) fn check_declared(&self, at: &Field) {
        let (counters, lists) = (at.key("counters"), at.key("lists"));
        let too_many = format_args!("must have at most {MAX_KEYS} entries");
        counters.require(self.counters.len() <= MAX_KEYS, too_many);
        lists.require(self.lists.len() <= MAX_KEYS, too_many);
        let too_large = "must be at most 256 KiB in all, with the keys of the counters";
        lists.require(self.text_bytes() <= MAX_TEXT_BYTES, too_large);
        for (key, counter) in &self.counters {
            let at = counters.key(key);
            at.key("count").require(counter.count >= 0, "must not be negative");
            at.key("capacity").require(counter.capacity >= 0, "must not be negative");
        }
        for (key, list) in &self.lists {
            let at = lists.key(key);
            let fits = (0..=MAX_LIST_CAPACITY).contains(&list.capacity);
            at.key("capacity").require(fits, format_args!("must be 0 to {MAX_LIST_CAPACITY}"));
            let too_many = format_args!("must have at most {MAX_LIST_CAPACITY} entries");
            at.key("values").require(list.count() <= MAX_LIST_CAPACITY, too_many);
            let distinct = list.values.iter().collect::<BTreeSet<_>>().len();
            at.key("values").require(distinct == list.values.len(), "must not repeat a value");
        }
    }
}

/// At least what these take in a JSON list, so that a limit on this bounds a message too.
pub(crate) fn json_bytes<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    let width = |byte| match byte {
        ..b' ' => 6,
        b'"' | b'\\' => 2,
        _ => 1,
    };
    texts.map(|text| 3 + text.bytes().map(width).sum::<usize>()).sum()
}
