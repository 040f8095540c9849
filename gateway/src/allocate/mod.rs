//! The allocation path that the REST API, the Agones allocator and the kubectl bridge share.

mod across_cells;
mod forecast;
mod forward;
mod here;
mod miss;
mod waiting;

use std::time::Instant;

use stadion_eventlog::IdempotencyKey;
use stadion_model::{allocation::AllocationRequest, name::Namespace, outcome::Outcome};

pub(crate) use self::{
    forecast::{forecast, forecast_for_cell},
    forward::serve_forward,
};
use self::{here::Asker, miss::Attempt};
use crate::{auth::Caller, error::ApiError};

/// The caller's right to allocate in the namespace must have been checked.
pub(crate) async fn allocate(
    caller: &Caller,
    namespace: &Namespace,
    request: AllocationRequest,
    key: Option<&str>,
) -> Result<Outcome, ApiError> {
    let (request, started) = (&request.with_home(caller.home.clone()), Instant::now());
    let key = key.map(|key| IdempotencyKey::new(&caller.actor.name, namespace, key, request));
    let asker = Asker::new(caller, namespace, key.transpose()?, None);
    let attempt = match caller.app.log.read(|state| state.several_cells().is_some()) {
        true => Box::pin(asker.allocate_across_cells(request)).await,
        false => asker.allocate_here(request, None).await,
    };
    let result = attempt.and_then(|attempt| match attempt {
        Attempt::Allocated(outcome) => Ok(outcome),
        Attempt::Missed(miss) => Err(miss.into_error(caller, namespace, request)),
    });
    caller.app.metrics.record_allocation(request, &result, started.elapsed());
    result
}
