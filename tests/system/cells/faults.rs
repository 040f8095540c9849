//! A short run of the fault harness on two cells, and proof that its checker can fail.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, Mutex},
};

use stadion_engine::forward::ForwardCommand;
use stadion_eventlog::{Database, Log, Submission};
use stadion_model::{access::Actor, cell::Settlement};

use super::scale;
use crate::{
    faults::{
        Plan,
        cells::{Cells, check::CellEvidence},
        check::{History, Violation},
        clients::Client,
    },
    support::{cell::Cell, cluster::can_run_here, eventually_ok, proxy::NetworkFault, text, until},
};

fn kinds(evidence: &CellEvidence) -> BTreeSet<Violation> {
    evidence.violations().into_keys().collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_guarantee_holds_through_one_fault_of_each_kind_and_a_rolling_update_of_each_cell() {
    if !can_run_here() {
        return;
    }
    let mut cells = Cells::start(3).await;
    let faults = cells.inject_faults(&Plan { seed: 3, faults: 0 });
    cells.upgrade_to(Path::new(env!("CARGO_BIN_EXE_stadion"))).await;
    let evidence = cells.finish().await;
    assert_eq!(faults.len(), 15, "{faults:?}");
    assert_eq!(evidence.violations(), [].into());

    let mut skipped = evidence.clone();
    let stream = &mut skipped.history.streams[0];
    stream.remove(stream.iter().position(|it| it.cell.as_deref() == Some("us")).unwrap());
    assert_eq!(kinds(&skipped), [Violation::Gap].into());
}

/// The planted faults are a false report that a completed forward was abandoned, and a change that never arrives.
#[tokio::test]
async fn the_checker_catches_a_match_that_another_cell_ended_and_cells_that_differ() {
    let (eu, us) = Cell::pair(20).await;
    let (history, link) = (Arc::new(Mutex::new(History::default())), [&eu.front, &us.front]);
    let judge = async || {
        let mut evidence =
            CellEvidence { history: history.lock().unwrap().clone(), ..CellEvidence::default() };
        for cell in [&eu, &us] {
            evidence.add(cell.name, &cell.api, &cell.installation.database).await;
        }
        kinds(&evidence)
    };
    let log = Log::open(Database::open(&us.installation.database).await.unwrap()).await.unwrap();
    let (mut client, mut numbers) = (Client::new(vec![eu.api.clone()], history.clone(), 0), 0..);
    client.allocate("sound").await;
    assert_eq!(judge().await, [].into());

    // It has no effect on a match in the primary, or if the true report came first.
    until("the false report has ended a match", async || {
        eu.meet(&us).await;
        let (given, _) = client.allocate(&format!("m{}", numbers.next().unwrap())).await;
        link.iter().for_each(|proxy| proxy.set(NetworkFault::Cut));
        log.reach(log.history().head().await.unwrap()).await;
        let answers = log.read(|state| state.cells().unwrap().forwards.unconfirmed.clone());
        let abandoned = Vec::from_iter(answers.values().flat_map(|answer| answer.forwards.clone()));
        let Some(head) = abandoned.iter().map(|forward| forward.position).max() else {
            return false;
        };
        let settlement = Settlement { head, open: Vec::new(), abandoned };
        let command = ForwardCommand::SettleForwards {
            cell: "eu".parse().unwrap(),
            settlement,
            acknowledged: Vec::new(),
        };
        // A new process changes no server until the servers' gateway has renewed its lease.
        let plant =
            || log.submit_internal(Submission::new(Actor::system("cells"), command.clone()));
        eventually_ok("the log takes it", async || {
            plant().await.map_err(|error| error.to_string())
        })
        .await;
        let ends = format!("cell=us&type=ServerShutDown&server={}", text(&given["gameServerName"]));
        !us.api.events(&ends).await.is_empty()
    })
    .await;
    assert_eq!(judge().await, [Violation::EndedByStadion].into());
    scale(&us.api, "us", 21).await.is(200);
    assert_eq!(judge().await, [Violation::EndedByStadion, Violation::Diverged].into());
}
