//! Allocation requests that one cell passes to another, and releasing the servers that nobody was told of.
//!
//! The sender's log decides. A forward is recorded before it is sent, and is then either completed, before the
//! caller is answered, or abandoned. The receiver keeps each answer as unconfirmed until the sender's [`Settlement`]
//! says which. It releases the servers only if every forward that got the answer was abandoned, and no retry got it
//! in any other way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_model::{
    allocation::DequeueReason,
    cell::{AllocatedServer, ForwardId, Settlement},
    event::{ForwardEvent, Subject},
    id::{Position, WaiterId},
    name::{Name, Namespace},
    outcome::Outcome,
};
use uuid::Uuid;

use crate::{
    allocation::{dequeue, release},
    decision::{BATCH_SIZE, DecisionResult, Draft, Refusal, take_batch},
    state::{Cells, ForwardStage, State},
};

/// The most forwards to one cell that may be unsettled.
pub const MAX_FORWARDS: usize = 10_000;
/// Added to a request's own wait. It is longer than a gateway waits for any answer.
const FORWARD_SECONDS: u32 = 60;

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
pub enum ForwardCommand {
    BeginForward {
        namespace: Namespace,
        to: Name,
        wait_seconds: u32,
    },
    /// Returns `outcome`, so that it is stored under the request's idempotency key.
    CompleteForward {
        namespace: Namespace,
        forward: Position,
        outcome: Outcome,
        /// The request's key. A retry under it may be waiting here.
        key: Option<Uuid>,
        /// Whether the request itself came from another cell.
        is_passed_on: bool,
    },
    AbandonForwards(Vec<Position>),
    /// From [`record_answer`].
    RecordAnswer(Box<ForwardEvent>),
    SettleForwards {
        cell: Name,
        /// That cell's forwards to this one.
        settlement: Settlement,
        /// This cell's abandoned forwards that it has dealt with.
        acknowledged: Vec<ForwardId>,
    },
}

impl ForwardCommand {
    pub(crate) fn decide(&self, draft: &mut Draft) -> DecisionResult {
        match self {
            Self::BeginForward { namespace, to, wait_seconds } => {
                begin(draft, namespace, to, *wait_seconds)
            }
            Self::CompleteForward { namespace, forward, outcome, key, is_passed_on } => {
                if !awaits_answer(draft.state(), *forward) {
                    return Err(Refusal::ForwardEnded);
                }
                leave_queue(draft, *key, DequeueReason::Served);
                let (forward, is_passed_on) = (*forward, *is_passed_on);
                draft.emit(
                    within(namespace),
                    ForwardEvent::ForwardCompleted { forward, is_passed_on },
                );
                Ok(outcome.clone())
            }
            Self::AbandonForwards(forwards) => {
                for &forward in forwards {
                    if awaits_answer(draft.state(), forward) {
                        draft.emit(Subject::default(), ForwardEvent::ForwardAbandoned { forward });
                    }
                }
                Ok(Outcome::Done)
            }
            Self::RecordAnswer(event) => {
                draft.emit(Subject::default(), ForwardEvent::clone(event));
                Ok(Outcome::Done)
            }
            Self::SettleForwards { cell, settlement, acknowledged } => {
                settle(draft, cell, settlement, acknowledged)
            }
        }
    }
}

fn within(namespace: &Namespace) -> Subject {
    Subject { namespace: Some(namespace.clone()), ..Subject::default() }
}

pub fn awaits_answer(state: &State, forward: Position) -> bool {
    let sent = state.cells().and_then(|cells| cells.forwards.sent.get(&forward));
    sent.is_some_and(|sent| matches!(sent.stage, ForwardStage::AwaitingAnswer { .. }))
}

fn leave_queue(draft: &mut Draft, key: Option<Uuid>, because: DequeueReason) {
    if let Some(waiter) = key.and_then(|key| draft.state().waiter(WaiterId(key)).cloned()) {
        dequeue(draft, &waiter, because);
    }
}

fn begin(draft: &mut Draft, namespace: &Namespace, to: &Name, wait_seconds: u32) -> DecisionResult {
    let cells = draft.state().cells().filter(|cells| cells.peers.contains_key(to));
    let (cells, own) =
        cells.and_then(|cells| Some((cells, cells.own()?.uid))).ok_or(Refusal::ForwardEnded)?;
    let sent = &cells.forwards.sent;
    if sent.len() >= MAX_FORWARDS && sent.values().filter(|it| it.to == *to).count() >= MAX_FORWARDS
    {
        return Err(Refusal::TooManyForwards(to.clone()));
    }
    let event =
        ForwardEvent::ForwardBegan { to: to.clone(), seconds: wait_seconds + FORWARD_SECONDS };
    let record = draft.emit(within(namespace), event);
    Ok(Outcome::Forwarding(ForwardId {
        cell: own,
        position: record.position,
        command: record.cause.id,
    }))
}

/// The forwards whose gateway stopped before it could complete or abandon them.
pub(crate) fn overdue_forwards(state: &State, now: Timestamp) -> Option<Vec<Position>> {
    let sent = state.cells()?.forwards.sent.iter();
    take_batch(sent.filter_map(|(position, sent)| {
        matches!(sent.stage, ForwardStage::AwaitingAnswer { deadline } if deadline <= now)
            .then_some(*position)
    }))
}

