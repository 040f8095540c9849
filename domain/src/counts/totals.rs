//! A fleet's running sums of what its servers count.

use std::{collections::BTreeMap, iter::Sum, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Level;
use crate::{
    server::{Server, Standing},
    spec::PriorityKind,
};

/// The sums are wide, since a capacity is often the largest number that there is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub servers: i64,
    pub count: i128,
    pub capacity: i128,
    pub allocated_count: i128,
    pub allocated_capacity: i128,
    /// Room on draining and shelved servers, which no allocation can have.
    pub withheld: i128,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// These two cover every server that is not shutting down or set aside.
    pub counters: BTreeMap<String, Total>,
    pub lists: BTreeMap<String, Total>,
    /// This covers those that are Ready, Reserved or Allocated.
    pub players: Total,
}

impl<'a> Sum<&'a Self> for Totals {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        all.fold(Self::default(), |mut sum, more| {
            for (own, more) in [(&mut sum.counters, &more.counters), (&mut sum.lists, &more.lists)]
            {
                more.iter().for_each(|(key, total)| own.entry(key.clone()).or_default().add(total));
            }
            sum.players.add(&more.players);
            sum
        })
    }
}

impl Total {
    fn add(&mut self, other: &Self) {
        self.servers += other.servers;
        self.count += other.count;
        self.capacity += other.capacity;
        self.allocated_count += other.allocated_count;
        self.allocated_capacity += other.allocated_capacity;
        self.withheld += other.withheld;
    }

    fn count(&mut self, level: Level, server: &Server, step: i32) {
        let count = i128::from(level.count) * i128::from(step);
        let capacity = count + i128::from(level.available) * i128::from(step);
        self.servers += i64::from(step);
        self.count += count;
        self.capacity += capacity;
        if server.is_withheld() {
            self.withheld += capacity - count;
        }
        if server.standing() == Standing::Allocated {
            self.allocated_count += count;
            self.allocated_capacity += capacity;
        }
    }
}

impl Totals {
    pub fn of(&self, kind: PriorityKind, key: &str) -> Total {
        let totals = if kind == PriorityKind::Counter { &self.counters } else { &self.lists };
        totals.get(key).copied().unwrap_or_default()
    }

    /// Counts a server that came, changed or went.
    pub fn recount(&mut self, before: Option<&Server>, after: Option<&Server>) {
        let counts_the_same = |(old, new): (&Server, &Server)| {
            Arc::ptr_eq(&old.counts, &new.counts)
                && (old.standing(), old.is_withheld()) == (new.standing(), new.is_withheld())
        };
        if !before.zip(after).is_some_and(counts_the_same) {
            after.into_iter().for_each(|server| self.count(server, 1));
            before.into_iter().for_each(|server| self.count(server, -1));
        }
    }

    fn count(&mut self, server: &Server, step: i32) {
        let standing = server.standing();
        if matches!(standing, Standing::Leaving | Standing::Sidelined) {
            return;
        }
        for (kind, key, level) in server.counts.levels() {
            let totals = match kind {
                PriorityKind::Counter => &mut self.counters,
                PriorityKind::List => &mut self.lists,
            };
            let total = totals.entry(key.clone()).or_default();
            total.count(level, server, step);
            if total.servers == 0 {
                totals.remove(key);
            }
        }
        if let Some(players) = &server.counts.players
            && matches!(standing, Standing::Ready | Standing::Reserved | Standing::Allocated)
        {
            self.players.count(players.level(), server, step);
        }
    }
}
