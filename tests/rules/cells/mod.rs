//! Three cells as logs in memory. The network and the gateways are simulated; every decision is the real one.

mod membership;
mod network;
mod sharing;
mod simulation;

use std::sync::Arc;

use serde_json::{Value, json};
use stadion_engine::{
    access::AccessCommand,
    cell::{CellCommand, Invitation, Report, check_invitation},
    command::Command,
    decision::Refusal,
};
use stadion_model::{
    access::{Actor, Grant, Role, Scope},
    cell::CellAddress,
    id::{Position, TokenId},
    name::Name,
    outcome::Outcome,
};

use crate::{
    rollouts::version,
    world::{World, in_region, profile, with},
};

/// Each cell has one cluster, which has the cell's name and is in the region of that name.
const NAMES: [&str; 3] = ["eu", "us", "ap"];
const EU: usize = 0;
const US: usize = 1;
const AP: usize = 2;

/// Whether only a log with other cells has events of this type. The simulation must produce each of them.
pub fn needs_cells(kind: &str) -> bool {
    let others = ["FleetLocationsAssigned", "FleetSynchronized", "TokenRevocationRecorded"];
    kind.starts_with("Cell") || kind.starts_with("Forward") || others.contains(&kind)
}

fn name(cell: usize) -> Name {
    NAMES[cell].parse().unwrap()
}

fn address(cell: usize) -> CellAddress {
    CellAddress { url: format!("https://{}.example", NAMES[cell]), ca: None }
}

/// The fleet `duel`, with a location in each cell.
fn everywhere(number: u32, replicas: u32, strategy: &Value) -> Value {
    let locations = NAMES.map(|name| json!({"name": name}));
    with(version(number, replicas, strategy), "spec.locations", json!(locations))
}

fn issue_token(world: &mut World) -> Result<TokenId, Refusal> {
    issue_token_as(world, admin(None))
}

fn admin(token: Option<TokenId>) -> Actor {
    Actor { name: "ann".into(), role: Some(Role::Admin), token, certificate: None }
}

fn act_as(
    world: &mut World,
    actor: Actor,
    command: impl Into<Command>,
) -> Result<Outcome, Refusal> {
    let usual = std::mem::replace(&mut world.actor, actor);
    let outcome = world.try_to(command);
    world.actor = usual;
    outcome
}

fn issue_token_as(world: &mut World, actor: Actor) -> Result<TokenId, Refusal> {
    let grant = Grant {
        name: "someone".into(),
        role: Role::Admin,
        namespaces: Scope::ALL,
        cluster: None,
        lifetime: None,
    };
    match act_as(world, actor, AccessCommand::IssueToken(grant))? {
        Outcome::Issued(token) => Ok(token.id),
        other => panic!("{other:?}"),
    }
}

fn revoke(id: TokenId) -> AccessCommand {
    AccessCommand::RevokeToken { id, keep_descendants: false }
}

/// The last version of `sender` that `world` has taken whole.
fn taken_version(world: &World, sender: usize) -> Option<Position> {
    world.state.cells()?.peers.get(&name(sender))?.completed
}

fn take_report(world: &mut World, report: &Arc<Report>) -> Result<(), Refusal> {
    while world.try_to(CellCommand::Synchronize(report.clone(), [].into()))?
        == Outcome::Synchronizing
    {}
    Ok(())
}

struct Installation {
    cells: [World; 3],
}

impl Installation {
    fn apart() -> Self {
        let start = |cell: usize| {
            let mut world = World::seeded(cell as u64);
            world.configure(NAMES[cell], in_region(NAMES[cell]));
            world.connect(NAMES[cell], profile(NAMES[cell]));
            world
        };
        Self { cells: [EU, US, AP].map(start) }
    }

    fn new() -> Self {
        let mut all = Self::apart();
        for cell in [US, AP] {
            all.join(cell).unwrap();
        }
        all.meet();
        all
    }

    /// With three Ready servers in each cell.
    fn running(strategy: &Value) -> Self {
        let mut all = Self::new();
        all.cells[EU].apply(everywhere(1, 3, strategy));
        all.converge();
        all
    }

    fn join(&mut self, cell: usize) -> Result<(), Refusal> {
        let invitation = Invitation::new(&self.cells[EU].state, &name(cell));
        let present_uid = check_invitation(&self.cells[cell].state, &invitation)?;
        let primary = Some((name(EU), address(EU)));
        self.cells[EU].run(CellCommand::PutCell {
            name: name(cell),
            address: address(cell),
            present_uid,
            primary,
        });
        let membership = self.cells[EU].state.cells().unwrap().membership.clone();
        self.cells[cell].try_to(CellCommand::JoinCells(invitation.into(), membership)).map(drop)
    }

    fn send_report(&mut self, from: usize, to: usize) -> Result<(), Refusal> {
        let report = Report::new(&self.cells[from].state, taken_version(&self.cells[to], from));
        report.map_or(Ok(()), |report| take_report(&mut self.cells[to], &report.into()))
    }

    fn positions(&self) -> [Position; 3] {
        self.cells.each_ref().map(|world| world.state.position())
    }

    /// Exchanges reports between these cells until none has news. A cell refuses those of a cell that it does not know.
    fn meet_among(&mut self, cells: &[usize]) {
        for _ in 0..20 {
            let before = self.positions();
            for &from in cells {
                self.cells[from].settle();
                for &to in cells.iter().filter(|to| **to != from) {
                    let taken = self.send_report(from, to);
                    assert!(matches!(taken, Ok(()) | Err(Refusal::Forbidden(_))), "{taken:?}");
                }
            }
            if self.positions() == before {
                return;
            }
        }
        panic!("the cells do not come to rest");
    }

    fn meet(&mut self) {
        self.meet_among(&[EU, US, AP]);
    }

    fn converge(&mut self) {
        for _ in 0..2 {
            self.meet();
            self.cells.iter_mut().for_each(World::converge);
        }
    }

    fn each<T>(&self, read: impl Fn(&World) -> T) -> [T; 3] {
        self.cells.each_ref().map(read)
    }
}
