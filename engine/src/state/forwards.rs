//! The allocation requests that have passed between this cell and others, and are not settled yet.

use std::collections::BTreeSet;

use imbl::OrdMap;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use stadion_model::{
    cell::{AllocatedServer, ForwardId, Settlement},
    id::{CellUid, Position},
    name::Name,
};
use uuid::Uuid;

/// Longer than an idempotency key's stored answer lasts.
const VOID_KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(48);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Forwards {
    /// This cell's forwards, by the position at which each began.
    pub sent: OrdMap<Position, SentForward>,
    /// The answers that have gone only to other cells, by idempotency key.
    pub unconfirmed: OrdMap<Uuid, UnconfirmedAnswer>,
    /// The last settlement that was recorded from each cell. A forward that arrives after its end is refused.
    pub settled: OrdMap<Name, Settlement>,
    /// The keys whose stored answer names servers that were released, with when that happened.
    pub void_keys: OrdMap<Uuid, Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentForward {
    pub id: ForwardId,
    pub to: Name,
    pub stage: ForwardStage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ForwardStage {
    AwaitingAnswer {
        deadline: Timestamp,
    },
    /// Its answer went on to another cell, which may still abandon it.
    PassedOn,
    Abandoned,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnconfirmedAnswer {
    /// The forwards that got this answer. Its servers are released only if all of them are abandoned.
    pub forwards: BTreeSet<ForwardId>,
    /// Empty while the request waits, or if the servers are in a further cell.
    pub servers: Vec<AllocatedServer>,
    /// This cell's own forward to that further cell.
    pub via: Option<Position>,
}

impl Forwards {
    /// From now on, the servers stay with whoever may have been told of them.
    pub(crate) fn confirm(&mut self, key: Uuid) {
        if let Some(via) = self.unconfirmed.remove(&key).and_then(|answer| answer.via) {
            self.sent.remove(&via);
        }
    }

    pub(crate) fn abandon(&mut self, forward: Position) {
        if let Some(sent) = self.sent.get_mut(&forward) {
            sent.stage = ForwardStage::Abandoned;
        }
    }

    /// Returns the answers that nobody was told of.
    pub(crate) fn settle(
        &mut self,
        sender: CellUid,
        settlement: &Settlement,
        now: Timestamp,
    ) -> Vec<(Uuid, UnconfirmedAnswer)> {
        let mut untold = Vec::new();
        for (key, mut answer) in self.unconfirmed.clone() {
            answer.forwards.retain(|forward| !settlement.abandoned.contains(forward));
            let is_completed =
                |forward: &ForwardId| forward.cell == sender && settlement.has_ended(*forward);
            if answer.forwards.iter().any(is_completed) {
                self.confirm(key);
            } else if answer.forwards.is_empty() {
                self.unconfirmed.remove(&key);
                if let Some(via) = answer.via {
                    self.abandon(via);
                }
                if answer.via.is_some() || !answer.servers.is_empty() {
                    self.void_keys.insert(key, now);
                }
                untold.push((key, answer));
            } else {
                self.unconfirmed.insert(key, answer);
            }
        }
        for (key, since) in self.void_keys.clone() {
            if now.duration_since(since) > VOID_KEY_LIFETIME {
                self.void_keys.remove(&key);
            }
        }
        untold
    }
}
