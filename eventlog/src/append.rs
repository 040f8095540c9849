//! Writing one batch in one statement.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{PgConnection, Postgres, postgres::PgArguments, query::Query};
use stadion_model::{event::Record, id::Position, link::SILENCE_SECONDS, outcome::Outcome};
use uuid::Uuid;

use crate::{
    IdempotencyKey, LogError,
    chain::{Hash, Head, link},
    database::CHANNEL,
    lock::{LeaseReading, is_lock_timeout},
    stored_event::shorten,
};

/// Writes nothing unless `$check` gives a row, which it returns.
macro_rules! append_if {
    ($check:literal) => {
        concat!("
            WITH checked AS MATERIALIZED (", $check, "), new_events AS (
                INSERT INTO events
                    (epoch, time, position, type, actor, namespace, fleet, cluster, server, allocation, payload, hash)
                SELECT $1, * FROM unnest($2::timestamptz[], $3::bigint[], $4::text[], $5::text[], $6::text[],
                                         $7::text[], $8::text[], $9::text[], $10::uuid[], $11::text[], $12::bytea[])
                WHERE EXISTS (SELECT FROM checked)
            ), new_keys AS (
                INSERT INTO idempotency_keys (key, request, outcome)
                SELECT * FROM unnest($13::uuid[], $14::uuid[], $15::text[]) WHERE EXISTS (SELECT FROM checked)
            ), new_head AS (
                UPDATE log_head SET position = $16, hash = $17 WHERE $19 AND EXISTS (SELECT FROM checked)
                RETURNING pg_notify($18, position::text)
            )
            SELECT * FROM checked")
    };
}

const APPEND_UNDER_LOCK: &str = append_if!("SELECT true");

const APPEND_IF_UNCHANGED: &str =
    append_if!("SELECT * FROM check_log_head($19, $20, $1, $21, $22, $23, $24, $25, $26, $27)");

/// What a batch that was decided without the lock took to be true.
pub(crate) struct Assumptions {
    pub head: Head,
    /// The bounds of the database's clock.
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    /// Exactly the gateways whose leases have not expired.
    pub gateways: Vec<Uuid>,
    /// The credentials under which commands were forwarded, which must still be valid.
    pub forwarders: Vec<Uuid>,
    pub unused_keys: Vec<Uuid>,
}

/// The events and idempotency keys of one batch, ready to be written.
pub(crate) struct Rows {
    records: Vec<Record>,
    payloads: Vec<String>,
    hashes: Vec<Hash>,
    keys: Vec<(IdempotencyKey, String)>,
    hash: Hash,
}

impl Rows {
    pub fn after(hash: Hash) -> Self {
        Self {
            records: Vec::new(),
            payloads: Vec::new(),
            hashes: Vec::new(),
            keys: Vec::new(),
            hash,
        }
    }

    pub fn hash(&self) -> Hash {
        self.hash
    }

    pub fn events(&self) -> usize {
        self.records.len()
    }

    pub fn payloads(&self) -> &[String] {
        &self.payloads
    }

    pub fn push(&mut self, record: Record) -> Result<(), LogError> {
        let payload = serde_json::to_string(&record)?;
        self.hash = link(&self.hash, &payload);
        self.hashes.push(self.hash);
        self.payloads.push(payload);
        self.records.push(record);
        Ok(())
    }

    pub fn remember(&mut self, key: IdempotencyKey, outcome: &Outcome) -> Result<(), LogError> {
        self.keys.push((key, serde_json::to_string(outcome)?));
        Ok(())
    }

    fn column<'a, T>(&'a self, value: impl Fn(&'a Record) -> T) -> Vec<T> {
        self.records.iter().map(value).collect()
    }

    /// Adds the rows to the open transaction, which holds the lock on `head`.
    pub async fn write(&self, connection: &mut PgConnection, head: &Head) -> Result<(), LogError> {
        let last = self.last_position(head);
        if last > head.partitioned_to {
            sqlx::query("SELECT partition_events_to($1)")
                .bind(last)
                .execute(&mut *connection)
                .await?;
        }
        self.statement(APPEND_UNDER_LOCK, head).bind(true).execute(connection).await?;
        Ok(())
    }

    /// Checks the assumptions and, if `needs_commit`, commits the rows, all in one round trip. None if that needs
    /// the lock after all, in which case nothing has been written.
    pub async fn commit_if(
        &self,
        connection: &mut PgConnection,
        assumed: &Assumptions,
        needs_commit: bool,
    ) -> Result<Option<LeaseReading>, LogError> {
        let head = &assumed.head;
        if self.last_position(head) > head.partitioned_to {
            return Ok(None);
        }
        let statement = self
            .statement(APPEND_IF_UNCHANGED, head)
            .bind(needs_commit)
            .bind(head.hash)
            .bind(head.format_level)
            .bind(assumed.not_before.to_sqlx())
            .bind(assumed.not_after.to_sqlx())
            .bind(SILENCE_SECONDS.cast_signed())
            .bind(&assumed.gateways)
            .bind(&assumed.forwarders)
            .bind(&assumed.unused_keys);
        // The row is sent before the commit, so the response must be read to its end.
        match statement.fetch_all(connection).await {
            Ok(rows) => rows.first().map(LeaseReading::from_row).transpose(),
            Err(error) if is_lock_timeout(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn last_position(&self, head: &Head) -> i64 {
        self.records.last().map_or(Position(head.position), |record| record.position).0
    }

    fn statement(&self, sql: &'static str, head: &Head) -> Query<'_, Postgres, PgArguments> {
        let digests = |part: fn(&IdempotencyKey) -> Uuid| -> Vec<Uuid> {
            self.keys.iter().map(|(key, _)| part(key)).collect()
        };
        let stored = self.records.iter().zip(&self.payloads);
        sqlx::query(sql)
            .bind(head.epoch)
            .bind(self.column(|r| r.time.to_sqlx()))
            .bind(self.column(|r| r.position.0))
            .bind(self.column(|r| r.event.kind()))
            .bind(self.column(|r| &*r.actor.name))
            .bind(self.column(|r| r.subject.namespace.as_deref()))
            .bind(self.column(|r| r.subject.fleet.as_ref().map(|fleet| &*fleet.name)))
            .bind(self.column(|r| r.subject.cluster.as_ref().map(|cluster| &*cluster.name)))
            .bind(self.column(|r| r.subject.server.as_ref().map(|server| &*server.name)))
            .bind(self.column(|r| r.subject.allocation.map(|id| id.0)))
            .bind(Vec::from_iter(stored.map(|(record, payload)| shorten(record, payload))))
            .bind(&self.hashes)
            .bind(digests(|key| key.key))
            .bind(digests(|key| key.request))
            .bind(self.keys.iter().map(|(_, outcome)| outcome.as_str()).collect::<Vec<_>>())
            .bind(self.last_position(head))
            .bind(self.hash)
            .bind(CHANNEL)
    }
}
