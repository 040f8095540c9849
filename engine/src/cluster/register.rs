//! Registering and deleting clusters.

use std::sync::Arc;

use stadion_model::{
    cluster::{Cluster, MAX_CLUSTERS},
    event::{ClusterEvent, ServerEvent, Subject, TokenEvent},
    id::{ClusterUid, Ref},
    name::Name,
    outcome::{Change, Outcome},
    spec::ClusterSpec,
};

use crate::{
    decision::{BATCH_SIZE, DecisionResult, Draft, Precondition, Refusal, find_cluster},
    ownership::release_objects,
};

pub(super) fn put_cluster(
    draft: &mut Draft,
    name: &Name,
    spec: &ClusterSpec,
    precondition: &Precondition,
) -> DecisionResult {
    let Some(cluster) = find_with_precondition(draft, name, precondition)? else {
        if let Some((cell, _)) = draft.state().remote_cluster(name) {
            return Err(Refusal::Conflict(format!(
                "Cluster {name} belongs to the cell {cell}: to move it, drain and delete it there first"
            )));
        }
        if draft.state().objects().clusters.len() >= MAX_CLUSTERS {
            return Err(Refusal::Conflict(format!(
                "cannot register Cluster {name}: there are {MAX_CLUSTERS} clusters, which is the limit"
            )));
        }
        let cluster = Some(Ref { name: name.clone(), uid: ClusterUid::random(draft.entropy) });
        draft.emit(
            Subject { cluster, ..Subject::default() },
            ClusterEvent::ClusterRegistered { spec: spec.clone() },
        );
        return Ok(Outcome::Put(Change::Created));
    };
    if cluster.spec == *spec {
        return Ok(Outcome::Put(Change::Unchanged));
    }
    if cluster.profile.is_some() && cluster.spec.runtime != spec.runtime {
        return Err(Refusal::Conflict(format!(
            "Cluster {name} has had an agent, so its runtime is fixed: register another cluster"
        )));
    }
    draft.emit(&*cluster, ClusterEvent::ClusterConfigured { spec: spec.clone() });
    if cluster.spec.bridge_all_namespaces
        || !cluster.spec.bridge_namespaces.is_subset(&spec.bridge_namespaces)
    {
        release_objects(draft, &cluster, |namespace| spec.grants_bridge(namespace));
    }
    Ok(Outcome::Put(Change::Changed))
}

pub(super) fn delete_cluster(
    draft: &mut Draft,
    name: &Name,
    precondition: &Precondition,
    force: bool,
) -> DecisionResult {
    find_with_precondition(draft, name, precondition)?;
    let cluster = find_cluster(draft, name)?;
    let servers = draft.state().cluster_counts(Some(cluster.uid)).all();
    if servers > 0 && !force {
        return Err(Refusal::Conflict(format!(
            "Cluster {name} still has {servers} game servers: drain it first, or use force to forget them"
        )));
    }
    remove_cluster(draft, cluster.uid)
}

/// Removes up to `BATCH_SIZE` servers, and the cluster with the last of them. A cluster that needs further steps
/// is cordoned and its agent shut out, so that it gives and gets no server meanwhile.
pub(super) fn remove_cluster(draft: &mut Draft, uid: ClusterUid) -> DecisionResult {
    let state = draft.state().clone();
    let Some(cluster) = state.cluster(uid) else { return Ok(Outcome::Done) };
    let mut servers = state.servers_on(uid);
    for server in servers.by_ref().take(BATCH_SIZE) {
        draft.emit(&**server, ServerEvent::ServerRemoved {});
    }
    for token in
        state.objects().tokens.values().filter(|t| t.agent_of() == Some(&cluster.reference()))
    {
        draft.emit(&**token, TokenEvent::TokenRevoked {});
    }
    if servers.next().is_none() {
        draft.emit(&**cluster, ClusterEvent::ClusterRemoved {});
        return Ok(Outcome::Done);
    }
    if !cluster.cordoned {
        draft.emit(&**cluster, ClusterEvent::ClusterCordoned {});
    }
    Ok(Outcome::Removing(uid))
}

fn find_with_precondition(
    draft: &mut Draft,
    name: &Name,
    precondition: &Precondition,
) -> Result<Option<Arc<Cluster>>, Refusal> {
    let cluster = draft.state().cluster_named(name).cloned();
    let version = cluster.as_ref().map(|cluster| cluster.version);
    precondition.check(format_args!("Cluster {name}"), version)?;
    Ok(cluster)
}
