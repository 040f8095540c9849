//! Which servers hold a value in a list, so that a player's server is found without a scan.

use std::{collections::HashSet, sync::Arc};

use stadion_model::{id::ServerUid, server::Server};

use super::pair_index::{PairHash, PairIndex};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ListValueIndex(PairIndex);

fn hashes(server: Option<&Server>) -> HashSet<PairHash> {
    let lists = server.into_iter().flat_map(|server| &server.counts.lists);
    lists.flat_map(|(key, list)| list.values.iter().map(move |it| PairHash::of(key, it))).collect()
}

impl ListValueIndex {
    pub fn reindex(&mut self, uid: ServerUid, before: Option<&Server>, after: Option<&Server>) {
        if before.zip(after).is_some_and(|(old, new)| Arc::ptr_eq(&old.counts, &new.counts)) {
            return;
        }
        let (old, new) = (hashes(before), hashes(after));
        for removed in old.difference(&new) {
            self.0.remove(*removed, uid);
        }
        for added in new.difference(&old) {
            self.0.insert(*added, uid);
        }
    }

    /// May include servers that lack the value.
    pub fn servers_with(&self, key: &str, value: &str) -> impl Iterator<Item = ServerUid> {
        self.0.servers_with(PairHash::of(key, value))
    }
}
