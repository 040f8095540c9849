//! Asking the webhooks and plug-ins that are not inside a cluster.

use std::time::Duration;

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use stadion_domain::{access::Actor, autoscale::Rota};
use stadion_eventlog::{Log, Submission};
use stadion_outbound::Outbound;
use tokio::time::{MissedTickBehavior, interval};

const TICK: Duration = Duration::from_millis(250);
const CALLS_AT_ONCE: usize = 512;

/// An answer that is not recorded is not missed for long, since the question comes round again.
pub(crate) async fn run(log: &Log, outbound: &Outbound) -> ! {
    let (mut rota, mut ticks) = (Rota::new(None), interval(TICK));
    let (mut calls, mut writes) = (FuturesUnordered::new(), FuturesUnordered::new());
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                let room = CALLS_AT_ONCE.saturating_sub(calls.len() + writes.len());
                let due = log.read(|state| rota.take_due(state, Timestamp::now(), room));
                calls.extend(due.into_iter().map(|question| outbound.clone().consult(question.into())));
            }
            Some((ticket, advice)) = calls.next() => {
                let news = log.read(|state| rota.answer(state, ticket, advice, Timestamp::now()));
                let news = news.map(|command| Submission::new(Actor::system("reconciler"), command));
                writes.extend(news.map(|submission| log.submit_internal(submission)));
            }
            Some(_) = writes.next() => {}
        }
    }
}
