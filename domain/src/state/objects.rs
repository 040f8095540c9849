//! The live objects, and what each event does to them.
//!
//! An event touches only the objects that its subject names, so this works as well on a handful of
//! objects loaded from the read models as on all of them.

use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Scope, Token},
    cluster::Cluster,
    event::{Demise, Event, Record},
    fleet::{Failure, Fleet},
    id::{ClusterUid, FleetUid, ServerUid, TokenId},
    link::Link,
    server::{Origin, Server},
    spec::ServerTemplate,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objects {
    pub fleets: OrdMap<FleetUid, Arc<Fleet>>,
    pub servers: OrdMap<ServerUid, Arc<Server>>,
    pub clusters: OrdMap<ClusterUid, Arc<Cluster>>,
    pub tokens: OrdMap<TokenId, Arc<Token>>,
}

impl Objects {
    /// The version of these objects' stored form. A copy of another version is rebuilt from the log.
    pub const FORMAT: i32 = 1;

    pub fn apply(&mut self, record: &Record) {
        let subject = &record.subject;
        if let Some(server) = &subject.server {
            self.apply_to_server(server.uid, record);
        } else if let Some(fleet) = &subject.fleet {
            self.apply_to_fleet(fleet.uid, record);
        } else if let Some(id) = subject.token {
            match &record.event {
                Event::TokenIssued(token) => self.tokens.insert(id, token.clone()),
                _ => self.tokens.remove(&id),
            };
        } else if let Some(cluster) = &subject.cluster {
            self.apply_to_cluster(cluster.uid, record);
        }
    }

    /// Whether players could be sent to a server, whatever its state.
    pub fn can_reach(&self, server: &Server) -> bool {
        let is_tended =
            |uid| self.tended_on(uid).is_some_and(|scope| scope.covers(&server.namespace));
        server.is_reachable()
            && server.cluster.as_ref().is_none_or(|cluster| is_tended(cluster.uid))
    }

    /// The namespaces in which a cluster's agent is at work. None while it is away.
    pub(super) fn tended_on(&self, cluster: ClusterUid) -> Option<&Scope> {
        let cluster = self.clusters.get(&cluster).filter(|cluster| cluster.agent.is_up())?;
        Some(&cluster.profile.as_ref()?.namespaces)
    }

    /// What a server was made from.
    pub fn template_of<'a>(&'a self, server: &'a Server) -> Option<&'a Arc<ServerTemplate>> {
        server
            .origin
            .template(server.fleet.as_ref().and_then(|f| self.fleets.get(&f.uid)).map(Arc::as_ref))
    }

    fn apply_to_server(&mut self, uid: ServerUid, record: &Record) -> Option<()> {
        let fleet = record.subject.fleet.as_ref().and_then(|fleet| self.fleets.get_mut(&fleet.uid));
        let mut fleet = fleet.map(Arc::make_mut);
        let before = self.servers.get(&uid).cloned();
        let after = match &record.event {
            Event::ServerCreated { origin } => Some(Server::new(origin, fleet.as_deref(), record)?),
            Event::ServerRemoved {} => None,
            _ => Some(before.as_deref()?.after(record)),
        };
        if let Some(fleet) = &mut fleet {
            recount(fleet, before.as_deref(), after.as_ref());
            note_in_fleet(fleet, record);
        }
        match after {
            Some(server) => self.servers.insert(uid, Arc::new(server)),
            None => self.servers.remove(&uid),
        };
        Some(())
    }

