//! Three cells under random requests, edits, promotions, partitions and restarts, on a virtual clock.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use serde_json::{Value, json};
use stadion_engine::{
    cell::CellCommand, command::Command, drain::DrainCommand, fleet::FleetCommand,
    invariants::check_state, rollout::RolloutCommand, state::State,
};
use stadion_model::{
    drain::DrainRequest,
    event::{Event, Record, ServerEvent},
    id::{ServerUid, TokenId},
    sdk::SdkCall,
    server::ServerState,
};
use uuid::Uuid;

use super::{
    Installation, everywhere, issue_token, name, needs_cells,
    network::{Network, Request},
    revoke,
};
use crate::{
    random::Random,
    world::{World, apply, autoscaler, buffer, policy, target, with},
};

struct Run {
    network: Network,
    random: Random,
    /// The servers whose games have ended their matches.
    ended: BTreeSet<ServerUid>,
    revoked: Vec<TokenId>,
    /// The mark of the last apply that was acknowledged. None once a promotion may have dropped it.
    mark: Option<String>,
    may_promote: bool,
}

fn watch(before: &State, record: &Record) {
    let server = record.subject.server.as_ref().and_then(|server| before.server(server.uid));
    if let (Event::Server(ServerEvent::ServerShutDown(_)), Some(server)) = (&record.event, server) {
        let is_asked_for = record.cause.call.is_some() || record.cause.command == "SettleForwards";
        assert!(server.state != ServerState::Allocated || is_asked_for, "a match was ended");
    }
}

impl Run {
    fn step(&mut self, number: u32) {
        let (cell, other) = (self.random.below(3) as usize, 1 + self.random.below(2) as usize);
        let (other, network) = ((cell + other) % 3, &mut self.network);
        network.all.cells[cell].now += SignedDuration::from_millis(self.random.below(1500).into());
        match self.random.below(100) {
            0..3 => network.is_cut[cell][other] = true,
            3..5 => (network.is_cut[cell][other], network.is_cut[other][cell]) = (true, true),
            5..8 => network.is_cut[cell] = [false; 3],
            8..10 => network.is_cut = Default::default(),
            10 => network.restart(cell),
            11..13 => network.time_out(cell, &mut self.random),
            13..22 => network.ping(cell, other),
            22..32 => {
                // Keys recur, as they do when a caller retries through any gateway.
                let key = Uuid::from_u128((number / 40 * 2 + self.random.below(3)).into());
                network.serve(
                    cell,
                    Request { key, from: None, hops: self.random.below(3) },
                    &mut self.random,
                );
            }
            32..38 => network.all.cells[cell].converge(),
            38..41 => self.end_a_match(cell),
            41..49 => self.operate(cell, number),
            _ => _ = network.deliver(&mut self.random),
        }
    }

    fn end_a_match(&mut self, cell: usize) {
        let world = &mut self.network.all.cells[cell];
        let told = self.network.told.iter().map(|told| told.game_server_uid);
        let playing = told.filter(|uid| {
            world.state.server(*uid).is_some_and(|it| it.state == ServerState::Allocated)
        });
        if let Some(server) = self.random.pick(playing) {
            world.call(server, SdkCall::Shutdown);
            self.ended.insert(server);
        }
    }

    /// Most of these are refused outside the primary.
    fn operate(&mut self, cell: usize, number: u32) {
        let (world, random) = (&mut self.network.all.cells[cell], &mut self.random);
        let (duel, fleet) = (target("duel"), world.fleet("duel"));
        let command: Command = match random.below(14) {
            0..4 => {
                let document = everywhere(1 + random.below(3), 4 + random.below(3), &json!({}));
                let document =
                    with(document, "metadata.annotations", json!({"mark": number.to_string()}));
                if world.try_to(apply(document)).is_ok() {
                    self.mark = (!self.may_promote).then(|| number.to_string());
                }
                return;
            }
            4 | 5 => FleetCommand::ScaleFleet {
                fleet: duel,
                location: Some(name(cell)),
                replicas: 3 + random.below(5),
            }
            .into(),
            6 => {
                let revision = random.pick(fleet.revisions()).unwrap().clone();
                RolloutCommand::UndoRollout { fleet: duel, uid: fleet.uid, revision }.into()
            }
            7 if fleet.paused.is_some() => RolloutCommand::ResumeRollout(duel).into(),
            7 => RolloutCommand::PauseRollout(duel).into(),
            8 => DrainCommand::DrainFleet(duel, (random.below(3) == 0).then(DrainRequest::default))
                .into(),
            9 => apply(autoscaler("auto", "duel", buffer(json!(2 + random.below(3)), 0, 50))),
            10 => apply(policy("first", "us", 1 + random.below(3), 1)),
            11 if self.may_promote => CellCommand::PromoteCell(name(cell)).into(),
            _ => match random.pick(world.state.objects().tokens.keys().copied()) {
                Some(token) if random.below(2) == 0 => {
                    self.revoked.push(token);
                    revoke(token).into()
                }
                _ => return drop(issue_token(world)),
            },
        };
        let _ = world.try_to(command);
    }

