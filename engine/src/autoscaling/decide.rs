//! Declaring and deleting autoscalers, and applying the sizes that they compute.

use std::sync::Arc;

use stadion_model::{
    autoscaler::{Autoscaler, PollKey, Recommendation},
    event::{AutoscalerEvent, Event, FleetEvent, Subject},
    home::{HasHome, Home},
    id::{AutoscalerUid, FleetUid, Ref},
    input::Invalid,
    metadata::Metadata,
    name::Name,
    outcome::Outcome,
    spec::{
        Kind, MAX_REPLICAS,
        autoscaler::{AutoscalerSpec, Policy},
    },
};

use super::evaluate::{DesiredSize, Evaluation, autoscaled_locations, evaluate};
use crate::{
    decision::{DecisionResult, Draft, Refusal, Target},
    fleet::{adopt_computed_size, create_missing_servers},
    ownership::{calling_manager, check_manager},
};

/// Where an autoscaler's spec comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AutoscalerWrite {
    Applied,
    /// From the primary cell. It is recorded even if this cell's own autoscaler is the same, to mark that as a replica.
    NewReplica,
    ChangedReplica,
}

pub(crate) fn apply_autoscaler(
    draft: &mut Draft,
    (Target { namespace, name, .. }, home): (&Target, Option<Home>),
    existing: Option<&Autoscaler>,
    (metadata, spec): (&Metadata, &Arc<AutoscalerSpec>),
    write: AutoscalerWrite,
) -> Result<(), Refusal> {
    let is_unchanged = existing.is_some_and(|old| old.metadata == *metadata && old.spec == *spec);
    if is_unchanged && write != AutoscalerWrite::NewReplica {
        return Ok(());
    }
    if write == AutoscalerWrite::Applied {
        check_schedule_ends(draft, existing, spec)?;
    }
    let fleet = spec.fleet_name.clone().unwrap_or_default();
    // Objects that are at home in another cluster have nothing to do with this autoscaler.
    let is_related = |other: Option<&Name>| {
        other.zip(home.as_ref()).is_none_or(|(other, home)| *other == home.name)
    };
    let state = draft.state();
    let mut related = state.fleets_named(namespace, &fleet);
    related.retain(|fleet| is_related(fleet.home_name()));
    let target = Target::new(namespace, &fleet, None).choose(Kind::Fleet, related)?.cloned();
    let mut others = state.autoscalers_for(namespace, &fleet).into_iter();
    if let Some(first) = others.find(|other| {
        existing.is_none_or(|old| old.uid != other.uid) && is_related(other.home_name())
    }) {
        return Err(Refusal::Conflict(format!(
            "Fleet {namespace}/{fleet} already has the autoscaler {}: change or delete that one",
            first.name
        )));
    }
    if let Some(target) = &target {
        check_manager(draft, (Kind::Fleet, namespace, &fleet), &target.manager)?;
    }
    if let Some(old) = existing.filter(|old| old.spec.fleet_name != spec.fleet_name) {
        release_fleet(draft, old);
    }
    let uid = existing.map_or_else(|| AutoscalerUid::random(draft.entropy), |old| old.uid);
    let subject = Subject {
        namespace: Some(namespace.clone()),
        autoscaler: Some(Ref { name: name.clone(), uid }),
        fleet: target.map(|fleet| fleet.reference()),
        cluster: home,
        ..Subject::default()
    };
    let (metadata, spec) = (metadata.clone(), spec.clone());
    let event = match existing {
        Some(_) => AutoscalerEvent::AutoscalerConfigured { metadata, spec },
        None => AutoscalerEvent::AutoscalerCreated {
            manager: calling_manager(draft, namespace)?,
            metadata,
            spec,
        },
    };
    draft.emit(subject, event);
    Ok(())
}

/// Rejects a new schedule that has already ended. An existing schedule may stay in the spec after it ends.
fn check_schedule_ends(
    draft: &Draft,
    existing: Option<&Autoscaler>,
    spec: &AutoscalerSpec,
) -> Result<(), Invalid> {
    let end = |entry: &Policy| entry.active_schedule()?.between.end();
    let earlier = existing.iter().flat_map(|old| old.spec.policies());
    let known: Vec<_> = earlier.flat_map(|(_, policy)| policy.entries()).filter_map(end).collect();
    let is_stale = |entry| end(entry).is_some_and(|end| end < draft.now && !known.contains(&end));
    for (path, policy) in spec.policies() {
        let Some(index) = policy.entries().iter().position(is_stale) else { continue };
        let entry = if policy.active_schedule().is_some() {
            String::new()
        } else {
            format!(".chain[{index}]")
        };
        let field = format!("spec.{path}{entry}.schedule.between.end");
        return Err(Invalid::field(&field, "must not be in the past"));
    }
    Ok(())
}

