//! Staying connected to the gateway: the outbox goes up, and views come down.

use std::{convert::Infallible, io, path::PathBuf, sync::Arc};

use opentelemetry::trace::SpanKind;
use reqwest::Method;
use stadion_client::{
    Client, ClientError, Endpoint, fetch,
    link::{Backoff, SILENCE, WebSocket, WebSocketClosed},
};
use stadion_model::id::ServerUid;
use stadion_protocol::{
    rest::ProblemKind,
    sidecar::{Calls, Credential, PATH, ServerView, credential_path},
};
use stadion_util::telemetry;
use tokio::time::Instant;

use crate::journal::{Journal, JournalEntry};

#[derive(Debug, thiserror::Error)]
enum ConnectError {
    #[error("the gateway's address or the pod's token cannot be read: {0}")]
    File(#[from] io::Error),
    #[error(transparent)]
    Gateway(#[from] ClientError),
}

pub(crate) struct Uplink {
    pub server: ServerUid,
    pub gateway: Box<dyn Fn() -> io::Result<Endpoint> + Send + Sync>,
    pub token_file: PathBuf,
    pub journal: Arc<Journal>,
}

impl Uplink {
    pub async fn run(&self) -> ! {
        let (mut backoff, mut last_error) = (Backoff::default(), String::new());
        loop {
            match self.connect().await {
                Ok(mut link) => {
                    tracing::info!("connected to the gateway");
                    let Err(WebSocketClosed) = self.exchange_messages(&mut link).await;
                    self.note_silence(Some(link.last_heard()));
                    (backoff, last_error) = Default::default();
                }
                Err(error) if error.to_string() != last_error => {
                    last_error = error.to_string();
                    tracing::warn!(
                        ?error,
                        "not connected to the gateway yet; the game's calls will wait"
                    );
                }
                Err(_) => {}
            }
            backoff.wait().await;
        }
    }

    async fn connect(&self) -> Result<WebSocket<Calls, ServerView>, ConnectError> {
        let endpoint = (self.gateway)()?;
        let credential = match self.journal.read(|entry| entry.credential.clone()) {
            Some(credential) => credential,
            None => self.exchange(&endpoint).await?,
        };
        let link = WebSocket::open(&Client::new(&endpoint, &credential)?, PATH).await;
        // The signing key may have been changed.
        if matches!(&link, Err(ClientError::Problem(p)) if p.is(ProblemKind::Unauthenticated)) {
            self.journal.update(|entry| entry.credential.take().is_some());
        }
        Ok(link?)
    }

    /// Exchanges the pod's token for a credential. That token stops rotating once the pod is terminating.
    async fn exchange(&self, endpoint: &Endpoint) -> Result<String, ConnectError> {
        let client = Client::new(endpoint, &std::fs::read_to_string(&self.token_file)?)?;
        let request = client.request(Method::POST, &credential_path(self.server)).timeout(SILENCE);
        let Credential { token } = fetch(request).await?;
        self.journal.update(|entry| entry.credential.replace(token.clone()).is_none());
        Ok(token)
    }

    /// Records since when no gateway has been heard. A connection counts only from its first view.
    fn note_silence(&self, since: Option<Instant>) {
        self.journal.update(|entry| {
            let is_changed = entry.disconnected_since.is_some() != since.is_some();
            if is_changed {
                entry.disconnected_since = since;
            }
            is_changed
        });
    }

    async fn exchange_messages(
        &self,
        link: &mut WebSocket<Calls, ServerView>,
    ) -> Result<Infallible, WebSocketClosed> {
        let first = link.receive().await.ok_or(WebSocketClosed)?;
        self.note_silence(None);
        let (mut is_frozen, mut must_report) = (first.frozen, first.frozen);
        self.note(first, false);
        // The last number sent on this connection. None until something has been.
        let mut sent = None;
        // The calls that were queued while no gateway was connected are sent without being merged.
        let mut has_caught_up = false;
        loop {
            self.journal.update(|entry| entry.outbox.advance(last_call(entry)));
            has_caught_up |= self.journal.read(|entry| entry.outbox.has_caught_up());
            let batch = self.journal.read(|JournalEntry { outbox, view, .. }| {
                let newest = outbox.in_flight().last().map_or(0, |call| call.number);
                let calls = || Calls {
                    calls: outbox.in_flight().to_vec(),
                    drained: outbox.is_drained(),
                    memory: view.as_ref().filter(|_| must_report).map(|view| view.memory().into()),
                };
                (Some(newest) > sent || must_report).then(|| (newest, calls()))
            });
            if let Some((newest, calls)) = batch {
                (sent, must_report) = (Some(newest), false);
                link.send(calls).await?;
            }
            let has_more = |JournalEntry { outbox, .. }: &JournalEntry| {
                (outbox.in_flight().is_empty() && !outbox.is_empty()).then_some(())
            };
            tokio::select! {
                view = link.receive() => {
                    let view = view.ok_or(WebSocketClosed)?;
                    (is_frozen, must_report) = (view.frozen, view.frozen && !is_frozen);
                    self.note(view, has_caught_up);
                }
                () = self.journal.wait_for(has_more) => {}
            }
        }
    }

    /// Stores a view, unless it is older than the known one. Another gateway may be a little behind the
    /// last, and a restored log far behind.
    fn note(&self, view: ServerView, may_merge: bool) {
        let is_known = |entry: &JournalEntry| {
            entry.view.as_ref().is_some_and(|known| known.last_allocation == view.last_allocation)
        };
        let _span =
            view.traceparent.as_ref().filter(|_| !self.journal.read(is_known)).map(|parent| {
                let span = telemetry::span(
                    &telemetry::parent(Some(parent), None),
                    "tell the game",
                    SpanKind::Consumer,
                );
                telemetry::annotate(&span, "stadion.server", &view.name);
                span
            });
        self.journal.update(|entry| {
            let is_changed = entry.view.as_ref().is_none_or(|known| view.supersedes(known));
            if is_changed {
                if may_merge {
                    entry.outbox.coalesce_backlog(&entry.stored_counts());
                }
                entry.advance_to(view);
            }
            is_changed
        });
    }
}

fn last_call(entry: &JournalEntry) -> u64 {
    entry.view.as_ref().map_or(0, |view| view.last_call)
}
