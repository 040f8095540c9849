//! All that a sidecar knows, kept in a file so that a restart loses nothing.

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_domain::outbox::Outbox;
use stadion_protocol::{json_file, sidecar::ServerView};
use tokio::sync::watch;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The server as the log last had it.
    pub view: Option<Arc<ServerView>>,
    pub outbox: Outbox,
    /// When the game's reservation ends, counted from its call.
    pub reserved_until: Option<Timestamp>,
    pub credential: Option<String>,
}

pub(crate) struct Journal {
    path: PathBuf,
    entry: watch::Sender<Entry>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Self {
        let entry = json_file::read(&path).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                tracing::error!(%error, "the journal cannot be read; starting from the log");
            }
            Entry::default()
        });
        Self { path, entry: watch::Sender::new(entry) }
    }

    pub fn read<T>(&self, look: impl FnOnce(&Entry) -> T) -> T {
        look(&self.entry.borrow())
    }

    /// `change` says whether it changed anything. The file is written before anyone sees that. It is
    /// not synced: what would lose the page cache would end the pod too.
    pub fn update(&self, change: impl FnOnce(&mut Entry) -> bool) {
        self.entry.send_if_modified(|entry| {
            let changed = change(entry);
            if changed && let Err(error) = json_file::write(&self.path, entry) {
                tracing::error!(%error, "the journal cannot be written; a restart would lose calls");
            }
            changed
        });
    }

    /// Waits until `find` finds something.
    pub async fn wait_for<T>(&self, find: impl Fn(&Entry) -> Option<T>) -> T {
        let mut changes = self.entry.subscribe();
        loop {
            if let Some(found) = find(&changes.borrow_and_update()) {
                return found;
            }
            // The sender is `self`, so it outlives this.
            let _ = changes.changed().await;
        }
    }
}
