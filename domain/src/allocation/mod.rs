//! Asking for a server, and the record of having been given one.

mod actions;
mod request;
mod selector;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    actions::{CounterAction, ListAction},
    request::{AllocationRequest, AllocationSpec, MAX_MATCH_ID, MAX_SELECTORS},
    selector::{CounterSelector, ListSelector, PlayerSelector, SelectableState, ServerSelector},
};
use crate::{
    event::{Event, Record},
    id::{AllocationId, ServerUid},
    input::Field,
    metadata::Metadata,
    name::{Name, Namespace, Text},
    pod::TypedAddress,
    server::{Server, ServerState},
    spec::{AssignedPort, Counter, List},
};

/// How many counters, lists or priorities one part of a request may name.
const MAX_KEYS: usize = 100;

fn check_size(size: usize, limit: usize, at: &Field, key: &str) {
    if size > limit {
        at.key(key).refuse(format_args!("must have at most {limit} entries"));
    }
}

/// One grant of one server, with the server as it was just afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allocation {
    pub id: AllocationId,
    pub namespace: Namespace,
    pub match_id: Option<Text>,
    /// Always `Allocated`, as in Agones's answer.
    pub state: ServerState,
    pub game_server_name: Name,
    pub game_server_uid: ServerUid,
    pub fleet: Option<Name>,
    /// Null for a development server.
    pub cluster: Option<Name>,
    pub address: Text,
    pub addresses: Vec<TypedAddress>,
    pub ports: Vec<AssignedPort>,
    pub node_name: Text,
    /// Always `local`, as in Agones's answer.
    pub source: Text,
    pub metadata: Metadata,
    pub counters: BTreeMap<String, Counter>,
    pub lists: BTreeMap<String, List>,
    /// What the request's counter and list actions could not do.
    pub warnings: Vec<Text>,
    pub allocated_at: Timestamp,
    /// When the server stopped being Allocated.
    pub ended_at: Option<Timestamp>,
}

impl Allocation {
    /// `record` is the event that allocated it, and `server` the server after that.
    pub fn of(id: AllocationId, record: &Record, server: &Server) -> Self {
        let (match_id, warnings) = match &record.event {
            Event::ServerAllocated { match_id, warnings, .. } => {
                (match_id.clone(), warnings.clone())
            }
            _ => Default::default(),
        };
        let (site, unknown) = (server.site.as_deref(), || Text::from(""));
        Self {
            id,
            namespace: server.namespace.clone(),
            match_id,
            state: ServerState::Allocated,
            game_server_name: server.name.clone(),
            game_server_uid: server.uid,
            fleet: server.fleet.as_ref().map(|fleet| fleet.name.clone()),
            cluster: server.cluster.as_ref().map(|cluster| cluster.name.clone()),
            address: site.map_or_else(unknown, |site| site.address.clone()),
            addresses: site.map(|site| site.addresses.clone()).unwrap_or_default(),
            ports: server.ports.clone(),
            node_name: site.map_or_else(unknown, |site| site.node_name.clone()),
            source: "local".into(),
            metadata: server.metadata.clone(),
            counters: server.counts.counters.clone(),
            lists: server.counts.lists.clone(),
            warnings,
            allocated_at: record.time,
            ended_at: None,
        }
    }
}
