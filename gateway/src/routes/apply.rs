//! Applying manifests: many at once, or one at its own path.

use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, http::header, post, web::Payload};
use serde::Deserialize;
use stadion_engine::{
    command::Command, decision::Precondition, placement::unrunnable_warnings,
    rollout::rollback_warning,
};
use stadion_model::{
    access::Action,
    input::{Invalid, checked},
    name::{Name, Namespace},
    outcome::{Applied, Change, Outcome},
    spec::{Kind, Manifest, Naming, Skipped},
};
use stadion_protocol::{
    documents::Parsed,
    rest::{
        AllocationPolicy, ApplyResult, Fleet, FleetAutoscaler, GameServer, MISSING_CELLS_HEADER,
    },
};
use utoipa::{IntoParams, ToSchema};

use super::params::{File, ObjectPath};
use crate::{
    auth::Caller,
    body,
    dispatch::apply_across_cells,
    error::{ApiError, Reply},
    input::{self, Nothing, Params, parsed},
};

const MAX_WARNINGS: usize = 200;

const MAX_WARNING_HEADERS: usize = 4;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct ApplyQuery {
    /// The namespace for documents that have none; `default` if left out. If it is given, a document that
    /// names another namespace is refused.
    #[param(value_type = Option<String>)]
    namespace: Option<Namespace>,
    /// The objects' home cluster. New fleets and servers then run only there, and other clusters can have
    /// objects of the same names.
    #[param(value_type = Option<String>)]
    cluster: Option<Name>,
    /// Validate and report the result, but change nothing.
    #[serde(deserialize_with = "parsed")]
    dry_run: Option<bool>,
}

/// A manifest.
#[derive(serde::Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only for the description")]
enum Document {
    Fleet(Box<Fleet>),
    GameServer(Box<GameServer>),
    FleetAutoscaler(Box<FleetAutoscaler>),
    AllocationPolicy(Box<AllocationPolicy>),
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it is only for the description")]
struct Documents {
    items: Vec<Document>,
}

/// Apply manifests
///
/// One or more Fleet, GameServer, FleetAutoscaler and GameServerAllocationPolicy documents,
/// all or nothing. Documents of other kinds are skipped. JSON may also be one document, or an array of them.
#[utoipa::path(
    tag = "Manifests",
    params(ApplyQuery),
    request_body(content((inline(File) = "application/yaml"), (Documents = "application/json"))),
    responses(
        (status = 200, description = "What became of each document", body = ApplyResult),
        (status = 409, description = "An object cannot be changed in this way"),
    )
)]
#[post("/v1/apply")]
pub(super) async fn apply(
    caller: Caller,
    Params(_root, ApplyQuery { namespace, cluster, dry_run }): Params<Nothing, ApplyQuery>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may(Action::Operate)?;
    if input::precondition(&request)? != Precondition::None {
        return Err(Invalid::field(
            "If-Match",
            "applies to only one object: PUT the object at its own path",
        )
        .into());
    }
    let ParsedBody { manifests, skipped, warnings } =
        read(&caller, &request, payload, namespace, cluster).await?;
    let dry_run = dry_run.unwrap_or_default();
    let cells = caller.app.log.read(|state| state.several_cells().cloned());
    let mut response = HttpResponse::Ok();
    let items = match cells.filter(|_| !caller.is_for_this_cell) {
        None => submit(&caller, manifests, Precondition::None, dry_run).await?,
        Some(cells) => {
            check_namespaces(&caller, &manifests)?;
            let items = apply_across_cells(&caller, &cells, manifests, dry_run).await?;
            let away =
                caller.app.peers.all().into_iter().filter_map(|peer| peer.check_reachable().err());
            let away = Vec::from_iter(away.map(|error| error.cell.to_string()));
            if !away.is_empty() {
                response.insert_header((MISSING_CELLS_HEADER, away.join(",")));
            }
            items
        }
    };
    Ok(response.json(ApplyResult { items, skipped, warnings, dry_run }))
}

struct ParsedBody {
    manifests: Vec<Manifest>,
    skipped: Vec<Skipped>,
    warnings: Vec<String>,
}

async fn read(
    caller: &Caller,
    request: &HttpRequest,
    payload: Payload,
    namespace: Option<Namespace>,
    cluster: Option<Name>,
) -> Result<ParsedBody, ApiError> {
    let state = caller.app.log.state();
    let read = move |Parsed { documents, warning }| {
        let skipped = Skipped::among(&documents);
        let mut manifests = Manifest::parse_all(documents, namespace.as_ref())?;
        for manifest in &mut manifests {
            manifest.cluster.clone_from(&cluster);
        }
        let unrunnable =
            manifests.iter().flat_map(|manifest| unrunnable_warnings(&state, manifest, None));
        let rolled_back =
            manifests.iter().filter_map(|manifest| rollback_warning(&state, manifest));
        let warnings = warning.into_iter().chain(rolled_back).chain(unrunnable);
        let warnings = warnings.take(MAX_WARNINGS).collect();
        Ok(ParsedBody { manifests, skipped, warnings })
    };
    body::documents(request, payload, read).await
}

/// Applies the single document of a `PUT`, and returns a response with its status and warnings set.
pub(super) async fn put(
    caller: &Caller,
    (kind, path): (Kind, &ObjectPath),
    request: &HttpRequest,
    payload: Payload,
) -> Result<HttpResponseBuilder, ApiError> {
    caller.may_in(Action::Operate, &path.namespace)?;
    let ParsedBody { manifests, skipped, warnings } =
        read(caller, request, payload, Some(path.namespace.clone()), path.cluster.clone()).await?;
    checked(|at| {
        at.require(manifests.len() + skipped.len() == 1, "must be exactly one document");
        let (manifest, name) = (manifests.first()?, &path.name);
        at.key("kind").require(manifest.kind() == kind, format_args!("must be {kind}"));
        let same = manifest.naming == Naming::Given(name.clone());
        at.key("metadata.name").require(same, format_args!("must be {name}, as in the path"));
        Some(())
    })?;
    let applied = submit(caller, manifests, input::precondition(request)?, false).await?;
    let created = applied.iter().any(|applied| applied.result == Change::Created);
    let mut response = if created { HttpResponse::Created() } else { HttpResponse::Ok() };
    // The format is that of Kubernetes. Warnings are capped, because clients limit the size of headers.
    for warning in warnings.iter().take(MAX_WARNING_HEADERS) {
        let quotable = |c: char| if c.is_ascii_graphic() && !"\"\\".contains(c) { c } else { ' ' };
        let text: String = warning.chars().take(1000).map(quotable).collect();
        response.append_header((header::WARNING, format!("299 - \"{text}\"")));
    }
    Ok(response)
}

fn check_namespaces(caller: &Caller, manifests: &[Manifest]) -> Result<(), ApiError> {
    let mut namespaces = manifests.iter().flat_map(Manifest::namespaces);
    namespaces.try_for_each(|namespace| caller.may_in(Action::Operate, namespace))
}

pub(super) async fn submit(
    caller: &Caller,
    manifests: Vec<Manifest>,
    precondition: Precondition,
    dry_run: bool,
) -> Result<Vec<Applied>, ApiError> {
    check_namespaces(caller, &manifests)?;
    match caller.submit(Command::Apply { manifests, precondition, dry_run }).await? {
        Outcome::Applied(items) => Ok(items),
        other => Err(ApiError::internal(other)),
    }
}
