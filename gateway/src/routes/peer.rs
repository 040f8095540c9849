//! The routes by which cells talk to each other. They are not part of the API, so the OpenAPI description lacks them.

use std::time::Duration;

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    web::{self, Data, Payload, ServiceConfig},
};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use stadion_client::{Endpoint, send};
use stadion_engine::{
    cell::{CellCommand, check_invitation},
    decision::{Precondition, Refusal},
};
use stadion_eventlog::Submission;
use stadion_model::{
    access::{Action, Actor},
    event::FORMAT_LEVEL,
    input::Invalid,
    name::{Name, Namespace},
};
use stadion_protocol::rest::ProblemKind;
use tokio::time::timeout;

use super::apply;
use crate::{
    App,
    allocate::{forecast_for_cell, serve_forward},
    auth::{Caller, bearer},
    body,
    cell_identity::FromCell,
    error::{ApiError, Reply, unauthenticated},
    peers::{
        ALLOCATIONS_PATH, APPLY_PATH, ApplyRequest, FORECASTS_PATH, JOIN_PATH, JoinAnswer,
        JoinRequest, MAX_PEER_BYTES, PING_PATH, SERVERS_PATH, SYNC_PATH, SyncMessage, heartbeat,
        take_report, with_causes,
    },
    signing::InvitationClaims,
};

/// Shorter than a ping's own limit, so that the other cell learns that the database is the cause.
const DATABASE_PROBE_LIMIT: Duration = Duration::from_millis(1500);
const PRIMARY_PROBE_LIMIT: Duration = Duration::from_secs(5);

pub(crate) fn configure(config: &mut ServiceConfig) {
    config
        .route(ALLOCATIONS_PATH, web::post().to(allocate))
        .route(PING_PATH, web::post().to(ping))
        .route(SYNC_PATH, web::post().to(synchronize))
        .route(FORECASTS_PATH, web::post().to(forecast))
        .route(SERVERS_PATH, web::post().to(find_servers))
        .route(APPLY_PATH, web::post().to(apply))
        .route(JOIN_PATH, web::post().to(join));
}

async fn read<T: DeserializeOwned>(request: &HttpRequest, payload: Payload) -> Result<T, ApiError> {
    let bytes = body::bytes(request, payload, MAX_PEER_BYTES).await?;
    Ok(serde_json::from_slice(&bytes).map_err(|error| Invalid::field("body", error))?)
}

/// `dispatch` has checked its credential.
fn sender(request: &HttpRequest) -> Result<Name, ApiError> {
    let sender = request.extensions().get::<FromCell>().map(|sender| sender.cell.clone());
    sender.ok_or_else(|| unauthenticated("this needs the credential of a cell"))
}

/// A cell whose database is away can do nothing for the others, so it counts as unreachable.
async fn ping(app: Data<App>, request: HttpRequest, payload: Payload) -> Reply {
    let (cell, history) = (sender(&request)?, app.log.history());
    app.peers.get(&cell)?.hear(read(&request, payload).await?);
    let has_database = app.log.is_healthy()
        && matches!(timeout(DATABASE_PROBE_LIMIT, history.head()).await, Ok(Ok(_)));
    if !has_database {
        return Err(ApiError::new(ProblemKind::Unavailable, "it cannot use its database"));
    }
    Ok(HttpResponse::Ok().json(heartbeat(&app.log, &cell)))
}

async fn synchronize(app: Data<App>, request: HttpRequest, payload: Payload) -> Reply {
    let cell = sender(&request)?;
    let SyncMessage { has, report } = read(&request, payload).await?;
    if let Some(report) = report.filter(|report| report.cell == cell) {
        take_report(&app.log, report).await?;
    }
    Ok(HttpResponse::Ok().json(app.log.read(|state| SyncMessage::new(state, &cell, has))))
}

async fn allocate(caller: Caller, request: HttpRequest, payload: Payload) -> Reply {
    let message = read(&request, payload).await?;
    body::release_budget(&request);
    Ok(HttpResponse::Ok().json(serve_forward(&caller, message).await?))
}

async fn forecast(caller: Caller, request: HttpRequest, payload: Payload) -> Reply {
    Ok(HttpResponse::Ok().json(forecast_for_cell(&caller, read(&request, payload).await?).await?))
}

/// Says of each name whether this cell has such a game server.
async fn find_servers(app: Data<App>, request: HttpRequest, payload: Payload) -> Reply {
    sender(&request)?;
    let names: Vec<(Namespace, Name)> = read(&request, payload).await?;
    app.log.reach(app.log.history().head().await?).await;
    let state = app.log.state();
    let has =
        names.iter().map(|(namespace, name)| !state.servers_named(namespace, name).is_empty());
    Ok(HttpResponse::Ok().json(Vec::from_iter(has)))
}

async fn apply(caller: Caller, request: HttpRequest, payload: Payload) -> Reply {
    caller.may(Action::Operate)?;
    let ApplyRequest { manifests, dry_run } = read(&request, payload).await?;
    Ok(HttpResponse::Ok()
        .json(apply::submit(&caller, manifests, Precondition::None, dry_run).await?))
}

async fn join(app: Data<App>, request: HttpRequest, payload: Payload) -> Reply {
    let claims = app.key.verify_from_cell::<InvitationClaims>(bearer(&request)?);
    let claims = claims.ok_or_else(|| {
        unauthenticated("it has another signing key, and every cell needs the same one")
    })?;
    let JoinRequest { invitation, primary, membership } = read(&request, payload).await?;
    if claims.invited != invitation.name || claims.exp < Timestamp::now().as_second() {
        return Err(unauthenticated("the invitation has expired: check both cells' clocks"));
    }
    // The signing key alone must not be enough to take over an installation.
    let installation = app.log.read(|state| Some(state.cells()?.membership.installation));
    let is_member = installation.is_some() && installation == invitation.installation;
    if !is_member && app.join_as.as_ref() != Some(&invitation.name) {
        let name = &invitation.name;
        let detail =
            format!("its gateways must run with --join-as {name} (central.joinAs in the chart)");
        return Err(Refusal::Forbidden(detail).into());
    }
    let present_uid = app.log.read(|state| check_invitation(state, &invitation))?;
    match membership {
        Some(membership) => {
            let actor = Actor { token: None, ..membership.changed_by.clone() };
            app.log
                .submit(Submission::new(actor, CellCommand::JoinCells(invitation, membership)))
                .await?;
        }
        None if app.log.format_level() < FORMAT_LEVEL => {
            return Err(Refusal::UpgradeInProgress.into());
        }
        None => {
            let probe = async {
                let client = Endpoint { url: primary.url.clone(), ca: primary.ca }
                    .http(PRIMARY_PROBE_LIMIT)?;
                send(client.get([primary.url.trim_end_matches('/'), "/healthz"].concat())).await
            };
            probe.await.map_err(|error| {
                Refusal::Conflict(format!(
                    "it cannot reach the primary at {}: {}",
                    primary.url,
                    with_causes(&error)
                ))
            })?;
        }
    }
    Ok(HttpResponse::Ok().json(JoinAnswer { present_uid }))
}
