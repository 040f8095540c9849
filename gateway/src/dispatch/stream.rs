//! One event stream from those of all cells. Each message's id holds a position for every cell, so a client that
//! resumes misses nothing. Each cell's events keep their order, and cells are interleaved as their events arrive.

use std::{collections::BTreeSet, time::Duration};

use actix_web::{HttpResponse, web::Bytes};
use futures::{FutureExt, StreamExt, future::join_all, stream};
use serde_json::json;
use sse_stream::{Sse, SseStream};
use stadion_engine::state::State;
use stadion_model::{id::CellUid, name::Name};
use stadion_protocol::rest::{CellCursors, MISSING_CELLS_EVENT, MissingCells};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use super::{
    events::{EventRequest, chunks_of},
    message::Message,
    sender::{Dispatcher, open_remote},
};
use crate::{
    auth::Caller,
    error::{ApiError, Reply},
    feed::{KEEP_ALIVE, stream_response},
    missing_cells::set_missing_cells,
    peers::NoAnswer,
};

const REOPEN_PAUSE: Duration = Duration::from_millis(250);
/// How soon a stream ends after its token is revoked, or a cell joins or leaves.
const STREAM_CHECK: Duration = Duration::from_secs(1);
const UPDATES_PER_CHUNK: usize = 64;

enum Update {
    Event {
        cell: Name,
        position: String,
        data: String,
    },
    /// Whether the cell's events are coming.
    Presence(Name, bool),
    /// The client must open the stream again, and is then told why.
    End,
}

impl Dispatcher {
    pub(super) async fn stream(&self, request: EventRequest, cells: &[Name]) -> Reply {
        let messages = Vec::from_iter(cells.iter().map(|cell| request.for_cell(cell)));
        let opened =
            join_all(cells.iter().zip(&messages).map(|(cell, message)| self.open(cell, message)))
                .await;
        let (mut sources, mut missing) = (Vec::new(), BTreeSet::new());
        for ((cell, message), response) in cells.iter().zip(messages).zip(opened) {
            match response {
                Ok(refusal) if !refusal.status().is_success() => return Ok(refusal),
                // A request reaches this gateway's own handler only once, so that stream cannot be opened later.
                Err(error) if *cell == self.own => return Err(error.into()),
                Err(_) => _ = missing.insert(cell.clone()),
                Ok(_) => {}
            }
            sources.push((cell.clone(), message, response));
        }
        let (sender, updates) = mpsc::channel(UPDATES_PER_CHUNK);
        for (cell, message, response) in sources {
            let is_local = cell == self.own;
            let reader = CellReader {
                caller: self.caller.clone().untraced(),
                cell,
                is_local,
                message,
                sender: sender.clone(),
            };
            actix_web::rt::spawn(reader.run(response.ok()));
        }
        let merger = Merger {
            caller: self.caller.clone(),
            members: members(&self.state),
            cursors: request.start(cells),
            missing,
            updates,
            last_chunk: Instant::now(),
            has_ended: false,
        };
        let mut opening = ": open\n\n".to_owned();
        let missing = Vec::from_iter(merger.missing.iter().cloned());
        if !missing.is_empty() {
            merger.write_missing_cells(&mut opening);
        }
        let rest =
            stream::unfold(merger, async |mut merger| Some((merger.next_chunk().await?, merger)));
        let chunks =
            stream::iter([opening]).chain(rest).map(|chunk| Ok::<_, ApiError>(Bytes::from(chunk)));
        let mut response = stream_response().streaming(chunks);
        set_missing_cells(response.headers_mut(), &missing);
        Ok(response)
    }
}

fn members(state: &State) -> Vec<CellUid> {
    state
        .cells()
        .iter()
        .flat_map(|cells| cells.membership.cells.values())
        .map(|cell| cell.uid)
        .collect()
}

struct CellReader {
    caller: Caller,
    cell: Name,
    is_local: bool,
    message: Message,
    sender: mpsc::Sender<Update>,
}

