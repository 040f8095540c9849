//! Deciding a batch of commands, in order, against a private copy of the state.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use stadion_engine::{
    allocation::AllocationCommand,
    command::{Command, decide},
    confirmation::{Confirmations, Leases},
    decision::{Context, Decision, Refusal, Served, check_actor},
    forward::{KeyedAnswer, check_key, record_answer},
    plan::{expired_connections, lost_sidecars},
    restore::freeze_commands,
    state::{State, Transition},
};
use stadion_model::{access::Actor, id::GatewayId, outcome::Outcome};
use uuid::Uuid;

use crate::{
    IdempotencyKey, LogError, Submission,
    append::Rows,
    chain::Tip,
    fair_queue::{BatchContents, Cost, MAX_COMMANDS, Round},
    idempotency::StoredResult,
    request::{CommandResult, WriteRequest},
};

/// At `MAX_EVENTS` or `MAX_DECIDING`, the remaining commands wait for the next batch, so that other processes
/// can take the lock.
const MAX_EVENTS: usize = 2000;

/// The part of `MAX_EVENTS` that records the sidecars of another gateway as lost.
const MAX_LOSS_EVENTS: usize = 1000;

/// How often one command is decided in a batch, while it keeps choosing servers whose gateway is gone.
const MAX_ATTEMPTS: usize = 16;

pub(crate) const MAX_DECIDING: Duration = Duration::from_millis(50);

/// A request and its result, which is sent once its batch has committed.
pub(crate) struct Decided {
    pub request: WriteRequest,
    pub result: CommandResult,
}

/// What is left of the work that follows a restore or the expiry of a lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recovery {
    Done,
    /// Other gateways' sidecars. Commands go on meanwhile, since [`Confirmations`] protects those servers.
    Background,
    /// No submitted command may be decided yet.
    Blocking,
}

/// Whether [`Batch::recover`] has anything to do.
pub(crate) fn needs_recovery(state: &State, leases: &Leases) -> bool {
    freeze_commands(state).next().is_some()
        || expired_connections(state, leases).next().is_some()
        || lost_sidecars(state, |gateway| !leases.contains_key(gateway)).next().is_some()
}

pub(crate) struct Batch {
    pub state: State,
    pub rows: Rows,
    pub transitions: Vec<Transition>,
    pub decided: Vec<Decided>,
    pub contents: BatchContents,
    /// The time of the events that are decided next.
    pub now: Timestamp,
    time_deciding: Duration,
    stored_results: HashMap<Uuid, StoredResult>,
    format_level: u16,
    confirmations: Confirmations,
}

