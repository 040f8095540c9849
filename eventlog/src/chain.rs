//! Following the hash chain: from one point of the log to a later one.

use aws_lc_rs::digest::{Context, SHA256};
use futures::TryStreamExt;
use sqlx::{FromRow, PgConnection};
use stadion_domain::{
    event::{Record, SCHEMA_VERSION},
    id::Position,
    state::State,
};

use crate::{LogError, observer::Observer};

pub(crate) type Hash = [u8; 32];

const EVENTS_PER_READ: i64 = 5000;

/// The head row.
#[derive(Clone, Copy, Debug, FromRow)]
pub(crate) struct Head {
    pub position: i64,
    pub hash: Hash,
    pub epoch: i32,
    pub format_level: i32,
    pub partitioned_to: i64,
}

impl Head {
    pub async fn read(connection: &mut PgConnection) -> Result<Self, LogError> {
        Ok(sqlx::query_as("SELECT * FROM log_head").fetch_one(connection).await?)
    }
}

/// The state at one position, and the hash that proves which history led there.
#[derive(Clone, Default)]
pub(crate) struct Tip {
    pub state: State,
    pub hash: Hash,
    pub epoch: i32,
    pub observer: Observer,
}

pub(crate) fn link(previous: &Hash, payload: &str) -> Hash {
    let mut context = Context::new(&SHA256);
    context.update(previous);
    context.update(payload.as_bytes());
    let mut hash = Hash::default();
    hash.copy_from_slice(context.finish().as_ref());
    hash
}

pub(crate) fn decode(position: i64, payload: &str) -> Result<Record, LogError> {
    serde_json::from_str(payload).map_err(|error| LogError::Unreadable(Position(position), error))
}

impl Tip {
    pub fn is_behind(&self, head: &Head) -> bool {
        self.state.position().0 < head.position
    }

    /// Applies the next stretch of events toward `head`, or confirms that this is the head. An
    /// event that cannot be read or verified stops it: skipping one would corrupt the state.
    pub async fn advance(
        &mut self,
        connection: &mut PgConnection,
        head: &Head,
    ) -> Result<(), LogError> {
        if head.format_level > i32::from(SCHEMA_VERSION) {
            return Err(LogError::NewerFormat(head.format_level));
        }
        let start = self.state.position();
        if !self.is_behind(head) {
            let same = (start.0, self.hash, self.epoch) == (head.position, head.hash, head.epoch);
            return if same { Ok(()) } else { Err(LogError::Diverged(start)) };
        }
        // Each is applied as it arrives, so large events cost no memory and a timeout loses no progress.
        let mut rows = sqlx::query_as::<_, (i64, String, Hash)>(
            "SELECT position, payload, hash FROM events
             WHERE position > $1 AND position <= $2 ORDER BY position",
        )
        .bind(start.0)
        .bind(head.position.min(start.0 + EVENTS_PER_READ))
        .fetch(connection);
        while let Some((position, payload, hash)) = rows.try_next().await? {
            if link(&self.hash, &payload) != hash {
                return Err(LogError::Diverged(self.state.position()));
            }
            self.observer.tell(self.state.apply(&decode(position, &payload)?));
            self.hash = hash;
        }
        if self.state.position() > start { Ok(()) } else { Err(LogError::Diverged(start)) }
    }

    pub async fn catch_up(
        &mut self,
        connection: &mut PgConnection,
        head: &Head,
    ) -> Result<(), LogError> {
        while self.is_behind(head) {
            self.advance(connection, head).await?;
        }
        self.advance(connection, head).await
    }
}
