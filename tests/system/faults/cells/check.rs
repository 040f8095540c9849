//! What clients saw, against the logs of all cells. It uses none of Stadion's own rules.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use stadion_model::event::{Event, ForwardEvent, Record};

use crate::{
    faults::{
        check::{Evidence, History, Violation, read_log},
        clients::FLEET,
    },
    support::api::Api,
};

#[derive(Clone, Default)]
pub struct CellEvidence {
    pub history: History,
    /// The primary comes first. Each has an empty history.
    pub cells: Vec<(&'static str, Evidence)>,
    /// The shared objects, as each cell has them.
    pub shared: Vec<Value>,
}

impl CellEvidence {
    /// Reads one cell's log, and asks `api` for that cell's shared objects.
    pub async fn add(&mut self, name: &'static str, api: &Api, database: &str) -> &mut Evidence {
        let fleet = api.get(&api.path(&format!("fleets/{FLEET}?cell={name}"))).await.is(200);
        let autoscalers = api.list(&api.path(&format!("autoscalers?cell={name}"))).await;
        let autoscalers = Vec::from_iter(autoscalers.iter().map(|it| &it["spec"]));
        self.shared.push(json!([fleet["metadata"]["annotations"], fleet["spec"], autoscalers]));
        self.cells.push((name, Evidence { log: read_log(database).await, ..Evidence::default() }));
        &mut self.cells.last_mut().unwrap().1
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.cells.iter().flat_map(|(_, cell)| &cell.log)
    }

    pub fn violations(&self) -> BTreeMap<Violation, Vec<String>> {
        let mut found = self.history.violations();
        let mut add = |violation, what: Vec<String>| {
            if !what.is_empty() {
                found.entry(violation).or_default().extend(what);
            }
        };
        for (place, (name, cell)) in self.cells.iter().enumerate() {
            let history = self.history_in(place, name);
            for (violation, what) in (Evidence { history, ..cell.clone() }).violations() {
                add(violation, what);
            }
            add(Violation::LeakedMatch, self.leaked_matches(&cell.log));
        }
        let others = self.shared.iter().filter(|shared| **shared != self.shared[0]);
        add(
            Violation::Diverged,
            others.map(|other| format!("{other} is not {}", self.shared[0])).collect(),
        );
        found
    }

    /// The primary answers for the other writes, and for each match that no other cell's log has.
    fn history_in(&self, place: usize, name: &str) -> History {
        let allocations_of = |(place, (_, cell)): (usize, &(_, Evidence))| {
            Vec::from_iter(
                cell.log
                    .iter()
                    .filter_map(|record| Some((record.subject.allocation?.to_string(), place))),
            )
        };
        let places = BTreeMap::from_iter(self.cells.iter().enumerate().flat_map(allocations_of));
        let mut history = self.history.clone();
        history.matches.retain(|one| places.get(&one.allocation).copied().unwrap_or(0) == place);
        history.marks.retain(|_| place == 0);
        for stream in &mut history.streams {
            stream.retain(|streamed| streamed.cell.as_deref() == Some(name));
        }
        history
    }

    /// The servers that are still in the match of an answer which reached no caller.
    fn leaked_matches(&self, log: &[Record]) -> Vec<String> {
        let (mut began, mut abandoned) = (BTreeMap::new(), BTreeSet::new());
        for record in self.records() {
            match record.event {
                Event::Forward(ForwardEvent::ForwardBegan { .. }) => {
                    _ = began.insert(record.position, record.cause.id)
                }
                Event::Forward(ForwardEvent::ForwardAbandoned { forward }) => {
                    abandoned.extend(began.get(&forward).copied())
                }
                _ => {}
            }
        }
        // By key: the allocations, and whether a caller may have been told of them.
        let (mut answers, mut ended) = (BTreeMap::<_, (Vec<_>, bool)>::new(), BTreeSet::new());
        for record in log {
            match &record.event {
                Event::Forward(ForwardEvent::ForwardAnswered { key, forward, servers, .. }) => {
                    let (held, may_be_told) = answers.entry(key).or_default();
                    held.extend(servers.iter().map(|it| it.server));
                    *may_be_told |= !abandoned.contains(&forward.command);
                }
                Event::Forward(ForwardEvent::ForwardConfirmed { key }) => {
                    answers.entry(key).or_default().1 = true
                }
                _ if record.event.kind() == "ServerShutDown" => {
                    ended.extend(record.subject.server.as_ref().map(|it| it.uid))
                }
                _ => {}
            }
        }
        let untold = answers
            .into_values()
            .filter(|(_, may_be_told)| !may_be_told)
            .flat_map(|(held, _)| held);
        untold.filter(|server| !ended.contains(server)).map(|server| server.to_string()).collect()
    }
}