    /// Mends the network, and lets every forward reach its deadline.
    fn come_to_rest(&mut self) {
        self.network.is_cut = Default::default();
        for _ in 0..6 {
            for cell in 0..3 {
                self.network.all.cells[cell].wait(61);
                (1..3).for_each(|other| self.network.ping(cell, (cell + other) % 3));
            }
            while self.network.deliver(&mut self.random) {}
        }
        self.network.all.converge();
    }

    fn check(&self) -> Result<(), String> {
        let (Network { all, told, .. }, mut holders) = (&self.network, BTreeMap::new());
        if let Some(twice) =
            told.iter().find(|it| *holders.entry(it.game_server_uid).or_insert(it.id) != it.id)
        {
            return Err(format!("{} was given twice", twice.game_server_name));
        }
        let playing =
            BTreeSet::from_iter(holders.into_keys().filter(|uid| !self.ended.contains(uid)));
        let allocated =
            BTreeSet::from_iter(all.each(|world| world.in_state(ServerState::Allocated)).concat());
        if playing != allocated {
            return Err(format!(
                "callers have {playing:?}, but the cells have allocated {allocated:?}"
            ));
        }
        let [eu, us, ap] = all.each(shared_objects);
        if eu != us || eu != ap {
            return Err(format!("the cells differ:\n{eu}\n{us}\n{ap}"));
        }
        let world = &all.cells[0];
        if self.mark.as_ref().is_some_and(|mark| eu["metadata"]["annotations"]["mark"] != **mark) {
            return Err(format!("the apply {:?} was lost", self.mark));
        } else if self.revoked.iter().any(|token| world.state.objects().tokens.contains_key(token))
        {
            return Err("a revocation was undone".into());
        }
        for world in &all.cells {
            check_state(&world.state).unwrap();
            let cells = world.state.cells().unwrap();
            if !cells.forwards.sent.is_empty() || !cells.forwards.unconfirmed.is_empty() {
                return Err(format!("{} has unsettled forwards: {:?}", cells.name, cells.forwards));
            } else if let Some(problem) =
                cells.peers.values().find_map(|peer| peer.problems.first())
            {
                return Err(problem.to_string());
            }
        }
        Ok(())
    }
}

fn shared_objects(world: &World) -> Value {
    let (objects, fleet) = (world.state.objects(), world.fleet("duel"));
    json!({
        "membership": world.state.cells().unwrap().membership,
        "metadata": fleet.metadata,
        "settings": fleet.settings,
        "template": fleet.current.template,
        "sizes": BTreeMap::from_iter(fleet.declared_locations().map(|at| (at.name, at.size.declared))),
        "paused": fleet.paused.is_some(),
        "drain": fleet.drain,
        "tokens": Vec::from_iter(objects.tokens.keys()),
        "autoscalers": Vec::from_iter(objects.autoscalers.values().map(|it| &it.spec)),
        "policies": Vec::from_iter(objects.policies.values().map(|it| &it.spec)),
    })
}

/// `CELL_SEEDS` makes the run longer.
#[test]
fn no_server_is_given_twice_or_leaked_no_match_ends_and_shared_objects_converge() {
    let mut seen = BTreeSet::new();
    for seed in 0..std::env::var("CELL_SEEDS").map_or(30, |count| count.parse().unwrap()) {
        let mut all = Installation::running(&json!({}));
        all.cells.iter_mut().for_each(|world| world.watcher = Some(watch));
        let mut run = Run {
            network: Network::new(all),
            random: Random::new(seed),
            ended: BTreeSet::new(),
            revoked: Vec::new(),
            mark: None,
            may_promote: seed % 2 == 1,
        };
        (0..500).for_each(|number| run.step(number));
        run.come_to_rest();
        run.check().unwrap_or_else(|violation| panic!("with the seed {seed}, {violation}"));
        run.network.all.cells[1].run(CellCommand::RevokeCell(name(2)));
        run.network.all.cells[2].run(CellCommand::LeaveCells);
        let records = run.network.all.cells.iter().flat_map(|world| &world.log);
        seen.extend(records.map(|record| (record.cause.command.to_string(), record.event.kind())));
    }
    for kind in Event::kinds().into_iter().filter(|kind| needs_cells(kind)) {
        assert!(seen.iter().any(|(_, other)| *other == kind), "no run had {kind}");
    }
    for (command, kind) in [
        ("SettleForwards", "ServerShutDown"),
        ("RecordAnswer", "ForwardConfirmed"),
        ("PromoteCell", "CellsChanged"),
        ("Synchronize", "FleetRolledBack"),
        ("Synchronize", "TokenRevoked"),
    ] {
        assert!(seen.contains(&(command.to_owned(), kind)), "no run had {kind} from {command}");
    }
}
