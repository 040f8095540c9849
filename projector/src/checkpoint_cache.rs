//! The log's checkpoint, which holds every object and is therefore loaded once for many requests.

use std::{sync::Arc, time::Duration};

use stadion_eventlog::{Checkpoint, Database};
use tokio::{sync::Mutex, time::sleep};

use crate::ReadError;

/// A checkpoint takes about as much memory as the live state, so one is kept only for so long.
const CHECKPOINT_KEPT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct CheckpointCache(Arc<Mutex<Option<Arc<Checkpoint>>>>);

impl CheckpointCache {
    pub(crate) async fn get(&self, database: &Database) -> Result<Arc<Checkpoint>, ReadError> {
        let mut cached = self.0.lock().await;
        if let Some(checkpoint) = &*cached
            && checkpoint.is_current(database.pool()).await?
        {
            return Ok(checkpoint.clone());
        }
        // Freed first, so that two are not in memory at once.
        *cached = None;
        let loaded = Arc::new(Checkpoint::load(database.pool()).await?);
        let (cache, position) = (self.0.clone(), loaded.position);
        tokio::spawn(async move {
            sleep(CHECKPOINT_KEPT).await;
            cache.lock().await.take_if(|checkpoint| checkpoint.position == position);
        });
        Ok(cached.insert(loaded).clone())
    }
}