impl Batch {
    pub fn new(
        tip: &Tip,
        now: Timestamp,
        stored_results: HashMap<Uuid, StoredResult>,
        confirmations: &Confirmations,
    ) -> Self {
        Self {
            state: tip.state.clone(),
            rows: Rows::after(tip.hash),
            transitions: Vec::new(),
            decided: Vec::new(),
            contents: BatchContents::default(),
            now,
            time_deciding: Duration::ZERO,
            stored_results,
            format_level: tip.format_level,
            confirmations: confirmations.clone(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.contents.commands >= MAX_COMMANDS
            || self.rows.events() >= MAX_EVENTS
            || self.time_deciding >= MAX_DECIDING
    }

    /// A success is committed even if it has no event. The stored result of a retried request may come from a
    /// commit that a synchronous standby does not have yet, and a new commit waits until it does.
    pub fn needs_commit(&self) -> bool {
        self.rows.events() > 0 || self.decided.iter().any(|decided| decided.result.is_ok())
    }

    /// Freezes servers and records lost connections. Such servers may host a match that the log does not know of.
    pub fn recover(
        &mut self,
        leases: &Leases,
        own_gateway: Option<GatewayId>,
    ) -> Result<Recovery, LogError> {
        let state = self.state.clone();
        let is_expired = |gateway: &GatewayId| !leases.contains_key(gateway);
        let is_own = |gateway: &GatewayId| Some(*gateway) == own_gateway;
        let frozen = freeze_commands(&state).map(|command| ("restore", command.into()));
        let own = lost_sidecars(&state, |gateway| is_expired(gateway) && is_own(gateway));
        let lost = expired_connections(&state, leases).chain(own);
        for (actor, command) in frozen.chain(lost.map(|command| ("leases", command))) {
            if self.rows.events() >= MAX_EVENTS {
                return Ok(Recovery::Blocking);
            }
            let _ = self.execute(&Submission::new(Actor::system(actor), command))?;
        }
        for command in lost_sidecars(&state, |gateway| is_expired(gateway) && !is_own(gateway)) {
            if self.rows.events() >= MAX_LOSS_EVENTS {
                return Ok(Recovery::Background);
            }
            let _ = self.execute(&Submission::new(Actor::system("leases"), command))?;
        }
        Ok(Recovery::Done)
    }

    /// Decides the round's commands until the batch is full or `limit` has passed. Returns whether it stopped
    /// before the end of the round.
    pub fn decide(
        &mut self,
        round: &mut Round<WriteRequest>,
        limit: Duration,
    ) -> Result<bool, LogError> {
        let before = self.time_deciding;
        while let Some(result) = round.serve(|request| self.decide_one(request)) {
            result?;
            if self.is_full() || self.time_deciding - before >= limit {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn decide_one(&mut self, request: WriteRequest) -> (Result<(), LogError>, Cost) {
        // The caller may have left while this process waited for the lock.
        if !request.is_awaited() {
            return (Ok(()), Cost::default());
        }
        let (started, events, submission) =
            (Instant::now(), self.rows.events(), &request.submission);
        let result = self.answer(submission);
        let cost = Cost { time: started.elapsed(), events: self.rows.events() - events };
        self.time_deciding += cost.time;
        (result.map(|result| self.decided.push(Decided { request, result })), cost)
    }

    fn answer(&mut self, submission: &Submission) -> Result<CommandResult, LogError> {
        let (Some(IdempotencyKey { key, .. }), forward) = (submission.key, submission.forward)
        else {
            return self.execute(submission);
        };
        if let Err(refusal) = check_key(&self.state, key, forward) {
            return Ok(Err(refusal));
        }
        let repeated = self.repeated_result(submission);
        let is_new = repeated.is_none();
        let result = repeated.map_or_else(|| self.execute(submission), Ok)?;
        let command = match &submission.command {
            Command::Forward(command) => Some(command),
            _ => None,
        };
        let record = |outcome| {
            record_answer(&self.state, &KeyedAnswer { key, forward, outcome, is_new, command })
        };
        if let Some(record) = result.as_ref().ok().and_then(record)
            && let Err(refusal) = self.execute(&Submission::new(Actor::system("cells"), record))?
        {
            return Ok(Err(refusal));
        }
        Ok(result)
    }

    fn repeated_result(&self, submission: &Submission) -> Option<CommandResult> {
        let key = submission.key?;
        // A waiting request reserves its key: no other request's result may be stored under that key.
        if let Some(waiter) = self.state.waiter(key.waiter()) {
            return match &submission.command {
                _ if waiter.wait.digest != key.request => Some(Err(Refusal::KeyReused)),
                Command::Allocation(AllocationCommand::Allocate { namespace, .. }) => {
                    Some(Err(Refusal::NoServer(namespace.clone())))
                }
                _ => None,
            };
        }
        let stored = self.stored_results.get(&key.key)?;
        Some(check_actor(&self.state, &submission.actor, self.now).and_then(|()| {
            (stored.request == key.request)
                .then(|| stored.outcome.clone())
                .ok_or(Refusal::KeyReused)
        }))
    }

    fn decide_command(&self, submission: &Submission) -> Result<Decision, Refusal> {
        let context = Context {
            actor: &submission.actor,
            trace: submission.trace.as_ref(),
            now: self.now,
            format_level: self.format_level,
            entropy: &mut rand::rng(),
        };
        decide(&self.state, &submission.command, context)
    }

    fn execute(&mut self, submission: &Submission) -> Result<CommandResult, LogError> {
        let (mut attempts, key) = (1, submission.key);
        let mut decision = loop {
            let decision = match self.decide_command(submission) {
                Ok(decision) => decision,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let (command, records) = (&submission.command, &decision.records);
            let Err(refusal) = self.confirmations.check(&self.state, command, records) else {
                break decision;
            };
            // Recording the loss of the chosen server lets the command choose another.
            match self.confirmations.losses_among(&self.state, records) {
                Some(losses) if attempts < MAX_ATTEMPTS => {
                    let _ = self.execute(&Submission::new(Actor::system("leases"), losses))?;
                    attempts += 1;
                }
                _ => return Ok(Err(refusal)),
            }
        };
        self.transitions.extend(decision.apply_to(&mut self.state));
        for record in decision.records {
            self.rows.push(record)?;
        }
        if let Some(key) = key.filter(|_| !decision.outcome.allocations().is_empty()) {
            self.remember(key, decision.outcome.clone())?;
        }
        for Served { waiter, digest, outcome } in decision.served {
            self.remember(IdempotencyKey { key: waiter.0, request: digest }, outcome)?;
        }
        Ok(Ok(decision.outcome))
    }

    fn remember(&mut self, key: IdempotencyKey, outcome: Outcome) -> Result<(), LogError> {
        self.rows.remember(key, &outcome)?;
        // The same key may come again within this batch.
        self.stored_results.insert(key.key, StoredResult { request: key.request, outcome });
        Ok(())
    }
}
