//! Cells.

use std::{sync::Arc, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse, delete, get, http::header::HeaderName, post, put, web::Payload,
};
use futures::future::{OptionFuture, join_all};
use jiff::{SignedDuration, Timestamp};
use stadion_client::{ClientError, Endpoint, fetch};
use stadion_engine::{
    cell::{CellCommand, Invitation},
    decision::Refusal,
    listing::{Listing, Selection},
};
use stadion_model::{
    access::{Action, Scope},
    cell::CellAddress,
    input::{checked, decode},
    name::Name,
    outcome::{Change, Outcome},
};
use stadion_protocol::rest::{
    CellInfo, CellRequest, CellState, MISSING_CELLS_HEADER, Page, ProblemKind,
};
use tokio::time::timeout;
use utoipa::IntoResponses;

use super::{
    clusters::ClusterPath as CellPath,
    params::{Forced, Paged},
    record,
};
use crate::{
    auth::Caller,
    body,
    error::{ApiError, Reply},
    input::{Nothing, Params},
    peers::{JOIN_PATH, JoinAnswer, JoinRequest, cell_infos, with_causes},
    signing::InvitationClaims,
};

const JOIN_LIMIT: Duration = Duration::from_secs(15);
/// It allows for clocks that differ.
const INVITATION_LIFETIME: SignedDuration = SignedDuration::from_mins(5);

fn find(caller: &Caller, name: &Name) -> Result<CellInfo, Refusal> {
    let found = cell_infos(&caller.app.peers).into_iter().find(|cell| cell.name == *name);
    found.ok_or(Refusal::NotFound(format!("Cell {name}")))
}

/// List cells
///
/// As the gateway that answers sees them. It answers even while its database is away.
#[utoipa::path(tag = "Cells", params(Paged), responses((status = 200, description = "One page, by name", body = Page<CellInfo>)))]
#[get("/v1/cells")]
pub(super) async fn list_cells(
    caller: Caller,
    Params(_root, query): Params<Nothing, Paged>,
) -> Reply {
    caller.may(Action::Audit)?;
    let Selection { cursor, limit, .. } = query.page();
    let cells = cell_infos(&caller.app.peers)
        .into_iter()
        .map(|cell| (cell.name.to_string(), visible(&caller, cell)));
    let cells = cells.filter(|(name, _)| Some(name.as_str()) > cursor.as_deref());
    let Listing { items, has_more } = Listing::first(limit, cells);
    let next = items.last().filter(|_| has_more).map(|(name, _)| name.clone());
    Ok(HttpResponse::Ok().json(Page::new(items.into_iter().map(|(_, cell)| cell).collect(), next)))
}

/// The problems of a cell that is Ready name objects of any namespace.
fn visible(caller: &Caller, mut cell: CellInfo) -> CellInfo {
    if caller.scope != Scope::ALL {
        cell.problems.truncate((cell.state != CellState::Ready).into());
    }
    cell
}

/// Get a cell
#[utoipa::path(
    tag = "Cells",
    params(CellPath),
    responses(
        (status = 200, description = "The cell", body = CellInfo),
        (status = 404, description = "There is no such cell"),
    )
)]
#[get("/v1/cells/{name}")]
pub(super) async fn get_cell(caller: Caller, Params(path, _): Params<CellPath>) -> Reply {
    caller.may(Action::Audit)?;
    Ok(HttpResponse::Ok().json(visible(&caller, find(&caller, &path.name)?)))
}

/// Add a cell, or change its address
///
/// The cell must be running, with a database of its own, this installation's signing key and `--join-as`. It keeps its
/// clusters and fleets. This also admits a cell again after it was revoked, or has lost its database.
#[utoipa::path(
    tag = "Cells",
    params(CellPath),
    request_body = CellRequest,
    responses(
        (status = 200, description = "It was a member", body = CellInfo),
        (status = 201, description = "It has joined", body = CellInfo),
        (status = 409, description = "It cannot be reached or cannot join, or there are too many cells"),
    )
)]
#[put("/v1/cells/{name}")]
pub(super) async fn put_cell(
    caller: Caller,
    Params(CellPath { name }, _): Params<CellPath>,
    request: HttpRequest,
    payload: Payload,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let body = body::object(&request, payload).await?;
    let (address, primary) = checked(|at| {
        let request: CellRequest = decode(body, at)?;
        request.address().check(at);
        let primary = request.primary.as_ref().and_then(|primary| {
            primary.address().check(&at.key("primary"));
            Some((
                at.key("primary.name").accept(primary.name.clone().ok_or("is required"))?,
                primary.address(),
            ))
        });
        Some((request.address(), primary))
    })?;
    let command = |present_uid| CellCommand::PutCell {
        name: name.clone(),
        address: address.clone(),
        present_uid,
        primary: primary.clone(),
    };
    let state = caller.latest_state().await?;
    caller.dry_run(&state, &command(None).into())?;
    let known_primary = state.cells().and_then(|cells| Some(cells.own()?.address.clone()));
    let is_own = state.cells().is_some_and(|cells| cells.name == name);
    let mut join = JoinRequest {
        invitation: Arc::new(Invitation::new(&state, &name)),
        primary: known_primary.or(primary.clone().map(|(_, address)| address)).unwrap_or_default(),
        membership: None,
    };
    let present_uid =
        if is_own { None } else { invite(&caller, &address, &join).await?.present_uid };
    let outcome = caller.submit(command(present_uid)).await?;
    if !is_own {
        join.membership = caller.app.log.read(|state| Some(state.cells()?.membership.clone()));
        invite(&caller, &address, &join).await?;
        // Its first pings may have come before it had joined.
        let peer = caller.app.peers.get(&name)?;
        peer.await_pings().await;
        caller.app.peers.propagate().await;
    }
    let mut response = if outcome == Outcome::Put(Change::Created) {
        HttpResponse::Created()
    } else {
        HttpResponse::Ok()
    };
    Ok(response.json(find(&caller, &name)?))
}

