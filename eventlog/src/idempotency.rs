//! Idempotency keys: a repeated request gets the result of its first attempt.

use serde::{Deserialize, Serialize};
use sqlx::{Row, postgres::PgRow};
use stadion_model::{cell::ForwardId, id::WaiterId, name::Namespace, outcome::Outcome};
use uuid::Uuid;

use crate::{Database, LogError, chain::short_digest};

/// One hour more than the documented 24.
pub const KEY_LIFETIME_HOURS: i32 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdempotencyKey {
    pub(crate) key: Uuid,
    pub(crate) request: Uuid,
}

/// The request digest and the outcome that are stored under a key.
pub(crate) struct StoredResult {
    pub request: Uuid,
    pub outcome: Outcome,
}

impl StoredResult {
    /// Returns the key and the result stored under it.
    pub fn from_row(row: &PgRow) -> Result<(Uuid, Self), LogError> {
        let outcome = serde_json::from_str(row.try_get("outcome")?)?;
        Ok((row.try_get("key")?, Self { request: row.try_get("request")?, outcome }))
    }
}

impl IdempotencyKey {
    /// Keys are scoped to the principal and the namespace.
    pub fn new(
        principal: &str,
        namespace: &Namespace,
        key: &str,
        request: &impl Serialize,
    ) -> Result<Self, LogError> {
        Ok(Self { key: fingerprint(&(principal, namespace, key))?, request: fingerprint(request)? })
    }

    /// For a waiting request whose caller sent no key.
    pub fn random() -> Self {
        Self { key: Uuid::new_v4(), request: Uuid::nil() }
    }

    /// For a request that another cell passed on without its caller's key.
    pub fn of_forward(forward: ForwardId) -> Self {
        Self { key: forward.command.0, request: Uuid::nil() }
    }

    /// The key that takes this one's place once its stored answer is void.
    pub fn successor(self) -> Self {
        Self { key: short_digest(self.key.as_bytes()), ..self }
    }

    pub fn id(self) -> Uuid {
        self.key
    }

    /// A waiting request is identified by its key, so its result is stored where a retry will look.
    pub fn waiter(self) -> WaiterId {
        WaiterId(self.key)
    }

    pub fn digest(self) -> Uuid {
        self.request
    }
}

fn fingerprint(value: &impl Serialize) -> Result<Uuid, LogError> {
    Ok(short_digest(&serde_json::to_vec(value)?))
}

/// Deletes in small transactions, because a long transaction would keep old versions of the head row alive.
pub(crate) async fn expire(database: &Database) -> Result<(), LogError> {
    let delete_some = || {
        sqlx::query(
            "DELETE FROM idempotency_keys WHERE key = ANY(ARRAY(
                SELECT key FROM idempotency_keys
                WHERE created_at < now() - make_interval(hours => $1) LIMIT 5000))",
        )
        .bind(KEY_LIFETIME_HOURS)
        .execute(database.pool())
    };
    while delete_some().await?.rows_affected() > 0 {}
    Ok(())
}
