//! The conversation between an agent and a gateway: JSON messages on a WebSocket. The version is
//! the path's. Within one, fields may be added, and unknown ones are ignored.

use serde::{Deserialize, Serialize};
use stadion_domain::{
    cluster::AgentProfile,
    id::{ClusterUid, Ref, ServerUid},
    pod::{DesiredServer, Observation, StrayPod},
};

pub const PATH: &str = "/v1/agent/stream";
pub const MAX_OBSERVATIONS: usize = 200;
pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromAgent {
    /// The first message. An agent on standby waits for the cluster's present one to go.
    Hello { profile: AgentProfile, standby: bool },
    /// One batch at a time: the next may follow `Recorded`.
    Observations(Vec<(ServerUid, Observation)>),
    /// All of the cluster's stray pods.
    Strays(Vec<StrayPod>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToAgent {
    /// At first all of the cluster's servers, in parts; later what has changed.
    Servers {
        changed: Vec<DesiredServer>,
        removed: Vec<ServerUid>,
    },
    /// The agent now knows every server, and may act.
    Synced {
        cluster: Ref<ClusterUid>,
    },
    /// The last observations are in the log, and their effects have been sent.
    Recorded,
    RemoveStrays(Vec<StrayPod>),
    /// Another agent speaks for this cluster.
    Superseded,
    Refused {
        reason: String,
    },
}
