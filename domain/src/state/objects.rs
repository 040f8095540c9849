//! The live objects, and what each event does to them.
//!
//! An event touches only the objects that its subject names, so this works as well on a handful of
//! objects loaded from the read models as on all of them.

use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Scope, Token},
    autoscale::{Autoscaler, Verdict},
    cluster::Cluster,
    event::{Event, Record},
    fleet::Fleet,
    id::{AutoscalerUid, ClusterUid, FleetUid, ServerUid, TokenId},
    link::Link,
    server::Server,
    spec::ServerTemplate,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objects {
    pub fleets: OrdMap<FleetUid, Arc<Fleet>>,
    pub autoscalers: OrdMap<AutoscalerUid, Arc<Autoscaler>>,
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
        } else if let Some(autoscaler) = &subject.autoscaler {
            self.apply_to_autoscaler(autoscaler.uid, record);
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
    pub(crate) fn tended_on(&self, cluster: ClusterUid) -> Option<&Scope> {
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
            fleet.note(before.as_deref(), record);
            fleet.recount(before.as_deref(), after.as_ref());
        }
        match after {
            Some(server) => self.servers.insert(uid, Arc::new(server)),
            None => self.servers.remove(&uid),
        };
        Some(())
    }

    fn apply_to_fleet(&mut self, uid: FleetUid, record: &Record) -> Option<()> {
        match &record.event {
            Event::FleetCreated { .. } => {
                drop(self.fleets.insert(uid, Arc::new(Fleet::new(record)?)))
            }
            Event::FleetRemoved {} => drop(self.fleets.remove(&uid)),
            _ => Arc::make_mut(self.fleets.get_mut(&uid)?).evolve(record),
        }
        Some(())
    }

    fn apply_to_autoscaler(&mut self, uid: AutoscalerUid, record: &Record) -> Option<()> {
        if let Event::AutoscalerCreated { manager, metadata, spec } = record.event.clone() {
            let autoscaler = Autoscaler {
                uid,
                namespace: record.subject.namespace.clone()?,
                name: record.subject.autoscaler.as_ref()?.name.clone(),
                manager,
                metadata,
                spec,
                version: record.position,
                created_at: record.time,
                verdict: Verdict::default(),
                advice: Default::default(),
                last_scaled_at: None,
                last_reason: None,
            };
            self.autoscalers.insert(uid, Arc::new(autoscaler));
        }
        let autoscaler = Arc::make_mut(self.autoscalers.get_mut(&uid)?);
        match record.event.clone() {
            Event::AutoscalerConfigured { metadata, spec } => {
                (autoscaler.metadata, autoscaler.spec) = (metadata, spec);
                autoscaler.version = record.position;
                autoscaler.advice.clear();
            }
            Event::AutoscalerAdvised { entry, advice } => {
                drop(autoscaler.advice.insert(entry, advice))
            }
            Event::AutoscalerStatusChanged(verdict) => {
                autoscaler.advice.retain(|entry, _| verdict.asking.contains(entry));
                autoscaler.verdict = verdict;
            }
            Event::FleetAutoscaled { reason, .. } => {
                (autoscaler.last_scaled_at, autoscaler.last_reason) =
                    (Some(record.time), Some(reason));
                self.apply_to_fleet(record.subject.fleet.as_ref()?.uid, record);
            }
            Event::AutoscalerRemoved {} => drop(self.autoscalers.remove(&uid)),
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
                drained_nodes: Default::default(),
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
            Event::NodeDrainBegan { node, notice } => {
                cluster.drained_nodes.insert(node.clone(), notice.clone());
            }
            Event::NodeDrainEnded { node } => drop(cluster.drained_nodes.remove(node)),
            Event::ClusterRemoved {} => drop(self.clusters.remove(&uid)),
            _ => {}
        }
        Some(())
    }
}
