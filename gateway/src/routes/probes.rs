//! Probes, which need no token.

use actix_web::{HttpResponse, get, web::Data};
use stadion_protocol::rest::ProblemKind;

use crate::{
    App,
    error::{ApiError, Reply},
};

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
        (status = 200, description = "It can reach the log", body = String),
        (status = 503, description = "It cannot, or it is stopping"),
    )
)]
#[get("/readyz")]
pub(super) async fn readyz(app: Data<App>) -> Reply {
    match (app.stopping.is_cancelled(), app.log.is_healthy()) {
        (false, true) => Ok(HttpResponse::Ok().content_type("text/plain").body("ok\n")),
        (false, false) => Err(ApiError::new(ProblemKind::Unavailable, "the database is away")),
        (true, _) => Err(ApiError::new(ProblemKind::Unavailable, "the gateway is stopping")),
    }
}
