//! Taking the head's lock, from a frozen holder if need be.

use jiff::Timestamp;
use sqlx::{FromRow, PgConnection, Row};

use crate::{LogError, chain::Head};

const LOCK_NOT_AVAILABLE: &str = "55P03";
/// How many one-second waits in a row one transaction may hold the lock through.
const PATIENCE: u32 = 3;

const BEGIN_AND_LOCK: &str = "
    BEGIN;
    SET LOCAL lock_timeout = '1s';
    SELECT *, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS microseconds
    FROM log_head FOR UPDATE";

/// Opens a transaction that holds the lock. Events take the database's time, so that they share
/// one clock whichever process writes them.
pub(crate) async fn acquire(connection: &mut PgConnection) -> Result<(Head, Timestamp), LogError> {
    let (mut suspect, mut waits) = (String::new(), 0);
    loop {
        match sqlx::raw_sql(BEGIN_AND_LOCK).fetch_all(&mut *connection).await {
            Ok(rows) => {
                let row = rows.first().ok_or(sqlx::Error::RowNotFound)?;
                let now = Timestamp::from_microsecond(row.try_get("microseconds")?);
                return Ok((Head::from_row(row)?, now.map_err(|e| sqlx::Error::Decode(e.into()))?));
            }
            Err(sqlx::Error::Database(e)) if e.code().as_deref() == Some(LOCK_NOT_AVAILABLE) => {}
            Err(error) => return Err(error.into()),
        }
        sqlx::raw_sql("ROLLBACK").execute(&mut *connection).await?;
        let holder: String = sqlx::query_scalar("SELECT xmax::text FROM log_head")
            .fetch_one(&mut *connection)
            .await?;
        waits = if holder == suspect { waits + 1 } else { 1 };
        suspect = holder;
        if waits >= PATIENCE {
            terminate(connection, &suspect).await?;
        }
    }
}

/// Postgres's own timeouts miss a client that stops reading, or stops in the middle of a request.
/// A holder that waits for a standby is spared: ending it would expose a commit that the standby lacks.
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
