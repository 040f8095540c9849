//! Allocation requests that one cell passes to another.

use serde::{Deserialize, Serialize};

use crate::id::{AllocationId, CellUid, CommandId, Position, ServerUid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ForwardId {
    /// The sender.
    pub cell: CellUid,
    /// Where the forward began in the sender's log.
    pub position: Position,
    /// A position can recur after a failover that loses events.
    pub command: CommandId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllocatedServer {
    pub allocation: AllocationId,
    pub server: ServerUid,
}

/// What has become of one cell's forwards to another. A forward that began at or before `head`, and is neither
/// open nor abandoned, was completed: a caller may have been told of its servers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settlement {
    pub head: Position,
    pub open: Vec<Position>,
    /// The sender told nobody of these forwards' servers, and never will.
    pub abandoned: Vec<ForwardId>,
}

impl Settlement {
    pub fn has_ended(&self, forward: ForwardId) -> bool {
        forward.position <= self.head && !self.open.contains(&forward.position)
    }
}
