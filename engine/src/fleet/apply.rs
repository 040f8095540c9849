//! Applying a fleet's manifest.

use std::collections::BTreeMap;

use stadion_model::{
    event::{FleetEvent, Subject},
    fleet::Fleet,
    home::Home,
    id::{FleetUid, Ref},
    manager::Manager,
    metadata::Metadata,
    name::Name,
    spec::{FleetSettings, FleetSpec, LocationOverrides, MAX_REPLICAS},
};

use super::scale::set_declared_size;
use crate::{
    decision::{Draft, Refusal, Target},
    ownership::end_override,
    rollout::{accept_rollback, keeps_rollback, new_revision, revise},
};

pub(crate) fn create_fleet(
    draft: &mut Draft,
    (Target { namespace, name, .. }, home): (&Target, Option<Home>),
    manager: Manager,
    metadata: &Metadata,
    spec: &FleetSpec,
) {
    let uid = FleetUid::random(draft.entropy);
    let subject = Subject {
        namespace: Some(namespace.clone()),
        fleet: Some(Ref { name: name.clone(), uid }),
        cluster: home,
        ..Subject::default()
    };
    let revision = new_revision(draft, name, 1, &spec.template, &spec.overrides());
    let (metadata, settings) = (metadata.clone(), spec.settings());
    draft.emit(subject, FleetEvent::FleetCreated { manager, metadata, settings, revision });
    for (location, size) in spec.sizes() {
        set_declared_size(draft, uid, location, size);
    }
}

/// Cancels a fleet's deletion. The former manager gave the fleet up, so the caller becomes the manager.
/// Running matches are kept.
pub(crate) fn revive_fleet(
    draft: &mut Draft,
    fleet: &Fleet,
    manager: &Manager,
) -> Result<(), Refusal> {
    let counts = fleet.replica_counts();
    if fleet.forced && counts.all() > counts.terminating {
        return Err(Refusal::Conflict(format!(
            "Fleet {}/{} is being deleted with force: apply it again once its servers are shut down",
            fleet.namespace, fleet.name
        )));
    }
    // A 0.1 bridge would still treat the fleet as deleted, and would ignore its next deletion.
    if let Manager::Bridge(cluster) = manager
        && draft.state().cluster(*cluster).is_some_and(|cluster| cluster.has_first_release_agent())
    {
        return Err(Refusal::Conflict(format!(
            "Fleet {}/{} is being deleted, and this cluster's agent is too old to revive it: upgrade the agent",
            fleet.namespace, fleet.name
        )));
    }
    draft.emit(fleet, FleetEvent::FleetRevived {});
    if fleet.manager != *manager {
        draft.emit(fleet, FleetEvent::ManagerChanged { manager: manager.clone() });
    }
    Ok(())
}

pub(crate) fn update_fleet(
    draft: &mut Draft,
    fleet: &Fleet,
    caller: &Manager,
    metadata: &Metadata,
    spec: &FleetSpec,
) {
    end_override(draft, fleet);
    let overrides = spec.overrides();
    configure_fleet(draft, fleet, (metadata, spec.settings()), &overrides);
    if fleet.satisfies(&fleet.current, &spec.template, &overrides) {
        accept_rollback(draft, fleet);
    } else if !keeps_rollback(fleet, caller, metadata, spec) {
        revise(draft, fleet, &spec.template, &overrides);
    }
    for (location, size) in spec.sizes().chain(inherited_sizes(fleet, spec)) {
        set_declared_size(draft, fleet.uid, location, size);
    }
}

/// Changes what needs no rollout. `overrides` counts only for the locations that are added.
pub(crate) fn configure_fleet(
    draft: &mut Draft,
    fleet: &Fleet,
    (metadata, settings): (&Metadata, FleetSettings),
    overrides: &BTreeMap<Name, LocationOverrides>,
) {
    if fleet.metadata != *metadata || fleet.settings != settings {
        draft.emit(fleet, FleetEvent::FleetConfigured { metadata: metadata.clone(), settings });
    }
    for (location, overrides) in overrides.clone() {
        // A location that returns must not get the overrides that it had before.
        let had_some = fleet
            .revisions()
            .chain(fleet.failed())
            .any(|old| old.locations.contains_key(&location));
        if fleet.location(&location).is_none()
            && (had_some || overrides != *LocationOverrides::NONE)
        {
            draft.emit(fleet, FleetEvent::FleetLocationAdded { location, overrides });
        }
    }
}

/// A manifest that omits a size keeps the current size. So new locations without a size share the total size
/// of the locations that the manifest removes.
fn inherited_sizes(fleet: &Fleet, spec: &FleetSpec) -> Vec<(Name, u32)> {
    let settings = spec.settings();
    let removed = fleet.declared_locations().filter(|location| !settings.lists(location.name));
    let size: u32 =
        removed.map(|location| location.size.computed.unwrap_or(location.size.declared)).sum();
    let mut added = Vec::from_iter(settings.locations.keys().cloned().chain([Name::default()]));
    added.retain(|name| settings.lists(name) && !fleet.settings.lists(name));
    added.retain(|name| spec.sizes().all(|(sized, _)| sized != *name));
    let each = size.div_ceil(added.len().max(1) as u32).min(MAX_REPLICAS);
    added.into_iter().map(|name| (name, each)).collect()
}
