//! A decision in progress: the events so far, and the state with those events applied.

use std::{borrow::Cow, sync::Arc};

use jiff::Timestamp;
use rand::Rng;
use stadion_model::{
    access::Actor,
    cause::Cause,
    event::{Event, FORMAT_LEVEL, Record, Subject},
    id::{CommandId, Position, ServerUid},
    outcome::Outcome,
    server::Server,
};

use super::{Applied, Context, Decision, Served, refusal::Refusal};
use crate::state::{State, Transition};

pub(crate) struct Draft<'a> {
    /// Cloned only if the state is read again after an event is emitted, which most commands never do.
    state: Cow<'a, State>,
    applied: usize,
    transitions: Vec<Transition>,
    records: Vec<Record>,
    pub format_level: u16,
    /// Whether an emitted event needs a higher level than `format_level`.
    is_too_new: bool,
    pub cause: Cause,
    pub actor: Cow<'a, Actor>,
    pub served: Vec<Served>,
    pub now: Timestamp,
    pub entropy: &'a mut dyn Rng,
}

impl<'a> Draft<'a> {
    pub fn new<'c: 'a>(state: &'a State, command: &str, context: Context<'c>) -> Self {
        let Context { actor, trace, now, format_level, entropy } = context;
        let cause = Cause::new(command, CommandId::random(entropy), trace);
        Self {
            state: Cow::Borrowed(state),
            applied: 0,
            transitions: Vec::new(),
            records: Vec::new(),
            format_level,
            is_too_new: false,
            cause,
            actor: Cow::Borrowed(actor),
            served: Vec::new(),
            now,
            entropy,
        }
    }

    pub fn state(&mut self) -> &State {
        for record in self.records.iter().skip(self.applied) {
            self.transitions.extend(self.state.to_mut().apply(record));
        }
        self.applied = self.records.len();
        &self.state
    }

    pub fn server(&mut self, uid: ServerUid) -> Option<Arc<Server>> {
        self.state().server(uid).cloned()
    }

    /// The position of the last drafted event, or else of the log's last event.
    pub fn position(&self) -> Position {
        self.records.last().map_or(self.state.position(), |record| record.position)
    }

    pub fn emit(&mut self, subject: impl Into<Subject>, event: impl Into<Event>) -> &Record {
        let event = event.into();
        let event = match self.format_level {
            FORMAT_LEVEL => event,
            level => event.clone().at_level(level).unwrap_or_else(|| {
                self.is_too_new = true;
                event
            }),
        };
        let record = Record {
            position: self.position().next(),
            schema: self.format_level,
            time: self.now,
            actor: Actor::clone(&self.actor),
            cause: self.cause.clone(),
            subject: subject.into(),
            event,
        };
        self.records.push_mut(record)
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Runs `work`, and discards the events that it emitted if it fails.
    pub fn all_or_nothing<T, E>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let (state, applied, drafted) = (self.state.clone(), self.applied, self.records.len());
        let transitions = self.transitions.len();
        work(self).inspect_err(|_| {
            (self.state, self.applied) = (state, applied);
            self.records.truncate(drafted);
            self.transitions.truncate(transitions);
        })
    }

    pub fn on_behalf_of<T>(
        &mut self,
        actor: &Actor,
        cause: &Cause,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let previous_actor = std::mem::replace(&mut self.actor, Cow::Owned(actor.clone()));
        let previous_cause = std::mem::replace(&mut self.cause, cause.clone());
        let result = work(self);
        (self.actor, self.cause) = (previous_actor, previous_cause);
        result
    }

    pub fn check_format(&self) -> Result<(), Refusal> {
        if self.is_too_new { Err(Refusal::UpgradeInProgress) } else { Ok(()) }
    }

    pub fn conclude(self, outcome: Outcome) -> Decision {
        let applied = match self.state {
            Cow::Owned(state) => {
                Some(Applied { events: self.applied, state, transitions: self.transitions })
            }
            Cow::Borrowed(_) => None,
        };
        Decision { records: self.records, outcome, served: self.served, applied }
    }
}
