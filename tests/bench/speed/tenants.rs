//! How long one namespace's requests take while another floods the API, and what keeping them apart costs.

use serde_json::json;

use crate::{
    load::{Load, LoadResult, Target},
    report::Report,
    setup::{Running, Setup, median, request},
    support::manifests::podless_fleet,
};

const ROUNDS: usize = 3;

const FLOOD_CLIENTS: usize = 1000;

/// Most of an installation's servers, so that the flood outlasts the other load on a fast machine too.
const FLOOD_REQUESTS: usize = 90_000;

pub async fn measure(setup: &mut Setup, report: &mut Report) {
    beside_a_flood(setup, report).await;
    two_busy_namespaces(setup, report).await;
}

/// Declares a fleet in another namespace, and waits until it is Ready.
async fn second_tenant(running: &Running, servers: usize) -> Target {
    let api = running.gateway.api.in_namespace("second");
    let mut fleet = podless_fleet("duel", servers as u32, "192.0.2.1");
    fleet["metadata"]["namespace"] = json!("second");
    api.apply(&fleet).await;
    api.fleet_ready("duel", servers as u32).await;
    Target::on(&api, &api.path("allocations"), &request())
}

async fn two_busy_namespaces(setup: &mut Setup, report: &mut Report) {
    let (running, half) = (setup.with(100_000).await, Load::closed(32, 10_000));
    let (first, second) =
        (running.target(&request()), second_tenant(&running, ROUNDS * half.requests).await);
    let mut pairs = Vec::new();
    for _ in 0..ROUNDS {
        let rate = async |other: &Target| {
            running.matchmaker.projected().await;
            let (one, other) = tokio::join!(first.bear(half), other.bear(half));
            (one.servers.len() + other.servers.len()) as f64
                / one.elapsed.max(other.elapsed).as_secs_f64()
        };
        pairs.push((rate(&first).await, rate(&second).await));
    }
    report.row(
        "The rate of 64 clients in two namespaces, against in one",
        format_args!(
            "{:.2} (a second: {pairs:.0?})",
            median(pairs.iter().map(|(one, two)| two / one).collect())
        ),
    );
    running.finish().await;
}

async fn beside_a_flood(setup: &mut Setup, report: &mut Report) {
    let (mut pairs, mut rates, mut refused) = (Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        let Round { alone, beside, flood } = run_round(setup).await;
        refused += beside.refusals.len();
        pairs.push((alone.percentile(99), beside.percentile(99)));
        rates.push(flood.rate());
    }
    report.row(
        format_args!("A tenant's p99 beside {FLOOD_CLIENTS} clients of another, against alone"),
        format_args!(
            "{:.1} times (ms: {pairs:.1?}); {refused} refused; the flood got {rates:.0?} a second",
            median(pairs.iter().map(|(alone, beside)| beside / alone).collect())
        ),
    );
}

struct Round {
    alone: LoadResult,
    beside: LoadResult,
    flood: LoadResult,
}

async fn run_round(setup: &mut Setup) -> Round {
    let running = setup.with(100_000).await;
    let load = Load { connections: 32, ..Load::open(200.0, 5.0) };
    let quiet = second_tenant(&running, 3 * load.requests).await;
    // A cold start would lengthen the p99 alone, and so flatter the ratio.
    bear_apart(&quiet, load).await;
    running.matchmaker.projected().await;
    let alone = bear_apart(&quiet, load).await;
    let flood = running.target(&request());
    let flooding = flood.bear(Load::closed(FLOOD_CLIENTS, FLOOD_REQUESTS));
    let (flood, beside) = tokio::join!(flooding, bear_apart(&quiet, load));
    assert!(flood.elapsed > beside.elapsed, "the flood ended too early");
    running.finish().await;
    Round { alone, beside, flood }
}

/// On a thread of its own, so that its waits do not include the flood's work in this program.
async fn bear_apart(target: &Target, load: Load) -> LoadResult {
    let target = target.clone();
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::spawn_blocking(move || runtime().block_on(target.bear(load))).await.unwrap()
}
