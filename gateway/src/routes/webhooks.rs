//! Webhooks that subscribe to the log. There are few, so they are read from the in-memory state.

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder, delete, get, post, put, web::Payload,
};
use serde::{Deserialize, Serialize};
use stadion_engine::{
    command::Command, decision::Refusal, listing::Listing, webhook::WebhookChange,
};
use stadion_eventlog::{LogError, subscriptions};
use stadion_model::{
    access::Action,
    event::Event,
    id::Position,
    input::{Invalid, checked, decode},
    name::Name,
    outcome::{Change, Outcome},
    webhook::{Delivery, Webhook, WebhookSpec},
};
use stadion_protocol::rest::{Page, WebhookInfo, WebhookReplay, WebhookRotation, WebhookStatus};
use utoipa::IntoParams;

use super::{
    clusters::ClusterPath as WebhookPath,
    params::{Conditional, page},
};
use crate::{
    auth::Caller,
    body,
    error::{ApiError, Reply},
    input::{Limit, Nothing, Params, etag, parsed, precondition},
};

/// Every webhook with its delivery status, sorted by name.
async fn all(caller: &Caller) -> Result<Vec<(Webhook, WebhookInfo)>, ApiError> {
    let state = caller.latest_state().await?;
    let progress = subscriptions::progress(caller.app.log.database(), &state).await?;
    let gaps = caller.app.log.history().gaps().await?;
    let describe = |webhook: &Webhook| {
        let (Webhook { name, uid, created_at, spec, overlap_until, .. }, progress) =
            (webhook.clone(), progress.get(&webhook.uid)?);
        let (position, failures) = (progress.position, progress.failures);
        let lag = progress.lag(state.position(), &gaps).cast_signed();
        let status = WebhookStatus {
            position,
            lag,
            failures,
            earlier_secret_until: overlap_until,
            cells: Vec::new(),
        };
        Some((webhook.clone(), WebhookInfo { name, uid, created_at, spec, status, secret: None }))
    };
    let mut all =
        Vec::from_iter(state.objects().webhooks.values().filter_map(|webhook| describe(webhook)));
    all.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    Ok(all)
}

async fn find(caller: &Caller, name: &Name) -> Result<(Webhook, WebhookInfo), ApiError> {
    let found = all(caller).await?.into_iter().find(|(webhook, _)| webhook.name == *name);
    Ok(found.ok_or(Refusal::NotFound(format!("Webhook {name}")))?)
}

async fn show(
    caller: &Caller,
    mut response: HttpResponseBuilder,
    name: &Name,
    with_secret: bool,
) -> Reply {
    let (webhook, info) = find(caller, name).await?;
    let secret = with_secret.then(|| caller.app.key.webhook_secrets.reveal(&webhook));
    Ok(response.insert_header(etag(webhook.version)).json(WebhookInfo { secret, ..info }))
}

async fn change(
    caller: &Caller,
    name: &Name,
    request: &HttpRequest,
    change: WebhookChange,
) -> Result<Outcome, ApiError> {
    caller
        .submit(Command::ChangeWebhook {
            name: name.clone(),
            change,
            precondition: precondition(request)?,
        })
        .await
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(super) struct PageQuery {
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Limit,
    /// The `next` of the page before.
    #[serde(deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<i64>,
}

/// `rows` has each item's cursor, and more than `limit` if there is another page.
fn numbered_page<T: Serialize>(
    caller: &Caller,
    rows: impl Iterator<Item = (i64, T)>,
    Limit(limit): Limit,
) -> Reply {
    page(caller, Listing::first(limit, rows.map(|(cursor, item)| (cursor.to_string(), item))), Some)
}

/// List webhooks
#[utoipa::path(tag = "Webhooks", params(PageQuery), responses((status = 200, description = "One page, by name", body = Page<WebhookInfo>)))]
#[get("/v1/webhooks")]
pub(super) async fn list_webhooks(
    caller: Caller,
    Params(_root, query): Params<Nothing, PageQuery>,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let numbered = (0..).zip(all(&caller).await?.into_iter().map(|(_, info)| info));
    numbered_page(&caller, numbered.filter(|(index, _)| Some(*index) > query.cursor), query.limit)
}

/// Get a webhook
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath),
    responses((status = 200, description = "The webhook", body = WebhookInfo, headers(("ETag" = String))), (status = 404, description = "There is no such webhook"))
)]
#[get("/v1/webhooks/{name}")]
pub(super) async fn get_webhook(caller: Caller, Params(path, _): Params<WebhookPath>) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    show(&caller, HttpResponse::Ok(), &path.name, false).await
}

