//! The cells as the API and the metrics show them.

use jiff::Timestamp;
use stadion_engine::state::Cells;
use stadion_model::{id::Position, name::Name};
use stadion_protocol::rest::{CellCursors, CellInfo, CellState};

use super::{Peer, Peers};

/// By name. It does not use the database, so it can say that the database is away.
pub(crate) fn cell_infos(peers: &Peers) -> Vec<CellInfo> {
    let state = peers.log.state();
    let cells = state.cells();
    let own = cells.and_then(|cells| cells.own());
    let (own_state, problem) = match cells.zip(own) {
        Some((cells, own)) if cells.is_revoked(own) => {
            (CellState::Revoked, Some("it has been revoked"))
        }
        _ if !peers.log.is_healthy() => {
            (CellState::Unreachable, Some("this gateway cannot use its database"))
        }
        _ => (CellState::Ready, None),
    };
    let mut clusters = Vec::from_iter(state.clusters().map(|cluster| cluster.name.clone()));
    clusters.sort();
    let own_problems =
        cells.iter().flat_map(|cells| cells.peers.values()).flat_map(|peer| &peer.problems);
    let local = CellInfo {
        name: cells.map_or_else(Name::default, |cells| cells.name.clone()),
        url: own.map(|own| own.address.url.clone()),
        primary: cells.is_none_or(|cells| cells.is_primary()),
        local: true,
        state: own_state,
        lag_seconds: 0.0,
        last_contact: None,
        version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        position: Some(state.position()),
        clusters,
        problems: problem
            .into_iter()
            .chain(own_problems.map(|it| &**it))
            .map(str::to_owned)
            .collect(),
    };
    let mut all = vec![local];
    all.extend(peers.all().iter().filter_map(|peer| remote_info(cells?, peer)));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

fn remote_info(cells: &Cells, peer: &Peer) -> Option<CellInfo> {
    let (cell, known) = (cells.membership.cells.get(&peer.name)?, cells.peers.get(&peer.name)?);
    let status = peer.status.borrow().clone();
    let (last_contact, heartbeat) = status.last_answer.unzip();
    let state = match (&status.error, &heartbeat) {
        _ if cells.is_revoked(cell) => CellState::Revoked,
        (None, Some(_)) => CellState::Ready,
        _ => CellState::Unreachable,
    };
    let unanswered = heartbeat.is_none().then(|| "it has not answered yet".to_owned());
    let reported =
        heartbeat.iter().flat_map(|heartbeat| &heartbeat.problems).map(ToString::to_string);
    let lag =
        status.lagging_since.map(|since| Timestamp::now().duration_since(since).as_secs_f64());
    Some(CellInfo {
        name: peer.name.clone(),
        url: Some(cell.address.url.clone()),
        primary: *cells.primary() == peer.name,
        local: false,
        state,
        lag_seconds: (lag.unwrap_or_default().max(0.0) * 1000.0).round() / 1000.0,
        last_contact,
        version: heartbeat.as_ref().map(|heartbeat| heartbeat.release.clone()),
        position: heartbeat.as_ref().map(|heartbeat| heartbeat.settlement.head).or(known.completed),
        clusters: known.clusters.keys().cloned().collect(),
        problems: status
            .error
            .or(status.sync_error)
            .or(unanswered)
            .into_iter()
            .chain(reported)
            .collect(),
    })
}

/// A cursor at or shortly before the head of each cell's log. None if there is one cell.
pub(crate) fn head_cursor(peers: &Peers, own_head: Position) -> Option<String> {
    let cells = Some(cell_infos(peers)).filter(|cells| cells.len() > 1)?;
    let heads = cells.into_iter().filter_map(|cell| {
        let head = if cell.local { own_head } else { cell.position? };
        Some((cell.name, head.to_string()))
    });
    Some(CellCursors(heads.collect()).to_string())
}
