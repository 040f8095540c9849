//! Sizing a fleet, and deleting it.

use std::{collections::BTreeSet, sync::Arc};

use super::{Decided, Draft, autoscalers, servers};
use crate::{
    command::{Outcome, Target},
    drain::DrainCause,
    event::{Demise, Event, Subject},
    fleet::Fleet,
    id::{FleetUid, ServerUid},
    name::{Name, NamePrefix},
    plan::{STEP, openings},
    refusal::Refusal,
    server::{Origin, Server, Standing},
    spec::Kind,
};

pub(super) fn find(d: &mut Draft, target: &Target) -> Result<Arc<Fleet>, Refusal> {
    let found = d.state().fleet_named(&target.namespace, &target.name);
    target.check(Kind::Fleet, found, |fleet| fleet.version)
}

pub(super) fn check_not_deleted(fleet: &Fleet) -> Result<(), Refusal> {
    match fleet.deleted_at {
        None => Ok(()),
        Some(_) => Err(Refusal::Conflict(format!(
            "Fleet {}/{} is being deleted: wait for its matches to end, or delete it with force",
            fleet.namespace, fleet.name
        ))),
    }
}

pub(super) fn resize(d: &mut Draft, fleet: Subject, from: u32, to: u32) {
    if from != to {
        d.emit(fleet, Event::FleetScaled { location: Name::default(), from, to });
    }
}

/// Makes the size that an autoscaler computed the declared one, and returns that.
pub(super) fn hand_back(d: &mut Draft, fleet: &Fleet) -> u32 {
    let computed =
        fleet.computed_replicas().inspect(|_| _ = d.emit(fleet, Event::FleetSizeHandedBack {}));
    computed.unwrap_or(fleet.declared_replicas())
}

pub(super) fn scale(d: &mut Draft, target: &Target, replicas: u32) -> Decided {
    let fleet = find(d, target)?;
    check_not_deleted(&fleet)?;
    // So that a person can still set the size while an autoscaler cannot.
    let from = hand_back(d, &fleet);
    resize(d, fleet.as_ref().into(), from, replicas);
    Ok(Outcome::Done)
}

pub(super) fn delete(d: &mut Draft, target: &Target, force: bool) -> Decided {
    let fleet = find(d, target)?;
    if fleet.deleted_at.is_none() || (force && !fleet.forced) {
        d.emit(&*fleet, Event::FleetDeletionRequested { force });
    }
    remove(d, fleet.uid)
}

pub(super) fn remove(d: &mut Draft, uid: FleetUid) -> Decided {
    if let Some(fleet) = d.state().fleet(uid).filter(|fleet| fleet.is_spent()).cloned() {
        d.emit(&*fleet, Event::FleetRemoved {});
    }
    Ok(Outcome::Done)
}

pub(super) fn grow(d: &mut Draft, uid: FleetUid) -> Decided {
    autoscalers::refresh(d, uid);
    fill(d, uid);
    Ok(Outcome::Done)
}

/// Makes the servers that a fleet lacks at its present size.
pub(super) fn fill(d: &mut Draft, uid: FleetUid) -> Option<()> {
    let (now, fleet) = (d.now, d.state().fleet(uid)?.clone());
    let (open, mut left) = (Vec::from_iter(openings(d.state(), &fleet, now)), STEP);
    for (revision, count) in open {
        let prefix = NamePrefix::after(&fleet.revision(revision)?.name);
        let retries = fleet.retries.get(&revision).into_iter().flatten();
        let due = retries.filter(|retry| retry.at <= now).map(|retry| retry.attempt);
        for attempt in due.chain(std::iter::repeat(0)).take(count.min(left)) {
            let name = servers::unused_name(d, &fleet.namespace, &prefix);
            let origin = Origin::Fleet { revision, location: Name::default(), attempt };
            servers::create(d, &fleet.namespace, name, Some(fleet.reference()), origin);
        }
        left = left.saturating_sub(count);
    }
    Some(())
}

pub(super) fn retire(d: &mut Draft, candidates: &[ServerUid]) -> Decided {
    let mut sized = BTreeSet::new();
    for uid in candidates {
        let Some(server) = d.server(*uid) else { continue };
        if let Some(fleet) = server.fleet.as_ref().filter(|fleet| sized.insert(fleet.uid)) {
            autoscalers::refresh(d, fleet.uid);
        }
        let Some(reason) = reason_to_retire(d, &server) else { continue };
        // A replacement that is sent back to the same node must not spin.
        let is_displaced = [DrainCause::Node, DrainCause::Platform]
            .iter()
            .any(|cause| server.drains.contains_key(cause));
        let demise = match is_displaced && server.is_live() {
            true => servers::mishap(d, &server, reason.into(), None),
            false => Demise { reason: reason.into(), exit_code: None, retry: None },
        };
        match server.quarantine {
            Some(_) => servers::delete(d, &server),
            None => servers::shut_down(d, &server, demise),
        }
    }
    Ok(Outcome::Done)
}

/// Asked anew for each server, so that no plan, however stale, can remove one that is in use.
fn reason_to_retire(d: &mut Draft, server: &Server) -> Option<&'static str> {
    let is_due = server.due_at().is_some_and(|at| at <= d.now);
    let fleet = server.fleet.as_ref().and_then(|fleet| d.state().fleet(fleet.uid));
    let is_deleted = fleet.is_some_and(|fleet| fleet.deleted_at.is_some());
    match server.standing() {
        Standing::Leaving => None,
        _ if fleet.is_some_and(|fleet| fleet.forced) => Some("its fleet was deleted with force"),
        Standing::Failed if is_deleted => Some("its fleet was deleted"),
        Standing::Failed => is_due.then_some("it had failed"),
        _ if is_due && server.is_in_use() => Some("its drain reached its deadline, with force"),
        _ if is_due => Some("it was drained"),
        standing => {
            let (fleet, (_, revision)) = (fleet.filter(|_| server.is_spare())?, server.revision()?);
            fleet.balance().shed(revision, standing).then_some(match fleet.drain {
                _ if is_deleted => "its fleet was deleted",
                Some(_) => "its fleet was drained",
                None if revision != fleet.current.number => "its fleet has another revision",
                None => "its fleet was scaled down",
            })
        }
    }
}
