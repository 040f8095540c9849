//! Durable allocations per second, through REST with a JWT, while the projector runs.
//!
//! The clients, `stadion serve` and Postgres share this machine. The servers are development
//! servers, which have no pod, so no cluster is needed.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a failure ends the run"
)]

#[path = "../system/support/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;

use std::{
    cell::Cell,
    collections::HashSet,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::json;
use stadion::Postgres;
use support::{api::Api, database, installation::Installation, manifests::podless_fleet};

const CLIENTS: usize = 64;
const FLEETS: u32 = 20;
const SERVERS_PER_FLEET: u32 = 5000;
const SERVERS: u32 = FLEETS * SERVERS_PER_FLEET;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // Not the system's temporary folder, which may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let postgres = Postgres::start(folder.path(), &[]).unwrap();
    let installation = Installation::on(postgres.url().to_owned());
    let gateway = installation.serve(&[]).await;
    let url = &installation.database;
    let settings = "SELECT name || ' ' || setting FROM pg_settings WHERE name IN ('server_version', 'fsync', 'synchronous_commit')";
    let cores = std::thread::available_parallelism().unwrap();
    println!("{cores} cores; Postgres with {}", database::texts(url, settings).await.join(", "));

    for number in 1..=FLEETS {
        let name = format!("fleet-{number}");
        gateway
            .api
            .apply(&podless_fleet(&name, SERVERS_PER_FLEET, &format!("192.0.2.{number}")))
            .await;
        let path = gateway.api.path(&format!("fleets/{name}"));
        let is_full = async || {
            gateway.api.get(&path).await.body["status"]["readyReplicas"] == SERVERS_PER_FLEET
        };
        support::until("the fleet is full", is_full).await;
    }
    println!("{SERVERS} servers are Ready; {CLIENTS} clients take them all");

    let matchmaker = gateway.api.grant(json!({"name": "matchmaker", "role": "allocator"})).await;
    let (next, started) = (Cell::new(0), Instant::now());
    let answers =
        futures::future::join_all((0..CLIENTS).map(|_| client(&matchmaker, &next))).await.concat();
    let answered = started.elapsed();
    let projected = async || {
        database::number(url, "SELECT count(*) FROM allocations").await == i64::from(SERVERS)
    };
    support::until("the projector has caught up", projected).await;
    let caught_up = started.elapsed();

    let distinct: HashSet<_> = answers.iter().map(|(server, _)| server).collect();
    assert_eq!(distinct.len(), SERVERS as usize, "a server was given twice");
    let logged =
        database::number(url, "SELECT count(*) FROM events WHERE type = 'ServerAllocated'").await;
    assert_eq!(logged, i64::from(SERVERS));
    let mut waits: Vec<_> = answers.iter().map(|(_, wait)| *wait).collect();
    waits.sort();
    let rate = |time: Duration| f64::from(SERVERS) / time.as_secs_f64();
    println!("allocations per second:           {:.0}", rate(answered));
    println!("the same, until all are readable: {:.0}", rate(caught_up));
    let [p50, p99] = [50, 99].map(|percent| waits[waits.len() * percent / 100]);
    println!("latency: p50 {p50:.1?}, p99 {p99:.1?}, most {:.1?}", waits.last().unwrap());
}

/// One request at a time, each with its own key, match id and label, as a matchmaker sends them.
async fn client(api: &Api, next: &Cell<u32>) -> Vec<(String, Duration)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Answer {
        game_server_name: String,
    }
    let mut answers = Vec::new();
    while next.get() < SERVERS {
        let id = format!("match-{}", next.replace(next.get() + 1));
        let body = json!({"selectors": [{"matchLabels": {"game": "duel"}}], "matchId": id, "metadata": {"labels": {"mode": "ranked"}}});
        let started = Instant::now();
        let response = api.allocation(&id, &body).send().await.unwrap().error_for_status().unwrap();
        answers
            .push((response.json::<Answer>().await.unwrap().game_server_name, started.elapsed()));
    }
    answers
}