async fn invite(
    caller: &Caller,
    CellAddress { url, ca }: &CellAddress,
    join: &JoinRequest,
) -> Result<JoinAnswer, ApiError> {
    let invited = join.invitation.name.clone();
    let exp = Timestamp::now().as_second() + INVITATION_LIFETIME.as_secs();
    let proof =
        caller.app.key.sign_for_cell(&InvitationClaims { invited: invited.clone(), exp })?;
    let send = async {
        let client = Endpoint { url: url.clone(), ca: ca.clone() }.http(JOIN_LIMIT)?;
        fetch(
            client
                .post([url.trim_end_matches('/'), JOIN_PATH].concat())
                .bearer_auth(proof)
                .json(join),
        )
        .await
    };
    send.await.map_err(|error| {
        let cause = match &error {
            ClientError::Problem(problem) if problem.is(ProblemKind::NotFound) => {
                "it runs a release without cells".to_owned()
            }
            other => with_causes(other),
        };
        let retry = if join.membership.is_some() {
            "; it is listed already, so send the request again"
        } else {
            ""
        };
        Refusal::Conflict(format!("Cell {invited} at {url} cannot join: {cause}{retry}")).into()
    })
}

/// Remove a cell
///
/// The cell goes on alone, with its own fleets and matches, and the installation's tokens stop working there. A cell
/// that cannot reach the primary leaves by itself if the request has `force`, and names it in `cell` too.
#[utoipa::path(
    tag = "Cells",
    params(CellPath, Forced),
    responses(
        (status = 204, description = "It has left"),
        (status = 404, description = "There is no such cell"),
        (status = 409, description = "It is the primary, or still has clusters"),
    )
)]
#[delete("/v1/cells/{name}")]
pub(super) async fn delete_cell(
    caller: Caller,
    Params(CellPath { name }, Forced { force }): Params<CellPath, Forced>,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    let (force, state) = (force.unwrap_or_default(), caller.app.log.state());
    // A primary that was revoked or removed while it was away still believes that it is the primary.
    let peers = caller.app.peers.all();
    let is_isolated = !peers.is_empty() && peers.iter().all(|peer| peer.check_reachable().is_err());
    if force
        && state
            .cells()
            .is_some_and(|cells| cells.name == name && (is_isolated || !cells.is_primary()))
    {
        return record(&caller, CellCommand::LeaveCells).await;
    }
    let peer = caller.app.peers.get(&name).ok().filter(|peer| peer.check_reachable().is_ok());
    let mut response =
        record(&caller, CellCommand::RemoveCell { name: name.clone(), force }).await?;
    // The report no longer lists the cell, which makes it leave.
    let told = OptionFuture::from(
        peer.as_ref().map(|peer| timeout(JOIN_LIMIT, peer.exchange_reports(false))),
    )
    .await;
    if !matches!(told, Some(Ok(Ok(())))) {
        response.headers_mut().insert(
            HeaderName::from_static(MISSING_CELLS_HEADER),
            name.parse().map_err(ApiError::internal)?,
        );
    }
    Ok(response)
}

#[derive(IntoResponses)]
#[expect(dead_code, reason = "it is only for the description")]
enum CellChanged {
    /// The change is stored
    #[response(status = 204)]
    Done,
    /// There is no such cell
    #[response(status = 404)]
    Missing,
    /// The cell is not in a state that allows this
    #[response(status = 409)]
    Conflict,
}

/// Rotate a cell's credential
///
/// The cell takes its new credential from the primary, and its earlier ones are refused from then on.
#[utoipa::path(tag = "Cells", params(CellPath), responses(CellChanged))]
#[post("/v1/cells/{name}/credential")]
pub(super) async fn rotate_cell_credential(
    caller: Caller,
    Params(path, _): Params<CellPath>,
) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    record(&caller, CellCommand::RotateCellCredential(path.name)).await
}

/// Revoke a cell's credentials
///
/// The other cells stop talking to it, until it is added again. This does not need the primary.
#[utoipa::path(tag = "Cells", params(CellPath), responses(CellChanged))]
#[post("/v1/cells/{name}/revoke")]
pub(super) async fn revoke_cell(caller: Caller, Params(path, _): Params<CellPath>) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    record(&caller, CellCommand::RevokeCell(path.name)).await
}

/// Make a cell the primary
///
/// Shared objects become what this cell has. If the old primary returns, it follows the new one, and the changes that
/// only it had are dropped.
#[utoipa::path(tag = "Cells", params(CellPath), responses(CellChanged))]
#[post("/v1/cells/{name}/promote")]
pub(super) async fn promote_cell(caller: Caller, Params(path, _): Params<CellPath>) -> Reply {
    caller.may_everywhere(Action::Administer)?;
    // What other cells can still tell is not dropped.
    let peers = caller.app.peers.all();
    join_all(peers.iter().map(|peer| peer.while_reachable(peer.exchange_reports(false)))).await;
    record(&caller, CellCommand::PromoteCell(path.name)).await
}
