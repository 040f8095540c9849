//! One lease for each gateway, which vouches for every agent and sidecar connected to it.

use std::{collections::BTreeMap, time::Duration};

use sqlx::PgConnection;
use stadion_domain::id::GatewayId;
use tokio::time::timeout;
use uuid::Uuid;

use crate::{Database, LogError};

pub const RENEWAL: Duration = Duration::from_secs(1);

/// Renews a gateway's lease for as long as it is polled. It has a connection of its own, so that a
/// busy pool cannot make the gateway look dead.
pub async fn hold(database: Database, gateway: GatewayId) -> ! {
    let mut connection = None;
    loop {
        let renewal = timeout(RENEWAL * 5, renew(&database, connection.take(), gateway)).await;
        match renewal.map_err(LogError::from).flatten() {
            Ok(sound) => connection = Some(sound),
            Err(error) => tracing::debug!(%error, "the gateway's lease was not renewed"),
        }
        tokio::time::sleep(RENEWAL).await;
    }
}

async fn renew(
    database: &Database,
    connection: Option<PgConnection>,
    gateway: GatewayId,
) -> Result<PgConnection, LogError> {
    let mut connection = match connection {
        Some(connection) => connection,
        None => database.dedicated().await?,
    };
    sqlx::query(
        "INSERT INTO gateway_leases VALUES ($1, 1, now())
         ON CONFLICT (gateway) DO UPDATE SET beat = gateway_leases.beat + 1, renewed_at = now()",
    )
    .bind(gateway.0)
    .execute(&mut connection)
    .await?;
    Ok(connection)
}

/// How many times each gateway has renewed.
pub async fn beats(database: &Database) -> Result<BTreeMap<GatewayId, i64>, LogError> {
    let query = sqlx::query_as::<_, (Uuid, i64)>("SELECT gateway, beat FROM gateway_leases");
    let rows = timeout(RENEWAL, query.fetch_all(database.pool())).await??;
    Ok(rows.into_iter().map(|(gateway, beat)| (GatewayId(gateway), beat)).collect())
}

pub async fn forget_old(database: &Database) -> Result<(), LogError> {
    let query =
        sqlx::query("DELETE FROM gateway_leases WHERE renewed_at < now() - interval '1 hour'");
    Ok(query.execute(database.pool()).await.map(drop)?)
}
