//! Moving a fleet from one revision to the next.
//!
//! While a new revision is on trial, the last one that worked is its *fallback*: it takes the matches
//! that the new one does not, and is what the fleet goes back to.

mod balance;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::balance::Balance;
use crate::{
    fleet::Fleet,
    location::{Part, Retry},
    name::Text,
    spec::{Canary, CanaryStep},
    state::State,
};

/// A place that is due to be tried again is still being tried, until the planner gets to it.
const RETRY_SLACK: SignedDuration = SignedDuration::from_secs(5);

/// The trial of a fleet's current revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub fallback: u32,
    /// How many of the canary's steps are behind it.
    pub step: usize,
    /// None until a server is Ready, since a step proves nothing before that.
    pub step_since: Option<Timestamp>,
    /// When a server last became Ready, or the wait for one began.
    pub progress_at: Timestamp,
    pub matches: u32,
    /// In a match, or while waiting for one.
    pub crashes: u32,
}

/// A revision that failed its trial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Rollback {
    pub revision: u32,
    pub reason: Text,
    pub time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    NextStep,
    Finish,
    RollBack(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[schema(as = RolloutPhase)]
pub enum Phase {
    Progressing,
    /// It is paused, or at a step that has no duration.
    Paused,
    /// Every unused server is of the current revision, and enough of them have become Ready.
    Complete,
    /// The last revision failed its trial.
    RolledBack,
}

impl Fleet {
    pub fn canary(&self) -> Option<&Canary> {
        self.settings.strategy.canary.as_ref()
    }

    pub fn canary_step(&self) -> Option<&CanaryStep> {
        self.canary()?.steps.get(self.trial.as_ref()?.step)
    }

    pub fn fallback(&self) -> Option<u32> {
        self.trial.as_ref().map(|trial| trial.fallback)
    }

    /// The percentage of allocations and of unused servers that the current revision should have.
    pub fn share(&self) -> u32 {
        let held = self.paused.filter(|_| self.trial.is_some());
        held.or(self.canary_step().map(|step| step.weight)).unwrap_or(100)
    }

    /// The share at which a pause would hold it now.
    pub(crate) fn share_reached(&self) -> u32 {
        let (new, all) = (self.tally_of(self.current.number).unused(), self.tally().unused());
        let replaced = (new * 100).checked_div(all).unwrap_or(0);
        self.canary_step().map_or(replaced, |step| step.weight)
    }

    pub fn awaits_resume(&self) -> bool {
        self.trial.is_some()
            && (self.paused.is_some()
                || self.canary_step().is_some_and(|step| step.duration_seconds.is_none()))
    }

    /// Whether its current revision is known to start.
    pub fn is_proven(&self) -> bool {
        self.readied > 0 || self.tally_of(self.current.number).in_use() > 0
    }

    /// How many unused servers of earlier revisions are still to be replaced.
    pub fn outdated(&self) -> u32 {
        self.parts().map(Part::outdated).sum()
    }

    /// How many unused servers it should have.
    pub fn buffer(&self) -> u32 {
        self.parts().map(Part::buffer).sum()
    }

    /// The places of the current revision that are backing off.
    fn retries(&self) -> impl Iterator<Item = &Retry> {
        self.locations.values().flat_map(|location| location.retries_of(self.current.number))
    }

    /// Under load some servers are always starting, so those that have been Ready count too.
    fn is_replaced(&self) -> bool {
        let readied = self.readied.max(self.tally_of(self.current.number).ready);
        self.outdated() == 0 && readied >= self.buffer()
    }

    pub fn phase(&self) -> Phase {
        // Its trial waits until it grows, but a pipeline should not.
        let is_empty = self.target() == 0 && self.drain.is_none();
        match &self.rolled_back {
            Some(_) => Phase::RolledBack,
            None if self.awaits_resume() => Phase::Paused,
            None if (self.trial.is_none() || is_empty) && self.is_replaced() => Phase::Complete,
            None => Phase::Progressing,
        }
    }

    /// Where a revision stands for the next allocation, lowest first. None while the fleet drains.
    pub fn preference(&self, revision: u32) -> Option<u32> {
        // Spreads the current revision's turns evenly among every hundred.
        let (turn, share) = ((self.allocations % 100) as u32, self.share());
        let is_its_turn = (turn + 1) * share / 100 > turn * share / 100;
        self.drain.is_none().then(|| match revision {
            _ if revision == self.current.number => u32::from(!is_its_turn),
            _ if Some(revision) == self.fallback() => u32::from(is_its_turn),
            other => u32::MAX - other,
        })
    }

    /// Whether the current revision has a server on its way, or is backing off from one that failed.
    pub(crate) fn is_trying(&self, now: Timestamp) -> bool {
        self.tally_of(self.current.number).starting > 0
            || self.retries().any(|retry| now.duration_since(retry.at) < RETRY_SLACK)
    }

    pub fn next_move(&self, state: &State, now: Timestamp) -> Option<Move> {
        let trial = self.trial.as_ref().filter(|_| self.drain.is_none())?;
        if let Some(reason) = self.canary().and_then(|canary| self.fault(state, canary, trial, now))
        {
            return Some(Move::RollBack(reason));
        }
        match self.canary_step() {
            _ if self.paused.is_some() => None,
            None => (self.is_proven() && self.is_replaced()).then_some(Move::Finish),
            Some(step) => {
                let elapsed = now.duration_since(trial.step_since?).as_secs();
                (elapsed >= step.duration_seconds?.into()).then_some(Move::NextStep)
            }
        }
    }

    /// Why no cluster can run the current revision, if one can run its fallback.
    fn obstacle(&self, state: &State) -> Option<String> {
        let fallback = self.revision(self.fallback()?).filter(|_| !self.is_proven())?;
        self.listed_parts().find_map(|part| {
            part.can_run(fallback, state).ok()?;
            part.balance().lacking().find(|(number, _)| *number == self.current.number)?;
            part.can_run(&self.current, state).err().map(|why| part.says(why))
        })
    }

    fn fault(
        &self,
        state: &State,
        canary: &Canary,
        trial: &Trial,
        now: Timestamp,
    ) -> Option<String> {
        let Canary { ready_deadline_seconds: deadline, max_crash_percent: limit, .. } = *canary;
        let (&Trial { crashes, matches, .. }, tally) = (trial, self.tally_of(self.current.number));
        let is_overdue = now.duration_since(trial.progress_at).as_secs() >= deadline.into();
        // One pod that finds no node is no reason to give up a revision that mostly starts.
        let failing = tally.starting as usize + self.retries().count();
        let overdue = || format!("none of its servers became Ready in {deadline} seconds");
        let sample = matches.max(crashes).max(canary.min_matches);
        let verdict = if u64::from(crashes) * 100 > u64::from(limit) * u64::from(sample) {
            format!("{crashes} of its servers crashed in {matches} matches, which is over {limit}%")
        } else if is_overdue && self.is_trying(now) && failing >= tally.ready as usize {
            overdue()
        } else {
            let why = is_overdue.then(|| self.obstacle(state))??;
            return Some(format!("{}, because {why}", overdue()));
        };
        let stall =
            self.last_stall.as_ref().filter(|_| self.tally_of(self.current.number).stalled > 0);
        let failure = self.last_failure.as_ref().filter(|failure| failure.time >= self.revised_at);
        Some(match stall.or(failure.map(|failure| &failure.reason)) {
            Some(cause) => format!("{verdict}; the last because {cause}"),
            None => verdict,
        })
    }
}
