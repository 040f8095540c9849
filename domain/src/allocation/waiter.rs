//! A request that waits for a server.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{AllocationRequest, SelectableState, ServerSelector};
use crate::{
    access::Actor,
    event::{Cause, Subject},
    id::{ClusterUid, CommandId, FleetUid, GatewayId, Position, WaiterId},
    name::{Name, Namespace},
    server::Server,
    state::State,
};

pub const MAX_WAIT_SECONDS: u32 = 600;
pub const MAX_WAITERS: usize = 5000;
pub const MAX_WAITERS_PER_NAMESPACE: usize = 1000;
/// Every process holds every waiting request in memory.
pub const MAX_WAITING_BYTES: usize = 64 << 10;

/// One caller's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub seconds: u32,
    /// Where the caller is connected.
    pub gateway: GatewayId,
    pub call: CommandId,
    /// Of the request. The answer is stored under the waiter's id, as under an idempotency key.
    pub digest: Uuid,
}

/// Where a waiting request counts as demand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aim {
    pub fleet: FleetUid,
    pub location: Name,
    /// None if any of the location's will do.
    pub cluster: Option<ClusterUid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Departure {
    Served,
    TimedOut,
    CallerLeft,
    GatewayLost,
    TokenVoid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waiter {
    pub id: WaiterId,
    pub namespace: Namespace,
    pub request: Arc<AllocationRequest>,
    pub wait: Wait,
    pub aim: Option<Aim>,
    /// Where it joined the queue.
    pub place: Position,
    pub deadline: Timestamp,
    /// Its allocation is made in this name, whoever's command makes room for it.
    pub actor: Actor,
    pub cause: Cause,
}

impl Waiter {
    pub(crate) fn subject(&self, state: &State) -> Subject {
        waiter_subject(state, (&self.namespace, self.id), self.aim.as_ref())
    }

    pub(crate) fn states(&self) -> impl Iterator<Item = SelectableState> {
        self.request.selectors.iter().map(|selector| selector.game_server_state)
    }

    /// In the units of a search's budget.
    pub(crate) fn cost_of_a_test(&self) -> usize {
        let terms = |one: &ServerSelector| {
            let values = one.match_expressions.iter().map(|term| 1 + term.values.len());
            1 + one.match_labels.len()
                + one.counters.len()
                + one.lists.len()
                + values.sum::<usize>()
        };
        self.request.selectors.iter().map(terms).sum()
    }

    /// A quick test, which every server that a search would give it passes.
    pub(crate) fn might_take(&self, server: &Server, state: &State) -> bool {
        let request = &self.request;
        let cluster = || state.cluster(server.cluster_uid()?);
        request.game_server_name.as_ref().is_none_or(|name| *name == server.name)
            && request.selectors.iter().any(|selector| selector.takes(server))
            && request.placement.as_ref().is_none_or(|placement| {
                cluster().is_some_and(|cluster| placement.score(cluster).is_ok())
            })
    }
}

pub(crate) fn waiter_subject(
    state: &State,
    (namespace, id): (&Namespace, WaiterId),
    aim: Option<&Aim>,
) -> Subject {
    let fleet =
        aim.and_then(|aim| state.fleet(aim.fleet)).filter(|one| one.namespace == *namespace);
    Subject {
        namespace: Some(namespace.clone()),
        fleet: fleet.map(|fleet| fleet.reference()),
        waiter: Some(id),
        ..Subject::default()
    }
}
