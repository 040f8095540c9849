//! The bodies of the REST API. Specs and allocations are the domain's own types.

mod admin;
mod autoscaler;
mod counts;
mod event;
mod problem;
mod resources;
mod rollout;

use serde::{Deserialize, Serialize};
use stadion_domain::command::Applied;
use utoipa::ToSchema;

pub use self::{
    admin::{ClusterInfo, ClusterStatus, IssuedToken, TokenInfo, TokenRequest},
    autoscaler::{AutoscalerStatus, FleetAutoscaler},
    counts::{FleetTotal, FleetTotals, PlayerStatus},
    event::{EventInfo, redact_secrets},
    problem::{Problem, ProblemKind},
    resources::{Fleet, FleetStatus, GameServer, GameServerStatus, ObjectMeta, Scale},
    rollout::{RevisionCause, RevisionInfo, RevisionStatus, RolloutStatus, Undo},
};

pub const DEFAULT_PAGE: usize = 100;
pub const MAX_PAGE: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page. Null on the last.
    #[schema(required)]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplyResult {
    /// One for each document, in order.
    pub items: Vec<Applied>,
    pub dry_run: bool,
}
