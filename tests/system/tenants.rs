//! One tenant's size, or one part's failure, leaves the others working.

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use reqwest::Method;
use serde_json::{Value, json};
use stadion_model::id::GatewayId;

use crate::{
    automatic_retention::checkpoint_text,
    log::{allocate, open},
    support::{
        api::{ALLOCATIONS, Api, FLEETS, SERVERS, each},
        bulk_cluster::{BulkCluster, LogOnlySidecars},
        database::{connect, execute, number, sql},
        installation::{Installation, central},
        manifests::{demo_game, fleet, podless_fleet},
        simulated::SimulatedCluster,
        simulated_games::Games,
        text, until,
    },
};

/// 240 KB, which compresses badly.
fn large_texts() -> Vec<String> {
    let part = |_| uuid::Uuid::from_u128(rand::random()).simple().to_string();
    (0..250).map(|_| (0..30).map(part).collect()).collect()
}

#[tokio::test]
async fn a_large_template_is_stored_once_and_its_servers_come_in_pages_of_limited_size() {
    let (api, installation, _gateway) = central().await;
    let (mut large, url) = (podless_fleet("large", 300, "192.0.2.1"), &installation.database);
    let template = &mut large["spec"]["template"];
    template["metadata"]["annotations"]["notes"] = json!(large_texts().concat());
    template["spec"]["lists"] = json!({"maps": {"capacity": 1000, "values": large_texts()}});
    api.apply(&large).await;
    api.fleet_ready("large", 300).await;
    let request = |count| json!({"count": count, "lists": {"maps": {"addValues": ["dust"]}}});
    let refusal = api.post(ALLOCATIONS, &request(40)).await.is(422).to_string();
    assert!(refusal.contains("must be at most 17"), "{refusal}");
    let mut answered = Vec::new();
    for count in [17, 17, 6] {
        let items = api.post(ALLOCATIONS, &request(count)).await.is(201)["items"].take();
        answered.extend(items.as_array().unwrap().iter().cloned());
    }
    answered.reverse();
    api.projected().await;

    for path in [format!("{SERVERS}?state=Allocated&"), format!("{ALLOCATIONS}?")] {
        let first = api.get(&format!("{path}limit=1000")).await.is(200);
        assert!(first.to_string().len() < 10 << 20 && first["next"].is_string());
        assert_eq!(api.list(path.trim_end_matches(['&', '?'])).await.len(), 40);
    }
    let stored = "SELECT max(octet_length(body))::bigint FROM objects WHERE kind = 'GameServer'";
    assert!(number(url, stored).await < 4000);
    assert!(number(url, "SELECT max(octet_length(body))::bigint FROM allocations").await < 4000);
    assert!(api.list(ALLOCATIONS).await == answered);
    sql(url, "UPDATE allocation_revisions SET body = replace(body, 'notes', 'other')").await;
    assert!(installation.run(&api, "log verify").error().contains("differ from the log"));
    installation.run(&api, "projector rebuild").ok();
    installation.run(&api, "log verify").ok();

    let log = open(url).await;
    assert!(log.snapshot(1).await.unwrap());
    assert!(number(url, "SELECT octet_length(objects)::bigint FROM snapshots").await < 2 << 20);
    assert!(open(url).await.state().objects() == log.state().objects());

    let archive = format!("log archive --keep 0s --to {}", installation.home.path().display());
    installation.run(&api, &archive).ok();
    assert!(checkpoint_text(url).await.len() < 2 << 20);
    assert!(open(url).await.state().objects() == log.state().objects());
    assert!(!log.snapshot(1).await.unwrap(), "the checkpoint is as good");
    assert!(api.list(ALLOCATIONS).await == answered);
    installation.run(&api, "projector rebuild").ok();
    assert!(api.list(ALLOCATIONS).await == answered);

    // The revision outlives its fleet for as long as its allocations do.
    api.delete(&api.path("fleets/large?force=true")).await.is(202);
    until("the fleet has gone", async || api.get(&api.path("fleets/large")).await.status == 404)
        .await;
    api.projected().await;
    assert!(api.list(ALLOCATIONS).await[0]["lists"] == answered[0]["lists"]);
    installation.run(&api, &archive).ok();
    assert_eq!(number(url, "SELECT count(*) FROM allocation_revisions").await, 0);
}

/// Reads the stream until it has had `count` events, and returns their ids.
async fn event_ids(mut stream: reqwest::Response, count: usize) -> Vec<i64> {
    let mut received = String::new();
    while received.matches("}\n\n").count() < count {
        received += std::str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
    }
    received.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect()
}

async fn open_stream(api: &Api, query: &str) -> reqwest::Response {
    let request = api.request(Method::GET, &format!("/v1/events?{query}"));
    request.header("Accept", "text/event-stream").send().await.unwrap()
}

#[tokio::test]
async fn streams_share_one_read_of_the_log_and_leave_the_database_to_other_queries() {
    let installation = Installation::new().await;
    let gateway = installation.serve(&["--roles=gateway,reconciler"]).await;
    let (api, query) = (&gateway.api, "after=0&type=ServerAllocated");
    api.apply(&podless_fleet("duel", 20, "192.0.2.1")).await;
    api.fleet_ready("duel", 20).await;
    api.allocate().await.is(201);
    assert_eq!(event_ids(open_stream(api, query).await, 1).await.len(), 1);
    let mut streams = Vec::new();
    for _ in 0..200 {
        streams.push(open_stream(api, query).await.error_for_status().unwrap());
    }

    // Every read of the log by a stream ends with this table, so each such read now holds a connection.
    let mut blocker = connect(&installation.database).await;
    execute(&mut blocker, "BEGIN; LOCK TABLE log_checkpoint").await;
    for _ in 1..20 {
        api.allocate().await.is(201);
    }
    let blocked = "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%log_checkpoint%'";
    until("a stream reads", async || number(&installation.database, blocked).await > 0).await;
    api.get(FLEETS).await.is(200);
    assert!(number(&installation.database, blocked).await <= 3);
    drop(blocker);

    let positions = |event: &Value| event["position"].as_i64().unwrap();
    let expected = Vec::from_iter(api.events("type=ServerAllocated").await.iter().map(positions));
    for ids in join_all(streams.into_iter().map(|stream| event_ids(stream, 20))).await {
        assert_eq!(ids, expected);
    }
}

