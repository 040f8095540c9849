//! A watch, as lines of JSON or as a WebSocket with one message for each line.

use std::{convert::Infallible, pin::pin};

use axum::{
    body::Body,
    extract::ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    response::Response,
};
use futures::{Stream, StreamExt};
use serde_json::json;

use super::{Game, Unread, as_json, failure, spell};

/// A watcher has nothing to say but pings and goodbye.
const INCOMING_BYTES: usize = 4096;

pub(super) async fn watch(
    game: Game,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    _: Unread,
) -> Response {
    let lines = match game.watch() {
        Ok(servers) => servers.map(|server| json!({"result": spell(server)}).to_string()),
        Err(status) => return failure(status),
    };
    match upgrade {
        Ok(upgrade) => upgrade
            .read_buffer_size(INCOMING_BYTES)
            .max_frame_size(INCOMING_BYTES)
            .max_message_size(INCOMING_BYTES)
            .on_upgrade(async |socket| _ = send_all(socket, lines).await),
        Err(_) => as_json(Body::from_stream(lines.map(|line| Ok::<_, Infallible>(line + "\n")))),
    }
}

async fn send_all(mut socket: WebSocket, lines: impl Stream<Item = String>) -> Option<()> {
    let mut lines = pin!(lines);
    loop {
        tokio::select! {
            line = lines.next() => socket.send(Message::text(line?)).await.ok()?,
            // Reading is what answers pings, and what notices that the watcher has gone.
            message = socket.recv() => drop(message?.ok()?),
        }
    }
}
