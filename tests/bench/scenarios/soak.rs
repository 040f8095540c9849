//! The fault harness, for long. `SEED` and `FAULTS` change the run.

use std::time::Instant;

use crate::{
    faults::{self, Plan, Report, scale::Size},
    support::setting,
};

pub fn plan() -> Plan {
    Plan { seed: setting("SEED", 1), faults: setting("FAULTS", 1000) }
}

#[tokio::main]
pub async fn on_kubernetes() {
    let (plan, started) = (plan(), Instant::now());
    judge(&plan, started, faults::run(&plan, 10).await);
}

/// The database is on a disk in memory, and its whole log is checked in memory.
const FAULTS_PER_INSTALLATION: usize = 250;

/// `SIDECARS` and `SERVERS` change the size. Each installation takes the next seed.
#[tokio::main]
pub async fn at_scale() {
    let size = Size {
        sidecars: setting("SIDECARS", 10_000),
        servers: setting("SERVERS", 100_000),
        bad_clients: 12,
    };
    let whole = plan();
    let installations = whole.faults.div_ceil(FAULTS_PER_INSTALLATION).max(1);
    for seed in (whole.seed..).take(installations) {
        let (plan, started) =
            (Plan { seed, faults: whole.faults.div_ceil(installations) }, Instant::now());
        judge(&plan, started, faults::scale::run(&plan, &size).await);
    }
}

fn judge(plan: &Plan, started: Instant, Report { faults, evidence, lossy_failovers }: Report) {
    faults.iter().for_each(|(kind, count)| println!("{count:>5}  {kind}"));
    println!(
        "seed {}: {} faults in {:.0?}, with {} matches, {} other writes and {} events",
        plan.seed,
        faults.values().sum::<usize>(),
        started.elapsed(),
        evidence.history.matches.len(),
        evidence.history.marks.len(),
        evidence.log.len(),
    );
    assert_eq!(evidence.violations(), [].into());
    println!("{} matches were the game's own", evidence.history.own_matches.len());
    for outcome in lossy_failovers {
        println!("after a failover that lost events, allocation resumed in {:.1?}", outcome.pause);
        assert_eq!(outcome.history.violations(), [].into());
    }
    println!("every guarantee held");
}
