//! Tokens. An administrator sees only those that are no wider than their own.

use actix_web::{HttpRequest, HttpResponse, delete, get, http::header, post, web::Payload};
use jiff::SignedDuration;
use serde::Deserialize;
use stadion_engine::{
    access::{AccessCommand, descendants},
    command::Command,
    decision::Refusal,
    listing,
};
use stadion_model::{
    access::{Action, Grant, Role},
    id::TokenId,
    input::{checked, decode},
    outcome::Outcome,
};
use stadion_protocol::rest::{IssuedToken, Page, TokenInfo, TokenRequest};
use utoipa::IntoParams;

use super::{
    params::{ById, Paged, page},
    record,
};
use crate::{
    auth::Caller,
    body,
    error::{ApiError, Reply},
    input::{Nothing, Params, parsed},
};

/// List tokens
///
/// Lists only tokens that are still valid.
#[utoipa::path(
    tag = "Tokens",
    params(Paged),
    responses((status = 200, description = "One page, by name", body = Page<TokenInfo>))
)]
#[get("/v1/tokens")]
pub(super) async fn list_tokens(
    caller: Caller,
    Params(_root, query): Params<Nothing, Paged>,
) -> Reply {
    caller.may(Action::Administer)?;
    let tokens = listing::tokens(&caller.latest_state().await?, &query.page());
    page(&caller, tokens, |token| {
        caller.scope.includes(&token.namespaces).then(|| TokenInfo::from((*token).clone()))
    })
}

/// Get a token's details
#[utoipa::path(
    tag = "Tokens",
    params(ById),
    responses(
        (status = 200, description = "All but the token itself", body = TokenInfo),
        (status = 404, description = "There is no such valid token"),
    )
)]
#[get("/v1/tokens/{id}")]
pub(super) async fn get_token(caller: Caller, Params(ById { id }, _): Params<ById>) -> Reply {
    caller.may(Action::Administer)?;
    let state = caller.latest_state().await?;
    let token =
        state.objects().tokens.get(&TokenId(id)).filter(|t| caller.scope.includes(&t.namespaces));
    let token = token.ok_or(Refusal::NotFound(format!("Token {id}")))?;
    Ok(HttpResponse::Ok().json(TokenInfo::from((**token).clone())))
}

/// Issue a token
///
/// The new token cannot cover more namespaces than the caller's token, nor outlive it. The exception is an
/// agent's token, which the agent renews while it is connected.
#[utoipa::path(
    tag = "Tokens",
    request_body = TokenRequest,
    responses((status = 201, description = "The token, shown this once", body = IssuedToken))
)]
#[post("/v1/tokens")]
pub(super) async fn create_token(
    caller: Caller,
    _: Params<Nothing>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may(Action::Administer)?;
    let body = body::object(&request, payload).await?;
    let grant = checked(|at| {
        let TokenRequest { name, role, namespaces, cluster, lifetime_seconds } = decode(body, at)?;
        let role = at.key("role").accept(role.ok_or("is required"));
        // Without a role, the other fields are still worth checking.
        let role = role.unwrap_or(if cluster.is_some() { Role::Agent } else { Role::Viewer });
        let lifetime = lifetime_seconds.map(SignedDuration::from_secs);
        let grant = Grant { name: name.into(), role, namespaces, cluster, lifetime };
        grant.check(at);
        Some(grant)
    })?;
    issue(&caller, AccessCommand::IssueToken(grant).into()).await
}

pub(super) async fn issue(caller: &Caller, command: Command) -> Reply {
    match caller.submit(command).await? {
        Outcome::Issued(token) => {
            let signed = caller.app.key.sign(&token, caller.app.log.state().position())?;
            Ok(HttpResponse::Created()
                .insert_header((header::CACHE_CONTROL, "no-store"))
                .json(IssuedToken { token: signed, info: (*token).clone().into() }))
        }
        other => Err(ApiError::internal(other)),
    }
}

/// List the tokens that would be revoked along with a token
///
/// The tokens that this token issued, directly or indirectly. The caller's own token and its descendants are
/// left out, unless the caller's token is the one named. The named token need not be valid any more.
#[utoipa::path(
    tag = "Tokens",
    params(ById),
    responses((status = 200, description = "All of them, by name", body = Page<TokenInfo>))
)]
#[get("/v1/tokens/{id}/descendants")]
pub(super) async fn list_token_descendants(
    caller: Caller,
    Params(ById { id }, _): Params<ById>,
) -> Reply {
    caller.may(Action::Administer)?;
    let state = caller.latest_state().await?;
    let visible = descendants(&state, TokenId(id), &caller.actor)
        .filter(|token| caller.scope.includes(&token.namespaces));
    let mut items = Vec::from_iter(visible.map(|token| TokenInfo::from((**token).clone())));
    items.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(HttpResponse::Ok().json(Page::new(items, None)))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct RevokeQuery {
    /// Revoke this token alone, as when it is being replaced and has not leaked.
    #[serde(deserialize_with = "parsed")]
    keep_descendants: Option<bool>,
}

/// Revoke a token
///
/// The tokens that it issued, directly or indirectly, are revoked too, unless `keepDescendants` is set.
#[utoipa::path(
    tag = "Tokens",
    params(ById, RevokeQuery),
    responses(
        (status = 204, description = "No gateway will carry out another command for them"),
        (status = 404, description = "There is no such valid token, and none that descends from it"),
    )
)]
#[delete("/v1/tokens/{id}")]
pub(super) async fn revoke_token(
    caller: Caller,
    Params(ById { id }, query): Params<ById, RevokeQuery>,
) -> Reply {
    caller.may(Action::Administer)?;
    let keep_descendants = query.keep_descendants.unwrap_or_default();
    record(&caller, AccessCommand::RevokeToken { id: TokenId(id), keep_descendants }).await
}
