//! The events of allocation requests that pass between cells.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    cell::{AllocatedServer, ForwardId, Settlement},
    id::Position,
    name::Name,
};

#[derive(
    Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
pub enum ForwardEvent {
    /// An allocation request is being passed to another cell. It is abandoned unless it ends within `seconds`.
    ForwardBegan { to: Name, seconds: u32 },
    /// The servers of the forward that began at this position go to the caller or, if `isPassedOn`, to another cell.
    ForwardCompleted { forward: Position, is_passed_on: bool },
    /// The forward that began at this position gave the caller no server. The other cell releases any that it allocated.
    ForwardAbandoned { forward: Position },
    /// The other cell has dealt with these abandoned forwards.
    ForwardsAcknowledged { forwards: Vec<Position> },
    /// This cell answered another cell's forward with these servers, or with those of a forward of its own, `via`.
    ForwardAnswered {
        key: Uuid,
        forward: ForwardId,
        servers: Vec<AllocatedServer>,
        via: Option<Position>,
    },
    /// A retry got an answer that had so far only gone to another cell, so its servers are never released unasked.
    ForwardConfirmed { key: Uuid },
    /// Another cell reported which of its forwards it completed, and which it abandoned.
    ForwardsSettled { cell: Name, settlement: Settlement },
}
