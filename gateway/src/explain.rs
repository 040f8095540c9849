//! Collects the events for `GET /v1/explain`. Each query is bounded, however long a server lived.

use stadion_engine::{decision::Target, state::State};
use stadion_eventlog::{Filter, History, LogError, ServerEventRange, game_logs};
use stadion_model::{
    access::Action,
    allocation::Allocation,
    event::{Event, Record, ServerEvent},
    id::{AllocationId, Position},
    name::{Name, Namespace, Text},
};
use stadion_projector::story::{
    ALLOCATION_EVENTS, FAILURE_EVENTS, FLEET_EVENTS, REVISION_EVENTS, SERVER_EVENTS, image_of,
    server_story, timeline_entry,
};
use stadion_protocol::rest::{ServerStory, Story};

use crate::{auth::Caller, error::ApiError, revisions::revision_in};

const MAX_ALLOCATIONS: i64 = 100;

const FIRST_STEPS: usize = 12;

const LATER_STEPS: usize = 100;

const FAILURES: usize = 3;

const REVISIONS_SEARCHED: usize = 100;

type PositionedAllocation = (Position, Allocation);

pub(crate) async fn allocations_of(
    caller: &Caller,
    keys: (Option<&Text>, Option<AllocationId>),
) -> Result<Vec<PositionedAllocation>, ApiError> {
    Ok(caller.reader().await?.allocations_of(keys, &caller.scope, MAX_ALLOCATIONS).await?)
}

fn server_namespace(allocation: &Allocation) -> &Namespace {
    allocation.game_server_namespace.as_ref().unwrap_or(&allocation.namespace)
}

/// For each allocation, the range of log positions during which it held its server.
pub(crate) async fn stretches(
    history: &History,
    allocations: &[PositionedAllocation],
) -> Result<Vec<ServerEventRange>, ApiError> {
    let mut all = Vec::new();
    for (first, allocation) in allocations {
        let (namespace, server) =
            (server_namespace(allocation).clone(), allocation.game_server_name.clone());
        let last = match allocation.ended_at {
            Some(end) => {
                // All events of a commit share a timestamp, and the same commit may allocate the server
                // again, so stop where the server became idle.
                let commit = (history.last_before(end).await?, history.last_by(end).await?);
                let idle =
                    server_filter(&namespace, &server, &["ServerBecameReady", "ServerReserved"]);
                let found = history.between((commit.0.max(*first), commit.1), &idle, 1).await?;
                found.records.first().map_or(commit.1, |record| record.position)
            }
            None => Position(i64::MAX),
        };
        all.push(ServerEventRange { namespace, server, first: *first, last });
    }
    Ok(all)
}

pub(crate) struct StoryQuery<'a> {
    caller: &'a Caller,
    history: History,
    /// The positions that are not archived: the start is exclusive and the end is inclusive.
    retained: (Position, Position),
}

impl<'a> StoryQuery<'a> {
    pub async fn open(caller: &'a Caller) -> Result<Self, ApiError> {
        let history = caller.app.log.history();
        Ok(Self { caller, retained: (history.horizon().await?, history.head().await?), history })
    }

    pub fn archived(&self) -> ApiError {
        LogError::Archived(self.retained.0).into()
    }

