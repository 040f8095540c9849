//! Simulated games, whose sidecars speak the real protocol.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use rand::seq::IndexedRandom;
use reqwest::Method;
use stadion_client::{
    Client, fetch,
    link::{Backoff, WebSocket},
};
use stadion_model::{id::ServerUid, sdk::SdkCall, server::ServerState};
use stadion_protocol::sidecar::{self, Calls, Credential, ServerView, credential_path};
use stadion_sidecar::outbox::Outbox;
use tokio::{
    sync::{mpsc, watch},
    task::AbortHandle,
};

/// What each server's game does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Games {
    /// There is no sidecar.
    Absent,
    /// It calls `Ready`, and then does as it is asked.
    Idle,
    /// It also calls `Shutdown` as soon as it is allocated.
    ShortMatch,
}

struct Game {
    calls: mpsc::UnboundedSender<SdkCall>,
    view: watch::Receiver<Option<ServerView>>,
    task: AbortHandle,
}

impl Drop for Game {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Sidecar {
    games: Games,
    outbox: Outbox,
    calls: mpsc::UnboundedReceiver<SdkCall>,
    view: watch::Sender<Option<ServerView>>,
}

#[derive(Clone, Default)]
pub struct SimulatedGames(Arc<Mutex<BTreeMap<ServerUid, Game>>>);

impl SimulatedGames {
    /// Does nothing if the game is running. Each connection goes to any of `gateways`.
    pub fn start(
        &self,
        server: ServerUid,
        games: Games,
        gateways: &Arc<[Client]>,
        pod_token: impl FnOnce() -> String,
    ) {
        self.0.lock().unwrap().entry(server).or_insert_with(|| {
            let ((calls, made), (seen, view)) = (mpsc::unbounded_channel(), watch::channel(None));
            let sidecar = Sidecar { games, outbox: Outbox::default(), calls: made, view: seen };
            let task = tokio::spawn(sidecar.run(gateways.clone(), pod_token(), server));
            Game { calls, view, task: task.abort_handle() }
        });
    }

    pub fn stop(&self, server: ServerUid) {
        self.0.lock().unwrap().remove(&server);
    }

    pub fn stop_all(&self) {
        self.0.lock().unwrap().clear();
    }

    pub fn running(&self) -> BTreeSet<ServerUid> {
        self.0.lock().unwrap().keys().copied().collect()
    }

    /// Answers a player as the demo game does. None if the game is gone.
    pub fn ask(&self, server: ServerUid, message: &str) -> Option<String> {
        let games = self.0.lock().unwrap();
        let game = games.get(&server).filter(|game| !game.calls.is_closed())?;
        let view = game.view.borrow();
        let seen = view.as_ref().and_then(|view| view.last_allocation);
        match message {
            "GAMESERVER" => return Some(format!("{:?}", view.as_ref().map(|view| &view.metadata))),
            "READY" => game.calls.send(SdkCall::Ready { seen }).ok()?,
            "EXIT" => game.calls.send(SdkCall::Shutdown).ok()?,
            _ => {}
        }
        Some(format!("ACK: {message}"))
    }
}

impl Sidecar {
    async fn run(mut self, gateways: Arc<[Client]>, pod_token: String, server: ServerUid) {
        let any_gateway = |token: &str| {
            gateways.choose(&mut rand::rng()).unwrap().with_other_token(token).unwrap()
        };
        let mut backoff = Backoff::default();
        let token = loop {
            let request = any_gateway(&pod_token).request(Method::POST, &credential_path(server));
            match fetch(request).await {
                Ok(Credential { token }) => break token,
                Err(_) => backoff.wait().await,
            }
        };
        self.outbox.push(SdkCall::Ready { seen: None }, &Default::default()).unwrap();
        loop {
            let gateway = any_gateway(&token);
            if let Ok(link) = WebSocket::open(&gateway, sidecar::PATH).await {
                backoff = Backoff::default();
                if self.converse(link).await.is_some() {
                    return;
                }
            }
            backoff.wait().await;
        }
    }

    /// Some once the server has shut down.
    async fn converse(&mut self, mut link: WebSocket<Calls, ServerView>) -> Option<()> {
        let first = link.receive().await?;
        let (mut is_frozen, mut must_report, mut sent) = (first.frozen, first.frozen, None);
        let (outbox, mut view) = (&mut self.outbox, keep_newer(&self.view, first));
        loop {
            outbox.advance(view.last_call);
            match view.state {
                ServerState::Shutdown => return Some(()),
                ServerState::Allocated if self.games == Games::ShortMatch && outbox.is_empty() => {
                    outbox.push(SdkCall::Shutdown, &view.counts).unwrap();
                    outbox.advance(view.last_call);
                }
                _ => {}
            }
            let newest = Some(outbox.in_flight().last().map_or(0, |call| call.number));
            if newest > sent || must_report {
                let memory = must_report.then(|| view.memory().into());
                let (calls, drained) = (outbox.in_flight().to_vec(), outbox.is_drained());
                (sent, must_report) = (newest, false);
                link.send(Calls { calls, drained, memory }).await.ok()?;
            }
            tokio::select! {
                next = link.receive() => {
                    let next = next?;
                    (is_frozen, must_report) = (next.frozen, next.frozen && !is_frozen);
                    view = keep_newer(&self.view, next);
                }
                Some(call) = self.calls.recv() => {
                    outbox.push(call, &view.counts).unwrap();
                }
            }
        }
    }
}

/// Returns the view that is kept.
fn keep_newer(known: &watch::Sender<Option<ServerView>>, view: ServerView) -> ServerView {
    let kept = known.borrow().clone().filter(|old| !view.supersedes(old)).unwrap_or(view);
    known.send_replace(Some(kept.clone()));
    kept
}