/// Detaches the autoscaler's fleet, which keeps its current size.
fn release_fleet(draft: &mut Draft, autoscaler: &Autoscaler) {
    if let Some(fleet) = draft.state().fleet_of(autoscaler).cloned() {
        adopt_computed_size(draft, &fleet);
    }
}

fn emit(draft: &mut Draft, autoscaler: &Autoscaler, event: impl Into<Event>) {
    let subject = draft.state().subject_of_autoscaler(autoscaler);
    draft.emit(subject, event);
}

pub(super) fn delete_autoscaler(draft: &mut Draft, target: &Target) -> DecisionResult {
    let found = draft.state().autoscalers_named(&target.namespace, &target.name);
    let autoscaler = target.check(Kind::FleetAutoscaler, found, |autoscaler| autoscaler.version)?;
    let named = (Kind::FleetAutoscaler, &target.namespace, &target.name);
    check_manager(draft, named, &autoscaler.manager)?;
    remove_autoscaler(draft, &autoscaler);
    Ok(Outcome::Done)
}

pub(crate) fn remove_autoscaler(draft: &mut Draft, autoscaler: &Autoscaler) {
    release_fleet(draft, autoscaler);
    emit(draft, autoscaler, AutoscalerEvent::AutoscalerRemoved {});
}

/// Creates the servers that a new size requires in the same commit.
pub(super) fn autoscale(draft: &mut Draft, uid: AutoscalerUid) -> DecisionResult {
    if let Some(fleet) = record_evaluation(draft, uid) {
        create_missing_servers(draft, fleet);
    }
    Ok(Outcome::Done)
}

/// Brings a fleet's size up to date, if it has an autoscaler.
pub(crate) fn refresh_size(draft: &mut Draft, fleet: FleetUid) {
    let state = draft.state();
    let autoscaler = state.fleet(fleet).and_then(|fleet| state.autoscaler_of(fleet));
    if let Some(uid) = autoscaler.map(|autoscaler| autoscaler.uid) {
        record_evaluation(draft, uid);
    }
}

/// Returns the fleet, if its size has changed.
fn record_evaluation(draft: &mut Draft, uid: AutoscalerUid) -> Option<FleetUid> {
    let autoscaler = draft.state().autoscaler(uid)?.clone();
    let locations = autoscaled_locations(&autoscaler, draft.state()).into_iter();
    locations.fold(None, |changed, location| {
        record_evaluation_in(draft, &autoscaler, location).or(changed)
    })
}

fn record_evaluation_in(
    draft: &mut Draft,
    autoscaler: &Autoscaler,
    location: Name,
) -> Option<FleetUid> {
    let now = draft.now;
    let Evaluation { status, resize, .. } = evaluate(autoscaler, draft.state(), &location, now);
    let policy = status.policy.clone();
    if status != autoscaler.status(&location) {
        emit(
            draft,
            autoscaler,
            AutoscalerEvent::AutoscalerStatusChanged { status, location: location.clone() },
        );
    }
    let (DesiredSize { replicas, reason, inputs, .. }, fleet) =
        (resize?, draft.state().fleet_of(autoscaler)?.clone());
    let event = FleetEvent::FleetAutoscaled {
        from: fleet.location(&location)?.target(),
        location,
        to: replicas,
        policy: policy?,
        reason: reason.into(),
        inputs: inputs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    };
    emit(draft, autoscaler, event);
    Some(fleet.uid)
}

pub(super) fn record_recommendation(
    draft: &mut Draft,
    key: &PollKey,
    recommendation: &Recommendation,
) -> DecisionResult {
    let PollKey { autoscaler, version, entry, location } = key.clone();
    let is_still_polled = |autoscaler: &&Arc<Autoscaler>| {
        autoscaler.version == version && autoscaler.status(&location).asking.contains(&entry)
    };
    let Some(autoscaler) = draft.state().autoscaler(autoscaler).filter(is_still_polled).cloned()
    else {
        return Ok(Outcome::Done);
    };
    let limit = autoscaler.spec.max_external_replicas.unwrap_or(MAX_REPLICAS);
    let recommendation = match recommendation {
        Recommendation::Replicas(replicas) if *replicas > limit => Recommendation::Failed(
            format!("it asked for {replicas} replicas, and the limit is {limit}").into(),
        ),
        other => other.clone(),
    };
    if autoscaler.recommendation(&location, entry) != Some(&recommendation) {
        emit(
            draft,
            &autoscaler,
            AutoscalerEvent::AutoscalerAdvised { entry, recommendation, location },
        );
    }
    autoscale(draft, autoscaler.uid)
}
