//! The REST API's own conventions.

use futures::TryStreamExt;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{
    api::{ALLOCATIONS, FLEETS, Reply, SERVERS, each},
    installation::central,
    manifests::{demo_game, fleet, podless_fleet, server},
    simulated::client,
    text,
};

#[tokio::test]
async fn an_allocation_has_agones_fields_and_fills_one_node_before_the_next() {
    let (api, _installation, _gateway) = central().await;
    for (name, replicas, node) in [("small", 2, "192.0.2.1"), ("large", 3, "192.0.2.2")] {
        api.apply(&podless_fleet(name, replicas, node)).await;
        api.fleet_ready(name, replicas).await;
    }
    let request = api
        .request(Method::POST, ALLOCATIONS)
        .header("traceparent", format!("00-{}-{}-01", "a".repeat(32), "b".repeat(16)));
    let reply =
        Reply::of(request.body("spec:\n  selectors:\n    - matchLabels: {game: duel}\n")).await;
    let (path, first) = (reply.headers["location"].to_str().unwrap().to_owned(), reply.is(201));
    assert_eq!(
        [&first["state"], &first["address"], &first["fleet"], &first["source"]],
        ["Allocated", "192.0.2.2", "large", "local"]
    );
    assert_eq!(first["ports"], json!([{"name": "default", "port": 7777}]));
    assert_eq!(api.get(&path).await.is(200), first);
    api.get(&path.replace("default", "other")).await.problem(404, "not-found");
    assert_eq!(
        api.event(&format!("allocation={}", text(&first["id"]))).await["cause"]["traceId"],
        "a".repeat(32)
    );

    for _ in 0..4 {
        api.allocate().await.is(201);
    }
    api.allocate().await.problem(429, "no-server-available");
    let newest_first = api.list(&format!("{ALLOCATIONS}?limit=2")).await;
    assert_eq!(each(&newest_first, "/fleet"), ["small", "small", "large", "large", "large"]);
    assert_eq!(api.list(&format!("{ALLOCATIONS}?fleet=small")).await, newest_first[..2]);
}

#[tokio::test]
async fn lists_are_paged_and_filtered() {
    let (api, _installation, _gateway) = central().await;
    api.apply(&json!([
        podless_fleet("a", 5, "192.0.2.1"),
        podless_fleet("b", 2, "192.0.2.1"),
        server("lone", demo_game())
    ]))
    .await;
    for (name, replicas) in [("a", 5), ("b", 2)] {
        api.fleet_ready(name, replicas).await;
    }
    api.post(ALLOCATIONS, &json!({"metadata": {"labels": {"mode": "ranked"}}})).await.is(201);
    let page = api.get(&format!("{SERVERS}?limit=3")).await.is(200);
    assert_eq!((page["items"].as_array().unwrap().len(), page["next"].is_string()), (3, true));
    assert_eq!(api.get(&format!("{SERVERS}?limit=8")).await.is(200)["next"], Value::Null);
    assert_eq!(api.list(&format!("{SERVERS}?limit=3")).await, api.servers().await);
    for (query, count) in [
        ("fleet=b", 2),
        ("state=Allocated", 1),
        ("labelSelector=mode", 1),
        ("labelSelector=mode!=ranked", 7),
        ("labelSelector=!game", 1),
        ("labelSelector=agones.dev/fleet in (a,b),mode notin (ranked)&limit=2", 6),
    ] {
        assert_eq!(api.list(&format!("{SERVERS}?{query}")).await.len(), count, "{query}");
    }
    assert_eq!(
        api.get("/v1/namespaces/unused/fleets").await.is(200),
        json!({"items": [], "next": null})
    );
}

#[tokio::test]
async fn a_write_with_a_stale_etag_is_refused() {
    let (api, _installation, _gateway) = central().await;
    let mut lone = server("lone", demo_game());
    lone["metadata"]["labels"] = json!({"build": "1"});
    let mut duel = fleet("duel", 1, demo_game());
    duel["metadata"]["labels"] = json!({"build": "1"});
    for (path, document, labels) in [
        (format!("{FLEETS}/duel"), duel, "/metadata/labels"),
        (format!("{SERVERS}/lone"), lone, "/metadata/labels"),
        ("/v1/clusters/east".to_owned(), json!({"labels": {"build": "1"}}), "/labels"),
    ] {
        let send = async |method, tag: &str, body: &Value| {
            Reply::of(api.request(method, &path).header("If-Match", tag).json(body)).await
        };
        send(Method::PUT, "*", &document).await.problem(412, "precondition-failed");
        let create = async || {
            Reply::of(api.request(Method::PUT, &path).header("If-None-Match", "*").json(&document))
                .await
        };
        let created = create().await;
        create().await.problem(412, "precondition-failed");
        let (tag, mut read) =
            (created.headers["etag"].to_str().unwrap().to_owned(), created.is(201));
        assert_eq!(api.get(&path).await.headers["etag"], tag);

        *read.pointer_mut(labels).unwrap() = json!({"build": "2"});
        let changed = send(Method::PUT, &tag, &read).await;
        let new_tag = changed.headers["etag"].to_str().unwrap().to_owned();
        assert_eq!(changed.is(200).pointer(labels), read.pointer(labels));
        for method in [Method::PUT, Method::DELETE] {
            send(method, &tag, &document).await.problem(412, "precondition-failed");
        }
        assert!([202, 204].contains(&send(Method::DELETE, &new_tag, &Value::Null).await.status));
        api.get(&path).await.problem(404, "not-found");
    }
}

