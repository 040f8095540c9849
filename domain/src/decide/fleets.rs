//! Sizing a fleet, and deleting it.

use std::sync::Arc;

use super::{Decided, Draft, servers};
use crate::{
    command::{Outcome, Target},
    event::{Demise, Event, Subject},
    fleet::Fleet,
    id::{FleetUid, ServerUid},
    name::{Name, NamePrefix},
    plan::{STEP, can_grow},
    refusal::Refusal,
    server::{Origin, Server, Standing},
};

fn find(d: &mut Draft, target: &Target) -> Result<Arc<Fleet>, Refusal> {
    let what = || format!("Fleet {}/{}", target.namespace, target.name);
    match d.state().fleet_named(&target.namespace, &target.name) {
        None => Err(Refusal::NotFound(what())),
        Some(fleet) if target.precondition.holds(Some(fleet.version)) => Ok(fleet.clone()),
        Some(_) => Err(Refusal::PreconditionFailed(what())),
    }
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

pub(super) fn scale(d: &mut Draft, target: &Target, replicas: u32) -> Decided {
    let fleet = find(d, target)?;
    check_not_deleted(&fleet)?;
    resize(d, fleet.as_ref().into(), fleet.declared_replicas(), replicas);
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
    let now = d.now;
    let fleet = d.state().fleet(uid).cloned();
    let Some(fleet) = fleet.filter(|fleet| can_grow(d.state(), fleet, now)) else {
        return Ok(Outcome::Done);
    };
    let prefix = NamePrefix::after(&fleet.current.name);
    let due = fleet.retries.iter().filter(|retry| retry.at <= now).map(|retry| retry.attempt);
    for attempt in due.chain(std::iter::repeat(0)).take(fleet.openings(now).min(STEP)) {
        let name = servers::unused_name(d, &fleet.namespace, &prefix);
        let origin =
            Origin::Fleet { revision: fleet.current.number, location: Name::default(), attempt };
        servers::create(d, &fleet.namespace, name, Some(fleet.reference()), origin);
    }
    Ok(Outcome::Done)
}

pub(super) fn retire(d: &mut Draft, candidates: &[ServerUid]) -> Decided {
    for uid in candidates {
        let Some(server) = d.server(*uid) else { continue };
        if let Some(reason) = reason_to_retire(d, &server) {
            let demise = Demise { reason: reason.into(), exit_code: None, retry: None };
            servers::shut_down(d, &server, demise);
        }
    }
    Ok(Outcome::Done)
}

/// Asked anew for each server, so that no plan, however stale, can remove one that is in use.
fn reason_to_retire(d: &mut Draft, server: &Server) -> Option<&'static str> {
    let now = d.now;
    let (fleet, revision) = server.revision()?;
    let fleet = d.state().fleet(fleet)?;
    match server.standing() {
        Standing::Leaving => None,
        _ if fleet.forced => Some("its fleet was deleted with force"),
        Standing::Failed if fleet.deleted_at.is_some() => Some("its fleet was deleted"),
        Standing::Failed => server.retry_at.is_none_or(|at| at <= now).then_some("it had failed"),
        _ if !server.is_spare() => None,
        _ if fleet.deleted_at.is_some() => Some("its fleet was deleted"),
        _ if revision != fleet.current.number => Some("its fleet has a new template"),
        _ => (fleet.surplus() > 0).then_some("its fleet was scaled down"),
    }
}
