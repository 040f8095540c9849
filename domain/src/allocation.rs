//! Asking for a server, and the record of having been given one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    id::{AllocationId, ServerUid},
    input::{Field, Invalid, checked, decode},
    metadata::{Labels, MAX_LABELS, Metadata, check_labels},
    name::{Name, Namespace, Text},
    pod::TypedAddress,
    selector::Requirement,
    server::{Server, ServerState},
    spec::{AssignedPort, Scheduling},
};

pub const MAX_SELECTORS: usize = 32;
pub const MAX_MATCH_ID: usize = 255;

/// The states from which a server can be allocated.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
pub enum SelectableState {
    #[default]
    Ready,
    /// Sends more players to a server that already has a match.
    Allocated,
}

/// Conditions on a server, all of which must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerSelector {
    #[schema(value_type = BTreeMap<String, String>, example = json!({"agones.dev/fleet": "demo"}))]
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
    pub game_server_state: SelectableState,
}

impl ServerSelector {
    pub fn requirements(&self) -> Vec<Requirement> {
        let equalities = self.match_labels.iter().map(|(k, v)| Requirement::equals(k, v));
        equalities.chain(self.match_expressions.iter().cloned()).collect()
    }

    fn check(&self, at: &Field) {
        check_labels(&self.match_labels, &at.key("matchLabels"));
        let too_many = format_args!("must have at most {MAX_LABELS} entries");
        at.key("matchExpressions").require(self.match_expressions.len() <= MAX_LABELS, too_many);
        at.each("matchExpressions", &self.match_expressions).for_each(|(at, term)| term.check(&at));
    }
}

/// A GameServerAllocation's `spec`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AllocationSpec {
    /// Tried in order; the first that matches any server wins. With none, any Ready server in the
    /// namespace will do.
    pub selectors: Vec<ServerSelector>,
    /// Without `selectors`, these are tried first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(deprecated)]
    pub preferred: Vec<ServerSelector>,
    /// Without `selectors`, this is tried last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(deprecated)]
    pub required: Option<ServerSelector>,
    pub scheduling: Scheduling,
    /// Merged into the server's own, where the game can read it.
    pub metadata: Metadata,
    /// The caller's own name for the match, kept with the allocation.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 255)]
    pub match_id: Option<String>,
}

/// An [`AllocationSpec`] that has passed every check. Its JSON is what an idempotency key remembers,
/// so a new field must be left out while it has its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AllocationRequest {
    pub selectors: Vec<ServerSelector>,
    pub scheduling: Scheduling,
    pub metadata: Metadata,
    pub match_id: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: Value,
    spec: AllocationSpec,
    #[serde(rename = "status")]
    _status: Value,
}

impl AllocationRequest {
    /// Reads a spec, or a whole GameServerAllocation.
    pub fn parse(mut body: Value, namespace: &Namespace) -> Result<Self, Invalid> {
        drop_unused(&mut body);
        body.get_mut("spec").map(drop_unused);
        checked(|at| {
            if ["apiVersion", "kind", "spec"].iter().all(|key| body.get(key).is_none()) {
                return Some(Self::check(decode(body, at)?, at));
            }
            let document: Document = decode(body, at)?;
            for (field, found, wanted) in [
                ("apiVersion", document.api_version.as_deref(), "allocation.agones.dev/v1"),
                ("kind", document.kind.as_deref(), "GameServerAllocation"),
                ("metadata.namespace", document.metadata["namespace"].as_str(), &**namespace),
            ] {
                let fits = found.is_none_or(|found| found == wanted);
                at.key(field).require(fits, format_args!("must be {wanted}"));
            }
            Some(Self::check(document.spec, &at.key("spec")))
        })
    }

    fn check(spec: AllocationSpec, at: &Field) -> Self {
        let AllocationSpec { mut selectors, preferred, required, scheduling, metadata, match_id } =
            spec;
        for (field, list) in [("selectors", &selectors), ("preferred", &preferred)] {
            let too_many = format_args!("must have at most {MAX_SELECTORS} entries");
            at.key(field).require(list.len() <= MAX_SELECTORS, too_many);
            at.each(field, list).for_each(|(at, selector)| selector.check(&at));
        }
        required.iter().for_each(|selector| selector.check(&at.key("required")));
        metadata.check(&at.key("metadata"));
        let fits = match_id.as_ref().is_none_or(|id| (1..=MAX_MATCH_ID).contains(&id.len()));
        at.key("matchId").require(fits, format_args!("must be 1 to {MAX_MATCH_ID} bytes"));
        if selectors.is_empty() {
            selectors = preferred;
            selectors.push(required.unwrap_or_default());
        }
        Self { selectors, scheduling, metadata, match_id: match_id.map(Text::from) }
    }
}

/// Agones's clients write these out even when they ask for nothing with them.
fn drop_unused(spec: &mut Value) {
    if let Value::Object(members) = spec {
        members.retain(|key, value| match (key.as_str(), &*value) {
            ("multiClusterSetting", Value::Object(setting)) => {
                setting.get("enabled").is_some_and(|on| on != false)
            }
            ("counters" | "lists", Value::Object(actions)) => !actions.is_empty(),
            ("priorities", Value::Array(priorities)) => !priorities.is_empty(),
            _ => true,
        });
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
    pub allocated_at: Timestamp,
    /// When the server stopped being Allocated.
    pub ended_at: Option<Timestamp>,
}

impl Allocation {
    /// `server` is the server after the event that allocated it.
    pub fn of(id: AllocationId, match_id: Option<Text>, server: &Server, time: Timestamp) -> Self {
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
            allocated_at: time,
            ended_at: None,
        }
    }
}
