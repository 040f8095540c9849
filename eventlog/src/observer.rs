//! Telling one listener of every server's every change of state, whichever process committed it.

use std::sync::{Arc, OnceLock};

use stadion_domain::server::Transition;

type Listener = Box<dyn Fn(&Transition) + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Observer(Arc<OnceLock<Listener>>);

impl Observer {
    /// Only the first counts.
    pub fn set(&self, listener: Listener) {
        let _ = self.0.set(listener);
    }

    pub fn tell(&self, transitions: impl IntoIterator<Item = Transition>) {
        if let Some(listener) = self.0.get() {
            transitions.into_iter().for_each(|transition| listener(&transition));
        }
    }
}
