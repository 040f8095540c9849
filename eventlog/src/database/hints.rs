//! Listening for notifications of new events. The listener is the first to notice a lost primary, so the listener
//! also points the pool at the new primary, and has the pool's connections replaced.

use std::time::{Duration, Instant};

use sqlx::{
    AssertSqlSafe, Connection,
    postgres::{PgListener, PgPoolOptions},
};
use stadion_model::id::Position;
use tokio::{sync::watch, time::timeout};

use super::{CONNECT_LIMIT, Connections};
use crate::LogError;

pub(crate) const CHANNEL: &str = "stadion_events";

const QUIET_LIMIT: Duration = Duration::from_secs(5);

/// Publishes each notified position to `hints`, until every receiver has been dropped.
pub(super) async fn relay(connections: Connections, hints: watch::Sender<Position>) {
    let keep_listening = async {
        loop {
            if let Err(error) = listen(&connections, &hints).await {
                tracing::debug!(%error, "cannot listen for new events; polling instead");
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        never = keep_listening => never,
        () = hints.closed() => {}
    }
}

/// Listens until the connection is lost.
async fn listen(
    connections: &Connections,
    hints: &watch::Sender<Position>,
) -> Result<(), LogError> {
    timeout(CONNECT_LIMIT, connections.to_primary().await?.close()).await??;
    let options = (*connections.pool.connect_options()).clone();
    let listener_pool =
        PgPoolOptions::new().acquire_timeout(CONNECT_LIMIT).connect_lazy_with(options);
    let mut listener = PgListener::connect_with(&listener_pool).await?;
    listener.eager_reconnect(false);
    let result = relay_until_lost(&mut listener, hints).await;
    // After a failover behind one address, each pooled connection would otherwise have to time out by itself.
    connections.primary.current.send_modify(|host| host.since = Instant::now());
    result
}

async fn relay_until_lost(
    listener: &mut PgListener,
    hints: &watch::Sender<Position>,
) -> Result<(), LogError> {
    loop {
        // Repeating LISTEN has no effect, so it serves as a liveness check.
        let command = sqlx::raw_sql(AssertSqlSafe(format!("LISTEN {CHANNEL}")));
        timeout(CONNECT_LIMIT, command.execute(&mut *listener)).await??;
        while let Ok(received) = timeout(QUIET_LIMIT, listener.try_recv()).await {
            let Some(notice) = received? else { return Ok(()) };
            if let Ok(position) = notice.payload().parse() {
                hints.send_replace(Position(position));
            }
        }
    }
}
