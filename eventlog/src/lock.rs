//! Locking the head row, and terminating a lock holder that has hung.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, FromRow, PgConnection, Row, postgres::PgRow, types::Json};
use stadion_engine::confirmation::Leases;
use stadion_model::id::GatewayId;
use uuid::Uuid;

use crate::{LogError, chain::Head, database::is_fresh_at, idempotency::StoredResult};

const LOCK_NOT_AVAILABLE: &str = "55P03";

/// A transaction that holds the lock through this many consecutive one-second waits is terminated.
const MAX_WAITS: u32 = 3;

/// The database's time, so that events share one clock whichever process writes them, and the gateway leases that
/// had not expired by then.
pub(crate) struct LeaseReading {
    pub now: Timestamp,
    pub leases: Leases,
}

impl LeaseReading {
    pub fn from_row(row: &PgRow) -> Result<Self, LogError> {
        let time = |microseconds| {
            Timestamp::from_microsecond(microseconds)
                .map_err(|error| sqlx::Error::Decode(error.into()))
        };
        let Json::<BTreeMap<GatewayId, i64>>(renewals) = row.try_get("leases")?;
        let mut leases = Leases::new();
        for (gateway, renewed) in renewals {
            leases.insert(gateway, time(renewed)?);
        }
        Ok(Self { now: time(row.try_get("microseconds")?)?, leases })
    }

    /// Reads without the lock.
    pub async fn read(connection: &mut PgConnection) -> Result<Self, LogError> {
        Self::from_row(&sqlx::raw_sql("EXECUTE read_leases").fetch_one(connection).await?)
    }
}

/// Values read under the head lock, which stay valid while the lock is held.
pub(crate) struct Locked {
    pub head: Head,
    pub reading: LeaseReading,
    /// The results stored under the requested idempotency keys. No other process can be adding to them.
    pub stored_results: HashMap<Uuid, StoredResult>,
    /// The credentials under which processes may forward commands, if they were asked for.
    pub valid_forwarders: Vec<Uuid>,
}

impl Locked {
    fn from_rows(rows: &[PgRow]) -> Result<Self, LogError> {
        let [head, leases, forwarders, stored_results @ ..] = rows else {
            return Err(sqlx::Error::RowNotFound.into());
        };
        Ok(Self {
            head: Head::from_row(head)?,
            reading: LeaseReading::from_row(leases)?,
            valid_forwarders: forwarders.try_get(0)?,
            stored_results: stored_results
                .iter()
                .map(StoredResult::from_row)
                .collect::<Result<_, _>>()?,
        })
    }
}

/// What to read under the lock, beside the head and the leases.
#[derive(Default)]
pub(crate) struct Wanted {
    pub keys: Vec<Uuid>,
    pub forwarders: bool,
}

pub(crate) fn is_lock_timeout(error: &sqlx::Error) -> bool {
    error.as_database_error().and_then(|error| error.code()).as_deref() == Some(LOCK_NOT_AVAILABLE)
}

/// Opens a transaction that holds the lock.
pub(crate) async fn acquire(
    connection: &mut PgConnection,
    wanted: &Wanted,
) -> Result<Locked, LogError> {
    let keys = Vec::from_iter(wanted.keys.iter().map(Uuid::to_string)).join(",");
    let forwarders = match wanted.forwarders {
        true => format!(
            "SELECT ARRAY(SELECT credential FROM log_writers WHERE {})",
            is_fresh_at("clock_timestamp()")
        ),
        false => "SELECT '{}'::uuid[]".into(),
    };
    let statements = format!(
        "BEGIN; SET LOCAL lock_timeout = '1s'; EXECUTE lock_head; EXECUTE read_leases;
         {forwarders}; EXECUTE read_answers('{{{keys}}}')"
    );
    let (mut last_holder, mut waits) = (String::new(), 0);
    loop {
        match sqlx::raw_sql(AssertSqlSafe(&*statements)).fetch_all(&mut *connection).await {
            Ok(rows) => return Locked::from_rows(&rows),
            Err(error) if is_lock_timeout(&error) => {}
            Err(error) => return Err(error.into()),
        }
        sqlx::raw_sql("ROLLBACK").execute(&mut *connection).await?;
        let holder: String = sqlx::query_scalar("SELECT xmax::text FROM log_head")
            .fetch_one(&mut *connection)
            .await?;
        waits = if holder == last_holder { waits + 1 } else { 1 };
        last_holder = holder;
        if waits >= MAX_WAITS {
            terminate(connection, &last_holder).await?;
        }
    }
}

/// Postgres's own timeouts miss a client that stops reading, or stops in the middle of a request. A holder
/// that waits for a standby is left alone: ending it would expose a commit that the standby lacks.
async fn terminate(connection: &mut PgConnection, transaction: &str) -> Result<(), LogError> {
    let ended: Option<(i32, bool)> = sqlx::query_as(
        "SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE backend_xid::text = $1 AND wait_event IS DISTINCT FROM 'SyncRep'",
    )
    .bind(transaction)
    .fetch_optional(connection)
    .await?;
    if let Some((pid, _)) = ended {
        tracing::warn!(pid, "ended a database session that was holding the log's lock");
    }
    Ok(())
}
