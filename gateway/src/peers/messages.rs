//! What cells send each other. Neighbouring releases must understand each other, so members may only be added.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stadion_engine::cell::{Invitation, Report};
use stadion_model::{
    cell::{CellAddress, ForwardId, Membership, Settlement},
    id::{CellUid, Position},
    name::Text,
    spec::Manifest,
};

pub(crate) const PEER_PREFIX: &str = "/v1/peer/";
pub(crate) const JOIN_PATH: &str = "/v1/peer/join";
pub(crate) const PING_PATH: &str = "/v1/peer/ping";
pub(crate) const SYNC_PATH: &str = "/v1/peer/sync";
pub(crate) const APPLY_PATH: &str = "/v1/peer/apply";
pub(crate) const SERVERS_PATH: &str = "/v1/peer/servers";
pub(crate) const ALLOCATIONS_PATH: &str = "/v1/peer/allocations";
pub(crate) const FORECASTS_PATH: &str = "/v1/peer/forecasts";

/// The limit on each of these messages, and on a page or an object that another cell answers with.
pub(crate) const MAX_PEER_BYTES: usize = 30 << 20;

/// A ping, and its answer.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Heartbeat {
    pub release: String,
    pub format_level: u16,
    /// The sender's last change that other cells must hear of.
    pub version: Position,
    /// The last of the receiver's versions that the sender has taken whole.
    pub has: Option<Position>,
    /// Why the sender could not take some of the receiver's shared objects.
    pub problems: Vec<Text>,
    pub settlement: Settlement,
    pub acknowledged: Vec<ForwardId>,
}

/// Both a request and its answer carry a report, so the cells converge even if only one can reach the other.
#[derive(Serialize, Deserialize)]
pub(crate) struct SyncMessage {
    pub has: Option<Position>,
    pub report: Option<Arc<Report>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct JoinRequest {
    pub invitation: Arc<Invitation>,
    pub primary: CellAddress,
    /// None to ask only whether the cell could join.
    pub membership: Option<Arc<Membership>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JoinAnswer {
    /// Set if it was that cell already.
    pub present_uid: Option<CellUid>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ApplyRequest {
    pub manifests: Vec<Manifest>,
    pub dry_run: bool,
}
