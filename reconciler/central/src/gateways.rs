//! Noticing a gateway that has died, which cannot report its own connections lost.

use stadion_domain::{
    link::LeaseWatch,
    plan::{after_losing, gateways_in_use},
};
use stadion_eventlog::{Log, leases};

pub(crate) async fn watch(log: &Log) -> ! {
    let mut watch = LeaseWatch::default();
    loop {
        tokio::time::sleep(leases::RENEWAL).await;
        let state = log.state();
        let beats = leases::beats(log.database()).await.ok();
        for gateway in watch.observe(&gateways_in_use(&state), beats.as_ref()) {
            tracing::warn!(%gateway, "a gateway has stopped renewing its lease");
            crate::carry_out(log, after_losing(&state, gateway)).await;
        }
    }
}
