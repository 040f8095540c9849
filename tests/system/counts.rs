//! Counters, lists and players, between a real sidecar, a real gateway and matchmakers. The test is
//! the game, and the agent is simulated.

use std::time::{Duration, Instant};

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    api::{Api, each},
    installation::central,
    manifests::podless_fleet,
    one_server::OneServer,
    proxy::NetworkFault,
    text,
};

fn take_a_seat(state: &str) -> Value {
    let has_room = json!({"seats": {"minAvailable": 1}});
    json!({
        "selectors": [{"gameServerState": "Allocated", "counters": has_room}, {"gameServerState": state, "counters": has_room}],
        "counters": {"seats": {"action": "Increment", "amount": 1}},
    })
}

async fn seated_fleet(api: &Api, servers: u32, seats: u32) {
    let mut fleet = podless_fleet("hall", servers, "192.0.2.1");
    fleet["spec"]["template"]["spec"]["counters"] = json!({"seats": {"capacity": seats}});
    api.apply(&fleet).await;
    api.fleet_ready("hall", servers).await;
}

/// Each client sends its share one after another. Every one must be granted.
async fn bulk_cluster(apis: &[&Api], clients: usize, seats: usize, request: &Value) -> Vec<Value> {
    let client = async |number: usize| {
        let (api, mut answers) = (apis[number % apis.len()], Vec::new());
        for _ in 0..seats / clients {
            answers.push(api.post(&api.path("allocations"), request).await.is(201));
        }
        answers
    };
    join_all((0..clients).map(client)).await.concat()
}

#[tokio::test]
async fn concurrent_clients_of_one_server_each_get_their_own_slot() {
    for (clients, capacity) in [(8, 200), (5, 999_999)] {
        let (api, installation, _gateway) = central().await;
        let other = installation.serve(&["--roles=gateway"]).await;
        seated_fleet(&api, 1, capacity).await;
        api.allocate().await.is(201);
        let answers =
            bulk_cluster(&[&api, &other.api], clients, 200, &take_a_seat("Allocated")).await;

        let mut counts: Vec<_> =
            answers.iter().map(|a| a["counters"]["seats"]["count"].as_i64().unwrap()).collect();
        counts.sort();
        assert_eq!(counts, (1..=200).collect::<Vec<_>>());
        let server = api.server(text(&answers[0]["gameServerName"])).await;
        assert_eq!(server["status"]["counters"]["seats"]["count"], 200);
        let one_more = api.post(&api.path("allocations"), &take_a_seat("Allocated")).await;
        assert_eq!(one_more.status, if capacity == 200 { 429 } else { 201 });
    }
}

#[tokio::test]
async fn under_load_a_shared_server_fills_before_another_is_opened() {
    let (api, _installation, _gateway) = central().await;
    seated_fleet(&api, 5, 300).await;
    bulk_cluster(&[&api], 10, 650, &take_a_seat("Ready")).await;
    let events = api.events("type=ServerAllocated").await;
    let servers = each(&events, "/subject/server/name");
    assert_eq!(servers.chunk_by(|a, b| a == b).map(<[_]>::len).collect::<Vec<_>>(), [300, 300, 50]);
    assert_eq!(
        api.fleet_ready("hall", 2).await["counters"],
        json!({"seats": {"count": 650, "capacity": 1500, "allocatedCount": 650, "allocatedCapacity": 900}})
    );
}

#[tokio::test]
async fn a_game_and_matchmakers_that_count_at_once_lose_nothing() {
    let (one_server, sidecar) = OneServer::counting().await.with_ready_game().await;
    sidecar.send(Method::PATCH, "/v1beta1/counters/rooms", json!({"capacity": 1000})).await.is(200);
    sidecar.call("allocate").await;
    sidecar.sees("Allocated").await;
    let game = async {
        for _ in 0..60 {
            sidecar
                .send(Method::PATCH, "/v1beta1/counters/rooms", json!({"countDiff": 1}))
                .await
                .is(200);
        }
        sidecar.call("shutdown").await;
    };
    let request = json!({"selectors": [{"gameServerState": "Allocated"}], "counters": {"rooms": {"action": "Increment", "amount": 10}}});
    // The game is held to a view from before the first of these.
    one_server.network.set(NetworkFault::Silent);
    let apis = [&one_server.api];
    tokio::join!(bulk_cluster(&apis, 4, 20, &request), game);
    one_server.network.set(NetworkFault::Clear);
    assert_eq!(sidecar.sees("Shutdown").await["status"]["counters"]["rooms"]["count"], "261");
}

#[tokio::test]
async fn the_game_can_raise_a_capacity_that_an_allocation_lowered() {
    let (one_server, sidecar) = OneServer::counting().await.with_ready_game().await;
    let request = json!({"lists": {"names": {"capacity": 2}}});
    one_server.api.post(&one_server.api.path("allocations"), &request).await.is(201);
    assert_eq!(sidecar.sees("Allocated").await["status"]["lists"]["names"]["capacity"], "2");
    sidecar.send(Method::PATCH, "/v1beta1/lists/names", json!({"capacity": 10})).await.is(200);
    let is_raised = |server: &Value| server["status"]["lists"]["names"]["capacity"] == 10;
    one_server.api.server_where(&one_server.name, "has room for 10", is_raised).await;
}

/// The outage is the subject here, so this one takes its minute.
#[tokio::test]
async fn with_the_gateway_gone_for_a_minute_the_game_notices_nothing_and_loses_nothing() {
    let mut one_server = OneServer::counting().await;
    let mut sidecar = one_server.sidecar(&one_server.network.url, &["--health-period=5"]).await;
    sidecar.send(Method::PATCH, "/v1beta1/counters/rooms", json!({"capacity": 1000})).await.is(200);
    sidecar.call("ready").await;
    sidecar.sees("Ready").await;
    let before = one_server.api.events("").await.pop().unwrap()["position"].take();

    one_server.gateway.kill();
    one_server.network.set(NetworkFault::Cut);
    let (started, mut expected) = (Instant::now(), Vec::new());
    let mut ticks = tokio::time::interval(Duration::from_secs(1));
    for round in 1..=61 {
        ticks.tick().await;
        sidecar.call("health").await;
        sidecar.probes.get("/gshealthz").await.is(200);
        sidecar.label("score", &round.to_string()).await.is(200);
        let counter =
            sidecar.send(Method::PATCH, "/v1beta1/counters/rooms", json!({"countDiff": 1})).await;
        assert_eq!(counter.is(200)["count"], (1 + round).to_string());
        expected.push(json!({"metadata": {"labels": {"agones.dev/sdk-score": round.to_string()}}}));
        expected.push(json!({"counters": {"rooms": {"add": 1}}}));
        if round == 30 {
            sidecar.kill_and_restart().await;
        }
    }
    sidecar.call("allocate").await;
    expected.push(json!({}));
    assert!(started.elapsed() >= Duration::from_secs(60));

    let gateway = one_server.installation.serve(&[]).await;
    one_server.network.lead_to(&gateway.api.url);
    one_server.network.set(NetworkFault::Clear);
    assert_eq!(sidecar.sees("Allocated").await["status"]["counters"]["rooms"]["count"], "62");
    let events = gateway.api.events(&format!("server={}", one_server.name)).await;
    let calls = events
        .into_iter()
        .filter(|e| e["cause"]["call"].is_u64() && e["position"].as_i64() > before.as_i64());
    assert_eq!(calls.map(|mut event| event["data"].take()).collect::<Vec<_>>(), expected);
}
