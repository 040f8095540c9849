//! Working out a fleet's size.
//!
//! A webhook's or a plug-in's last answer is kept in the state as *advice*. So every policy, and every
//! chain of them, is a pure function of the state and the time, and no fleet waits for a call.

mod buffer;
mod capacity;
mod demand;
mod questions;

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::{
    demand::Demand,
    questions::{Question, Rota, Ticket},
};
use crate::{
    fleet::Fleet,
    id::{AutoscalerUid, Position, Ref},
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
    pub verdict: Verdict,
    /// By entry; only for those that are being asked.
    pub advice: BTreeMap<usize, Advice>,
    pub last_scaled_at: Option<Timestamp>,
    pub last_reason: Option<Text>,
}

/// What a webhook or a plug-in last said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Advice {
    Replicas(u32),
    Keep,
    Failed(Text),
}

/// How an autoscaler stands. Events store this shape.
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
    pub limited: bool,
    pub reason: String,
    pub inputs: Vec<(&'static str, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assessment {
    pub verdict: Verdict,
    /// Only if the fleet's size is to change.
    pub resize: Option<Sizing>,
}

impl Sizing {
    fn within(mut self, min: u32, max: u32) -> Self {
        let bounded = self.replicas.max(min).min(max).min(MAX_REPLICAS);
        if bounded != self.replicas {
            self.reason += &format!(", which makes {}; the limit is {bounded}", self.replicas);
        }
        Self { limited: self.limited || bounded != self.replicas, replicas: bounded, ..self }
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

    pub fn assess(&self, state: &State, now: Timestamp) -> Assessment {
        let unable = |problem: &str| Assessment {
            verdict: Verdict { problem: Some(problem.into()), ..Verdict::default() },
            resize: None,
        };
        let fleet = match self.fleet(state) {
            None => return unable("its fleet does not exist"),
            Some(fleet) if fleet.deleted_at.is_some() => {
                return unable("its fleet is being deleted");
            }
            Some(fleet) if fleet.drain.is_some() => return unable("its fleet is draining"),
            Some(fleet) => fleet,
        };
        let mut verdict = Verdict::default();
        for (index, entry) in self.spec.entries().iter().enumerate() {
            let is_active = entry.timetable().is_none_or(|schedule| schedule.is_active(now));
            let Some(rule) = entry.rule().filter(|_| is_active) else { continue };
            verdict.asking.extend(matches!(rule, Rule::External(..)).then_some(index));
            let sizing = match self.find(state, fleet, (index, rule), now) {
                Finding::Failed(why) => {
                    verdict
                        .problem
                        .get_or_insert_with(|| format!("{}: {why}", self.title(entry)).into());
                    continue;
                }
                Finding::Unanswered => break,
                Finding::Keep => None,
                Finding::Size(sizing) => Some(sizing),
            };
            verdict.policy = Some(self.title(entry).into());
            verdict.limited = sizing.as_ref().is_some_and(|sizing| sizing.limited);
            let resize = sizing.map(|sizing| self.delay(sizing, fleet, &mut verdict.hold, now));
            let resize = resize.filter(|sizing| fleet.computed_replicas() != Some(sizing.replicas));
            return Assessment { verdict, resize };
        }
        Assessment { verdict, resize: None }
    }

    fn find(
        &self,
        state: &State,
        fleet: &Fleet,
        (index, rule): (usize, Rule),
        now: Timestamp,
    ) -> Finding {
        match rule {
            Rule::Buffer(policy) => Finding::Size(buffer::fixed(policy, fleet)),
            Rule::Predictive(policy) => Finding::Size(buffer::predicted(policy, fleet, now)),
            Rule::Capacity(kind, policy) => capacity::size(state, fleet, kind, policy)
                .map_or_else(Finding::Failed, Finding::Size),
            Rule::External(source, _) => match (self.route(state, source), self.advice.get(&index))
            {
                (Err(why), _) => Finding::Failed(why),
                (_, None) => Finding::Unanswered,
                (_, Some(Advice::Keep)) => Finding::Keep,
                (_, Some(Advice::Failed(why))) => Finding::Failed(why.to_string()),
                (_, Some(&Advice::Replicas(replicas))) => Finding::Size(Sizing {
                    replicas,
                    limited: false,
                    reason: format!("it answered {replicas}"),
                    inputs: vec![
                        ("answer", replicas.into()),
                        ("allocated", fleet.tally().allocated.into()),
                    ],
                }),
            },
        }
    }

    /// As Agones spells `lastAppliedPolicy`.
    fn title(&self, entry: &Policy) -> String {
        let kind = entry.kind.map(|kind| kind.to_string()).unwrap_or_default();
        match self.spec.policy.kind {
            Some(PolicyKind::Chain) => format!("Chain:{}:{kind}", entry.id),
            _ => kind,
        }
    }

    /// Keeps the size up until the policy has asked for less for the whole of the delay.
    fn delay(
        &self,
        mut sizing: Sizing,
        fleet: &Fleet,
        hold: &mut Option<Hold>,
        now: Timestamp,
    ) -> Sizing {
        let (seconds, wanted, size) =
            (self.spec.scale_down_delay_seconds, sizing.replicas, fleet.target());
        if seconds == 0 || wanted >= size {
            return sizing;
        }
        let fresh = Hold { since: now, peak: wanted };
        let held =
            self.verdict.hold.map_or(fresh, |held| Hold { peak: held.peak.max(wanted), ..held });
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