    fn apply_to_fleet(&mut self, uid: FleetUid, record: &Record) -> Option<()> {
        if let Event::FleetCreated { manager, metadata, settings, revision } = record.event.clone()
        {
            let fleet = Fleet {
                uid,
                namespace: record.subject.namespace.clone()?,
                name: record.subject.fleet.as_ref()?.name.clone(),
                manager,
                metadata,
                settings,
                sizes: Default::default(),
                highest_revision: revision.number,
                current: revision,
                earlier: Vec::new(),
                tallies: Default::default(),
                totals: Default::default(),
                retries: Vec::new(),
                last_failure: None,
                last_stall: None,
                allocations: 0,
                version: record.position,
                created_at: record.time,
                deleted_at: None,
                forced: false,
            };
            self.fleets.insert(uid, Arc::new(fleet));
        }
        let fleet = Arc::make_mut(self.fleets.get_mut(&uid)?);
        fleet.version = record.position;
        match &record.event {
            Event::FleetConfigured { metadata, settings } => {
                (fleet.metadata, fleet.settings) = (metadata.clone(), settings.clone());
            }
            Event::FleetRevised { revision } => {
                fleet.earlier.push(std::mem::replace(&mut fleet.current, revision.clone()));
                fleet.highest_revision = fleet.highest_revision.max(revision.number);
                // A new template deserves a fresh try.
                fleet.retries.clear();
                forget_spent_revisions(fleet);
            }
            Event::FleetScaled { location, to, .. } => {
                fleet.sizes.entry(location.clone()).or_default().declared = *to;
            }
            Event::FleetDeletionRequested { force } => {
                fleet.deleted_at.get_or_insert(record.time);
                fleet.forced = *force;
            }
            Event::FleetRemoved {} => drop(self.fleets.remove(&uid)),
            _ => {}
        }
        Some(())
    }

    fn apply_to_cluster(&mut self, uid: ClusterUid, record: &Record) -> Option<()> {
        if let Event::ClusterRegistered { spec } = &record.event {
            let cluster = Cluster {
                uid,
                name: record.subject.cluster.as_ref()?.name.clone(),
                spec: spec.clone(),
                version: record.position,
                created_at: record.time,
                agent: Link::Absent,
                profile: None,
                strays: Vec::new(),
            };
            self.clusters.insert(uid, Arc::new(cluster));
        }
        let cluster = Arc::make_mut(self.clusters.get_mut(&uid)?);
        match &record.event {
            Event::ClusterConfigured { spec } => {
                (cluster.spec, cluster.version) = (spec.clone(), record.position);
            }
            Event::AgentConnected { gateway, profile } => {
                cluster.agent = Link::Up { gateway: *gateway, generation: record.position };
                cluster.profile = Some(profile.clone());
            }
            Event::AgentLost {} => cluster.agent = Link::Lost,
            Event::StrayPodsReported { pods } => cluster.strays.clone_from(pods),
            Event::ClusterRemoved {} => drop(self.clusters.remove(&uid)),
            _ => {}
        }
        Some(())
    }
}

fn recount(fleet: &mut Fleet, before: Option<&Server>, after: Option<&Server>) {
    for (server, step) in [(after, 1), (before, -1)] {
        if let Some((server, (_, revision))) = server.and_then(|s| Some((s, s.revision()?))) {
            fleet.tallies.entry(revision).or_default().count(server, step);
        }
    }
    fleet.totals.recount(before, after);
    if after.is_none() {
        fleet.tallies.retain(|_, tally| tally.all() > 0);
        forget_spent_revisions(fleet);
    }
}

fn forget_spent_revisions(fleet: &mut Fleet) {
    let Fleet { earlier, current, tallies, .. } = fleet;
    earlier.retain(|old| old.number != current.number && tallies.contains_key(&old.number));
}

fn note_in_fleet(fleet: &mut Fleet, record: &Record) -> Option<()> {
    let (demise, failed) = match &record.event {
        Event::ServerCreated { origin: Origin::Fleet { attempt, .. } } => {
            let due =
                fleet.retries.iter().position(|r| r.attempt == *attempt && r.at <= record.time)?;
            fleet.retries.remove(due);
            return Some(());
        }
        Event::ServerAllocated { .. } | Event::ServerSelfAllocated {} => {
            fleet.allocations += 1;
            return Some(());
        }
        Event::ServerStallChanged { reason } => {
            fleet.last_stall = Some(reason.clone()?);
            return Some(());
        }
        Event::ServerBecameUnhealthy(demise) | Event::ServerPodRefused(demise) => (demise, true),
        Event::ServerShutDown(demise) => (demise, demise.retry.is_some()),
        _ => return None,
    };
    fleet.retries.extend(demise.retry);
    if failed {
        let game_server_name = record.subject.server.as_ref()?.name.clone();
        let Demise { reason, .. } = demise.clone();
        fleet.last_failure = Some(Failure { game_server_name, reason, time: record.time });
    }
    Some(())
}
