//! A game's calls on their way to the log.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::sdk::{NumberedCall, SdkCall};

pub const MAX_WAITING: usize = 256;
pub const MAX_WAITING_BYTES: usize = 1 << 20;
pub const MAX_BATCH: usize = 32;
const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("too many labels and annotations are waiting to be stored")]
pub struct OutboxFull;

/// A call gets its number when it is first sent, and is never changed or dropped after that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outbox {
    sent: Vec<NumberedCall>,
    waiting: VecDeque<SdkCall>,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.sent.is_empty() && self.waiting.is_empty()
    }

    /// A call that changes the server's state always fits, since those coalesce to a handful.
    pub fn push(&mut self, call: SdkCall) -> Result<(), OutboxFull> {
        if !self.has_room_for(&call) {
            let mut kept = VecDeque::from([call.clone()]);
            for earlier in self.waiting.iter().rev() {
                if !kept.iter().any(|later| earlier.is_superseded_by(later)) {
                    kept.push_front(earlier.clone());
                }
            }
            kept.pop_back();
            let coalesced = Self { sent: Vec::new(), waiting: kept };
            if !call.changes_state() && !coalesced.has_room_for(&call) {
                return Err(OutboxFull);
            }
            self.waiting = coalesced.waiting;
        }
        self.waiting.push_back(call);
        Ok(())
    }

    fn has_room_for(&self, call: &SdkCall) -> bool {
        let bytes: usize = self.waiting.iter().chain([call]).map(SdkCall::size).sum();
        self.waiting.len() < MAX_WAITING && bytes <= MAX_WAITING_BYTES
    }

    /// The log has dealt with every call up to `last_call`. If none is then under way, numbers the
    /// next batch. Says whether anything changed.
    pub fn advance(&mut self, last_call: u64) -> bool {
        let under_way = self.sent.len();
        self.sent.retain(|sent| sent.number > last_call);
        if !self.sent.is_empty() {
            return self.sent.len() < under_way;
        }
        let mut bytes = 0;
        for number in (1..=MAX_BATCH as u64).map(|step| last_call.saturating_add(step)) {
            let Some(call) = self.waiting.pop_front_if(|_| bytes < BATCH_BYTES) else { break };
            bytes += call.size();
            self.sent.push(NumberedCall { number, call });
        }
        under_way > 0 || !self.sent.is_empty()
    }

    /// What the log has yet to acknowledge. It is safe to send again.
    pub fn under_way(&self) -> &[NumberedCall] {
        &self.sent
    }

    /// Whether the log will know the server's true state once it has what is under way.
    pub fn is_drained(&self) -> bool {
        !self.waiting.iter().any(SdkCall::changes_state)
    }
}
