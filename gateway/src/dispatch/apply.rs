//! Applying manifests whose objects belong to several cells.

use std::collections::BTreeMap;

use futures::future::join_all;
use stadion_engine::{
    cell::destinations,
    command::Command,
    decision::{Precondition, Refusal, Target},
    state::Cells,
};
use stadion_model::{
    name::Name,
    outcome::{Applied, Outcome},
    spec::{Kind, Manifest, Naming},
};

use crate::{
    auth::Caller,
    error::ApiError,
    peers::{APPLY_PATH, ApplyRequest},
};

/// Each cell applies its documents all or nothing, and none begins until all have accepted a dry run. Returns the
/// results in the order of `manifests`.
pub(crate) async fn apply_across_cells(
    caller: &Caller,
    cells: &Cells,
    manifests: Vec<Manifest>,
    dry_run: bool,
) -> Result<Vec<Applied>, ApiError> {
    let destinations = locate(caller, cells, &manifests).await?;
    let mut groups = BTreeMap::<&Name, Vec<Manifest>>::new();
    for (cell, manifest) in destinations.iter().zip(manifests) {
        groups.entry(cell).or_default().push(manifest);
    }
    if groups.len() > 1 && !dry_run {
        let checks = groups.iter().map(|(cell, group)| apply_in(caller, cells, cell, group, true));
        for check in join_all(checks).await {
            check?;
        }
    }
    let mut results = BTreeMap::new();
    // The primary goes first, since it is the likeliest to refuse.
    let mut in_order = Vec::from_iter(&groups);
    in_order.sort_by_key(|(cell, _)| **cell != cells.primary());
    for (cell, group) in in_order {
        let applied = apply_in(caller, cells, cell, group, dry_run).await.map_err(|error| {
            let done = Vec::from_iter(results.keys().map(Name::to_string)).join(", ");
            let detail = format!(
                "the documents for the cells {done} were applied, but not those for {cell}: {error}"
            );
            if done.is_empty() || dry_run { error } else { error.with_detail(detail) }
        })?;
        results.insert((*cell).clone(), applied.into_iter());
    }
    Ok(destinations.iter().filter_map(|cell| results.get_mut(cell)?.next()).collect())
}

/// The cell of each manifest. A game server that no cell has is made in this one.
async fn locate(
    caller: &Caller,
    cells: &Cells,
    manifests: &[Manifest],
) -> Result<Vec<Name>, ApiError> {
    let known = caller.app.log.read(|state| destinations(state, cells, manifests))?;
    let unknown = manifests.iter().zip(&known).filter(|(_, cell)| cell.is_none());
    let names = Vec::from_iter(unknown.filter_map(|(manifest, _)| match &manifest.naming {
        Naming::Given(name) => Some((manifest.namespace.clone(), name.clone())),
        Naming::Generated(_) => None,
    }));
    let mut found = Vec::new();
    if !names.is_empty() {
        for ((namespace, name), holders) in
            names.iter().zip(caller.app.peers.find_servers(&names).await.cells)
        {
            if holders.len() > 1 {
                let object = Target::new(namespace, name, None).describe(Kind::GameServer);
                return Err(Refusal::AmbiguousCell { object, cells: holders }.into());
            }
            found.push(holders.into_iter().next());
        }
    }
    let mut found = found.into_iter();
    Ok(known
        .into_iter()
        .map(|cell| cell.or_else(|| found.next()?).unwrap_or_else(|| cells.name.clone()))
        .collect())
}

async fn apply_in(
    caller: &Caller,
    cells: &Cells,
    cell: &Name,
    manifests: &[Manifest],
    dry_run: bool,
) -> Result<Vec<Applied>, ApiError> {
    let manifests = manifests.to_vec();
    if *cell == cells.name {
        return match caller
            .submit(Command::Apply { manifests, precondition: Precondition::None, dry_run })
            .await?
        {
            Outcome::Applied(items) => Ok(items),
            other => Err(ApiError::internal(other)),
        };
    }
    let answer = caller
        .app
        .peers
        .get(cell)?
        .call(APPLY_PATH, Some(caller), &ApplyRequest { manifests, dry_run })
        .await;
    answer.map_err(|mut error| {
        error.was_sent &= !dry_run;
        let role = if cell == cells.primary() { "the primary" } else { "the" };
        let error = error.for_write();
        let detail = format!("some documents belong to {role} cell {cell}, but {error}");
        error.with_detail(detail)
    })?
}
