//! Working out the size of each of a fleet's locations.
//!
//! A webhook's or a plug-in's last answer is kept in the state as *advice*. So every policy, and every
//! chain of them, is a pure function of the state and the time, and no fleet waits for a call.

mod buffer;
mod capacity;
mod demand;
mod questions;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::{
    demand::Demand,
    questions::{Question, Rota, Ticket},
};
use crate::{
    fleet::Fleet,
    id::{AutoscalerUid, Position, Ref},
    location::Part,
    metadata::Metadata,
    name::{Name, Namespace, Text},
    server::Manager,
    spec::{
        MAX_REPLICAS,
        autoscaler::{AutoscalerSpec, Policy, PolicyKind, Rule},
    },
    state::State,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Autoscaler {
    pub uid: AutoscalerUid,
    pub namespace: Namespace,
    pub name: Name,
    pub manager: Manager,
    pub metadata: Metadata,
    pub spec: Arc<AutoscalerSpec>,
    pub version: Position,
    pub created_at: Timestamp,
    /// By location. While it has no fleet, it has the one location `default`.
    pub readings: BTreeMap<Name, Reading>,
    pub last_scaled_at: Option<Timestamp>,
    pub last_reason: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub verdict: Verdict,
    /// By entry; only for those that are being asked.
    pub advice: BTreeMap<usize, Advice>,
}

/// What a webhook or a plug-in last said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Advice {
    Replicas(u32),
    Keep,
    Failed(Text),
}

/// How an autoscaler stands in one location. Events store this shape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Verdict {
    /// The policy in force.
    pub policy: Option<Text>,
    pub limited: bool,
    /// Why it cannot scale; or, with a policy in force, why an earlier entry was passed over.
    pub problem: Option<Text>,
    /// The entries whose webhook or plug-in is being asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asking: Vec<usize>,
    pub hold: Option<Hold>,
}

/// A scale-down that is being delayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub since: Timestamp,
    /// The most that the policy has asked for meanwhile.
    pub peak: u32,
}

/// A size, and how it was arrived at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sizing {
    pub replicas: u32,
    /// The most that demand could raise it to.
    pub ceiling: u32,
    pub limited: bool,
    pub reason: String,
    pub inputs: Vec<(&'static str, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assessment {
    pub verdict: Verdict,
    /// Only if the fleet's size is to change.
    pub resize: Option<Sizing>,
    /// None unless a policy gives a size.
    pub ceiling: Option<u32>,
    /// Whether there is anything to record.
    pub is_news: bool,
}

impl Sizing {
    fn within(mut self, min: u32, max: u32) -> Self {
        let bounded = self.replicas.max(min).min(max).min(MAX_REPLICAS);
        if bounded != self.replicas {
            self.reason += &format!(", which makes {}; the limit is {bounded}", self.replicas);
        }
        let (limited, ceiling) = (self.limited || bounded != self.replicas, self.ceiling.min(max));
        Self { limited, ceiling, replicas: bounded, ..self }
    }
}

/// What one entry comes to.
enum Finding {
    Size(Sizing),
    Keep,
    Unanswered,
    Failed(String),
}

impl Autoscaler {
    pub fn reference(&self) -> Ref<AutoscalerUid> {
        Ref { name: self.name.clone(), uid: self.uid }
    }

