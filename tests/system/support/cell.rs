//! Cells of real processes and databases, each with one simulated cluster.

use serde_json::{Value, json};

use super::{
    api::Api,
    bulk_cluster::BulkCluster,
    eventually, free_ports,
    installation::{Gateway, Installation},
    manifests::{demo_game, fleet},
    process::Process,
    proxy::{NetworkFault, Proxy},
    simulated::SimulatedCluster,
    simulated_games::Games,
    until,
};

pub struct Cell {
    pub name: &'static str,
    pub api: Api,
    pub process: Process,
    pub installation: Installation,
    /// Other cells reach it through this.
    pub front: Proxy,
    pub to_postgres: Proxy,
    _cluster: BulkCluster,
}

/// Registers the cluster `NAME-1`, in the region of that name.
pub async fn regional_cluster(api: &Api, name: &str) -> SimulatedCluster {
    let cluster = SimulatedCluster::register(api, &format!("{name}-1")).await;
    api.put(&format!("/v1/clusters/{name}-1"), &json!({"labels": {"region": name}})).await.is(200);
    cluster
}

/// Makes the installation at `url` a cell of the primary `eu`, which other cells reach at `primary_url`.
pub async fn join((primary, primary_url): (&Api, &str), name: &str, url: &str) {
    let request = json!({"url": url, "primary": {"name": "eu", "url": primary_url}});
    primary.put(&format!("/v1/cells/{name}"), &request).await.is(201);
}

/// Waits until the gateway sees the cell in this state, and returns what it says of it.
pub async fn sees(api: &Api, cell: &str, state: &str) -> Value {
    eventually(&format!("{cell} is {state}"), async || {
        let found = api.get(&format!("/v1/cells/{cell}")).await.body;
        (found["state"] == state && (state != "Ready" || found["lagSeconds"] == 0.0))
            .then_some(found)
    })
    .await
}

/// With so many replicas in each of `eu` and `us`.
pub fn shared_fleet(name: &str, replicas: u32) -> Value {
    let mut document = fleet(name, replicas, demo_game());
    document["spec"]["locations"] = json!([{"name": "eu"}, {"name": "us"}]);
    document
}

async fn serve(installation: &Installation, address: &str, database: &Proxy) -> Gateway {
    installation
        .serve(&["--listen", address, "--database-url", &database.url, "--allow-private-webhooks"])
        .await
}

impl Cell {
    /// An installation of its own so far.
    pub async fn start(name: &'static str) -> Self {
        let installation = Installation::new().await.joining_as(name);
        let to_postgres = Proxy::to(&installation.database).await;
        let address = format!("127.0.0.1:{}", free_ports(1));
        let Gateway { process, api } = serve(&installation, &address, &to_postgres).await;
        let front = Proxy::to(&api.url).await;
        let cluster = BulkCluster::start(regional_cluster(&api, name).await, 1, Games::Idle);
        Self { name, api, process, installation, front, to_postgres, _cluster: cluster }
    }

    /// From then on, `other` is asked with this cell's admin token.
    pub async fn admit(&self, other: &mut Self) {
        join((&self.api, &self.front.url), other.name, &other.front.url).await;
        other.api = other.api.with_token(&self.api.token);
        self.meet(other).await;
    }

    /// `eu` and `us`, with the fleet `duel` of so many Ready servers in each.
    pub async fn pair(replicas: u32) -> (Self, Self) {
        let (eu, mut us) = tokio::join!(Self::start("eu"), Self::start("us"));
        eu.admit(&mut us).await;
        us.api.apply(&shared_fleet("duel", replicas)).await;
        us.api.fleet_ready("duel", 2 * replicas).await;
        (eu, us)
    }

    pub async fn cut_off_from(&self, other: &Self, fault: NetworkFault) {
        self.front.set(fault);
        other.front.set(fault);
        sees(&self.api, other.name, "Unreachable").await;
        sees(&other.api, self.name, "Unreachable").await;
    }

    pub async fn meet(&self, other: &Self) {
        self.front.set(NetworkFault::Clear);
        other.front.set(NetworkFault::Clear);
        sees(&self.api, other.name, "Ready").await;
        sees(&other.api, self.name, "Ready").await;
    }

    /// `kill -9`, and a new process.
    pub async fn restart(&mut self) {
        self.process.kill();
        let address = self.api.url.replace("http://", "");
        self.process = serve(&self.installation, &address, &self.to_postgres).await.process;
        until("it is ready", async || self.api.get("/readyz").await.status == 200).await;
    }
}
