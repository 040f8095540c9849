//! Everything that can be asked of the log, and its answers.

use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::ToSchema;

use crate::{
    access::{Grant, Token},
    allocation::{Allocation, AllocationRequest},
    cluster::{AgentProfile, ClusterSpec},
    id::{ClusterUid, FleetUid, GatewayId, Position, ServerUid, TokenId},
    name::{Name, Namespace},
    pod::{Observation, StrayPod},
    sdk::NumberedCall,
    spec::{Kind, Manifest},
};

/// What must be true of an object for a change to go ahead: HTTP's `If-Match` and `If-None-Match`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Precondition {
    #[default]
    None,
    Exists,
    Absent,
    Versions(Vec<Position>),
}

impl Precondition {
    pub fn holds(&self, version: Option<Position>) -> bool {
        match self {
            Self::None => true,
            Self::Exists => version.is_some(),
            Self::Absent => version.is_none(),
            Self::Versions(allowed) => version.is_some_and(|version| allowed.contains(&version)),
        }
    }
}

/// An object that a user names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub namespace: Namespace,
    pub name: Name,
    pub precondition: Precondition,
}

/// One connection of one cluster's agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentSession {
    pub cluster: ClusterUid,
    pub generation: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Command {
    // From users.
    Apply {
        manifests: Vec<Manifest>,
        precondition: Precondition,
        dry_run: bool,
    },
    ScaleFleet {
        fleet: Target,
        replicas: u32,
    },
    /// Without `force`, the fleet's matches play out first.
    DeleteFleet {
        fleet: Target,
        force: bool,
    },
    DeleteServer {
        server: Target,
    },
    Allocate {
        namespace: Namespace,
        request: AllocationRequest,
    },
    PutCluster {
        name: Name,
        spec: ClusterSpec,
        precondition: Precondition,
    },
    /// With `force`, its servers are forgotten without word from its agent.
    DeleteCluster {
        name: Name,
        precondition: Precondition,
        force: bool,
    },
    IssueToken(Grant),
    RevokeToken(TokenId),

    // From agents and sidecars. One that is on `standby` does not displace a connected agent.
    ConnectAgent {
        cluster: ClusterUid,
        gateway: GatewayId,
        profile: AgentProfile,
        standby: bool,
    },
    ReportPods {
        session: AgentSession,
        observations: Vec<(ServerUid, Observation)>,
    },
    ReportStrays {
        session: AgentSession,
        pods: Vec<StrayPod>,
    },
    LoseAgent(AgentSession),
    /// `calls` are the last that were waiting. They come first, and in the same commit.
    ConnectSidecar {
        server: ServerUid,
        gateway: GatewayId,
        calls: Vec<NumberedCall>,
    },
    CallSdk {
        server: ServerUid,
        calls: Vec<NumberedCall>,
    },
    /// Each with the generation of the connection that fell silent.
    LoseSidecars(Vec<(ServerUid, Position)>),

    // From the planner. Each is checked again when it is decided, so a stale one does no harm.
    GrowFleet(FleetUid),
    RetireServers(Vec<ServerUid>),
    PlaceServers(Vec<ServerUid>),
    RemoveFleet(FleetUid),
    ExpireTokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Created,
    Changed,
    Unchanged,
}

/// What became of one document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    pub kind: Kind,
    pub namespace: Namespace,
    pub name: Name,
    pub result: Change,
}

/// Stored with an idempotency key, so these shapes too must stay readable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Done,
    Applied(Vec<Applied>),
    Put(Change),
    Allocated(Box<Allocation>),
    Issued(Arc<Token>),
    Connected { generation: Position },
}
