//! What happened to a match, a server or a fleet, in words.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_model::{
    id::{AllocationId, Position, ServerUid},
    name::{Name, Namespace, Text},
};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    /// A fleet's own latest events, and its servers' failures. Empty for a match or a server.
    pub timeline: Vec<TimelineEntry>,
    /// For a match, its servers. For a server, that server. For a fleet, its most recently failed servers.
    pub servers: Vec<ServerStory>,
    /// The cells that could not be reached, and so are missing from this answer. Left out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_cells: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = StoryStep)]
pub struct TimelineEntry {
    /// The cell in whose log `position` is, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub cell: Option<Name>,
    pub position: Position,
    pub time: Timestamp,
    #[serde(rename = "type")]
    pub kind: String,
    pub actor: Text,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerStory {
    pub namespace: Namespace,
    pub name: Name,
    pub uid: ServerUid,
    /// How the server ended, or that it has not ended.
    pub outcome: String,
    pub fleet: Option<Name>,
    pub revision: Option<u32>,
    pub image: Option<String>,
    pub cluster: Option<Name>,
    pub node: Option<Text>,
    /// `allocation`, `matchId` and `askedBy` describe the requested match, or else the server's last match.
    pub allocation: Option<AllocationId>,
    pub match_id: Option<Text>,
    pub asked_by: Option<Text>,
    pub exit_code: Option<i32>,
    pub out_of_memory: bool,
    pub evicted: bool,
    pub timeline: Vec<TimelineEntry>,
    /// The game's last log lines, if the server failed and the token may read them.
    pub log: Option<String>,
}
