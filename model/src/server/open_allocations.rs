//! The allocations that are using an Allocated server.

use serde::{Deserialize, Serialize};

use crate::id::AllocationId;

/// Shows a game its claim's seconds until the game acknowledges the allocation.
pub const CLAIM_ANNOTATION: &str = "stadion.dev/claim-seconds";

/// Limited because a shared server may have any number of allocations, and each event copies the server.
const MAX_TRACKED: usize = 64;

/// An allocation that the game must acknowledge in time. The sidecar runs the timer, since only the sidecar
/// knows whether an acknowledgement is still queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub allocation: AllocationId,
    pub seconds: u32,
}

/// The allocations of a server's present match that have not been released.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenAllocations {
    open: Box<[AllocationId]>,
    /// There were more than `MAX_TRACKED` allocations, so any of them might be open.
    #[serde(rename = "crowded")]
    has_overflowed: bool,
}

impl OpenAllocations {
    pub fn admit(&mut self, allocation: AllocationId) {
        self.has_overflowed |= self.open.len() >= MAX_TRACKED;
        self.open = match self.has_overflowed {
            true => Box::default(),
            false => self.open.iter().copied().chain([allocation]).collect(),
        };
    }

    pub fn release(&mut self, allocation: AllocationId) {
        self.open = self.open.iter().copied().filter(|open| *open != allocation).collect();
    }

    /// Empty if there were too many.
    pub fn tracked(&self) -> &[AllocationId] {
        &self.open
    }

    pub fn is_shared(&self) -> bool {
        self.has_overflowed || self.open.len() > 1
    }

    pub fn is_only(&self, allocation: AllocationId) -> bool {
        *self.open == [allocation]
    }
}