#[tokio::test]
async fn slow_lists_of_allocations_leave_the_database_to_other_namespaces() {
    let installation = Installation::new().await;
    let (gateway, url) = (installation.serve(&[]).await, &installation.database);
    let api = &gateway.api;
    api.projected().await;
    let mut blocker = connect(url).await;
    execute(&mut blocker, "BEGIN; LOCK TABLE allocations").await;

    let paths = ["fleet=rare", "labelSelector=rare"].map(|query| format!("{ALLOCATIONS}?{query}"));
    let mut lists =
        FuturesUnordered::from_iter(paths.iter().cycle().take(12).map(|path| api.get(path)));
    for _ in 0..9 {
        lists.next().await.unwrap().is(503);
    }
    let other = api.in_namespace("other");
    other.get(&other.path("fleets")).await.is(200);
    drop(blocker);
    assert_eq!(lists.map(|reply| reply.status).collect::<Vec<_>>().await, [200; 3]);
}

/// A cluster with this many servers, none of which has a sidecar yet.
async fn cluster_of(api: &Api, servers: u32) -> BulkCluster {
    let cluster = SimulatedCluster::register(api, "eu").await;
    let pods = BulkCluster::start(cluster, 10, Games::Absent);
    api.apply(&fleet("duel", servers, demo_game())).await;
    until("every server has a node", async || {
        let waiting = async |state| {
            let page = api.get(&format!("{SERVERS}?state={state}&limit=1")).await.is(200);
            page["items"] != json!([])
        };
        api.get(&api.path("fleets/duel")).await.is(200)["status"]["replicas"] == servers
            && !waiting("PortAllocation").await
            && !waiting("Creating").await
            && !waiting("Starting").await
    })
    .await;
    pods
}

#[tokio::test]
async fn a_survivor_keeps_its_lease_and_serves_while_it_records_a_dead_gateways_sidecars() {
    let installation = Installation::new().await;
    let (gateway, url) = (installation.serve(&[]).await, &installation.database);
    let _pods = cluster_of(&gateway.api, 3000).await;
    let sidecars = LogOnlySidecars::connect(url).await;
    gateway.api.apply(&podless_fleet("other", 1, "192.0.2.1")).await;
    gateway.api.fleet_ready("other", 1).await;
    drop(gateway);

    // Each commit that records a loss takes over a second, so the three of them outlast a renewal.
    let slow = "
        CREATE TABLE renewals (position bigint);
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF EXISTS (SELECT FROM events WHERE position > OLD.position AND type = 'SidecarLost')
            THEN PERFORM pg_sleep(1.1); END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER slow AFTER UPDATE ON log_head FOR EACH ROW EXECUTE FUNCTION slow();
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO renewals SELECT position FROM log_head;
            RETURN NULL;
        END $$;
        CREATE TRIGGER note AFTER UPDATE ON gateway_leases FOR EACH ROW EXECUTE FUNCTION note()";
    sql(url, slow).await;
    let log = open(url).await;
    log.hold_lease(GatewayId::random(&mut rand::rng()));
    drop(sidecars);
    let lost = "SELECT count(*) FROM events WHERE type = 'SidecarLost'";
    until("the first are recorded", async || number(url, lost).await > 0).await;
    let given = log.submit(allocate()).await.unwrap();
    assert_eq!(given.allocations()[0].fleet.as_deref(), Some("other"));

    until("all are recorded", async || number(url, lost).await == 3000).await;
    let meanwhile = "SELECT count(*) FROM renewals,
        (SELECT min(position) AS first, max(position) AS last FROM events WHERE type = 'SidecarLost') AS lost
        WHERE position > first AND position < last";
    assert!(number(url, meanwhile).await >= 2);
}

#[tokio::test]
async fn a_large_cluster_is_deleted_by_force_in_steps() {
    let (api, installation, _gateway) = central().await;
    let _pods = cluster_of(&api, 700).await;
    api.delete("/v1/clusters/eu?force=true").await.is(204);
    api.get("/v1/clusters/eu").await.is(404);
    assert_eq!(api.list(&format!("{SERVERS}?cluster=eu")).await, Vec::<Value>::new());
    // The first 21 characters of a server event's UUIDs are those of its command's.
    let steps = "SELECT count(DISTINCT left(payload::jsonb ->> 4, 21)) FROM events
        WHERE type = 'ServerRemoved' AND cluster = 'eu'";
    assert_eq!(number(&installation.database, steps).await, 4);
}

#[tokio::test]
async fn without_a_projector_objects_are_read_and_allocations_released() {
    let installation = Installation::new().await;
    let gateway = installation.serve(&["--roles=gateway,reconciler"]).await;
    let api = &gateway.api;
    api.apply(&podless_fleet("duel", 1, "192.0.2.1")).await;
    api.fleet_ready("duel", 1).await;
    let given = api.allocate().await.is(201);
    assert_eq!(each(&api.servers().await, "/status/state"), ["Allocated"]);
    api.delete(&format!("{ALLOCATIONS}/{}", text(&given["id"]))).await.is(204);
    api.server_gone(text(&given["gameServerName"])).await;
}
