//! The fault harness on two cells: for long, and through an upgrade of one cell at a time.

use std::{path::PathBuf, time::Instant};

use stadion_model::event::Record;

use crate::{
    faults::cells::{Cells, check::CellEvidence},
    soak::plan,
};

#[tokio::main]
pub async fn soak() {
    let (plan, started) = (plan(), Instant::now());
    let mut cells = Cells::start(plan.seed).await;
    let faults = cells.inject_faults(&plan);
    faults.iter().for_each(|(kind, count)| println!("{count:>5} {kind}"));
    println!(
        "seed {}: {} faults in {:.0?}",
        plan.seed,
        faults.values().sum::<usize>(),
        started.elapsed()
    );
    judge(&cells.finish().await);
}

/// `RELEASED_STADION` names an earlier program that has cells. Both cells go back to it, and then on to this one.
#[tokio::main]
pub async fn upgrade() {
    let old = PathBuf::from(std::env::var_os("RELEASED_STADION").expect("set RELEASED_STADION"));
    let mut cells = Cells::start(1).await;
    for program in [old, env!("CARGO_BIN_EXE_stadion").into()] {
        cells.upgrade_to(&program).await;
    }
    judge(&cells.finish().await);
}

fn judge(evidence: &CellEvidence) {
    let count = |kind| evidence.records().filter(|record| record.event.kind() == kind).count();
    let is_released = |record: &&Record| {
        record.cause.command == "SettleForwards" && record.event.kind() == "ServerShutDown"
    };
    let matches = &evidence.history.matches;
    let pause = matches.windows(2).map(|pair| pair[1].given_at - pair[0].given_at).max().unwrap();
    println!(
        "{} matches, {} other writes and {} events; the longest time between two allocations was {pause:.1?}",
        matches.len(),
        evidence.history.marks.len(),
        evidence.records().count(),
    );
    let released = evidence.records().filter(is_released).count();
    println!(
        "{} forwards, of which {} were abandoned; {released} servers were released, and {} stayed with a caller who never heard",
        count("ForwardBegan"),
        count("ForwardAbandoned"),
        count("ServerAllocated").saturating_sub(matches.len() + released),
    );
    assert_eq!(evidence.violations(), [].into());
    println!("every guarantee held");
}
