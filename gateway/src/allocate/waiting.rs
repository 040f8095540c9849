//! Holding a caller's request open while it stands in the log's queue.
//!
//! Any process may commit its allocation, and stores the answer under its key. So every wait ends the
//! same way: a command with that key, which either replays the answer or gives up the place.

use std::time::Duration;

use actix_web::web::Data;
use stadion_domain::{
    access::Actor,
    allocation::{Allocation, AllocationRequest, Departure, Wait},
    command::{Command, Outcome},
    id::CommandId,
    name::Namespace,
    refusal::Refusal,
};
use stadion_eventlog::{IdempotencyKey, Submission, SubmitError};
use stadion_protocol::rest::ProblemKind;
use tokio::time::{Instant, sleep, sleep_until};

use crate::{App, auth::Caller, error::ApiError};

const RETRY: Duration = Duration::from_millis(250);
/// How long the log is given to hear that a wait is over.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) async fn allocate_or_wait(
    caller: &Caller,
    namespace: &Namespace,
    request: &AllocationRequest,
    own_key: Option<IdempotencyKey>,
) -> Result<Outcome, ApiError> {
    let (app, seconds) = (&caller.app, request.wait_seconds);
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let (key, call) =
        (own_key.unwrap_or_else(IdempotencyKey::random), CommandId::random(&mut rand::rng()));
    let (waiter, wait) =
        (key.waiter(), Wait { seconds, gateway: app.id, call, digest: key.digest() });
    let command = Command::AllocateOrWait {
        namespace: namespace.clone(),
        request: request.clone(),
        waiter,
        wait,
    };
    let submission = Submission { key: Some(key), ..caller.submission(command) };
    let place = Place {
        app: app.clone(),
        actor: caller.actor.clone(),
        key,
        call,
        can_retry: own_key.is_some(),
    };
    let mut unattended = Unattended(Some(place.clone()));

    let mut result = app.log.submit(submission).await;
    let mut was_cut_short = false;
    if result == Ok(Outcome::Waiting) {
        let because = tokio::select! {
            () = place.is_gone() => Departure::Served,
            () = sleep_until(deadline) => Departure::TimedOut,
            () = app.stopping.cancelled() => Departure::GatewayLost,
        };
        was_cut_short = Instant::now() + RETRY < deadline;
        result = place.leave(because).await;
    }
    // After any other answer, the request is neither in the queue nor holding a server unawares.
    if result != Err(SubmitError::Unavailable) {
        unattended.0 = None;
    }
    match result? {
        Outcome::Done if was_cut_short => {
            let detail = "the wait was cut short, and nothing was allocated; try again";
            Err(ApiError::new(ProblemKind::Unavailable, detail))
        }
        Outcome::Done => Err(Refusal::NoServer(namespace.clone()).into()),
        given => Ok(given),
    }
}

#[derive(Clone)]
struct Place {
    app: Data<App>,
    actor: Actor,
    key: IdempotencyKey,
    call: CommandId,
    /// Whether the caller chose the key, and so can ask again for what it was given.
    can_retry: bool,
}

impl Place {
    async fn is_gone(&self) {
        let waiter = self.key.waiter();
        let mut bell = self.app.switchboard.waiters.listen(waiter);
        while self.app.log.read(|state| state.waiter(waiter).is_some()) {
            let _ = bell.changed().await;
        }
    }

    async fn leave(&self, because: Departure) -> Result<Outcome, SubmitError> {
        self.insist(
            Command::StopWaiting(vec![(self.key.waiter(), self.call)], because),
            Some(self.key),
        )
        .await
    }

    async fn abandon(self) {
        let outcome = self.leave(Departure::CallerLeft).await;
        let unheard = outcome.iter().flat_map(Outcome::allocations).filter(|_| !self.can_retry);
        for &Allocation { id: allocation, game_server_uid: server, .. } in unheard {
            let _ = self.insist(Command::Release { allocation, server }, None).await;
        }
    }

    /// By the internal queue, since a flood of new requests must not keep an answer from its caller.
    async fn insist(
        &self,
        command: Command,
        key: Option<IdempotencyKey>,
    ) -> Result<Outcome, SubmitError> {
        let submission = Submission { key, ..Submission::new(self.actor.clone(), command) };
        let deadline = Instant::now() + PATIENCE;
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

/// A request's future is dropped when its caller leaves.
struct Unattended(Option<Place>);

impl Drop for Unattended {
    fn drop(&mut self) {
        if let Some((place, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(place.abandon());
        }
    }
}
