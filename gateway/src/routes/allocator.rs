//! Agones's REST allocator, on the gateway's own port.

use actix_web::{
    HttpRequest, HttpResponse,
    http::{StatusCode, header::HeaderName},
    post,
    web::Payload,
};
use stadion_protocol::{
    allocator::AllocationResponse,
    proto_json::{self, Failure},
};

use crate::{
    allocator::{EXPLANATION, answer, spell},
    auth::Caller,
    error::ApiError,
    input::{self, MAX_JSON_BYTES},
};

/// Allocate as from Agones's allocator
///
/// For matchmakers that were written for Agones. The request, the answer and the errors are those of
/// its `AllocationService`, in protobuf's JSON.
#[utoipa::path(
    tag = "Allocations",
    security(("token" = [])),
    request_body(content = Object, example = json!({
        "namespace": "default",
        "gameServerSelectors": [{"matchLabels": {"agones.dev/fleet": "demo"}}],
    })),
    responses(
        (status = 200, description = "An AllocationResponse", body = Object),
        (status = "default", description = "`code`, `message` and `details`. 429 if no server is available", body = Object),
    )
)]
#[post("/gameserverallocation")]
pub(super) async fn allocate_as_agones(
    caller: Result<Caller, ApiError>,
    request: HttpRequest,
    payload: Payload,
) -> HttpResponse {
    let mut explanation = None;
    let result = async {
        let caller = caller?;
        let message = proto_json::read(&input::bytes(&request, payload, MAX_JSON_BYTES).await?)?;
        answer(&caller, &request, &message, &mut explanation).await
    };
    let mut response = reply(result.await);
    if let Some(text) = explanation.and_then(|text| text.parse().ok()) {
        response.headers_mut().insert(HeaderName::from_static(EXPLANATION), text);
    }
    response
}

pub(super) fn reply(result: Result<AllocationResponse, Failure>) -> HttpResponse {
    let (status, body) = spell(result);
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    HttpResponse::build(status).content_type("application/json").body(body)
}
