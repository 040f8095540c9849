//! A WebSocket of JSON messages. Pings are answered by a task of its own, so a conversation that
//! waits for the database does not look dead.

use std::{cell::Cell, rc::Rc, time::Duration};

use actix_web::{HttpRequest, HttpResponse, web::Payload};
use actix_ws::{AggregatedMessage, AggregatedMessageStream, Session};
use serde::{Serialize, de::DeserializeOwned};
use stadion_eventlog::Log;
use stadion_protocol::{link::SILENCE, rest::ProblemKind};
use tokio::{
    sync::mpsc,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{App, error::ApiError};

/// Both protocols send one batch at a time, so a peer that fills this is broken.
const QUEUE: usize = 4;

pub(crate) struct Socket<In> {
    pub(super) incoming: mpsc::Receiver<In>,
    pub(super) peer: Peer,
}

pub(super) struct Peer {
    session: Session,
    heard: Rc<Cell<Instant>>,
    ended: CancellationToken,
}

impl<In: DeserializeOwned + 'static> Socket<In> {
    /// It ends if the peer is silent for longer than `patience`.
    pub fn accept(
        app: &App,
        request: &HttpRequest,
        payload: Payload,
        max_bytes: usize,
        patience: impl Fn() -> Duration + 'static,
    ) -> Result<(HttpResponse, Self), ApiError> {
        if !app.log.has_lease() {
            return Err(ApiError::new(
                ProblemKind::Unavailable,
                "this gateway cannot write the log just now",
            ));
        }
        let (response, session, stream) = actix_ws::handle(request, payload)
            .map_err(|error| ApiError::new(ProblemKind::BadRequest, error))?;
        let stream = stream
            .max_frame_size(max_bytes)
            .aggregate_continuations()
            .max_continuation_size(max_bytes);
        let (received, incoming) = mpsc::channel(QUEUE);
        let ended = CancellationToken::new();
        let peer =
            Peer { session, heard: Rc::new(Cell::new(Instant::now())), ended: ended.clone() };
        let (mut session, heard, stopping) =
            (peer.session.clone(), peer.heard.clone(), app.stopping.clone());
        let log = app.log.clone();
        actix_web::rt::spawn(async move {
            tokio::select! {
                _ = listen(stream, &mut session, &received, (&heard, &patience), &log) => {}
                () = received.closed() => {}
                () = stopping.cancelled() => {}
            }
            drop(received);
            ended.cancel();
            let _ = timeout(SILENCE, session.close(None)).await;
        });
        Ok((response, Self { incoming, peer }))
    }
}

async fn listen<In: DeserializeOwned>(
    mut stream: AggregatedMessageStream,
    session: &mut Session,
    received: &mpsc::Sender<In>,
    (heard, patience): (&Cell<Instant>, &impl Fn() -> Duration),
    log: &Log,
) -> Option<()> {
    // Without a lease the peer is better off with another gateway.
    while log.has_lease() {
        match timeout(patience(), stream.recv()).await.ok()??.ok()? {
            AggregatedMessage::Ping(data) => {
                timeout(SILENCE, session.pong(&data)).await.ok()?.ok()?
            }
            AggregatedMessage::Text(text) => {
                received.try_send(serde_json::from_str(&text).ok()?).ok()?
            }
            AggregatedMessage::Pong(_) => {}
            AggregatedMessage::Binary(_) | AggregatedMessage::Close(_) => return None,
        }
        heard.set(Instant::now());
    }
    None
}

impl Peer {
    /// None if the socket has closed, or the peer has stopped reading.
    pub async fn send(&self, message: &impl Serialize) -> Option<()> {
        let text = serde_json::to_string(message).ok()?;
        let mut session = self.session.clone();
        // A send that is stuck must not put off the report of the peer's loss.
        self.ended.run_until_cancelled(timeout(SILENCE, session.text(text))).await?.ok()?.ok()
    }

    pub fn last_heard(self) -> Instant {
        self.heard.get()
    }
}