    pub fn fleet<'a>(&self, state: &'a State) -> Option<&'a Arc<Fleet>> {
        state.fleet_named(&self.namespace, self.spec.fleet_name.as_ref()?)
    }

    /// Its fleet's, and any for which it has a reading to take back.
    pub fn locations(&self, state: &State) -> BTreeSet<Name> {
        let mut names: BTreeSet<_> = self.readings.keys().cloned().collect();
        match self.fleet(state) {
            Some(fleet) => names.extend(fleet.listed_parts().map(|part| part.name.clone())),
            None => names.extend([Name::default()]),
        }
        names
    }

    pub fn advice(&self, location: &Name, entry: usize) -> Option<&Advice> {
        self.readings.get(location)?.advice.get(&entry)
    }

    pub fn verdict(&self, location: &Name) -> Verdict {
        self.readings.get(location).map(|reading| reading.verdict.clone()).unwrap_or_default()
    }

    pub fn assess(&self, state: &State, location: &Name, now: Timestamp) -> Assessment {
        let fleet = self.fleet(state);
        let part = fleet.and_then(|fleet| fleet.part(location)).filter(|part| part.is_listed());
        let unable =
            |why: &str| (Verdict { problem: Some(why.into()), ..Verdict::default() }, None);
        let (verdict, sizing) = match part {
            None if fleet.is_none() && location.is_default() => unable("its fleet does not exist"),
            None => Default::default(),
            Some(part) if part.fleet.deleted_at.is_some() => unable("its fleet is being deleted"),
            Some(part) if part.fleet.drain.is_some() => unable("its fleet is draining"),
            Some(part) => self.judge(state, part, now),
        };
        let (ceiling, size) =
            (sizing.as_ref().map(|one| one.ceiling), part.and_then(|p| p.size.computed));
        let resize = sizing.filter(|sizing| size != Some(sizing.replicas));
        let is_news = resize.is_some() || verdict != self.verdict(location);
        Assessment { verdict, resize, ceiling, is_news }
    }

    fn judge(&self, state: &State, part: Part, now: Timestamp) -> (Verdict, Option<Sizing>) {
        let (mut verdict, policy) = (Verdict::default(), self.spec.policy_in(part.name));
        for (index, entry) in policy.entries().iter().enumerate() {
            let is_active = entry.timetable().is_none_or(|schedule| schedule.is_active(now));
            let Some(rule) = entry.rule().filter(|_| is_active) else { continue };
            verdict.asking.extend(matches!(rule, Rule::External(..)).then_some(index));
            let sizing = match self.find(state, part, (index, rule), now) {
                Finding::Failed(why) => {
                    verdict
                        .problem
                        .get_or_insert_with(|| format!("{}: {why}", title(policy, entry)).into());
                    continue;
                }
                Finding::Unanswered => break,
                Finding::Keep => None,
                Finding::Size(sizing) => Some(sizing),
            };
            verdict.policy = Some(title(policy, entry).into());
            verdict.limited = sizing.as_ref().is_some_and(|sizing| sizing.limited);
            let sizing = sizing.map(|sizing| self.delay(sizing, part, &mut verdict.hold, now));
            return (verdict, sizing);
        }
        (verdict, None)
    }

    fn find(
        &self,
        state: &State,
        part: Part,
        (index, rule): (usize, Rule),
        now: Timestamp,
    ) -> Finding {
        let waiting = state.wanted_in(part);
        match rule {
            Rule::Buffer(policy) => Finding::Size(buffer::fixed(policy, part, waiting)),
            Rule::Predictive(policy) => {
                Finding::Size(buffer::predicted(policy, part, waiting, now))
            }
            Rule::Capacity(kind, policy) => capacity::size(state, part, kind, policy)
                .map_or_else(Finding::Failed, Finding::Size),
            Rule::External(source, _) => {
                match (self.route(state, source), self.advice(part.name, index)) {
                    (Err(why), _) => Finding::Failed(why),
                    (_, None) => Finding::Unanswered,
                    (_, Some(Advice::Keep)) => Finding::Keep,
                    (_, Some(Advice::Failed(why))) => Finding::Failed(why.to_string()),
                    (_, Some(&Advice::Replicas(replicas))) => Finding::Size(Sizing {
                        replicas,
                        ceiling: replicas,
                        limited: false,
                        reason: format!("it answered {replicas}"),
                        inputs: vec![
                            ("answer", replicas.into()),
                            ("allocated", part.tally().allocated.into()),
                        ],
                    }),
                }
            }
        }
    }

    /// Keeps the size up until the policy has asked for less for the whole of the delay.
    fn delay(
        &self,
        mut sizing: Sizing,
        part: Part,
        hold: &mut Option<Hold>,
        now: Timestamp,
    ) -> Sizing {
        let (seconds, wanted, size) =
            (self.spec.scale_down_delay_seconds, sizing.replicas, part.target());
        if seconds == 0 || wanted >= size {
            return sizing;
        }
        let fresh = Hold { since: now, peak: wanted };
        let held = self
            .verdict(part.name)
            .hold
            .map_or(fresh, |held| Hold { peak: held.peak.max(wanted), ..held });
        if now.duration_since(held.since).as_secs() < seconds.into() {
            (sizing.replicas, *hold) = (size, Some(held));
            sizing.reason += "; scaling down is delayed";
        } else if held.peak > wanted {
            (sizing.replicas, *hold) = (held.peak.min(size), Some(fresh));
            sizing.reason += &format!("; it asked for {} within the delay", held.peak);
        }
        sizing
    }
}

/// As Agones spells `lastAppliedPolicy`.
fn title(policy: &Policy, entry: &Policy) -> String {
    let kind = entry.kind.map(|kind| kind.to_string()).unwrap_or_default();
    match policy.kind {
        Some(PolicyKind::Chain) => format!("Chain:{}:{kind}", entry.id),
        _ => kind,
    }
}