impl CellReader {
    async fn run(mut self, opened: Option<HttpResponse>) {
        let sender = self.sender.clone();
        tokio::select! {
                   () = sender.closed() => {}
                   () = self.read_and_reopen(opened) => {
        let _ = sender.send(Update::End).await;
        }
               }
    }

    async fn read_and_reopen(&mut self, mut opened: Option<HttpResponse>) {
        loop {
            match opened.take() {
                Some(response) if self.is_local => return self.read(response).await,
                Some(response) => {
                    let Ok(peer) = self.caller.app.peers.get(&self.cell) else { return };
                    let _ = peer.while_reachable(self.read(response).map(Ok::<_, NoAnswer>)).await;
                }
                None => {}
            }
            sleep(REOPEN_PAUSE).await;
            opened = open_remote(&self.caller, &self.cell, &self.message).await.ok();
            if opened.as_ref().is_some_and(|response| !response.status().is_success()) {
                return;
            }
            let _ = self.sender.send(Update::Presence(self.cell.clone(), opened.is_some())).await;
        }
    }

    /// It is safe to cancel: the cursor moves only past events that have been handed on.
    async fn read(&mut self, response: HttpResponse) {
        let mut messages = SseStream::from_bytes_stream(chunks_of(response));
        while let Some(Ok(message)) = messages.next().await {
            let Sse { id: Some(position), data: Some(data), .. } = message else { continue };
            let resumed = self.message.with("cursor", Some(&position));
            if self
                .sender
                .send(Update::Event { cell: self.cell.clone(), position, data })
                .await
                .is_err()
            {
                return;
            }
            self.message = resumed;
        }
    }
}

struct Merger {
    caller: Caller,
    members: Vec<CellUid>,
    cursors: CellCursors,
    missing: BTreeSet<Name>,
    updates: mpsc::Receiver<Update>,
    last_chunk: Instant,
    has_ended: bool,
}

impl Merger {
    fn write_missing_cells(&self, chunk: &mut String) {
        let data = json!(MissingCells { missing_cells: self.missing.iter().cloned().collect() });
        chunk.push_str(&format!("event: {MISSING_CELLS_EVENT}\ndata: {data}\n\n"));
    }

    fn can_continue(&self) -> bool {
        let app = &self.caller.app;
        !self.has_ended
            && !app.stopping.is_cancelled()
            && self.caller.is_still_valid()
            && app.log.read(members) == self.members
    }

    async fn next_chunk(&mut self) -> Option<String> {
        let mut chunk = String::new();
        while chunk.is_empty() {
            self.can_continue().then_some(())?;
            let mut updates = Vec::new();
            self.has_ended =
                timeout(STREAM_CHECK, self.updates.recv_many(&mut updates, UPDATES_PER_CHUNK))
                    .await
                    == Ok(0);
            for update in updates {
                self.write(update, &mut chunk);
            }
            if self.last_chunk.elapsed() >= KEEP_ALIVE {
                chunk.push_str(": still here\n\n");
            }
        }
        self.last_chunk = Instant::now();
        Some(chunk)
    }

    fn write(&mut self, update: Update, chunk: &mut String) {
        match update {
            Update::Event { cell, position, data } => {
                // An event is a JSON object with members, so the cell can go in front of them.
                let members = data.strip_prefix('{').unwrap_or(&data);
                let data = format!("{{\"cell\":{},{members}", json!(cell));
                self.cursors.0.insert(cell, position);
                chunk.push_str(&format!("id: {}\ndata: {data}\n\n", self.cursors));
            }
            Update::Presence(cell, is_present) => {
                let has_changed =
                    if is_present { self.missing.remove(&cell) } else { self.missing.insert(cell) };
                if has_changed {
                    self.write_missing_cells(chunk);
                }
            }
            Update::End => self.has_ended = true,
        }
    }
}
