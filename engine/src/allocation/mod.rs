//! Allocating servers: the search, the queue of waiting requests, and the explanation of a refusal.

mod allocate;
mod cluster_order;
mod disconnection;
mod explain;
mod fit;
mod forecast;
mod matching_counts;
mod policies;
mod pool_selector;
mod queue;
mod references;
mod search;
mod sources;

use serde::{Deserialize, Serialize};
use stadion_model::{
    allocation::{AllocationRequest, DequeueReason, Wait},
    id::{AllocationId, CommandId, ServerUid, WaiterId},
    name::Namespace,
};

use self::{
    allocate::allocate,
    policies::delete_policy,
    queue::{allocate_or_wait, review_waiters, stop_waiting},
};
pub use self::{
    allocate::allocation_from,
    cluster_order::{ClusterCandidate, ClusterOrder},
    disconnection::is_briefly_disconnected,
    explain::explain,
    forecast::can_provide,
    search::SEARCH_BUDGET,
    search::search,
};
pub(crate) use self::{
    allocate::release,
    policies::{PolicyOrder, apply_policy, draw_policy_order},
    queue::{dequeue, serve_waiters},
};
use crate::decision::{DecisionResult, Draft, Target};

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
pub enum AllocationCommand {
    Allocate {
        namespace: Namespace,
        request: AllocationRequest,
    },
    /// Like `Allocate`, but queues the request if no server matches.
    AllocateOrWait {
        namespace: Namespace,
        request: AllocationRequest,
        waiter: WaiterId,
        wait: Wait,
    },
    /// Each waiter comes with the `call` of its [`Wait`], since a retry may have taken over its queue entry.
    StopWaiting(Vec<(WaiterId, CommandId)>, DequeueReason),
    /// `server` is the server that the allocation received.
    Release {
        allocation: AllocationId,
        server: ServerUid,
    },
    ReviewWaiters(Vec<WaiterId>),
    DeletePolicy(Target),
}

impl AllocationCommand {
    pub(crate) fn decide(&self, draft: &mut Draft) -> DecisionResult {
        match self {
            Self::Allocate { namespace, request } => allocate(draft, namespace, request),
            Self::AllocateOrWait { namespace, request, waiter, wait } => {
                allocate_or_wait(draft, (namespace, request), *waiter, *wait)
            }
            Self::StopWaiting(calls, because) => stop_waiting(draft, calls, *because),
            Self::Release { allocation, server } => release(draft, *allocation, *server),
            Self::ReviewWaiters(waiters) => review_waiters(draft, waiters),
            Self::DeletePolicy(policy) => delete_policy(draft, policy),
        }
    }
}
