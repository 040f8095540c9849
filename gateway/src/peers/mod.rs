//! This gateway's connections to the other cells.
//!
//! Every gateway pings every other cell. A request to a cell waits only for as long as that cell answers its pings,
//! and none is sent while it does not. So an unreachable cell costs one wait, which all requests share.

mod exchange;
mod messages;
mod peer;
mod status;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures::future::join_all;
use parking_lot::Mutex;
use stadion_eventlog::Log;
use stadion_model::{
    id::Position,
    name::{Name, Namespace},
};
use tokio::{runtime::Handle, task::AbortHandle, time::sleep};

pub(crate) use self::{
    exchange::{heartbeat, take_report},
    messages::*,
    peer::{NoAnswer, Peer, Traffic, with_causes},
    status::{cell_infos, head_cursor},
};
use crate::signing::SigningKey;

/// How soon a gateway begins to ping a cell that has been added.
const MEMBERSHIP_POLL: Duration = Duration::from_millis(200);

pub(crate) struct Peers {
    log: Log,
    key: SigningKey,
    /// The pings do not run on the threads that serve requests.
    runtime: Handle,
    running: Mutex<BTreeMap<Name, RunningPeer>>,
}

struct RunningPeer {
    peer: Arc<Peer>,
    task: AbortHandle,
}

impl Drop for RunningPeer {
    fn drop(&mut self) {
        self.task.abort();
        self.peer.mark_unreachable("its address or its membership has changed".to_owned());
    }
}

/// Which cells have a game server of each name that was asked for.
pub(crate) struct ServerHolders {
    pub cells: Vec<Vec<Name>>,
    pub missing: Vec<NoAnswer>,
}

impl Peers {
    pub fn new(log: Log, key: SigningKey) -> Self {
        Self { log, key, runtime: Handle::current(), running: Mutex::default() }
    }

    pub fn get(&self, name: &Name) -> Result<Arc<Peer>, NoAnswer> {
        let cells = self.log.read(|state| state.cells().cloned());
        let cell =
            cells.as_ref().and_then(|cells| cells.others().find(|(other, _)| *other == name));
        let (_, cell) =
            cell.ok_or_else(|| NoAnswer::unsent(name, "it is not a member of this installation"))?;
        let mut running = self.running.lock();
        if let Some(known) = running.get(name).filter(|known| known.peer.is(cell)) {
            return Ok(known.peer.clone());
        }
        let peer = Arc::new(Peer::new(name, cell, self.log.clone(), self.key.clone()));
        let task = self.runtime.spawn(peer.clone().run()).abort_handle();
        running.insert(name.clone(), RunningPeer { peer: peer.clone(), task });
        Ok(peer)
    }

    pub fn all(&self) -> Vec<Arc<Peer>> {
        let cells = self.log.read(|state| state.cells().cloned());
        cells
            .iter()
            .flat_map(|cells| cells.others())
            .filter_map(|(name, _)| self.get(name).ok())
            .collect()
    }

    pub async fn run(&self) -> ! {
        loop {
            let members = self.all();
            self.running.lock().retain(|name, _| members.iter().any(|peer| peer.name == *name));
            sleep(MEMBERSHIP_POLL).await;
        }
    }

    pub fn stop(&self) {
        self.running.lock().clear();
    }

    /// The position of this cell's last change that other cells must hear of.
    pub fn version(&self) -> Option<Position> {
        self.log.read(|state| Some(state.cells()?.version()))
    }

    /// Waits briefly until the other cells have this cell's changes so far, and returns those that do not.
    pub async fn propagate(&self) -> Vec<Name> {
        let (peers, version) = (self.all(), self.version());
        let received = join_all(peers.iter().map(|peer| peer.deliver(version))).await;
        peers
            .iter()
            .zip(received)
            .filter(|(_, has)| !has)
            .map(|(peer, _)| peer.name.clone())
            .collect()
    }

    /// Asks the other cells only.
    pub async fn find_servers(&self, names: &[(Namespace, Name)]) -> ServerHolders {
        let mut found = ServerHolders { cells: vec![Vec::new(); names.len()], missing: Vec::new() };
        let peers = self.all();
        let answers = peers.iter().map(|peer| peer.call::<Vec<bool>>(SERVERS_PATH, None, &names));
        for (peer, answer) in peers.iter().zip(join_all(answers).await) {
            match answer
                .and_then(|answer| answer.map_err(|error| NoAnswer::unsent(&peer.name, error)))
            {
                Ok(has) => {
                    for (cells, _) in found.cells.iter_mut().zip(has).filter(|(_, has)| *has) {
                        cells.push(peer.name.clone());
                    }
                }
                Err(missing) => found.missing.push(missing),
            }
        }
        found
    }
}