#[tokio::test]
async fn a_put_must_match_its_path_and_a_scale_its_limits() {
    let (api, _installation, _gateway) = central().await;
    assert_eq!(
        api.put(&format!("{FLEETS}/duel"), &server("lone", demo_game())).await.bad_fields(),
        ["kind", "metadata.name"]
    );
    let path = format!("{FLEETS}/duel/scale");
    api.put(&path, &json!({"replicas": 1})).await.problem(404, "not-found");
    api.apply(&fleet("duel", 0, demo_game())).await;
    for bad in
        [json!({}), json!({"replicas": -1}), json!({"replicas": "2"}), json!({"replicas": 100_001})]
    {
        assert_eq!(api.put(&path, &bad).await.bad_fields(), ["replicas"], "{bad}");
    }
    assert_eq!(api.put(&path, &json!({"replicas": 7})).await.is(200)["spec"]["replicas"], 7);
    let wrong_method = api.get(&path).await;
    assert_eq!(wrong_method.headers["allow"], "PUT");
    wrong_method.problem(405, "method-not-allowed");
    Reply::of(api.anonymous(Method::HEAD, "/readyz")).await.is(200);
    let conditional = api.request(Method::POST, "/v1/apply").header("If-Match", "*").json(&fleet(
        "duel",
        0,
        demo_game(),
    ));
    assert_eq!(Reply::of(conditional).await.bad_fields(), ["If-Match"]);
    api.get("/v1/nothing").await.problem(404, "not-found");
}

#[tokio::test]
async fn a_page_of_large_events_is_cut_short_and_loses_none() {
    let (api, _installation, _gateway) = central().await;
    for number in 0..20 {
        let mut document = fleet("duel", 0, demo_game());
        document["metadata"]["annotations"] =
            json!({"note": format!("{number}{}", "x".repeat(250_000))});
        api.apply(&document).await;
    }
    let first = api.get("/v1/events?fleet=duel").await.is(200);
    assert_eq!((first["items"].as_array().unwrap().len(), first["next"].is_string()), (17, true));
    assert_eq!(
        [api.events("fleet=duel").await.len(), api.events("fleet=duel&order=desc").await.len()],
        [20; 2]
    );
}

#[tokio::test]
async fn events_come_as_pages_in_either_order_and_as_a_stream_that_resumes() {
    let (api, _installation, _gateway) = central().await;
    api.apply(&podless_fleet("duel", 3, "192.0.2.1")).await;
    api.fleet_ready("duel", 3).await;
    let all = api.events("").await;
    assert!(all.iter().map(|event| event["position"].as_u64().unwrap()).eq(1..=9));
    assert_eq!(api.list("/v1/events?limit=2&after=4").await, all[4..]);
    assert!(
        api.list("/v1/events?limit=2&after=4&order=desc").await.iter().eq(all[4..].iter().rev())
    );
    api.get("/v1/events?after=10").await.problem(410, "cursor-gone");
    let operator = api.grant(json!({"name": "deployer", "role": "operator"})).await;
    assert_eq!(operator.events("").await, all[1..], "tokens are for admins to see");

    let mut stream = client(&api)
        .follow(&[("after", "1".to_owned()), ("type", "FleetScaled".to_owned())])
        .await
        .unwrap();
    assert_eq!(stream.try_next().await.unwrap().unwrap().event.data["to"], 3);
    operator.scale("duel", 4).await;
    let live = stream.try_next().await.unwrap().unwrap();
    assert_eq!(
        (&*live.event.actor.name, &live.event.data),
        ("deployer", &json!({"location": "default", "from": 3, "to": 4}))
    );

    let resume = api
        .request(Method::GET, "/v1/events?after=0")
        .header("Accept", "text/event-stream")
        .header("Last-Event-ID", "8");
    let (mut response, mut received) = (resume.send().await.unwrap(), String::new());
    while !received.contains("}\n\n") {
        received += std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert!(received.starts_with(": open\n\nid: 9\ndata: {"), "{received}");
}
