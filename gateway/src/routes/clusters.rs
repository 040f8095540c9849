//! Clusters.

use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, delete, get, put, web::Payload};
use serde::Deserialize;
use stadion_domain::{
    access::Action,
    cluster::{Cluster, ClusterSpec},
    command::{Change, Command, Outcome},
    input::{checked, decode},
    metadata::check_labels,
    name::Name,
    refusal::Refusal,
};
use stadion_projector::Selection;
use stadion_protocol::rest::{ClusterInfo, Page};
use utoipa::IntoParams;

use super::params::{Conditional, Forced, Paged, page};
use crate::{
    auth::Caller,
    error::Reply,
    input::{self, Nothing, Params, etag, precondition},
};

/// What a `GET` adds, so that its answer can be edited and sent back.
const READ_ONLY: [&str; 4] = ["name", "uid", "createdAt", "status"];

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Path)]
pub(super) struct ClusterPath {
    #[param(value_type = String)]
    name: Name,
}

fn show(
    caller: &Caller,
    mut response: HttpResponseBuilder,
    name: &Name,
    found: Option<&Cluster>,
) -> Reply {
    let cluster = found.ok_or(Refusal::NotFound(format!("Cluster {name}")))?;
    Ok(response.insert_header(etag(cluster.version)).json(ClusterInfo::new(cluster, &caller.scope)))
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
    let clusters = caller.reader().await?.clusters(&query.page()).await?;
    Ok(HttpResponse::Ok().json(page(clusters, |c| Some(ClusterInfo::new(&c, &caller.scope)))))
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
    let found = caller.reader().await?.clusters(&Selection::one(None, &name)).await?;
    show(&caller, HttpResponse::Ok(), &name, found.items.first())
}

/// Register or change a cluster
///
/// Its agent then needs a token with the agent role.
#[utoipa::path(
    tag = "Clusters",
    params(ClusterPath, Conditional),
    request_body = ClusterSpec,
    responses(
        (status = 200, description = "It existed", body = ClusterInfo, headers(("ETag" = String))),
        (status = 201, description = "It was registered", body = ClusterInfo, headers(("ETag" = String))),
        (status = 409, description = "Its runtime can no longer change"),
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
    let mut body = input::object(&request, payload).await?;
    if let Some(members) = body.as_object_mut() {
        members.retain(|key, _| !READ_ONLY.contains(&key.as_str()));
    }
    let spec = checked(|at| {
        decode::<ClusterSpec>(body, at)
            .inspect(|spec| check_labels(&spec.labels, &at.key("labels")))
    })?;
    let command =
        Command::PutCluster { name: name.clone(), spec, precondition: precondition(&request)? };
    let response = match caller.submit(command).await? {
        Outcome::Put(Change::Created) => HttpResponse::Created(),
        _ => HttpResponse::Ok(),
    };
    show(&caller, response, &name, caller.app.log.state().cluster_named(&name).map(AsRef::as_ref))
}

/// Remove a cluster
///
/// This revokes its agent's tokens. With `force`, its servers are forgotten and their pods left alone.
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
    caller.submit(Command::DeleteCluster { name, precondition, force }).await?;
    Ok(HttpResponse::NoContent().finish())
}
