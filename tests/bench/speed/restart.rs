//! From `kill -9` to the next allocation, with 100,000 servers and 10 million events.

use stadion_engine::state::Objects;
use stadion_eventlog::{Database, Log};

use crate::{
    load::Load,
    report::Report,
    setup::{FLEETS, Running, Setup, fill_with_servers, request},
    support::{database::sql, setting},
};

/// The log's first events, as rows of the usual size behind a snapshot. They are never read, as any
/// events before a snapshot are not.
const FILLER: &str = "
    SELECT partition_events_to(:last);
    INSERT INTO events SELECT p, 1, now(), 'SdkCallIgnored', 'old', 'old', 'old', 'old', 'old', NULL, repeat('x', 180), sha256('')
    FROM log_head, generate_series(position + 1, :last) AS p;
    UPDATE log_head SET position = :last, hash = sha256('');
    UPDATE snapshots SET position = :last, hash = sha256('');
    UPDATE projections SET position = :last, format = :format";

pub async fn measure(setup: &Setup, report: &mut Report) {
    let (installation, events) = (setup.install().await, setting("EVENTS", 10_000_000).to_string());
    let url = installation.database.clone();
    Log::open(Database::open(&url).await.unwrap()).await.unwrap().snapshot(0).await.unwrap();
    sql(&url, &FILLER.replace(":last", &events).replace(":format", &Objects::FORMAT.to_string()))
        .await;
    let cluster = fill_with_servers(&installation, (100_000, FLEETS)).await;
    let mut running = Running::start(installation, cluster).await;
    for allocations in [0, 45_000, 45_000] {
        running.bear(&running.target(&request()), Load::closed(64, allocations)).await;
        let (time, tail) = running.restart().await;
        report.row(
            format_args!("Allocating again after `kill -9`, {tail} events past the snapshot"),
            format_args!("{time:.1?}"),
        );
    }
    running.finish().await;
}
