//! A fleet's revisions, and how its rollout stands.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_domain::{
    access::Actor,
    diff::Difference,
    fleet::Fleet,
    id::Position,
    name::{Name, Text},
    rollout::{Phase, Rollback},
    spec::ServerTemplate,
};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutStatus {
    pub phase: Phase,
    /// Whether it has been paused. A new revision then gets no servers until it is resumed.
    pub paused: bool,
    /// The percentage of allocations that go to the current revision first.
    pub weight: u32,
    /// How many unused servers of earlier revisions are still to be replaced.
    pub outdated_replicas: u32,
    /// The revision that it would go back to. This and the next three are null outside a rollout.
    pub fallback_revision: Option<u32>,
    /// How many of the canary's steps are behind it.
    pub steps_done: Option<usize>,
    pub matches: Option<u32>,
    pub crashes: Option<u32>,
    /// Set while the phase is `RolledBack`.
    pub rollback: Option<Rollback>,
}

impl RolloutStatus {
    pub fn of(fleet: &Fleet) -> Self {
        let trial = fleet.trial.as_ref();
        Self {
            phase: fleet.phase(),
            paused: fleet.paused.is_some(),
            weight: fleet.share(),
            outdated_replicas: fleet.outdated(),
            fallback_revision: fleet.fallback(),
            steps_done: trial.map(|trial| trial.step),
            matches: trial.map(|trial| trial.matches),
            crashes: trial.map(|trial| trial.crashes),
            rollback: fleet.rolled_back.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevisionStatus {
    pub number: u32,
    /// Its servers' `agones.dev/gameserverset` label.
    pub name: Name,
    pub replicas: u32,
    pub ready_replicas: u32,
    pub reserved_replicas: u32,
    pub allocated_replicas: u32,
}

impl RevisionStatus {
    pub fn all(fleet: &Fleet) -> Vec<Self> {
        let statuses = fleet.revisions().map(|revision| {
            let tally = fleet.tally_of(revision.number);
            Self {
                number: revision.number,
                name: revision.name.clone(),
                replicas: tally.replicas(),
                ready_replicas: tally.ready,
                reserved_replicas: tally.reserved,
                allocated_replicas: tally.allocated,
            }
        });
        statuses.collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum RevisionCause {
    Applied,
    Undone,
    /// The revision before it failed its canary.
    RolledBack,
}

/// One time that a revision became its fleet's current one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Revision)]
pub struct RevisionInfo {
    pub number: u32,
    pub name: Name,
    pub position: Position,
    pub time: Timestamp,
    pub actor: Actor,
    pub cause: RevisionCause,
    /// Why the revision before it was rolled back.
    pub reason: Option<Text>,
    /// From the template that it replaced. Empty for a fleet's first.
    pub changes: Vec<Difference>,
    pub template: ServerTemplate,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Undo {
    /// If left out, the last one before the current that was not itself undone or rolled back.
    pub revision: Option<u32>,
}
