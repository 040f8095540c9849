//! Who may run. Callers whose last job was slow share one thread, and leave the others free.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use uuid::Uuid;

use crate::CallError;

const THREADS: usize = 8;
const SLOW: Duration = Duration::from_secs(1);
/// Past this many, the slow callers are forgotten and found again.
const MAX_SLOW_CALLERS: usize = 10_000;
const WAIT_LIMIT: Duration = Duration::from_secs(15);

pub struct Turns {
    downloads: Mutex<HashMap<String, Arc<Semaphore>>>,
    slow_callers: Mutex<HashSet<Uuid>>,
    quick_lane: Arc<Semaphore>,
    slow_lane: Arc<Semaphore>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turns {
    pub fn new() -> Self {
        let [quick_lane, slow_lane] = [THREADS, 1].map(|threads| Arc::new(Semaphore::new(threads)));
        Self { downloads: Mutex::default(), slow_callers: Mutex::default(), quick_lane, slow_lane }
    }

    /// The sole right to fetch from `url`.
    pub async fn download(&self, url: &str) -> Result<OwnedSemaphorePermit, CallError> {
        let queue = {
            let mut downloads = lock(&self.downloads);
            downloads.retain(|_, queue| Arc::strong_count(queue) > 1);
            downloads.entry(url.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(1))).clone()
        };
        wait(queue).await
    }

    pub async fn work<T: Send + 'static>(
        &self,
        caller: Uuid,
        job: impl FnOnce() -> Result<T, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        let was_slow = lock(&self.slow_callers).contains(&caller);
        let permit =
            wait(if was_slow { &self.slow_lane } else { &self.quick_lane }.clone()).await?;
        let started = Instant::now();
        let work = tokio::task::spawn_blocking(move || {
            // The thread holds it, since it runs on when its caller gives up.
            let _permit = permit;
            job()
        });
        let outcome = work.await.map_err(|_| CallError::Internal)?;
        self.note(caller, started.elapsed());
        outcome
    }

    fn note(&self, caller: Uuid, time: Duration) {
        let mut slow = lock(&self.slow_callers);
        if slow.len() >= MAX_SLOW_CALLERS {
            slow.clear();
        }
        _ = if time >= SLOW { slow.insert(caller) } else { slow.remove(&caller) };
    }
}

async fn wait(queue: Arc<Semaphore>) -> Result<OwnedSemaphorePermit, CallError> {
    let permit = timeout(WAIT_LIMIT, queue.acquire_owned()).await;
    permit.map_err(|_| CallError::Busy(WAIT_LIMIT))?.map_err(|_| CallError::Internal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn any_number_of_callers_that_spin_hold_up_no_quick_one() {
        let (turns, mut releases) = (Turns::new(), Vec::new());
        for caller in (1..=2 * THREADS as u128).map(Uuid::from_u128) {
            turns.note(caller, SLOW);
            let (release, released) = std::sync::mpsc::channel::<()>();
            releases.push(release);
            let spinning = turns.work(caller, move || Ok(released.recv()));
            assert!(timeout(Duration::ZERO, spinning).await.is_err());
        }
        assert_eq!(turns.work(Uuid::nil(), || Ok(1)).await, Ok(1));
    }
}
