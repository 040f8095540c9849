//! Keeps an allocation request open while it waits in the log's queue for a server.
//!
//! Any process may commit the allocation, and stores the result under the request's idempotency key. So every
//! wait ends with a command under that key, which either replays the result or leaves the queue.

use std::time::Duration;

use actix_web::web::Data;
use futures::future::OptionFuture;
use stadion_engine::{allocation::AllocationCommand, command::Command, decision::Refusal};
use stadion_eventlog::{IdempotencyKey, Submission, SubmitError};
use stadion_model::{
    access::Actor,
    allocation::{Allocation, AllocationRequest, DequeueReason, Wait},
    cell::ForwardId,
    id::CommandId,
    name::Namespace,
    outcome::Outcome,
};
use stadion_protocol::rest::ProblemKind;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::here::Asker;
use crate::{App, error::ApiError};

const RETRY: Duration = Duration::from_millis(250);

/// How long to keep retrying the command that ends a wait.
const RETRY_LIMIT: Duration = Duration::from_secs(5);

pub(super) async fn allocate_or_wait(
    asker: &Asker<'_>,
    request: &AllocationRequest,
    interrupt: Option<&CancellationToken>,
) -> Result<Outcome, ApiError> {
    let &Asker { caller, namespace, key: caller_key, forward, .. } = asker;
    let (app, seconds) = (&caller.app, request.wait_seconds);
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let (key, call) =
        (caller_key.unwrap_or_else(IdempotencyKey::random), CommandId::random(&mut rand::rng()));
    let (waiter, wait) =
        (key.waiter(), Wait { seconds, gateway: app.id, call, digest: key.digest() });
    let command = AllocationCommand::AllocateOrWait {
        namespace: namespace.clone(),
        request: request.clone(),
        waiter,
        wait,
    };
    let submission = Submission { key: Some(key), ..asker.submission(command) };
    let entry = QueueEntry {
        app: app.clone(),
        actor: caller.actor.clone(),
        namespace: namespace.clone(),
        key,
        call,
        forward,
        can_retry: caller_key.is_some(),
    };
    let mut guard = AbandonOnDrop(Some(entry.clone()));

    let mut result = app.log.submit(submission).await;
    let mut was_cut_short = false;
    if result == Ok(Outcome::Waiting) {
        let reason = tokio::select! {
            () = entry.dequeued() => DequeueReason::Served,
            () = sleep_until(deadline) => DequeueReason::TimedOut,
            Some(()) = OptionFuture::from(interrupt.map(CancellationToken::cancelled)) => DequeueReason::CallerLeft,
            () = app.stopping.cancelled() => DequeueReason::GatewayLost,
        };
        was_cut_short = reason != DequeueReason::CallerLeft && Instant::now() + RETRY < deadline;
        result = entry.leave(reason).await;
    }
    // After any other result, the request is not queued and holds no server that the caller is unaware of.
    if result != Err(SubmitError::Unavailable) {
        guard.0 = None;
    }
    match result? {
        Outcome::Done if was_cut_short => {
            let detail = "the wait was cut short, and nothing was allocated; try again";
            Err(ApiError::new(ProblemKind::Unavailable, detail))
        }
        Outcome::Done => Err(Refusal::NoServer(namespace.clone()).into()),
        outcome => Ok(outcome),
    }
}

#[derive(Clone)]
struct QueueEntry {
    app: Data<App>,
    actor: Actor,
    namespace: Namespace,
    key: IdempotencyKey,
    call: CommandId,
    forward: Option<ForwardId>,
    /// Whether the caller chose the key, and so can retry to learn which server it was allocated.
    can_retry: bool,
}

impl QueueEntry {
    async fn dequeued(&self) {
        let waiter = self.key.waiter();
        let mut changes = self.app.connections.waiters.listen(waiter);
        while self.app.log.read(|state| state.waiter(waiter).is_some()) {
            let _ = changes.changed().await;
        }
    }

    async fn leave(&self, reason: DequeueReason) -> Result<Outcome, SubmitError> {
        self.submit_with_retry(
            AllocationCommand::StopWaiting(vec![(self.key.waiter(), self.call)], reason),
            Some(self.key),
        )
        .await
    }

    async fn abandon(self) {
        let outcome = self.leave(DequeueReason::CallerLeft).await;
        let undelivered = outcome.iter().flat_map(Outcome::allocations).filter(|_| !self.can_retry);
        for &Allocation { id: allocation, game_server_uid: server, .. } in undelivered {
            let _ = self
                .submit_with_retry(AllocationCommand::Release { allocation, server }, None)
                .await;
        }
    }

    /// Uses the internal queue, so that a flood of new requests cannot keep a result from its caller.
    async fn submit_with_retry(
        &self,
        command: impl Into<Command>,
        key: Option<IdempotencyKey>,
    ) -> Result<Outcome, SubmitError> {
        let namespace = Some(self.namespace.clone());
        let submission = Submission {
            key,
            namespace,
            forward: key.and(self.forward),
            ..Submission::new(self.actor.clone(), command)
        };
        let deadline = Instant::now() + RETRY_LIMIT;
        loop {
            match self.app.log.submit_internal(submission.clone()).await {
                Err(SubmitError::Overloaded | SubmitError::Unavailable)
                    if Instant::now() < deadline =>
                {
                    sleep(RETRY).await;
                }
                Err(SubmitError::Overloaded) => return Err(SubmitError::Unavailable),
                other => return other,
            }
        }
    }
}

/// Abandons the wait on drop, which is how a handler learns that its caller has disconnected.
struct AbandonOnDrop(Option<QueueEntry>);

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        if let Some((entry, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(entry.abandon());
        }
    }
}
