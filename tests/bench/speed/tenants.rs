//! How long one namespace's requests take while another floods the API.

use serde_json::json;

use crate::{
    load::{Load, LoadResult, Target},
    report::Report,
    setup::{Setup, median, request},
    support::manifests::podless_fleet,
};

const ROUNDS: usize = 3;

const FLOOD_CLIENTS: usize = 1000;

/// Most of an installation's servers, so that the flood outlasts the other load on a fast machine too.
const FLOOD_REQUESTS: usize = 90_000;

pub async fn measure(setup: &mut Setup, report: &mut Report) {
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
    let api = running.gateway.api.in_namespace("quiet");
    let load = Load { connections: 32, ..Load::open(200.0, 5.0) };
    let servers = (3 * load.requests) as u32;
    let mut fleet = podless_fleet("duel", servers, "192.0.2.1");
    fleet["metadata"]["namespace"] = json!("quiet");
    api.apply(&fleet).await;
    api.fleet_ready("duel", servers).await;
    let quiet = Target::on(&api, &api.path("allocations"), &request());
    // A cold start would lengthen the p99 alone, and so flatter the ratio.
    bear_apart(&quiet, load).await;
    api.projected().await;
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
