//! Running counts of the servers in each cluster, and of each fleet's share of those.

use imbl::OrdMap;

use super::State;
use crate::{
    id::{ClusterUid, FleetUid},
    location::Part,
    name::Name,
    server::Server,
    tally::Tally,
};

/// The cluster is None for development servers, and for those that await one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Census {
    clusters: OrdMap<Option<ClusterUid>, Tally>,
    shares: OrdMap<(FleetUid, Name, Option<ClusterUid>), Tally>,
}

impl Census {
    pub fn recount(&mut self, before: Option<&Server>, after: Option<&Server>) {
        fn count<K: Ord + Clone>(
            tallies: &mut OrdMap<K, Tally>,
            key: K,
            server: &Server,
            step: i32,
        ) {
            let tally = tallies.entry(key.clone()).or_default();
            tally.count(server, step);
            if tally.all() == 0 {
                tallies.remove(&key);
            }
        }
        for (server, step) in [(after, 1), (before, -1)] {
            let Some(server) = server else { continue };
            count(&mut self.clusters, server.cluster_uid(), server, step);
            if let Some((fleet, location, _)) = server.slot() {
                count(&mut self.shares, (fleet, location, server.cluster_uid()), server, step);
            }
        }
    }
}

impl State {
    pub fn tally_on(&self, cluster: Option<ClusterUid>) -> Tally {
        self.census.clusters.get(&cluster).copied().unwrap_or_default()
    }

    pub fn share_of(&self, part: Part, cluster: Option<ClusterUid>) -> Tally {
        let key = (part.fleet.uid, part.name.clone(), cluster);
        self.census.shares.get(&key).copied().unwrap_or_default()
    }

    /// For each cluster in which it has servers.
    pub fn shares_of(
        &self,
        part: Part,
    ) -> impl Iterator<Item = (Option<ClusterUid>, Tally)> + use<'_> {
        let key = |cluster| (part.fleet.uid, part.name.clone(), cluster);
        let shares = self.census.shares.range(key(None)..=key(Some(ClusterUid(uuid::Uuid::max()))));
        shares.map(|((.., cluster), tally)| (*cluster, *tally))
    }
}