/// Refuses a request under `key` before it is decided, or its stored answer is repeated. `forward` is set if another
/// cell sent it.
pub fn check_key(state: &State, key: Uuid, forward: Option<ForwardId>) -> Result<(), Refusal> {
    let Some(cells) = state.cells() else { return Ok(()) };
    if let Some(forward) = forward {
        let sender = cells.others().find(|(_, cell)| cell.uid == forward.cell);
        let (name, _) = sender.ok_or(Refusal::ForwardEnded)?;
        if cells.forwards.settled.get(name).is_some_and(|settled| settled.has_ended(forward)) {
            return Err(Refusal::ForwardEnded);
        }
    }
    if cells.forwards.void_keys.contains_key(&key) { Err(Refusal::KeyVoid) } else { Ok(()) }
}

/// The answer to a request under an idempotency key.
pub struct KeyedAnswer<'a> {
    pub key: Uuid,
    pub forward: Option<ForwardId>,
    pub outcome: &'a Outcome,
    /// False if the outcome is the key's stored answer.
    pub is_new: bool,
    /// The request's command, if it was one of this module's.
    pub command: Option<&'a ForwardCommand>,
}

/// The command that records who gets an answer. It must be committed together with that answer.
pub fn record_answer(state: &State, answer: &KeyedAnswer) -> Option<ForwardCommand> {
    let &KeyedAnswer { key, forward, outcome, is_new, command } = answer;
    let earlier = state.cells()?.forwards.unconfirmed.get(&key);
    if outcome.allocations().is_empty() && *outcome != Outcome::Waiting {
        return None;
    }
    let event = match (forward, earlier) {
        (None, None) => return None,
        (None, Some(_)) => ForwardEvent::ForwardConfirmed { key },
        (Some(forward), _) if is_new => {
            let via = match command {
                Some(ForwardCommand::CompleteForward { forward, .. }) => Some(*forward),
                _ => None,
            };
            let here = outcome.allocations().iter().filter(|_| via.is_none());
            let servers =
                here.map(|it| AllocatedServer { allocation: it.id, server: it.game_server_uid });
            ForwardEvent::ForwardAnswered { key, forward, servers: servers.collect(), via }
        }
        (Some(forward), Some(earlier)) if !earlier.forwards.contains(&forward) => {
            ForwardEvent::ForwardAnswered { key, forward, servers: Vec::new(), via: None }
        }
        (Some(_), _) => return None,
    };
    Some(ForwardCommand::RecordAnswer(Box::new(event)))
}

/// What this cell tells `to` of its forwards there, and which of that cell's abandoned forwards it has dealt with.
pub fn settlement_for(state: &State, to: &Name) -> (Settlement, Vec<ForwardId>) {
    let mut settlement = Settlement { head: state.position(), ..Settlement::default() };
    let Some(Cells { forwards, .. }) = state.cells().map(AsRef::as_ref) else {
        return (settlement, Vec::new());
    };
    for sent in forwards.sent.values().filter(|sent| sent.to == *to) {
        if sent.stage == ForwardStage::Abandoned && settlement.abandoned.len() < BATCH_SIZE {
            settlement.abandoned.push(sent.id);
        } else {
            settlement.open.push(sent.id.position);
        }
    }
    let acknowledged = forwards.settled.get(to).map(|settled| settled.abandoned.clone());
    (settlement, acknowledged.unwrap_or_default())
}

/// Whether [`ForwardCommand::SettleForwards`] would change anything.
pub fn needs_settling(
    state: &State,
    cell: &Name,
    settlement: &Settlement,
    acknowledged: &[ForwardId],
) -> bool {
    state.cells().is_some_and(|cells| {
        has_news(cells, cell, settlement) || !newly_acknowledged(cells, acknowledged).is_empty()
    })
}

fn has_news(cells: &Cells, cell: &Name, settlement: &Settlement) -> bool {
    let (Some(sender), known) =
        (cells.membership.cells.get(cell), cells.forwards.settled.get(cell))
    else {
        return false;
    };
    let is_known = |forward| known.is_some_and(|known| known.abandoned.contains(forward));
    let mut answered = cells.forwards.unconfirmed.values().flat_map(|answer| &answer.forwards);
    known.is_none_or(|known| known.head < settlement.head)
        && (!settlement.abandoned.iter().all(is_known)
            || answered.any(|forward| forward.cell == sender.uid && settlement.has_ended(*forward)))
}

fn newly_acknowledged(cells: &Cells, acknowledged: &[ForwardId]) -> Vec<Position> {
    let is_listed = |forward: &&ForwardId| {
        cells.forwards.sent.get(&forward.position).is_some_and(|sent| sent.id == **forward)
    };
    acknowledged.iter().filter(is_listed).map(|forward| forward.position).collect()
}

fn settle(
    draft: &mut Draft,
    cell: &Name,
    settlement: &Settlement,
    acknowledged: &[ForwardId],
) -> DecisionResult {
    let Some(cells) = draft.state().cells().cloned() else { return Ok(Outcome::Done) };
    let forwards = newly_acknowledged(&cells, acknowledged);
    if !forwards.is_empty() {
        draft.emit(Subject::default(), ForwardEvent::ForwardsAcknowledged { forwards });
    }
    let sender = cells.membership.cells.get(cell).filter(|_| has_news(&cells, cell, settlement));
    let Some(sender) = sender else { return Ok(Outcome::Done) };
    let untold = cells.forwards.clone().settle(sender.uid, settlement, draft.now);
    let event =
        ForwardEvent::ForwardsSettled { cell: cell.clone(), settlement: settlement.clone() };
    draft.emit(Subject::default(), event);
    for (key, answer) in untold {
        leave_queue(draft, Some(key), DequeueReason::CallerLeft);
        for AllocatedServer { allocation, server } in answer.servers {
            let open = draft.server(server).map(|server| server.open_allocations.clone());
            if open.is_some_and(|open| open.tracked().contains(&allocation)) {
                release(draft, allocation, server)?;
            }
        }
    }
    Ok(Outcome::Done)
}
