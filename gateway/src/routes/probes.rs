//! Status, metrics and the health probes. Only the probes need no token.

use actix_web::{HttpResponse, get, web::Data};
use jiff::Timestamp;
use stadion_model::access::{Action, Token};
use stadion_protocol::rest::{MAX_PAGE, ProblemKind, SystemStatus};

use crate::{
    App,
    auth::Caller,
    error::{ApiError, Reply},
    expiry,
    input::{Nothing, Params},
    metrics::{HealthMetrics, scrape},
    peers::head_cursor,
};

/// The version, the projector's lag, and what is about to expire
///
/// It does not wait for the projector.
#[utoipa::path(
    tag = "Probes",
    responses((status = 200, description = "The installation's status", body = SystemStatus))
)]
#[get("/v1/status")]
pub(super) async fn get_status(caller: Caller, _: Params<Nothing>) -> Reply {
    caller.may(Action::Audit)?;
    let history = caller.app.log.history();
    let (projected_position, projector_lag_seconds) =
        HealthMetrics::projector(&caller.app.log).await?;
    let (state, now) = (caller.app.log.state(), Timestamp::now());
    let is_visible = |token: &Token| {
        caller.actor.token == Some(token.id)
            || (caller.role.may(Action::Administer) && caller.scope.includes(&token.namespaces))
    };
    let expiring = state
        .objects()
        .tokens
        .values()
        .filter(|token| token.is_near_expiry(now) && is_visible(token));
    let position = history.head().await?;
    Ok(HttpResponse::Ok().json(SystemStatus {
        format_level: caller.app.log.format_level(),
        certificates: expiry::certificates(&caller.app).await,
        expiring_tokens: expiring.take(MAX_PAGE).map(|token| Token::clone(token).into()).collect(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        position,
        cursor: head_cursor(&caller.app.peers, position),
        projected_position,
        projector_lag_seconds,
        archived_position: history.horizon().await?,
    }))
}

/// Liveness
///
/// It does not depend on the database.
#[utoipa::path(tag = "Probes", responses((status = 200, description = "The process is up", body = String)))]
#[get("/healthz")]
pub(super) async fn healthz() -> &'static str {
    "ok\n"
}

/// Readiness
#[utoipa::path(
    tag = "Probes",
    responses(
        (status = 200, description = "The gateway can reach the log", body = String),
        (status = 503, description = "The gateway cannot reach the log, or is stopping"),
    )
)]
#[get("/readyz")]
pub(super) async fn readyz(app: Data<App>) -> Reply {
    match (app.stopping.is_cancelled(), app.log.is_healthy()) {
        (false, true) => Ok(HttpResponse::Ok().content_type("text/plain").body("ok\n")),
        (false, false) => Err(ApiError::new(
            ProblemKind::Unavailable,
            "the database is unreachable, or has events that need a newer Stadion",
        )),
        (true, _) => Err(ApiError::new(ProblemKind::Unavailable, "the gateway is stopping")),
    }
}

/// Metrics
///
/// For Prometheus, under Agones's names. One gateway at a time reports on servers and fleets. Here it
/// needs a token for all namespaces; on the port of `--metrics-listen` it needs none.
#[utoipa::path(
    tag = "Probes",
    responses((status = 200, description = "Prometheus's text format", body = String))
)]
#[get("/metrics")]
pub(super) async fn metrics(caller: Caller) -> Reply {
    caller.may_everywhere(Action::Audit)?;
    scrape(caller.app.clone(), caller.role.may(Action::Administer)).await
}