/// Create or change a webhook
///
/// A new webhook receives the events that follow its creation.
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath, Conditional),
    request_body = WebhookSpec,
    responses(
        (status = 200, description = "It existed", body = WebhookInfo, headers(("ETag" = String))),
        (status = 201, description = "It is new, and this is its secret", body = WebhookInfo, headers(("ETag" = String))),
        (status = 409, description = "There are too many webhooks"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[put("/v1/webhooks/{name}")]
pub(super) async fn put_webhook(
    caller: Caller,
    Params(path, _): Params<WebhookPath>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let spec =
        WebhookSpec::parse(body::object(&request, payload).await?, Event::is_sent_to_webhooks)?;
    let is_new = change(&caller, &path.name, &request, WebhookChange::Declare(spec)).await?
        == Outcome::Put(Change::Created);
    show(
        &caller,
        if is_new { HttpResponse::Created() } else { HttpResponse::Ok() },
        &path.name,
        is_new,
    )
    .await
}

/// Delete a webhook
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath, Conditional),
    responses(
        (status = 204, description = "It is gone"),
        (status = 404, description = "There is no such webhook"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[delete("/v1/webhooks/{name}")]
pub(super) async fn delete_webhook(
    caller: Caller,
    Params(path, _): Params<WebhookPath>,
    request: HttpRequest,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    change(&caller, &path.name, &request, WebhookChange::Remove).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Deliver again, or skip ahead
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath, Conditional),
    request_body = WebhookReplay,
    responses(
        (status = 200, description = "The webhook", body = WebhookInfo, headers(("ETag" = String))),
        (status = 404, description = "There is no such webhook"),
        (status = 410, description = "The position has been archived"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[post("/v1/webhooks/{name}/replay")]
pub(super) async fn replay_webhook(
    caller: Caller,
    Params(path, _): Params<WebhookPath>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let body = body::object(&request, payload).await?;
    let WebhookReplay { after } = checked(|at| decode(body, at))?;
    let after = Position(
        after.ok_or_else(|| Invalid::field("after", "is required"))?.try_into().unwrap_or(i64::MAX),
    );
    let horizon = caller.app.log.history().horizon().await?;
    if after < horizon {
        return Err(LogError::Archived(horizon).into());
    }
    change(&caller, &path.name, &request, WebhookChange::Replay(after)).await?;
    show(&caller, HttpResponse::Ok(), &path.name, false).await
}

/// Rotate a webhook's secret
///
/// For 24 hours, each delivery is also signed with the previous secret, unless `atOnce` is set.
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath, Conditional),
    request_body = Option<WebhookRotation>,
    responses(
        (status = 200, description = "The webhook, with its new secret", body = WebhookInfo, headers(("ETag" = String))),
        (status = 404, description = "There is no such webhook"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[post("/v1/webhooks/{name}/secret")]
pub(super) async fn rotate_webhook_secret(
    caller: Caller,
    Params(path, _): Params<WebhookPath>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let body = body::optional_object(&request, payload).await?;
    let WebhookRotation { at_once } = checked(|at| decode(body, at))?;
    change(&caller, &path.name, &request, WebhookChange::RotateSecret { at_once }).await?;
    show(&caller, HttpResponse::Ok(), &path.name, true).await
}

/// List a webhook's attempts
///
/// Newest first. About the last 1000 are kept.
#[utoipa::path(
    tag = "Webhooks",
    params(WebhookPath, PageQuery),
    responses((status = 200, description = "One page", body = Page<Delivery>), (status = 404, description = "There is no such webhook"))
)]
#[get("/v1/webhooks/{name}/deliveries")]
pub(super) async fn list_webhook_deliveries(
    caller: Caller,
    Params(path, query): Params<WebhookPath, PageQuery>,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let (webhook, _) = find(&caller, &path.name).await?;
    let rows = subscriptions::deliveries(
        caller.app.log.database(),
        webhook.uid,
        query.cursor,
        query.limit.0 + 1,
    )
    .await?;
    numbered_page(&caller, rows.into_iter(), query.limit)
}
