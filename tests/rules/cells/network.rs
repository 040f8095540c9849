//! Simulated gateways, on a network that loses, delays, reorders and repeats their messages.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::json;
use stadion_engine::{
    allocation::AllocationCommand,
    cell::Report,
    command::Command,
    decision::Refusal,
    forward::{ForwardCommand, KeyedAnswer, check_key, record_answer, settlement_for},
    state::State,
};
use stadion_model::{
    allocation::Allocation,
    cell::{ForwardId, Settlement},
    id::Position,
    name::Namespace,
    outcome::Outcome,
};
use uuid::Uuid;

use super::{Installation, name, take_report, taken_version};
use crate::{random::Random, world::request};

/// An allocation request, as one cell has it.
#[derive(Clone, Copy)]
pub struct Request {
    pub key: Uuid,
    /// The cell that passed it on, and its forward.
    pub from: Option<(usize, ForwardId)>,
    /// How many more times it may be passed on.
    pub hops: u32,
}

#[derive(Clone)]
enum Message {
    Report(Arc<Report>),
    Heartbeat { has: Option<Position>, settlement: Settlement, acknowledged: Vec<ForwardId> },
    Forward(Request),
    Answer(ForwardId, Outcome),
}

/// What a gateway forgets when it restarts.
#[derive(Default)]
struct Memory {
    /// The version of this cell that each other cell last said that it has.
    has: [Option<Position>; 3],
    awaited: BTreeMap<ForwardId, Request>,
}

pub struct Network {
    pub all: Installation,
    /// Whether messages from the first cell to the second are lost.
    pub is_cut: [[bool; 3]; 3],
    /// Each answer that a caller got.
    pub told: Vec<Allocation>,
    in_transit: Vec<(usize, usize, Message)>,
    gateways: [Memory; 3],
    /// The answers that each cell's database holds, by idempotency key.
    stored: [BTreeMap<Uuid, Outcome>; 3],
}

impl Network {
    pub fn new(all: Installation) -> Self {
        let (is_cut, told, in_transit, gateways, stored) = Default::default();
        Self { all, is_cut, told, in_transit, gateways, stored }
    }

    /// The state comes back from a snapshot, as it does after a crash.
    pub fn restart(&mut self, cell: usize) {
        let state = &mut self.all.cells[cell].state;
        let objects =
            serde_json::from_slice(&serde_json::to_vec(state.objects()).unwrap()).unwrap();
        assert!(objects == *state.objects());
        *state = State::restore(state.position(), objects);
        self.gateways[cell] = Memory::default();
    }

    pub fn ping(&mut self, from: usize, to: usize) {
        let world = &self.all.cells[from];
        let (settlement, acknowledged) = settlement_for(&world.state, &name(to));
        let heartbeat =
            Message::Heartbeat { has: taken_version(world, to), settlement, acknowledged };
        let report = Report::new(&world.state, self.gateways[from].has[to]).unwrap();
        self.in_transit.extend([(from, to, heartbeat), (from, to, Message::Report(report.into()))]);
    }

    /// Gives up on the answer to any one forward.
    pub fn time_out(&mut self, cell: usize, random: &mut Random) {
        if let Some(forward) = random.pick(self.gateways[cell].awaited.keys().copied()) {
            self.gateways[cell].awaited.remove(&forward);
            self.all.cells[cell].run(ForwardCommand::AbandonForwards(vec![forward.position]));
        }
    }

    /// Delivers any one message, and sometimes keeps a copy. False if there was none.
    pub fn deliver(&mut self, random: &mut Random) -> bool {
        let Some(index) = random.pick(0..self.in_transit.len()) else { return false };
        let (from, to, message) = match random.below(5) {
            0 => self.in_transit[index].clone(),
            _ => self.in_transit.swap_remove(index),
        };
        let world = &mut self.all.cells[to];
        match message {
            _ if self.is_cut[from][to] => {}
            Message::Report(report) => take_report(world, &report).unwrap(),
            Message::Heartbeat { has, settlement, acknowledged } => {
                self.gateways[to].has[from] = has;
                world.run(ForwardCommand::SettleForwards {
                    cell: name(from),
                    settlement,
                    acknowledged,
                });
            }
            Message::Forward(request) => self.serve(to, request, random),
            Message::Answer(forward, outcome) => self.complete(to, forward, outcome),
        }
        true
    }

