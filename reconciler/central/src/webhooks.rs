//! Delivering events to webhooks. Each webhook has its own task, so a dead receiver delays no other webhook,
//! and a lease, so only one reconciler delivers to it at a time.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use stadion_engine::{command::Command, decision::Precondition, webhook::WebhookChange};
use stadion_eventlog::{
    Filter, Log, LogError, QUERY_LIMIT, Submission,
    subscriptions::{Lease, Progress, deliveries},
};
use stadion_model::{
    access::Actor,
    event::{Event, Record},
    webhook::{Delivery, Webhook, WebhookSpec},
};
use stadion_outbound::{CallError, DELIVERY_LIMIT, Destination, Outbound};
use stadion_protocol::{rest::EventInfo, webhook::Secrets};
use tokio::{
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep, timeout},
};
use uuid::Uuid;

use crate::retry::{pause_after, retry_time};

const TICK: Duration = Duration::from_millis(250);

const EVENTS_PER_ROUND: usize = 200;

/// No call begins later than this into a round. A crash repeats about this much of the deliveries.
const ROUND: Duration = Duration::from_secs(1);

/// The lease's duration, which covers a round and its last call.
const TERM: Duration = DELIVERY_LIMIT.saturating_add(Duration::from_secs(5));

const IDLE: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct DeliveryWorker {
    log: Log,
    outbound: Outbound,
    secrets: Secrets,
    holder: Uuid,
}

pub(crate) async fn run(log: &Log, outbound: &Outbound, secrets: Option<Secrets>) -> ! {
    let Some(secrets) = secrets else {
        while log.read(|state| state.objects().webhooks.is_empty()) {
            sleep(IDLE).await;
        }
        tracing::warn!("this reconciler has no signing key, so it cannot deliver webhooks");
        match std::future::pending::<std::convert::Infallible>().await {}
    };
    let worker = DeliveryWorker {
        log: log.clone(),
        outbound: outbound.clone(),
        secrets,
        holder: Uuid::new_v4(),
    };
    let (mut tasks, mut running) = (JoinSet::<()>::new(), BTreeMap::<_, AbortHandle>::new());
    loop {
        let mut wanted =
            log.read(|state| Vec::from_iter(state.objects().webhooks.values().cloned()));
        wanted.retain(|webhook| !webhook.spec.paused);
        // Changing a webhook restarts its task, which also ends its back-off.
        let is_stale = |version: &_, task: &mut AbortHandle| {
            task.is_finished() || wanted.iter().all(|webhook| webhook.version != *version)
        };
        for (_, task) in running.extract_if(.., is_stale) {
            task.abort();
        }
        for webhook in wanted {
            running
                .entry(webhook.version)
                .or_insert_with(|| tasks.spawn(worker.clone().serve(webhook)));
        }
        while tasks.try_join_next().is_some() {}
        sleep(TICK).await;
    }
}

impl DeliveryWorker {
    async fn serve(self, webhook: Arc<Webhook>) {
        loop {
            if let Err(error) = self.round(&webhook).await {
                tracing::warn!(%error, webhook = %webhook.name, "webhook delivery failed; retrying");
                sleep(IDLE).await;
            }
        }
    }

    async fn round(&self, webhook: &Webhook) -> Result<(), LogError> {
        let (began, lease) =
            (Instant::now(), Lease { database: self.log.database(), webhook, holder: self.holder });
        let Some(mut progress) = timeout(QUERY_LIMIT, lease.take(TERM)).await?? else {
            sleep(ROUND).await;
            return Ok(());
        };
        if progress.failures > 0
            && let Some(wait) = timeout(QUERY_LIMIT, self.remaining_retry_after(webhook)).await??
        {
            return back_off(&lease, wait).await;
        }
        let (history, filter) = (self.log.history(), filter(webhook));
        let page = history.after(progress.position, &filter, EVENTS_PER_ROUND);
        let page = timeout(QUERY_LIMIT, page).await??;
        let (mut attempts, mut rest) = (Vec::new(), page.records.into_iter().peekable());
        // The first event is tried even after a slow query, so long as the lease covers the call.
        let has_time =
            |is_first| began.elapsed() < if is_first { TERM - DELIVERY_LIMIT } else { ROUND };
        while let Some(record) = rest.next_if(|_| has_time(attempts.is_empty())) {
            let (attempt, error) = self.attempt(webhook, record).await?;
            let attempt: &Delivery = attempts.push_mut(attempt);
            if let Some(error) = error {
                progress.failures += 1;
                timeout(QUERY_LIMIT, lease.report(progress, &attempts, TERM)).await??;
                if error == CallError::Gone {
                    self.pause(webhook).await;
                }
                return back_off(&lease, pause_after(progress.failures).unsigned_abs()).await;
            }
            progress = Progress { position: attempt.position, failures: 0 };
        }
        if rest.peek().is_none() {
            progress = Progress { position: page.searched_to, failures: 0 };
        }
        timeout(QUERY_LIMIT, lease.report(progress, &attempts, TERM)).await??;
        if rest.peek().is_none() && !page.has_more {
            sleep(TICK).await;
            let _ = timeout(IDLE, self.log.reach(progress.position.next())).await;
        }
        Ok(())
    }

