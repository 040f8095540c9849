//! Clusters.

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder, delete, get, post, put, web::Payload,
};
use serde::Deserialize;
use stadion_engine::{
    access::AccessCommand,
    cluster::ClusterCommand,
    decision::Refusal,
    listing::{self, Listing, Selection},
    state::State,
};
use stadion_model::{
    access::Action,
    cluster::MAX_CLUSTERS,
    name::Name,
    outcome::{Change, Outcome},
    spec::ClusterSpec,
};
use stadion_protocol::rest::{ClusterInfo, IssuedToken, Page, Region};
use utoipa::IntoParams;

use super::{
    params::{Conditional, Forced, Paged, page},
    tokens,
};
use crate::{
    auth::Caller,
    body,
    error::{ApiError, Reply},
    input::{Nothing, Params, etag, precondition},
    views::cluster_view,
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Path)]
pub(super) struct ClusterPath {
    #[param(value_type = String)]
    pub name: Name,
}

fn show(caller: &Caller, mut response: HttpResponseBuilder, name: &Name, state: &State) -> Reply {
    let cluster = state.cluster_named(name).ok_or(Refusal::NotFound(format!("Cluster {name}")))?;
    Ok(response.insert_header(etag(cluster.version)).json(cluster_view(
        cluster,
        state,
        &caller.scope,
    )))
}

/// List clusters
#[utoipa::path(
    tag = "Clusters",
    params(Paged),
    responses((status = 200, description = "One page, by name", body = Page<ClusterInfo>))
)]
#[get("/v1/clusters")]
pub(super) async fn list_clusters(
    caller: Caller,
    Params(_root, query): Params<Nothing, Paged>,
) -> Reply {
    caller.may(Action::Audit)?;
    let state = caller.latest_state().await?;
    let clusters = listing::clusters(&state, &query.page());
    page(&caller, clusters, |cluster| Some(cluster_view(&cluster, &state, &caller.scope)))
}

/// Get a cluster
#[utoipa::path(
    tag = "Clusters",
    params(ClusterPath),
    responses(
        (status = 200, description = "The cluster", body = ClusterInfo, headers(("ETag" = String))),
        (status = 404, description = "There is no such cluster"),
    )
)]
#[get("/v1/clusters/{name}")]
pub(super) async fn get_cluster(
    caller: Caller,
    Params(ClusterPath { name }, _): Params<ClusterPath>,
) -> Reply {
    caller.may(Action::Audit)?;
    show(&caller, HttpResponse::Ok(), &name, &caller.latest_state().await?)
}

/// List regions
///
/// The regions that a matchmaker may name in a `placement`, and the endpoints at which players measure their
/// latency. `labelSelector` is matched against the labels of clusters.
#[utoipa::path(
    tag = "Clusters",
    params(Paged),
    responses((status = 200, description = "One page, by name", body = Page<Region>))
)]
#[get("/v1/regions")]
pub(super) async fn list_regions(
    caller: Caller,
    Params(_root, query): Params<Nothing, Paged>,
) -> Reply {
    caller.may(Action::Read)?;
    let Selection { labels, cursor, limit, .. } = query.page();
    let state = caller.latest_state().await?;
    let all = Selection { labels, limit: MAX_CLUSTERS, ..Selection::default() };
    let clusters = listing::clusters(&state, &all).items;
    let mut items = Region::of(clusters.iter().map(|(_, cluster)| &**cluster));
    items.retain(|region| Some(region.name.as_str()) > cursor.as_deref());
    let regions = items.into_iter().map(|region| (region.name.clone(), region));
    page(&caller, Listing::first(limit, regions), Some)
}

/// Register or change a cluster
///
/// The cluster's agent then needs a token with the agent role.
#[utoipa::path(
    tag = "Clusters",
    params(ClusterPath, Conditional),
    request_body = ClusterSpec,
    responses(
        (status = 200, description = "It existed", body = ClusterInfo, headers(("ETag" = String))),
        (status = 201, description = "It was registered", body = ClusterInfo, headers(("ETag" = String))),
        (status = 409, description = "Its runtime can no longer change, or there are too many clusters"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[put("/v1/clusters/{name}")]
pub(super) async fn put_cluster(
    caller: Caller,
    Params(ClusterPath { name }, _): Params<ClusterPath>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let spec = ClusterSpec::parse(body::object(&request, payload).await?)?;
    let command = ClusterCommand::PutCluster {
        name: name.clone(),
        spec,
        precondition: precondition(&request)?,
    };
    let response = match caller.submit(command).await? {
        Outcome::Put(Change::Created) => HttpResponse::Created(),
        _ => HttpResponse::Ok(),
    };
    show(&caller, response, &name, &caller.app.log.state())
}

/// Issue or rotate a cluster's agent token
///
/// The cluster's other tokens stay valid until an agent connects with this one, and are revoked then.
#[utoipa::path(
    tag = "Clusters",
    params(ClusterPath),
    responses(
        (status = 201, description = "The token, shown this once", body = IssuedToken),
        (status = 404, description = "There is no such cluster"),
    )
)]
#[post("/v1/clusters/{name}/token")]
pub(super) async fn rotate_cluster_token(
    caller: Caller,
    Params(path, _): Params<ClusterPath>,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    tokens::issue(&caller, AccessCommand::RotateAgentToken(path.name).into()).await
}

/// Remove a cluster
///
/// This revokes its agent's tokens. With `force`, its servers are forgotten and their pods left alone. That
/// is done in steps, with the cluster cordoned. If it is interrupted, send the request again.
#[utoipa::path(
    tag = "Clusters",
    params(ClusterPath, Forced, Conditional),
    responses(
        (status = 204, description = "It is gone"),
        (status = 404, description = "There is no such cluster"),
        (status = 409, description = "It still has game servers"),
        (status = 412, description = "`If-Match` does not match"),
    )
)]
#[delete("/v1/clusters/{name}")]
pub(super) async fn delete_cluster(
    caller: Caller,
    Params(ClusterPath { name }, Forced { force }): Params<ClusterPath, Forced>,
    request: HttpRequest,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let (precondition, force) = (precondition(&request)?, force.unwrap_or_default());
    let outcome =
        caller.submit(ClusterCommand::DeleteCluster { name, precondition, force }).await?;
    if let Outcome::Removing(cluster) = outcome {
        // In a task of its own, so that the removal finishes even if the caller stops waiting.
        let removal = actix_web::rt::spawn(async move {
            while caller.submit(ClusterCommand::RemoveCluster(cluster)).await? != Outcome::Done {}
            Ok::<_, ApiError>(())
        });
        removal.await.map_err(ApiError::internal)??;
    }
    Ok(HttpResponse::NoContent().finish())
}
