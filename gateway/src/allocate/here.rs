//! Allocating from this cell's own servers.

use jiff::Timestamp;
use stadion_engine::{
    allocation::{AllocationCommand, can_provide, explain, is_briefly_disconnected},
    command::Command,
    state::State,
};
use stadion_eventlog::{IdempotencyKey, Submission};
use stadion_model::{allocation::AllocationRequest, cell::ForwardId, name::Namespace};
use stadion_protocol::rest::ProblemKind;
use tokio_util::sync::CancellationToken;

use super::{
    miss::{Attempt, Miss},
    waiting::allocate_or_wait,
};
use crate::{auth::Caller, error::ApiError};

/// Who asks for a server, and under which key.
pub(super) struct Asker<'a> {
    pub caller: &'a Caller,
    pub namespace: &'a Namespace,
    /// The caller's key, which is the same in every cell.
    pub caller_key: Option<IdempotencyKey>,
    /// The key under which this cell stores the answer.
    pub key: Option<IdempotencyKey>,
    /// Set if another cell passed the request on.
    pub forward: Option<ForwardId>,
}

impl<'a> Asker<'a> {
    pub fn new(
        caller: &'a Caller,
        namespace: &'a Namespace,
        caller_key: Option<IdempotencyKey>,
        forward: Option<ForwardId>,
    ) -> Self {
        let is_void = |key: IdempotencyKey| {
            caller.app.log.read(|state| {
                state.cells().is_some_and(|it| it.forwards.void_keys.contains_key(&key.id()))
            })
        };
        let first = caller_key.or(forward.map(IdempotencyKey::of_forward));
        let key =
            std::iter::successors(first, |key| Some(key.successor())).find(|key| !is_void(*key));
        Self { caller, namespace, caller_key, key, forward }
    }

    pub fn submission(&self, command: impl Into<Command>) -> Submission {
        let namespace = Some(self.namespace.clone());
        Submission {
            key: self.key,
            forward: self.forward,
            namespace,
            ..self.caller.submission(command)
        }
    }

    /// `interrupt` ends a wait early.
    pub async fn allocate_here(
        &self,
        request: &AllocationRequest,
        interrupt: Option<&CancellationToken>,
    ) -> Result<Attempt, ApiError> {
        let result = if request.wait_seconds > 0 {
            allocate_or_wait(self, request, interrupt).await
        } else {
            let command = AllocationCommand::Allocate {
                namespace: self.namespace.clone(),
                request: request.clone(),
            };
            self.caller.commit(self.submission(command)).await
        };
        match result {
            Err(error) if error.problem().is(ProblemKind::NoServerAvailable) => {
                Ok(Attempt::Missed(
                    self.caller.app.log.read(|state| miss(state, self.namespace, request)),
                ))
            }
            other => other.map(Attempt::Allocated),
        }
    }
}

pub(super) fn miss(state: &State, namespace: &Namespace, request: &AllocationRequest) -> Miss {
    let (cell, now) = (state.several_cells().map(|cells| cells.name.clone()), Timestamp::now());
    Miss {
        can_provide: cell.is_some() && can_provide(state, namespace, request, now),
        explanations: vec![(cell, explain(state, (namespace, request), &[]))],
        missing: Vec::new(),
        is_reconnecting: is_briefly_disconnected(state, namespace, request, now),
    }
}