    /// The remainder of the receiver's last `Retry-After`, whichever reconciler received it. Changing the
    /// webhook cancels the wait.
    async fn remaining_retry_after(&self, webhook: &Webhook) -> Result<Option<Duration>, LogError> {
        let last = deliveries(self.log.database(), webhook.uid, None, 1).await?.pop();
        let Some((_, Delivery { time, retry_at: Some(retry_at), .. })) = last else {
            return Ok(None);
        };
        let is_changed = self.log.history().time_of(webhook.version).await? > Some(time);
        Ok(Timestamp::now().duration_until(retry_at).try_into().ok().filter(|_| !is_changed))
    }

    /// Events then wait until an administrator resumes the webhook. If pausing fails, the next 410 retries
    /// it.
    async fn pause(&self, webhook: &Webhook) {
        let command = Command::ChangeWebhook {
            name: webhook.name.clone(),
            change: WebhookChange::Declare(WebhookSpec { paused: true, ..webhook.spec.clone() }),
            precondition: Precondition::Versions(vec![webhook.version]),
        };
        let name = &webhook.name;
        match self.log.submit_internal(Submission::new(Actor::system("webhooks"), command)).await {
            Ok(_) => {
                tracing::warn!(%name, "a webhook's receiver answered 410 Gone, so it is paused")
            }
            Err(error) => {
                tracing::warn!(%error, %name, "a webhook could not be paused after 410 Gone")
            }
        }
    }

    async fn attempt(
        &self,
        webhook: &Webhook,
        record: Record,
    ) -> Result<(Delivery, Option<CallError>), LogError> {
        let (event, time, began) = (EventInfo::try_from(record)?, Timestamp::now(), Instant::now());
        let cell = self.log.read(|state| Some(state.cells()?.name.clone()));
        let event = EventInfo { cell, ..event };
        let message = self.secrets.message(webhook, &event, time);
        let target = Destination { url: &webhook.spec.url, ca: webhook.spec.ca.as_deref() };
        let error = self.outbound.deliver(target, message.headers, message.body).await.err();
        let retry_at = match error {
            Some(CallError::RetryAfter(_, wait)) => retry_time(wait, Timestamp::now()),
            _ => None,
        };
        let delivery = Delivery {
            position: event.position,
            kind: event.kind,
            time,
            milliseconds: began.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            error: error.as_ref().map(CallError::to_string),
            retry_at,
            cell: None,
        };
        Ok((delivery, error))
    }
}

/// Sleeps while renewing the lease. The lease stays short, so a reconciler that dies here is soon replaced.
async fn back_off(lease: &Lease<'_>, mut pause: Duration) -> Result<(), LogError> {
    while pause > IDLE {
        sleep(IDLE).await;
        pause -= IDLE;
        timeout(QUERY_LIMIT, lease.take(TERM)).await??;
    }
    sleep(pause).await;
    Ok(())
}

fn filter(Webhook { spec, .. }: &Webhook) -> Filter {
    Filter {
        scope: spec.namespaces.clone(),
        hide_tokens: true,
        fleet: spec.fleet.clone(),
        cluster: spec.cluster.clone(),
        types: spec.types.iter().filter_map(|name| Event::kind_named(name)).collect(),
        ..Filter::default()
    }
}
