//! Matchmakers and their players, an operator, and readers of the stream. Each records what it saw.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures::TryStreamExt;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use stadion_client::StreamedEvent;
use stadion_model::event::Record;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    SeededRng,
    check::{History, Match, MatchEnd, Streamed},
    self_allocation,
};
use crate::support::{
    WAIT_LIMIT,
    api::{Api, Reply},
    manifests::{demo_game, fleet},
    simulated::client,
    simulated_games::SimulatedGames,
    tell, text, until,
};

pub const FLEET: &str = "duel";

const MATCHMAKERS: u64 = 5;

pub const ATTEMPT_LIMIT: Duration = Duration::from_secs(3);

pub const PAUSE: Duration = Duration::from_millis(100);

/// A frozen sidecar keeps its game waiting, but not for this long.
const PLAYERS_PATIENCE: Duration = Duration::from_secs(60);

pub type Shared = Arc<Mutex<History>>;

pub struct Clients {
    pub history: Shared,
    stop: CancellationToken,
    writers: JoinSet<()>,
    readers: JoinSet<()>,
}

pub struct Readers(Shared, #[allow(dead_code, reason = "they end with it")] JoinSet<()>);

pub struct Client {
    gateways: Vec<Api>,
    history: Shared,
    rng: SeededRng,
    /// Those of each cluster. Empty if the games are real.
    simulated: Vec<SimulatedGames>,
}

impl Clients {
    pub async fn start(seed: u64, gateways: Vec<Api>, simulated: Vec<SimulatedGames>) -> Self {
        let document = fleet(FLEET, 10, demo_game());
        gateways[0].apply(&document).await;
        gateways[0].fleet_ready(FLEET, 10).await;
        Self::start_on(document, seed, gateways, simulated)
    }

    /// On a fleet that has been applied.
    pub fn start_on(
        fleet: Value,
        seed: u64,
        gateways: Vec<Api>,
        simulated: Vec<SimulatedGames>,
    ) -> Self {
        let (history, stop) = (Shared::default(), CancellationToken::new());
        let client = |number| Client {
            simulated: simulated.clone(),
            ..Client::new(gateways.clone(), history.clone(), seed ^ number)
        };
        let (mut writers, mut readers) = (JoinSet::new(), JoinSet::new());
        for number in 0..MATCHMAKERS {
            writers.spawn(client(number).make_matches(number, stop.clone()));
        }
        writers.spawn(client(MATCHMAKERS).operate(fleet, stop.clone()));
        for number in 0..2 {
            history.lock().unwrap().streams.push(Vec::new());
            readers.spawn(client(MATCHMAKERS + 1 + number as u64).read(number));
        }
        Self { history, stop, writers, readers }
    }

    pub async fn add_self_allocating_game(&mut self, gateways: Vec<Api>) {
        let game = self_allocation::create(&gateways[0]).await;
        self.writers.spawn(self_allocation::play(
            game,
            gateways,
            self.history.clone(),
            self.stop.clone(),
        ));
    }

    /// Matchmakers in the namespace of `gateways`. `tenant` counts from 1.
    pub fn add_tenant(&mut self, tenant: u64, gateways: &[Api], games: &SimulatedGames) {
        for number in (0..MATCHMAKERS).map(|number| tenant * 100 + number) {
            let client = Client::new(gateways.to_vec(), self.history.clone(), number);
            let client = Client { simulated: vec![games.clone()], ..client };
            self.writers.spawn(client.make_matches(number, self.stop.clone()));
        }
    }

    pub fn matches_begun(&self) -> usize {
        self.history.lock().unwrap().matches.len()
    }

    /// Lets each match end.
    pub async fn finish(self) -> Readers {
        self.stop.cancel();
        timeout(WAIT_LIMIT, self.writers.join_all()).await.expect("a client is stuck");
        Readers(self.history, self.readers)
    }
}

impl Readers {
    pub async fn reach_end_of(&self, log: &[Record]) {
        let end = log.last().map(|record| (record.position, record.cause.id));
        let is_there = |stream: &Vec<Streamed>| stream.iter().rev().any(|it| Some(it.event) == end);
        let all_are = async || self.0.lock().unwrap().streams.iter().all(is_there);
        until("each stream is at the log's end", all_are).await;
    }
}

impl Client {
    pub fn new(gateways: Vec<Api>, history: Shared, seed: u64) -> Self {
        Self { gateways, history, rng: SeededRng::seed_from_u64(seed), simulated: Vec::new() }
    }

    async fn ask(&self, allocation: &Value, message: &str) -> Option<String> {
        if self.simulated.is_empty() {
            return ask(allocation, message).await;
        }
        let server = serde_json::from_value(allocation["gameServerUid"].clone()).unwrap();
        self.simulated.iter().find_map(|games| games.ask(server, message))
    }

    /// Sends it to one gateway or another until it is carried out.
    async fn insist(&mut self, request: impl Fn(&Api) -> RequestBuilder) -> Value {
        loop {
            let attempt = request(self.gateways.choose(&mut self.rng).unwrap());
            match Reply::try_of(attempt.timeout(ATTEMPT_LIMIT)).await {
                Ok(Reply { status: 200..300, body, .. }) => return body,
                Ok(Reply { status: 429 | 503, .. }) | Err(_) => {}
                Ok(other) => self
                    .history
                    .lock()
                    .unwrap()
                    .surprises
                    .push(format!("{} {}", other.status, other.body)),
            }
            sleep(PAUSE).await;
        }
    }

    /// Returns the allocation, and the match's place in the history.
    pub async fn allocate(&mut self, id: &str) -> (Value, usize) {
        let selectors = json!([{"matchLabels": {"agones.dev/fleet": FLEET}}]);
        let body =
            json!({"selectors": selectors, "matchId": id, "metadata": {"labels": {"match": id}}});
        let given = self.insist(|api| api.allocation(id, &body)).await;
        let matches = &mut self.history.lock().unwrap().matches;
        matches.push(Match {
            id: id.to_owned(),
            allocation: text(&given["id"]).to_owned(),
            server: text(&given["gameServerUid"]).to_owned(),
            given_at: Instant::now(),
            ending: None,
            was_cut_short: false,
        });
        (given, matches.len() - 1)
    }

    /// The first matchmaker's one match lasts through every fault.
    async fn make_matches(mut self, own: u64, stop: CancellationToken) {
        for number in (0..).take_while(|_| !stop.is_cancelled()) {
            let id = format!("m{own}-{number}-x");
            let (given, place) = self.allocate(&id).await;
            let end = Instant::now() + Duration::from_millis(self.rng.random_range(200..2000));
            let is_over = || if own == 0 { stop.is_cancelled() } else { Instant::now() > end };
            let ending = match self.rng.random_range(0..10) {
                0 => MatchEnd::Shutdown,
                1 => MatchEnd::Release,
                _ => MatchEnd::Ready,
            };
            let was_played = self.play((&given, &id, place), is_over, ending).await.is_some();
            self.history.lock().unwrap().matches[place].was_cut_short = !was_played;
        }
    }

    async fn play(
        &mut self,
        (given, id, place): (&Value, &str, usize),
        is_over: impl Fn() -> bool,
        ending: MatchEnd,
    ) -> Option<()> {
        // A Ready from before the game has heard of its match would rightly be ignored.
        while !self.ask(given, "GAMESERVER").await?.contains(id) {
            sleep(PAUSE).await;
        }
        while !is_over() {
            (self.ask(given, id).await? == format!("ACK: {id}")).then_some(())?;
            sleep(PAUSE).await;
        }
        self.history.lock().unwrap().matches[place].ending = Some((ending, Instant::now()));
        let command = match ending {
            MatchEnd::Release => {
                let path = format!("allocations/{}", text(&given["id"]));
                self.insist(|api| api.request(Method::DELETE, &api.path(&path))).await;
                return Some(());
            }
            MatchEnd::Ready => "READY",
            MatchEnd::Shutdown => "EXIT",
        };
        // Its sidecar is being restarted.
        while self.ask(given, command).await?.starts_with("ERROR") {
            sleep(PAUSE).await;
        }
        Some(())
    }

    /// Each write has a mark of its own. Now and then it also scales the fleet, or rolls it out.
    async fn operate(mut self, mut document: Value, stop: CancellationToken) {
        for number in (1..).take_while(|_| !stop.is_cancelled()) {
            let mark = format!("write-{number}");
            document["metadata"]["annotations"] = json!({"mark": mark});
            match self.rng.random_range(0..40) {
                0 => document["spec"]["template"]["metadata"] = json!({"labels": {"build": mark}}),
                1..5 => document["spec"]["replicas"] = json!(self.rng.random_range(8..12)),
                _ => {}
            }
            self.insist(|api| api.request(Method::POST, "/v1/apply").json(&document)).await;
            self.history.lock().unwrap().marks.push(mark);
            sleep(PAUSE * 10).await;
        }
    }

    /// Resumes on any gateway, from the last event that it saw.
    async fn read(mut self, own: usize) {
        let mut seen = "0".to_owned();
        loop {
            let gateway = client(self.gateways.choose(&mut self.rng).unwrap());
            let query = [("cursor", seen.clone())];
            if let Ok(Ok(mut events)) = timeout(ATTEMPT_LIMIT, gateway.follow(&query)).await {
                while let Ok(Some(StreamedEvent { event, cursor })) = events.try_next().await {
                    let streamed =
                        Streamed { cell: event.cell, event: (event.position, event.cause.id) };
                    self.history.lock().unwrap().streams[own].push(streamed);
                    seen = cursor;
                }
            }
            sleep(PAUSE).await;
        }
    }
}

/// One packet, and its answer. None if the game is gone.
pub async fn ask(server: &Value, message: &str) -> Option<String> {
    let (socket, mut answer) = (tell(server, message).await, vec![0; 1 << 16]);
    let length = timeout(PLAYERS_PATIENCE, socket.recv(&mut answer)).await.ok()?.ok()?;
    Some(String::from_utf8_lossy(&answer[..length]).into_owned())
}