    async fn first(
        &self,
        after: Position,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Record>, ApiError> {
        let start = after.max(self.retained.0);
        Ok(self.history.between((start, self.retained.1.max(start)), filter, limit).await?.records)
    }

    /// Newest first.
    async fn last(
        &self,
        through: Position,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Record>, ApiError> {
        Ok(self.history.before((self.retained.0, through.next()), filter, limit).await?.records)
    }

    pub async fn of_match(
        &self,
        match_id: &Text,
        namespace: Option<&Namespace>,
    ) -> Result<Story, ApiError> {
        let (mut allocations, mut servers) =
            (allocations_of(self.caller, (Some(match_id), None)).await?, Vec::new());
        allocations.retain(|(_, allocation)| {
            namespace.is_none_or(|wanted| {
                [&allocation.namespace, server_namespace(allocation)].contains(&wanted)
            })
        });
        let is_known = !allocations.is_empty();
        for (position, allocation) in allocations {
            let server_events = server_filter(
                server_namespace(&allocation),
                &allocation.game_server_name,
                &SERVER_EVENTS,
            );
            let server_events =
                self.within_home(server_events, allocation.cluster.as_ref(), position).await?;
            let allocation_events = Filter {
                allocation: Some(allocation.id),
                types: ALLOCATION_EVENTS.to_vec(),
                ..server_events.clone()
            };
            let mut records = self.startup_events(&server_events, position).await?;
            for filter in [&server_events, &allocation_events] {
                records.extend(self.first(Position(position.0 - 1), filter, LATER_STEPS).await?);
            }
            records.retain(|record| {
                record
                    .subject
                    .server
                    .as_ref()
                    .is_some_and(|server| server.uid == allocation.game_server_uid)
            });
            // Take these fields from the allocation, since their events may have been archived.
            servers.extend(self.build_story(records, Some(allocation.id)).await?.map(|story| {
                ServerStory {
                    allocation: Some(allocation.id),
                    match_id: allocation.match_id,
                    node: story.node.or(Some(allocation.node_name).filter(|node| !node.is_empty())),
                    ..story
                }
            }));
        }
        if is_known && servers.is_empty() {
            return Err(self.archived());
        }
        Ok(Story { timeline: Vec::new(), servers, ..Story::default() })
    }

    /// The story of the most recent server with this name.
    pub async fn of_server(&self, target: &Target) -> Result<Option<ServerStory>, ApiError> {
        let types = [&SERVER_EVENTS[..], &ALLOCATION_EVENTS].concat();
        let server_events = server_filter(&target.namespace, &target.name, &types);
        let server_events =
            self.within_home(server_events, target.cluster.as_ref(), self.retained.1).await?;
        let at = self.retained.1;
        let mut records = self.last(at, &server_events, LATER_STEPS).await?;
        let latest = records.first().and_then(|record| record.subject.server.clone());
        records.extend(self.startup_events(&server_events, at).await?);
        records.retain(|record| record.subject.server == latest);
        let is_in = |name: &Name| {
            records.iter().any(|r| r.subject.cluster.as_ref().is_some_and(|c| c.name == *name))
        };
        if !target.cluster.as_ref().is_none_or(is_in) {
            return Ok(None);
        }
        self.build_story(records, None).await
    }

    /// Narrows a server's events to `cluster` if the server was created with that home, so that the events of
    /// other clusters' servers of the same name do not displace its own.
    async fn within_home(
        &self,
        server_events: Filter,
        cluster: Option<&Name>,
        through: Position,
    ) -> Result<Filter, ApiError> {
        let at_home = Filter { cluster: cluster.cloned(), ..server_events.clone() };
        let creation = Filter { types: vec!["ServerCreated"], ..at_home.clone() };
        let has_home = cluster.is_some() && !self.last(through, &creation, 1).await?.is_empty();
        Ok(if has_home { at_home } else { server_events })
    }

    pub async fn of_fleet(&self, target: &Target) -> Result<Story, ApiError> {
        let Target { namespace, name, cluster, .. } = target;
        let filter = |types: &[&'static str]| Filter {
            namespace: Some(namespace.clone()),
            fleet: Some(name.clone()),
            cluster: cluster.clone(),
            types: types.to_vec(),
            ..Filter::default()
        };
        // Separate queries, so that a busy autoscaler or a crash loop cannot crowd out other events.
        let mut failures = self.last(self.retained.1, &filter(&FAILURE_EVENTS), FAILURES).await?;
        let mut records =
            self.last(self.retained.1, &filter(&REVISION_EVENTS), FIRST_STEPS).await?;
        records.extend(self.last(self.retained.1, &filter(&FLEET_EVENTS), LATER_STEPS / 2).await?);
        if cluster.is_some() {
            // Until the fleet got its home, its events named no cluster.
            let homed = self.last(self.retained.1, &filter(&["FleetHomeChanged"]), 1).await?;
            if let Some(homed) = homed.first() {
                let types = [&REVISION_EVENTS[..], &FLEET_EVENTS].concat();
                let anywhere = Filter { cluster: None, ..filter(&types) };
                let mut earlier = self.last(homed.position, &anywhere, LATER_STEPS / 2).await?;
                earlier.retain(|r| {
                    r.subject.fleet == homed.subject.fleet && r.subject.cluster.is_none()
                });
                records.extend(earlier);
            }
            // Another cluster's fleet of this name may have had servers here.
            failures
                .retain(|failure| records.iter().any(|r| r.subject.fleet == failure.subject.fleet));
        }
        records.sort_by_key(|record| record.position);
        let mut servers = Vec::new();
        for server in failures.iter().rev().filter_map(|record| record.subject.server.as_ref()) {
            servers.extend(self.of_server(&Target::new(namespace, &server.name, None)).await?);
        }
        Ok(Story {
            timeline: records.iter().map(timeline_entry).collect(),
            servers,
            ..Story::default()
        })
    }

    /// A server's events from its creation until it first became Ready.
    async fn startup_events(
        &self,
        server_events: &Filter,
        through: Position,
    ) -> Result<Vec<Record>, ApiError> {
        let created = self
            .last(through, &Filter { types: vec!["ServerCreated"], ..server_events.clone() }, 1)
            .await?;
        let Some(created) = created.first() else { return Ok(Vec::new()) };
        let mut records =
            self.first(Position(created.position.0 - 1), server_events, FIRST_STEPS).await?;
        let ready = records.iter().position(|record| {
            matches!(record.event, Event::Server(ServerEvent::ServerBecameReady {}))
        });
        records.truncate(ready.map_or(FIRST_STEPS, |index| index + 1));
        Ok(records)
    }

    async fn build_story(
        &self,
        records: Vec<Record>,
        allocation: Option<AllocationId>,
    ) -> Result<Option<ServerStory>, ApiError> {
        let fleet_uid = records.first().and_then(|record| Some(record.subject.fleet.as_ref()?.uid));
        let Some(mut story) = server_story(records, allocation) else { return Ok(None) };
        if let (Some(number), Some(first)) = (story.revision, story.timeline.first()) {
            let (namespace, fleet) = (Some(story.namespace.clone()), story.fleet.clone());
            let filter =
                Filter { namespace, fleet, types: REVISION_EVENTS.to_vec(), ..Filter::default() };
            let revisions = self.last(first.position, &filter, REVISIONS_SEARCHED).await?;
            let found = revisions
                .iter()
                .filter(|record| record.subject.fleet.as_ref().map(|fleet| fleet.uid) == fleet_uid)
                .filter_map(revision_in)
                .find(|revision| revision.number == number)
                .cloned();
            // The event that created a revision may be archived while the revision is still in use.
            let live = |state: &State| state.fleet(fleet_uid?)?.revision(number).cloned();
            story.image = found
                .or_else(|| self.caller.app.log.read(live))
                .and_then(|revision| image_of(&revision.template));
        }
        // Attach the game's log only if the server ended within this story, not in a later match.
        let has_ended = story.timeline.iter().any(|step| {
            ["ServerBecameUnhealthy", "ServerShutDown", "ServerDeletionRequested"]
                .contains(&&*step.kind)
        });
        if has_ended && self.caller.role.may(Action::ReadEnv) {
            story.log = game_logs::read(self.caller.app.log.database(), story.uid).await?;
        }
        Ok(Some(story))
    }
}

fn server_filter(namespace: &Namespace, server: &Name, types: &[&'static str]) -> Filter {
    Filter {
        namespace: Some(namespace.clone()),
        server: Some(server.clone()),
        types: types.to_vec(),
        ..Filter::default()
    }
}
