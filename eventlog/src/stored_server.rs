//! A server as snapshots, checkpoints and read models store it. A template may hold half a megabyte of annotations
//! and list values, so a fleet's server is stored without those that it still shares with its revision.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize, de::Error};
use stadion_engine::state::Objects;
use stadion_model::{
    counts::{Counts, CountsChange},
    fleet::Revision,
    metadata::Labels,
    server::Server,
};

/// Below this format level, a process that reads only whole servers may share the database.
pub const LEVEL: u16 = 2;

/// How to complete a server from its revision.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inherited {
    removed_annotations: Vec<Arc<str>>,
    /// From the revision's initial counts. None if the server's counts are stored whole.
    counts: Option<CountsChange>,
}

impl Inherited {
    /// Removes from `annotations` and `counts` what `revision` can supply.
    pub(crate) fn take(
        revision: &Revision,
        annotations: &mut Labels,
        counts: &mut Arc<Counts>,
    ) -> Self {
        let shared = &revision.template.metadata.annotations;
        let removed_annotations =
            shared.keys().filter(|key| !annotations.contains_key(key)).cloned().collect();
        annotations.retain(|key, value| shared.get(key) != Some(value));
        // A change cannot express everything, such as a new order of a list's values.
        let change = Some(CountsChange::between(revision.initial_counts(), counts))
            .filter(|change| counts_after(revision, change) == *counts);
        if change.is_some() {
            *counts = Arc::default();
        }
        Self { removed_annotations, counts: change }
    }

    pub(crate) fn put_back(
        &self,
        revision: &Revision,
        annotations: &mut Labels,
        counts: &mut Arc<Counts>,
    ) {
        let mut whole = revision.template.metadata.annotations.clone();
        let removed = HashSet::<_>::from_iter(&self.removed_annotations);
        whole.retain(|key, _| !removed.contains(key));
        whole.merge(annotations);
        *annotations = whole;
        if let Some(change) = &self.counts {
            *counts = counts_after(revision, change);
        }
    }
}

#[derive(Serialize)]
struct Shortened {
    #[serde(flatten)]
    server: Server,
    inherited: Inherited,
}

/// The server's revision, if that has anything worth leaving out.
pub fn revision_to_share<'a>(objects: &'a Objects, server: &Server) -> Option<&'a Arc<Revision>> {
    let (fleet, number) = server.revision()?;
    let revision = objects.fleets.get(&fleet)?.revision(number)?;
    let has_values = revision.template.spec.lists.values().any(|list| !list.values.is_empty());
    (has_values || !revision.template.metadata.annotations.is_empty()).then_some(revision)
}

fn counts_after(revision: &Revision, change: &CountsChange) -> Arc<Counts> {
    let mut counts = revision.initial_counts().clone();
    if !change.is_empty() {
        Arc::make_mut(&mut counts).apply(change);
    }
    counts
}

/// `objects` holds the server's fleet.
pub fn encode(objects: &Objects, server: &Server, format_level: u16) -> serde_json::Result<String> {
    let Some(revision) = revision_to_share(objects, server).filter(|_| format_level >= LEVEL)
    else {
        return serde_json::to_string(server);
    };
    let mut server = server.clone();
    let inherited = Inherited::take(revision, &mut server.metadata.annotations, &mut server.counts);
    serde_json::to_string(&Shortened { server, inherited })
}

/// `objects` holds the server's fleet.
pub fn decode(objects: &Objects, text: &str) -> serde_json::Result<Server> {
    #[derive(Deserialize)]
    struct Stored {
        inherited: Option<Inherited>,
    }
    let mut server: Server = serde_json::from_str(text)?;
    if server.fleet.is_some() && objects.template_of(&server).is_none() {
        return Err(Error::custom(format_args!("the revision of {} is missing", server.name)));
    }
    let Some(revision) = revision_to_share(objects, &server) else { return Ok(server) };
    if let Some(inherited) = serde_json::from_str::<Stored>(text)?.inherited {
        inherited.put_back(revision, &mut server.metadata.annotations, &mut server.counts);
    }
    Ok(server)
}
