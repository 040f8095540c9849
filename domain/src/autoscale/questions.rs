//! Which webhooks and plug-ins are due to be asked, and by whom.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Advice, Autoscaler};
use crate::{
    cluster::Cluster,
    command::Command,
    fleet::Fleet,
    id::{AutoscalerUid, ClusterUid, Position},
    name::Name,
    spec::autoscaler::{Rule, Wasm, Webhook, service_namespace},
    state::State,
};

/// After a failure, as in Agones, unless the interval is shorter.
const RETRY: SignedDuration = SignedDuration::from_secs(3);

/// One entry of one version of an autoscaler, in one location. An answer for an earlier version is
/// dropped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticket {
    pub autoscaler: AutoscalerUid,
    pub version: Position,
    pub entry: usize,
    #[serde(default)]
    pub location: Name,
}

#[derive(Clone, Debug)]
pub struct Question {
    pub ticket: Ticket,
    pub source: Webhook,
    pub plugin: Option<Wasm>,
    pub fleet: Arc<Fleet>,
    /// How many servers requests are waiting for.
    pub waiting: u32,
}

impl Autoscaler {
    /// The cluster whose agent makes the call, or None for the central reconciler.
    pub(super) fn route(
        &self,
        state: &State,
        source: &Webhook,
    ) -> Result<Option<ClusterUid>, String> {
        if service_namespace(&source.address()).is_none() {
            return Ok(None);
        }
        let named = source.service.as_ref().and_then(|service| service.cluster.as_ref());
        let serves = |cluster: &&Cluster| {
            named.is_none_or(|name| *name == cluster.name) && cluster.tends(&self.namespace)
        };
        let first = state.clusters().filter(serves).min_by_key(|cluster| &cluster.name);
        first.map(|cluster| Some(cluster.uid)).ok_or_else(|| {
            let of = named.map(|name| format!(" of the cluster {name}")).unwrap_or_default();
            format!("no connected agent{of} works in the namespace {}", self.namespace)
        })
    }
}

/// One caller's record of what it has asked. Each entry has one call under way at most.
#[derive(Debug)]
pub struct Rota {
    route: Option<ClusterUid>,
    /// None while the call is under way.
    answered_at: BTreeMap<Ticket, Option<Timestamp>>,
}

impl Rota {
    /// For a cluster's agent, or with None for the central reconciler.
    pub fn new(route: Option<ClusterUid>) -> Self {
        Self { route, answered_at: BTreeMap::new() }
    }

    /// The questions to ask now: at most `limit`, those that have waited longest first.
    pub fn take_due(&mut self, state: &State, now: Timestamp, limit: usize) -> Vec<Question> {
        let mut open = BTreeMap::new();
        for autoscaler in state.objects().autoscalers.values() {
            let asking = autoscaler.readings.iter().flat_map(|(location, reading)| {
                reading.verdict.asking.iter().map(move |entry| (location, *entry))
            });
            for (location, entry) in asking {
                let entries = autoscaler.spec.policy_in(location).entries();
                let rule = entries.get(entry).and_then(|entry| entry.rule());
                if let (Some(Rule::External(source, plugin)), Some(fleet)) =
                    (rule, autoscaler.fleet(state))
                    && autoscaler.route(state, source) == Ok(self.route)
                {
                    let (version, location) = (autoscaler.version, location.clone());
                    let ticket = Ticket { autoscaler: autoscaler.uid, version, entry, location };
                    let pause = pause(autoscaler, &ticket);
                    open.insert(ticket, (pause, source, plugin, fleet));
                }
            }
        }
        self.answered_at.retain(|ticket, at| at.is_none() || open.contains_key(ticket));
        let last =
            |ticket: &Ticket| self.answered_at.get(ticket).copied().unwrap_or(Some(Timestamp::MIN));
        let mut due = Vec::from_iter(open.into_iter().filter(|(ticket, (pause, ..))| {
            last(ticket).is_some_and(|at| now.duration_since(at) >= *pause)
        }));
        due.sort_by_key(|(ticket, _)| last(ticket));
        let questions = due.into_iter().take(limit).map(|(ticket, (_, source, plugin, fleet))| {
            self.answered_at.insert(ticket.clone(), None);
            Question {
                waiting: fleet.part(&ticket.location).map_or(0, |part| state.wanted_in(part)),
                ticket,
                source: source.clone(),
                plugin: plugin.cloned(),
                fleet: fleet.clone(),
            }
        });
        questions.collect()
    }

    /// Ends a call. There is a command only if this rota made the call, and its answer is news.
    pub fn answer(
        &mut self,
        state: &State,
        ticket: Ticket,
        advice: Advice,
        now: Timestamp,
    ) -> Option<Command> {
        *self.answered_at.get_mut(&ticket).filter(|at| at.is_none())? = Some(now);
        let known = state
            .objects()
            .autoscalers
            .get(&ticket.autoscaler)?
            .advice(&ticket.location, ticket.entry);
        (known != Some(&advice)).then_some(Command::Advise { ticket, advice })
    }
}

fn pause(autoscaler: &Autoscaler, ticket: &Ticket) -> SignedDuration {
    let interval = SignedDuration::from_secs(autoscaler.spec.sync.fixed_interval.seconds.into());
    match autoscaler.advice(&ticket.location, ticket.entry) {
        None | Some(Advice::Failed(_)) => interval.min(RETRY),
        Some(_) => interval,
    }
}
