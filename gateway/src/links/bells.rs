//! Waking just the tasks that a change concerns.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, PoisonError},
};

use tokio::sync::watch;

pub(crate) struct Bells<K>(Mutex<HashMap<K, watch::Sender<()>>>);

impl<K> Default for Bells<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash> Bells<K> {
    pub fn listen(&self, key: K) -> watch::Receiver<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().subscribe()
    }

    /// Also forgets those to which nobody listens.
    pub(super) fn ring(&self, is_concerned: impl Fn(K) -> bool) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|key, bell| {
            if is_concerned(*key) {
                bell.send_replace(());
            }
            !bell.is_closed()
        });
    }
}