    /// Allocates in this cell, or passes the request on to any other.
    pub fn serve(&mut self, cell: usize, mut asked: Request, random: &mut Random) {
        let (void_keys, callers_key) =
            (&self.all.cells[cell].state.cells().unwrap().forwards.void_keys, asked.key);
        while void_keys.contains_key(&asked.key) {
            asked.key = Uuid::from_u128(asked.key.as_u128().wrapping_add(1 << 64));
        }
        let (namespace, to) = (Namespace::default(), (cell + 1 + random.below(2) as usize) % 3);
        let command: Command = match asked.hops {
            0 => {
                let request = request(json!({"count": 1 + asked.key.as_u128() % 2}));
                AllocationCommand::Allocate { namespace, request }.into()
            }
            _ => ForwardCommand::BeginForward { namespace, to: name(to), wait_seconds: 0 }.into(),
        };
        match self.commit(cell, asked, command) {
            Ok(Outcome::Forwarding(forward)) => {
                self.gateways[cell].awaited.insert(forward, asked);
                let key = if random.below(2) == 0 { callers_key } else { forward.command.0 };
                let passed = Request { key, from: Some((cell, forward)), hops: asked.hops - 1 };
                self.in_transit.push((cell, to, Message::Forward(passed)));
            }
            result => self.answer(cell, asked, result),
        }
    }

    fn complete(&mut self, cell: usize, forward: ForwardId, outcome: Outcome) {
        let Some(asked) = self.gateways[cell].awaited.remove(&forward) else { return };
        let complete = ForwardCommand::CompleteForward {
            namespace: Namespace::default(),
            forward: forward.position,
            outcome,
            key: Some(asked.key),
            is_passed_on: asked.from.is_some(),
        };
        let result = self.commit(cell, asked, complete.into());
        self.all.cells[cell].run(ForwardCommand::AbandonForwards(vec![forward.position]));
        self.answer(cell, asked, result);
    }

    fn answer(&mut self, cell: usize, asked: Request, result: Result<Outcome, Refusal>) {
        match (result, asked.from) {
            (Ok(outcome), Some((sender, forward))) => {
                self.in_transit.push((cell, sender, Message::Answer(forward, outcome)))
            }
            (Ok(outcome), None) => self.told.extend_from_slice(outcome.allocations()),
            (Err(Refusal::NoServer(_) | Refusal::ForwardEnded | Refusal::KeyVoid), _) => {}
            (Err(other), _) => panic!("{other}"),
        }
    }

    /// What the log's writer does with a command that has an idempotency key.
    fn commit(
        &mut self,
        cell: usize,
        Request { key, from, .. }: Request,
        command: Command,
    ) -> Result<Outcome, Refusal> {
        let (world, forward) = (&mut self.all.cells[cell], from.map(|(_, forward)| forward));
        check_key(&world.state, key, forward)?;
        let repeated = self.stored[cell].get(&key).cloned();
        let is_new = repeated.is_none();
        let outcome = repeated.map_or_else(|| world.try_to(command.clone()), Ok)?;
        if !outcome.allocations().is_empty() {
            self.stored[cell].insert(key, outcome.clone());
        }
        let command = if let Command::Forward(command) = &command { Some(command) } else { None };
        if let Some(record) = record_answer(
            &world.state,
            &KeyedAnswer { key, forward, outcome: &outcome, is_new, command },
        ) {
            world.run(record);
        }
        Ok(outcome)
    }
}
