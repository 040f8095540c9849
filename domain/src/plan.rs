//! What should happen next. Planning again once the commands have been decided gives nothing new,
//! save for what was beyond one step.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;

use crate::{
    cluster::{Cluster, NoCluster, candidates},
    command::{AgentSession, Command},
    fleet::{Failure, Fleet},
    id::{GatewayId, ServerUid},
    link::Link,
    name::Text,
    server::{Server, Standing},
    spec::{FleetSettings, Scheduling},
    state::State,
};

/// The most servers that one command creates or retires, so that allocations never wait long
/// behind it.
pub const STEP: usize = 200;

/// What stands in a fleet's way, when nothing can be done about it just now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Waiting {
    #[error(transparent)]
    Cluster(#[from] NoCluster),
    #[error("backing off after {} failed: {}", .0.game_server_name, .0.reason)]
    BackOff(Failure),
    #[error("servers beyond the fleet's size are in use: {0}")]
    InUse(u32),
    #[error("unused servers are out of touch, so check their nodes: {0}")]
    Silent(u32),
    #[error("pods cannot start: {0}, the last for {1}")]
    Stalled(u32, Text),
    #[error("being deleted; servers still to end: {0}")]
    Deletion(u32),
}

pub fn plan(state: &State, now: Timestamp) -> Vec<Command> {
    let due = state.failed.keys().take_while(|retry_at| **retry_at <= now);
    let failed = due.flat_map(|retry_at| state.failed.members(retry_at));
    let mut commands = Vec::from_iter(step(failed).map(Command::RetireServers));
    for fleet in state.objects().fleets.values() {
        commands.extend(step(unwanted(state, fleet).into_iter()).map(Command::RetireServers));
        commands.extend(can_grow(state, fleet, now).then_some(Command::GrowFleet(fleet.uid)));
        commands.extend(fleet.is_spent().then_some(Command::RemoveFleet(fleet.uid)));
    }
    let placeable = state.unplaced.iter().copied().filter(|uid| can_place(state, *uid).is_some());
    commands.extend(step(placeable).map(Command::PlaceServers));
    let expired = state.objects().tokens.values().any(|token| token.expires_at <= now);
    commands.extend(expired.then_some(Command::ExpireTokens));
    commands
}

/// What a fleet is waiting for. This needs only the fleet and the clusters, so that it can be
/// answered from the read models too.
pub fn waiting<'a>(fleet: &Fleet, clusters: impl Iterator<Item = &'a Cluster>) -> Option<Waiting> {
    if fleet.deleted_at.is_some() {
        return Some(Waiting::Deletion(fleet.tally().all()));
    }
    if fleet.surplus() > 0 {
        return Some(Waiting::InUse(fleet.surplus()));
    }
    // Even a full fleet is of no use while its agent is away.
    let no_cluster = has_somewhere_to_run(fleet, clusters).err().filter(|_| fleet.target() > 0);
    let backs_off = fleet.vacancies() > 0 && !fleet.retries.is_empty();
    let stalled = fleet
        .last_stall
        .clone()
        .filter(|_| fleet.tally().stalled > 0)
        .map(|reason| Waiting::Stalled(fleet.tally().stalled, reason));
    let silent = Some(fleet.tally().silent).filter(|count| *count > 0).map(Waiting::Silent);
    no_cluster.map(Waiting::from).or(silent).or(stalled).or(fleet
        .last_failure
        .clone()
        .filter(|_| backs_off)
        .map(Waiting::BackOff))
}

/// Nothing is known of those who are connected to a gateway whose lease has run out.
pub fn lapsed_links(state: &State, leased: &BTreeSet<GatewayId>) -> impl Iterator<Item = Command> {
    let agents = state.clusters().filter_map(|cluster| match cluster.agent {
        Link::Up { gateway, generation } if !leased.contains(&gateway) => {
            Some(Command::LoseAgent(AgentSession { cluster: cluster.uid, generation }))
        }
        _ => None,
    });
    let lapsed = state.by_gateway.keys().filter(|gateway| !leased.contains(gateway));
    let sidecars = lapsed.flat_map(|gateway| state.by_gateway.members(gateway));
    let mut links =
        sidecars.filter_map(|uid| Some((uid, state.server(uid)?.sidecar.generation()?)));
    agents.chain(std::iter::from_fn(move || step(&mut links).map(Command::LoseSidecars)))
}

pub(crate) fn can_grow(state: &State, fleet: &Fleet, now: Timestamp) -> bool {
    fleet.openings(now) > 0 && has_somewhere_to_run(fleet, state.clusters()).is_ok()
}

fn has_somewhere_to_run<'a>(
    fleet: &Fleet,
    clusters: impl Iterator<Item = &'a Cluster>,
) -> Result<(), NoCluster> {
    let template = &fleet.current.template;
    match template.dev_address() {
        Some(_) => Ok(()),
        None => candidates(clusters, &fleet.namespace, &template.spec).map(drop),
    }
}

fn can_place(state: &State, uid: ServerUid) -> Option<()> {
    let server = state.server(uid)?;
    let spec = &state.objects().template_of(server)?.spec;
    candidates(state.clusters(), &server.namespace, spec).ok().map(drop)
}

fn step<T>(servers: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(servers.take(STEP).collect::<Vec<_>>()).filter(|servers| !servers.is_empty())
}

/// The servers that a fleet should be rid of, first to go first.
fn unwanted(state: &State, fleet: &Fleet) -> Vec<ServerUid> {
    let tally = fleet.tally();
    if fleet.deleted_at.is_some() && (tally.failed > 0 || (fleet.forced && tally.live() > 0)) {
        let goes = |uid: &ServerUid| {
            state
                .server(*uid)
                .is_some_and(|s| s.standing() == Standing::Failed || (fleet.forced && s.is_live()))
        };
        return state.by_fleet.members(&fleet.uid).filter(goes).take(STEP).collect();
    }
    let spare = |revision: u32| state.spare.members(&(fleet.uid, revision));
    let mut unwanted: Vec<_> =
        fleet.earlier.iter().flat_map(|old| spare(old.number)).take(STEP).collect();
    let surplus = (fleet.surplus() as usize).min(STEP).saturating_sub(unwanted.len());
    if surplus > 0 {
        let servers = spare(fleet.current.number).filter_map(|uid| state.server(uid)).collect();
        unwanted.extend(first_to_go(state, servers, &fleet.settings, surplus));
    }
    unwanted
}

/// Agones's order. Packed empties the emptiest nodes, and goes by the fleet's priorities within one.
/// Distributed goes by the priorities, and then takes the oldest servers.
fn first_to_go(
    state: &State,
    mut servers: Vec<&Arc<Server>>,
    settings: &FleetSettings,
    count: usize,
) -> Vec<ServerUid> {
    let precedence = |server: &Server| server.counts.precedence(&settings.priorities);
    match settings.scheduling {
        Scheduling::Packed => servers.sort_by_cached_key(|&server| {
            let node = server.site.as_ref().map(|site| &site.node_name);
            let is_ready = server.standing() == Standing::Ready;
            (state.occupancy(server), node, is_ready, precedence(server), &server.name)
        }),
        Scheduling::Distributed => servers
            .sort_by_cached_key(|&server| (precedence(server), server.created_at, &server.name)),
    }
    servers.iter().take(count).map(|server| server.uid).collect()
}
