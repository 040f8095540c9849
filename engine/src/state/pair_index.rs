//! An index from a key and a value, such as a label, to the servers that have them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use imbl::OrdSet;
use stadion_model::id::ServerUid;
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PairHash(u64);

impl PairHash {
    pub fn of(key: impl Hash, value: &str) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one((key, value)))
    }
}

/// Stores a hash of each pair, not the text, so callers must check the servers that it returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct PairIndex(OrdSet<(PairHash, ServerUid)>);

impl PairIndex {
    pub fn insert(&mut self, pair: PairHash, server: ServerUid) {
        self.0.insert((pair, server));
    }

    pub fn remove(&mut self, pair: PairHash, server: ServerUid) {
        // A removal copies shared nodes even if the entry is not there.
        if self.0.contains(&(pair, server)) {
            self.0.remove(&(pair, server));
        }
    }

    pub fn servers_with(&self, pair: PairHash) -> impl Iterator<Item = ServerUid> + use<'_> {
        let [first, last] = [Uuid::nil(), Uuid::max()].map(|uid| (pair, ServerUid(uid)));
        self.0.range(first..=last).map(|(_, uid)| *uid)
    }
}
