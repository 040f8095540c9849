//! An allocation, by whichever protocol it was asked for.

use std::time::Instant;

use stadion_domain::{
    allocation::{Allocation, AllocationRequest},
    command::{Command, Outcome},
    name::Namespace,
};
use stadion_eventlog::{IdempotencyKey, Submission};

use crate::{auth::Caller, error::ApiError};

/// The caller's right to allocate in the namespace must have been checked.
pub(crate) async fn allocate(
    caller: &Caller,
    namespace: Namespace,
    request: AllocationRequest,
    key: Option<&str>,
) -> Result<Allocation, ApiError> {
    let (started, scheduling) = (Instant::now(), request.scheduling);
    let key = key.map(|key| IdempotencyKey::new(&caller.actor.name, &namespace, key, &request));
    let submission = caller.submission(Command::Allocate { namespace, request });
    let result =
        match caller.app.log.submit(Submission { key: key.transpose()?, ..submission }).await {
            Ok(Outcome::Allocated(allocation)) => Ok(*allocation),
            Ok(other) => Err(ApiError::internal(other)),
            Err(error) => Err(error.into()),
        };
    caller.app.metrics.note_allocation(scheduling, &result, started.elapsed());
    result
}
