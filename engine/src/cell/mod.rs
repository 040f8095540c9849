//! Several cells as one installation.
//!
//! ```text
//! primary ── Report: cells, tokens, shared fleets, autoscalers, policies, webhooks ──> every cell
//! any cell ── Report: its inventory, revocations, its changes to shared fleets ──────> every cell
//! ```
//!
//! A [`Report`] holds state, not events, so a lost, late or repeated one does no harm. No cell waits for another to
//! decide anything. Each piece of state has one rule that makes all cells agree: the membership of the greatest term
//! wins, revocations only accumulate, each setting of a shared fleet takes its greatest version, and the rest is
//! what the present primary says.

mod destination;
mod guard;
mod locations;
mod membership;
mod report;
mod route;
mod shared_fleet;
mod synchronize;

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use stadion_model::{
    cell::{CellAddress, Membership},
    id::{CellUid, FleetUid, Position, WebhookUid},
    name::Name,
};

pub use self::{
    destination::{Owner, cell_of_cluster, destinations, owner},
    membership::{Invitation, check_invitation},
    report::Report,
    route::{Purpose, Step, policy_cell, steps},
};
pub(crate) use self::{
    guard::check_shared_changes,
    locations::{fleets_to_assign, share_applied_fleet},
};
use self::{
    locations::assign_locations,
    membership::{join, leave, promote, put_cell, remove_cell, revoke_cell, rotate_credential},
    synchronize::synchronize,
};
use crate::decision::{DecisionResult, Draft};

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
pub enum CellCommand {
    /// Adds a cell, or changes its address.
    PutCell {
        name: Name,
        address: CellAddress,
        /// What the cell at that address says that it is, if it has joined before.
        present_uid: Option<CellUid>,
        /// This cell's own name and address. They are needed for the first other cell.
        primary: Option<(Name, CellAddress)>,
    },
    RemoveCell {
        name: Name,
        force: bool,
    },
    RotateCellCredential(Name),
    RevokeCell(Name),
    /// Makes this cell, which has this name, the primary.
    PromoteCell(Name),
    JoinCells(Arc<Invitation>, Arc<Membership>),
    LeaveCells,
    /// With this log's position at the time of each of [`Report::new_webhooks`].
    Synchronize(Arc<Report>, BTreeMap<WebhookUid, Position>),
    AssignLocations(FleetUid),
}

impl CellCommand {
    pub(crate) fn decide(&self, draft: &mut Draft) -> DecisionResult {
        match self {
            Self::PutCell { name, address, present_uid, primary } => {
                put_cell(draft, (name, address), *present_uid, primary.as_ref())
            }
            Self::RemoveCell { name, force } => remove_cell(draft, name, *force),
            Self::RotateCellCredential(name) => rotate_credential(draft, name),
            Self::RevokeCell(name) => revoke_cell(draft, name),
            Self::PromoteCell(name) => promote(draft, name),
            Self::JoinCells(invitation, membership) => join(draft, invitation, membership),
            Self::LeaveCells => leave(draft),
            Self::Synchronize(report, webhook_starts) => synchronize(draft, report, webhook_starts),
            Self::AssignLocations(fleet) => assign_locations(draft, *fleet),
        }
    }
}
