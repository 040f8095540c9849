//! What Postgres can append on one connection, with no Stadion: each commit advances a head row, and
//! inserts some events and as many idempotency keys.

use std::time::{Duration, Instant};

use sqlx::AssertSqlSafe;

use crate::{
    report::Report,
    setup::Setup,
    support::database::{connect, sql, texts},
};

const LENGTH: Duration = Duration::from_secs(5);
const BARE: &str = "
    CREATE TABLE bare_events (position bigint PRIMARY KEY, payload text);
    CREATE TABLE bare_keys (key uuid PRIMARY KEY, outcome text);
    SELECT partition_events_to(1)";
const HEAD: &str = "
    WITH head AS (UPDATE log_head SET position = position + $1 RETURNING position),
    new AS (SELECT generate_series(position - $1 + 1, position) AS p, gen_random_uuid() AS id FROM head),";
const INTO_BARE: &str = "
    keys AS (INSERT INTO bare_keys SELECT gen_random_uuid(), '' FROM new)
    INSERT INTO bare_events SELECT p, repeat('x', 300) FROM new";
/// With rows of the size that an allocation has.
const INTO_REAL: &str = "
    keys AS (INSERT INTO idempotency_keys SELECT gen_random_uuid(), id, repeat('x', 800) FROM new)
    INSERT INTO events SELECT p, 1, now(), 'ServerAllocated', 'matchmaker', 'default', 'fleet-' || p % 20, 'east',
        left(gen_random_uuid()::text, 20), id, repeat('x', 280), sha256('') FROM new";

pub async fn measure(setup: &Setup, report: &mut Report) {
    let url = &setup.install().await.database;
    let settings = "SELECT name || ' ' || setting FROM pg_settings WHERE name IN ('server_version', 'fsync', 'synchronous_commit')";
    let cores = std::thread::available_parallelism().unwrap();
    report.row(
        "The machine",
        format_args!("{cores} cores; Postgres with {}", texts(url, settings).await.join(", ")),
    );
    sql(url, BARE).await;
    let mut connection = connect(url).await;
    for (tables, insert) in [("bare tables", INTO_BARE), ("Stadion's tables", INTO_REAL)] {
        let (statement, mut rates) = (format!("{HEAD}{insert}"), Vec::new());
        for batch in [1_i64, 32, 128] {
            let (started, mut events) = (Instant::now(), 0);
            while started.elapsed() < LENGTH {
                sqlx::query(AssertSqlSafe(&*statement))
                    .bind(batch)
                    .execute(&mut connection)
                    .await
                    .unwrap();
                events += batch;
            }
            rates.push(format!("{:.0}", events as f64 / started.elapsed().as_secs_f64()));
        }
        report.row(
            format_args!("Postgres alone, events a second into {tables}, by 1, 32 and 128"),
            rates.join("; "),
        );
    }
}
