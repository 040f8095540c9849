//! A live upgrade from the last release, whose program `RELEASED_STADION` names, one process at a time.
//!
//! The fault harness's clients play throughout, and its checker judges what they saw. Games run as
//! processes, so each sidecar is of the release of the agent that started it.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use crate::faults::{
    check::{Evidence, read_log},
    clients::{Clients, FLEET},
};
use crate::support::{
    api::{Api, Reply, name},
    database, free_ports,
    installation::{Installation, SIGNING_KEY},
    process::{Process, build_of_stadion, run},
    proxy::Proxy,
    until,
};
use serde_json::json;
use tempfile::TempDir;

const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// How many matches must begin after each step, before the next.
const MATCHES_PER_STEP: usize = 25;

/// One process, which can be replaced by that of another release.
struct Component {
    process: Process,
    arguments: Vec<String>,
}

struct Deployment {
    home: TempDir,
    database: String,
}

impl Deployment {
    fn command(&self, program: &Path) -> Command {
        let mut command = build_of_stadion(program, self.home.path());
        command.env("STADION_DATABASE_URL", &self.database).env("STADION_SIGNING_KEY", SIGNING_KEY);
        command
    }

    fn start(&self, program: &Path, line: &str) -> Component {
        let arguments = Vec::from_iter(line.split(' ').map(str::to_owned));
        Component { process: Process::spawn(self.command(program).args(&arguments)), arguments }
    }

    fn replace(&self, part: &mut Component, program: &Path) {
        println!("{}: {}", program.display(), part.arguments[..2].join(" "));
        part.process.terminate();
        part.process.start_again(self.command(program).args(&part.arguments));
    }
}

/// Until every gateway is ready, the read models answer, and matches have been played.
async fn observe(clients: &Clients, gateways: &[Api]) {
    for api in gateways {
        for path in ["/readyz".to_owned(), api.path("gameservers"), api.path("allocations")] {
            until(&format!("{}{path} answers", api.url), async || {
                let request = api.request(reqwest::Method::GET, &path);
                Reply::try_of(request).await.is_ok_and(|reply| reply.status == 200)
            })
            .await;
        }
    }
    let before = clients.matches_begun();
    until("matches are played", async || clients.matches_begun() >= before + MATCHES_PER_STEP)
        .await;
}

/// Acts whose events differ between the releases.
async fn operate(api: &Api) {
    api.grant(json!({"name": "visitor", "role": "viewer"})).await;
    let servers = api.list(&api.path(&format!("gameservers?fleet={FLEET}&state=Ready"))).await;
    for server in servers.iter().take(1) {
        let path = api.path(&format!("gameservers/{}/drain", name(server)));
        assert!([204, 404, 409].contains(&api.put(&path, &json!({})).await.status));
    }
}

#[tokio::main]
pub async fn measure() {
    let old = &PathBuf::from(std::env::var_os("RELEASED_STADION").expect("run `make upgrade`"));
    let new = Path::new(env!("CARGO_BIN_EXE_stadion"));
    let deployment =
        Deployment { home: TempDir::new().unwrap(), database: database::create().await };
    let admin = run(deployment.command(old).args(["token", "bootstrap"])).ok();
    let ports = [(); 2].map(|()| free_ports(1));
    let gateways = ports.map(|port| Api::new(&format!("http://127.0.0.1:{port}"), &admin));
    let [mut first, mut second] = ports.map(|port| {
        deployment.start(old, &format!("serve --roles=gateway --listen=127.0.0.1:{port}"))
    });
    let [mut projector, mut reconciler] = ["projector", "reconciler"]
        .map(|role| deployment.start(old, &format!("serve --roles={role}")));
    first.process.line_after("listening on ").await;
    second.process.line_after("listening on ").await;

    let api = &gateways[0];
    let balancer = Proxy::on("127.0.0.1", &[&gateways[0].url, &gateways[1].url]).await;
    api.put("/v1/clusters/test", &json!({"runtime": "process"})).await.is(201);
    let token = deployment.home.path().join("token");
    std::fs::write(
        &token,
        api.grant(json!({"name": "agent", "role": "agent", "cluster": "test"})).await.token,
    )
    .unwrap();
    let (games, port) = (deployment.home.path().join("games"), free_ports(100));
    let flags = format!(
        "--url={} --token-file={} --data-dir={} --port-range={port}-{}",
        balancer.url,
        token.display(),
        games.display(),
        port + 99
    );
    let mut agent = deployment.start(old, &format!("agent --runtime=process {flags}"));
    let clients = Clients::start(1, gateways.to_vec(), Vec::new()).await;
    observe(&clients, &gateways).await;

    let format_level = async || api.get("/v1/status").await.is(200)["formatLevel"].take();
    deployment.replace(&mut first, new);
    observe(&clients, &gateways).await;
    let old_level = format_level().await;
    for part in [&mut reconciler, &mut projector] {
        deployment.replace(part, new);
        operate(api).await;
        observe(&clients, &gateways).await;
    }
    // An old process can still start, as after a crash or a rollback.
    deployment.replace(&mut second, old);
    observe(&clients, &gateways).await;
    assert_eq!(format_level().await, old_level);

    deployment.replace(&mut second, new);
    until("the format level has risen", async || {
        format_level().await == stadion_model::event::FORMAT_LEVEL
    })
    .await;
    operate(api).await;
    observe(&clients, &gateways).await;
    deployment.replace(&mut agent, new);
    observe(&clients, &gateways).await;

    let history = clients.history.clone();
    let readers = clients.finish().await;
    let log = read_log(&deployment.database).await;
    readers.reach_end_of(&log).await;
    let Deployment { home, database } = deployment;
    let installation = Installation { home, database, admin, join_as: None };
    installation.run(api, "log verify").ok();
    api.delete(&api.path(&format!("fleets/{FLEET}?force=true"))).await.is(202);
    until("the games have ended", async || api.servers().await.is_empty()).await;

    let history = history.lock().unwrap().clone();
    let pauses = history.matches.windows(2).map(|pair| pair[1].given_at - pair[0].given_at);
    let pause = pauses.max().unwrap();
    println!(
        "{} matches and {} other writes; the longest time between two allocations was {pause:.1?}",
        history.matches.len(),
        history.marks.len()
    );
    assert_eq!(Evidence { history, log, ..Evidence::default() }.violations(), [].into());
    assert!(pause <= LONGEST_PAUSE);
    println!("no match ended, and no acknowledged write was lost");
}
