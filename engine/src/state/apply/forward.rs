//! What each event does to the allocation requests that pass between cells.

use jiff::{SignedDuration, Timestamp};
use stadion_model::{
    cell::{AllocatedServer, ForwardId},
    event::{ForwardEvent, Record},
};

use crate::state::{Cells, ForwardStage, SentForward};

pub(super) fn apply_forward_event(cells: &mut Cells, event: &ForwardEvent, record: &Record) {
    let Some(own) = cells.own().map(|cell| cell.uid) else { return };
    let forwards = &mut cells.forwards;
    match event {
        ForwardEvent::ForwardBegan { to, seconds } => {
            let deadline = record.time.checked_add(SignedDuration::from_secs((*seconds).into()));
            let sent = SentForward {
                id: ForwardId { cell: own, position: record.position, command: record.cause.id },
                to: to.clone(),
                stage: ForwardStage::AwaitingAnswer {
                    deadline: deadline.unwrap_or(Timestamp::MAX),
                },
            };
            forwards.sent.insert(record.position, sent);
        }
        ForwardEvent::ForwardCompleted { forward, is_passed_on } => {
            match forwards.sent.get_mut(forward) {
                Some(sent) if *is_passed_on => sent.stage = ForwardStage::PassedOn,
                _ => _ = forwards.sent.remove(forward),
            }
        }
        ForwardEvent::ForwardAbandoned { forward } => forwards.abandon(*forward),
        ForwardEvent::ForwardsAcknowledged { forwards: acknowledged } => {
            for forward in acknowledged {
                forwards.sent.remove(forward);
            }
        }
        ForwardEvent::ForwardAnswered { key, forward, servers, via } => {
            let answer = forwards.unconfirmed.entry(*key).or_default();
            answer.forwards.insert(*forward);
            answer.servers.extend(servers);
            answer.via = answer.via.or(*via);
        }
        ForwardEvent::ForwardConfirmed { key } => forwards.confirm(*key),
        ForwardEvent::ForwardsSettled { cell, settlement } => {
            if let Some(sender) = cells.membership.cells.get(cell) {
                forwards.settle(sender.uid, settlement, record.time);
                forwards.settled.insert(cell.clone(), settlement.clone());
            }
        }
    }
}

/// Adds a server that a waiting request got to the request's answer, if another cell forwarded the request.
pub(super) fn note_served_waiter(cells: &mut Cells, record: &Record) {
    let subject = &record.subject;
    if let (Some(waiter), Some(allocation), Some(server)) =
        (subject.waiter, subject.allocation, &subject.server)
        && let Some(answer) = cells.forwards.unconfirmed.get_mut(&waiter.0)
    {
        answer.servers.push(AllocatedServer { allocation, server: server.uid });
    }
}

/// The lost events may have told a caller of any of these servers, so none of them may be released.
pub(super) fn forget_forwards(cells: &mut Cells) {
    cells.forwards.sent.clear();
    cells.forwards.unconfirmed.clear();
}

/// Cells that have left will settle nothing more. Their servers are kept, since callers may have been told of them.
pub(super) fn forget_departed_cells(cells: &mut Cells) {
    let Cells { forwards, membership, peers, .. } = cells;
    for (key, answer) in forwards.unconfirmed.clone() {
        if answer.forwards.iter().any(|forward| !membership.has_uid(forward.cell)) {
            forwards.confirm(key);
        }
    }
    let is_kept = |(_, sent): &(_, SentForward)| peers.contains_key(&sent.to);
    forwards.sent = forwards.sent.clone().into_iter().filter(is_kept).collect();
    let settled = forwards.settled.clone().into_iter();
    forwards.settled = settled.filter(|(cell, _)| peers.contains_key(cell)).collect();
}
