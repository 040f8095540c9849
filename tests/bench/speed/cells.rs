//! Cells that are 150 ms apart, against a lone installation. The distance is a proxy's delay.

use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};

use crate::{
    load::{Load, percentile},
    report::Report,
    setup::{Running, Setup, median, request},
    support::{
        WAIT_LIMIT,
        cell::{join, regional_cluster, sees, shared_fleet},
        database::texts,
        proxy::{NetworkFault, Proxy},
    },
};

const ONE_WAY: Duration = Duration::from_millis(75);
/// Many short rounds, since the machine's speed varies from second to second.
const ROUNDS: usize = 25;
/// For the CPU time, each cell gets this many allocations a second, for this many seconds.
const STEADY_LOAD: (f64, f64) = (200.0, 10.0);

struct Cell {
    name: &'static str,
    running: Running,
    /// Other cells reach it through this.
    front: Proxy,
}

impl Cell {
    async fn start(setup: &Setup, name: &'static str, servers: u32) -> Self {
        let running = setup.in_region(name, servers).await;
        Self { name, front: Proxy::delaying(&running.gateway.api.url, ONE_WAY).await, running }
    }

    async fn admit(&self, other: &Self) {
        join((&self.running.gateway.api, &self.front.url), other.name, &other.front.url).await;
        sees(&self.running.gateway.api, other.name, "Ready").await;
    }
}

/// As a regional matchmaker sends it, with another region to fall back on.
fn preferring(region: &str) -> Value {
    with_regions(&[region, if region == "us" { "eu" } else { "us" }])
}

fn with_regions(regions: &[&str]) -> Value {
    let mut body = request();
    body["placement"] = json!({"regions": regions});
    body
}

pub async fn measure(setup: &Setup, report: &mut Report) {
    let (lone, eu) = (setup.in_region("eu", 80_000).await, Cell::start(setup, "eu", 80_000).await);
    let mut others = Vec::new();
    for name in ["us", "ap", "sa"] {
        others.push(Cell::start(setup, name, 5000).await);
    }
    let us = &others[0];
    // A request may name only regions that exist.
    regional_cluster(&lone.gateway.api, "us").await;
    // So that both have given out as many servers before they are compared.
    lone.bear(&lone.target(&preferring("eu")), Load::closed(64, 4000)).await;
    cpu_time(&[&eu], report).await;
    eu.admit(us).await;
    cpu_time(&[&eu, us], report).await;
    compare("the other cell up", &lone, &eu.running, report).await;

    let forwarded = eu.running.target(&preferring("us")).bear(Load::closed(1, 100)).await;
    assert_eq!(forwarded.refusals, []);
    report.row(
        "Cells: a forwarded allocation, median and p99",
        format_args!("{:.0} ms, {:.0} ms", forwarded.percentile(50), forwarded.percentile(99)),
    );
    shared_change(&eu, us, report).await;

    [&eu, us].iter().for_each(|cell| cell.front.set(NetworkFault::Silent));
    sees(&eu.running.gateway.api, "us", "Unreachable").await;
    compare("the other cell down", &lone, &eu.running, report).await;
    [&eu, us].iter().for_each(|cell| cell.front.set(NetworkFault::Clear));
    sees(&eu.running.gateway.api, "us", "Ready").await;
    lone.finish().await;

    for other in &others[1..] {
        eu.admit(other).await;
    }
    cpu_time(&Vec::from_iter([&eu].into_iter().chain(&others)), report).await;
    for cell in [eu].into_iter().chain(others) {
        cell.running.finish().await;
    }
}

/// Rounds alternate between the two, and which of them goes first.
async fn compare(when: &str, lone: &Running, cell: &Running, report: &mut Report) {
    let measure = async |running: &Running| {
        let target = running.target(&preferring("eu"));
        let (alone, _) = running.bear(&target, Load::closed(1, 100)).await;
        let (together, _) = running.bear(&target, Load::closed(64, 1280)).await;
        [alone.percentile(50), together.rate()]
    };
    let mut pairs = Vec::new();
    for round in 0..ROUNDS {
        pairs.push(match round % 2 {
            0 => [measure(cell).await, measure(lone).await],
            _ => {
                let lone = measure(lone).await;
                [measure(cell).await, lone]
            }
        });
    }
    for (figure, what) in
        ["median of one client, in ms", "rate of 64 clients"].into_iter().enumerate()
    {
        let mut ratios =
            Vec::from_iter(pairs.iter().map(|[cell, lone]| cell[figure] / lone[figure]));
        ratios.sort_by(f64::total_cmp);
        let [low, middle, high] = [1, 2, 3].map(|quarter| ratios[ROUNDS * quarter / 4]);
        let [cell, lone] =
            [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side][figure]).collect()));
        report.row(
            format_args!("Cells: local {what}, against a lone installation, with {when}"),
            format_args!(
                "{middle:.2}, with quartiles {low:.2} and {high:.2} ({cell:.2} against {lone:.2})"
            ),
        );
    }
}

/// From sending an apply to the primary, until the other cell's own gateway shows it.
async fn shared_change(eu: &Cell, us: &Cell, report: &mut Report) {
    let (primary, other, mut times) =
        (&eu.running.gateway.api, &us.running.gateway.api, Vec::new());
    for mark in 0..20 {
        let (mut document, started) = (shared_fleet("shared", 0), Instant::now());
        document["metadata"]["annotations"] = json!({"mark": mark.to_string()});
        let arrival = async {
            let path = other.path("fleets/shared?cell=us");
            while other.get(&path).await.body["metadata"]["annotations"]
                != document["metadata"]["annotations"]
            {
                assert!(started.elapsed() < WAIT_LIMIT);
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            started.elapsed()
        };
        times.push(tokio::join!(primary.apply(&document), arrival).1);
    }
    times.sort();
    report.row(
        "Cells: a shared change arrives, median and longest",
        format_args!("{:.0} ms, {:.0} ms", percentile(&times, 50), percentile(&times, 99)),
    );
}

/// The CPU time of Stadion's and Postgres's processes, with the same local load on every cell.
async fn cpu_time(cells: &[&Cell], report: &mut Report) {
    let load = Load::open(STEADY_LOAD.0, STEADY_LOAD.1);
    let used = async || {
        let mut seconds = [0.0; 2];
        for Cell { running, .. } in cells {
            let backends =
                "SELECT pid::text FROM pg_stat_activity WHERE datname = current_database()";
            seconds[0] += cpu_seconds(&running.gateway.process.id().to_string());
            seconds[1] += texts(&running.installation.database, backends)
                .await
                .iter()
                .map(|pid| cpu_seconds(pid))
                .sum::<f64>();
        }
        seconds
    };
    let body = |region| match cells {
        [_] => with_regions(&[region]),
        _ => preferring(region),
    };
    let before = used().await;
    join_all(
        cells.iter().map(async |cell| {
            cell.running.bear(&cell.running.target(&body(cell.name)), load).await
        }),
    )
    .await;
    let after = used().await;
    let [stadion, postgres] = [0, 1]
        .map(|part| (after[part] - before[part]) * 1e6 / (load.requests * cells.len()) as f64);
    report.row(
        format_args!("Cells: CPU for each allocation, with {} loaded", cells.len()),
        format_args!("{stadion:.0} µs in Stadion, {postgres:.0} µs in Postgres's sessions"),
    );
}

/// Zero for a process that has ended.
fn cpu_seconds(pid: &str) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit_once(')').map_or("", |(_, fields)| fields).split_whitespace();
    // utime and stime, in hundredths of a second.
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
