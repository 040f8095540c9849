//! Asking for a server, and looking up what was given.

use actix_web::{HttpRequest, HttpResponse, get, http::header, post, web::Payload};
use serde::Deserialize;
use stadion_domain::{
    access::Action,
    allocation::{Allocation, AllocationRequest, AllocationSpec},
    id::AllocationId,
    input::Invalid,
    name::{Name, Namespace, Text},
    refusal::Refusal,
};
use stadion_projector::Selection;
use stadion_protocol::rest::Page;
use utoipa::IntoParams;
use uuid::Uuid;

use super::params::{InNamespace, list_query, page};
use crate::{
    auth::Caller,
    error::Reply,
    headers::Headers,
    input::{self, Params},
};

/// Allocate a game server
///
/// The body is a GameServerAllocation's `spec`, or the whole document. The answer comes once the
/// allocation is on disk.
#[utoipa::path(
    tag = "Allocations",
    params(
        InNamespace,
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "After a success, the same key gives the same answer for at least 24 hours"),
    ),
    request_body = AllocationSpec,
    responses(
        (status = 201, description = "The server is yours", body = Allocation),
        (status = 429, description = "No available server matches"),
    )
)]
#[post("/v1/namespaces/{namespace}/allocations")]
pub(super) async fn allocate(
    caller: Caller,
    Params(InNamespace { namespace }, _): Params<InNamespace>,
    http: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_in(Action::Allocate, &namespace)?;
    let request = AllocationRequest::parse(input::object(&http, payload).await?, &namespace)?;
    let key = http.idempotency_key()?;
    let allocation = crate::allocate::allocate(&caller, namespace, request, key).await?;
    let path = format!("/v1/namespaces/{}/allocations/{}", allocation.namespace, allocation.id);
    Ok(HttpResponse::Created().insert_header((header::LOCATION, path)).json(allocation))
}

list_query!(AllocationQuery {
    #[param(value_type = Option<String>)]
    fleet: Option<Name>,
    #[param(value_type = Option<String>)]
    match_id: Option<Text>,
});

/// List allocations
///
/// Current and past ones, newest first.
#[utoipa::path(
    tag = "Allocations",
    params(InNamespace, AllocationQuery),
    responses((status = 200, description = "One page", body = Page<Allocation>))
)]
#[get("/v1/namespaces/{namespace}/allocations")]
pub(super) async fn list_allocations(
    caller: Caller,
    Params(InNamespace { namespace }, query): Params<InNamespace, AllocationQuery>,
) -> Reply {
    caller.may_in(Action::Read, &namespace)?;
    let selection = query.page();
    if selection.cursor.as_ref().is_some_and(|cursor| cursor.parse::<i64>().is_err()) {
        return Err(Invalid::field("cursor", "must be the `next` of a page of this list").into());
    }
    let AllocationQuery { fleet, match_id, .. } = query;
    let selection = Selection { namespace: Some(namespace), fleet, match_id, ..selection };
    let listing = caller.reader().await?.allocations(&selection, None).await?;
    Ok(HttpResponse::Ok().json(page(listing, Some)))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Path)]
pub(super) struct AllocationPath {
    #[param(value_type = String, example = "default")]
    namespace: Namespace,
    id: Uuid,
}

/// Get an allocation
#[utoipa::path(
    tag = "Allocations",
    params(AllocationPath),
    responses(
        (status = 200, description = "The allocation", body = Allocation),
        (status = 404, description = "There is no such allocation"),
    )
)]
#[get("/v1/namespaces/{namespace}/allocations/{id}")]
pub(super) async fn get_allocation(
    caller: Caller,
    Params(AllocationPath { namespace, id }, _): Params<AllocationPath>,
) -> Reply {
    caller.may_in(Action::Read, &namespace)?;
    let selection = Selection { namespace: Some(namespace), limit: 1, ..Selection::default() };
    let mut found = caller.reader().await?.allocations(&selection, Some(AllocationId(id))).await?;
    let allocation = found.items.pop().ok_or(Refusal::NotFound(format!("Allocation {id}")))?;
    Ok(HttpResponse::Ok().json(allocation))
}
