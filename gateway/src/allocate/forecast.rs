//! Dry runs: which servers a request would get now, and why.

use serde::{Deserialize, Serialize};
use stadion_engine::{
    allocation::{AllocationCommand, explain},
    cell::{Purpose, Step, policy_cell},
    decision::Refusal,
};
use stadion_model::{
    access::Action,
    allocation::{Allocation, AllocationRequest},
    name::{Name, Namespace},
};
use stadion_protocol::rest::Forecast;

use super::{
    across_cells::{Route, request_for},
    here::miss,
    miss::Miss,
};
use crate::{auth::Caller, error::ApiError, peers::FORECASTS_PATH};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ForecastRequest {
    namespace: Namespace,
    request: AllocationRequest,
    /// Whether the receiver goes through all the cells, or looks only at its own servers.
    is_for_all_cells: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct DryRun {
    pub(super) servers: Vec<Allocation>,
    /// It also explains why these servers would be chosen.
    pub(super) miss: Miss,
}

pub(crate) async fn forecast(
    caller: &Caller,
    namespace: &Namespace,
    request: AllocationRequest,
) -> Result<Forecast, ApiError> {
    let request = request.with_home(caller.home.clone());
    let leader = caller.app.log.read(|state| {
        policy_cell(state, &request)
            .filter(|cell| state.cells().is_some_and(|cells| cells.name != **cell))
            .cloned()
    });
    let DryRun { servers, miss } = match leader {
        Some(cell) => {
            ask(
                caller,
                &cell,
                ForecastRequest { namespace: namespace.clone(), request, is_for_all_cells: true },
            )
            .await?
        }
        None => forecast_all(caller, (namespace, &request)).await?,
    };
    Ok(Forecast {
        missing_cells: miss.missing_cells(),
        ..Forecast::new(&servers, miss.explanation()?)
    })
}

pub(crate) async fn forecast_for_cell(
    caller: &Caller,
    message: ForecastRequest,
) -> Result<DryRun, ApiError> {
    caller.may_in(Action::Allocate, &message.namespace)?;
    let request = (&message.namespace, &message.request);
    if message.is_for_all_cells {
        forecast_all(caller, request).await
    } else {
        forecast_here(caller, request).await
    }
}

async fn forecast_all(
    caller: &Caller,
    request: (&Namespace, &AllocationRequest),
) -> Result<DryRun, ApiError> {
    let (route, mut all) = (
        caller.app.log.read(|state| Route::new(state, request, None, Purpose::FindServers)),
        DryRun::default(),
    );
    for step in &route.steps {
        let DryRun { servers, miss } = forecast_step(caller, &route, step, request).await?;
        all.miss.add(miss);
        if !servers.is_empty() {
            return Ok(DryRun { servers, ..all });
        }
    }
    Ok(all)
}

pub(super) async fn forecast_step(
    caller: &Caller,
    route: &Route,
    step: &Step,
    (namespace, request): (&Namespace, &AllocationRequest),
) -> Result<DryRun, ApiError> {
    let request = request_for(step, request, 0);
    if step.cell == route.own {
        return forecast_here(caller, (namespace, &request)).await;
    }
    ask(
        caller,
        &step.cell,
        ForecastRequest { namespace: namespace.clone(), request, is_for_all_cells: false },
    )
    .await
}

async fn ask(caller: &Caller, cell: &Name, message: ForecastRequest) -> Result<DryRun, ApiError> {
    let answer = caller.app.peers.get(cell)?.call(FORECASTS_PATH, Some(caller), &message).await;
    answer.unwrap_or_else(|unanswered| Ok(DryRun { servers: Vec::new(), miss: unanswered.into() }))
}

async fn forecast_here(
    caller: &Caller,
    (namespace, request): (&Namespace, &AllocationRequest),
) -> Result<DryRun, ApiError> {
    let state = caller.latest_state().await?;
    let command =
        AllocationCommand::Allocate { namespace: namespace.clone(), request: request.clone() };
    let servers = match caller.dry_run(&state, &command.into()) {
        Err(Refusal::NoServer(_)) => {
            return Ok(DryRun { servers: Vec::new(), miss: miss(&state, namespace, request) });
        }
        other => other?.allocations().to_vec(),
    };
    let cell = state.several_cells().map(|cells| cells.name.clone());
    let explanations = vec![(cell, explain(&state, (namespace, request), &servers))];
    Ok(DryRun { servers, miss: Miss { explanations, ..Miss::default() } })
}
