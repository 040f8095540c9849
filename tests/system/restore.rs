//! Going on from an older backup, and from a failover that lost events.

use futures::TryStreamExt;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{
    api::{ALLOCATIONS, Api, each},
    database::{self, dump, load, sql},
    eventually,
    installation::{Dev, central},
    manifests::{counting_game, fleet, podless_fleet},
    play,
    simulated::client,
    text, until,
};

async fn begin_match(api: &Api, id: &str) -> Value {
    let body = json!({"metadata": {"labels": {"match": id}}, "counters": {"rooms": {"action": "Increment", "amount": 2}}});
    let given = api.post(ALLOCATIONS, &body).await.is(201);
    until("its game knows", async || play(&given, "GAMESERVER").await.contains(id)).await;
    given
}

async fn end_match(api: &Api, given: &Value) {
    play(given, "READY").await;
    api.server_in(text(&given["gameServerName"]), "Ready").await;
}

fn signal_sidecar(dev: &Dev, given: &Value, signal: Signal) {
    let id = dev.game_file(&format!("default_{}.pod/pid.json", text(&given["gameServerName"])));
    kill_process(Pid::from_raw(id.trim().parse().unwrap()).unwrap(), signal).unwrap();
}

#[tokio::test]
async fn after_a_restore_no_running_match_is_offered_or_deleted() {
    let url = database::create().await;
    let mut dev = Dev::start(&["--empty", "--database-url", &url]).await;
    let (api, backup) = (dev.api.clone(), dev.home.path().join("backup.sql"));
    api.apply(&fleet("duel", 3, counting_game())).await;
    api.fleet_ready("duel", 3).await;
    let over = begin_match(&api, "match-over").await;
    dump(&url, &backup).await;

    let lost = [begin_match(&api, "match-one").await, begin_match(&api, "match-two").await];
    play(&lost[0], "LABEL round 3").await;
    let is_labelled = |server: &Value| server["metadata"]["labels"]["agones.dev/sdk-round"] == "3";
    api.server_where(text(&lost[0]["gameServerName"]), "has its label", is_labelled).await;
    api.scale("duel", 4).await;
    api.fleet_ready("duel", 1).await;
    let unknown = begin_match(&api, "match-unknown").await;
    end_match(&api, &over).await;
    let is_told = async || play(&over, "GAMESERVER").await.contains("\"Ready\"");
    until("its game knows that it is Ready", is_told).await;
    let cursor = api.get("/v1/status").await.is(200)["position"].clone();

    dev.process.kill();
    load(&url, &backup).await;
    let marked = dev.run(&format!("log restored --database-url {url}")).ok();
    assert!(marked.contains("frozen until its sidecar reports"), "{marked}");
    signal_sidecar(&dev, &lost[1], Signal::STOP);
    dev.start_again().await;
    let api = &dev.api;

    // The backup has both as Ready. One sidecar says otherwise, and the other says nothing yet.
    let [told, silent] = [0, 1].map(|index| text(&lost[index]["gameServerName"]));
    api.server_in(told, "Allocated").await;
    api.server_in(text(&over["gameServerName"]), "Ready").await;
    let recalled =
        api.server_where(told, "is in touch", |one| one["status"]["reachable"] == true).await;
    assert_eq!(recalled["counters"]["rooms"]["count"], 3);
    let labels = &api.server(told).await["metadata"]["labels"];
    assert_eq!([&labels["match"], &labels["agones.dev/sdk-round"]], ["match-one", "3"]);
    assert!(text(&api.server(silent).await["status"]["reason"]).starts_with("frozen"));
    let next = api.post(ALLOCATIONS, &json!({"waitSeconds": 100})).await.is(201);
    assert_eq!(next["gameServerName"], over["gameServerName"]);
    assert_ne!(api.allocate().await.status, 201);

    api.scale("duel", 0).await;
    signal_sidecar(&dev, &lost[1], Signal::CONT);
    api.server_in(silent, "Allocated").await;
    let strays = api.event("type=StrayPodsReported").await;
    assert_eq!(strays["data"]["pods"][0]["name"], unknown["gameServerName"]);
    for running in [&lost[0], &lost[1], &unknown] {
        assert_eq!(play(running, "hello").await, "ACK: hello");
    }
    assert_eq!(api.events("type=ServerShutDown").await, [Value::Null; 0]);
    // Its calls go on from those that were lost, and its Ready counts.
    play(&lost[0], "READY").await;
    api.server_gone(told).await;

    let restored = api.event("type=LogRestored").await;
    let gone = api.get(&format!("/v1/events?after={cursor}")).await.problem(410, "cursor-gone");
    assert!(text(&gone["detail"]).contains(&format!("followed {}", restored["data"]["after"])));
    for from in [
        format!("after={}", restored["data"]["after"]),
        format!("since={}", text(&restored["time"])),
    ] {
        assert_eq!(api.events(&from).await[0], restored, "{from}");
    }
    let sheet = dev.run("events --export csv --type LogRestored").ok();
    assert!(sheet.contains(&format!("\"'{}\",", restored["position"])), "{sheet}");
    let folder = dev.home.path().display();
    for line in [
        "log verify",
        &format!("log archive --keep 0s --to {folder}"),
        "projector rebuild",
        "log verify",
    ] {
        dev.run(&format!("{line} --database-url {url}")).ok();
    }
}

#[tokio::test]
async fn an_unmarked_restore_reallocates_no_running_match() {
    let url = database::create().await;
    let mut dev = Dev::start(&["--empty", "--database-url", &url]).await;
    let backup = dev.home.path().join("backup.sql");
    dev.api.apply(&fleet("duel", 5, counting_game())).await;
    dev.api.fleet_ready("duel", 5).await;
    dump(&url, &backup).await;
    let mut lost = Vec::new();
    for id in ["match-a", "match-b", "match-c", "match-d"] {
        lost.push(begin_match(&dev.api, id).await);
    }

    dev.process.kill();
    load(&url, &backup).await;
    // As after a quick failover, the dead gateway's lease has yet to run out. One sidecar stays silent.
    sql(&url, "UPDATE gateway_leases SET renewed_at = now() + interval '4s'").await;
    signal_sidecar(&dev, &lost[0], Signal::STOP);
    dev.start_again().await;
    let api = &dev.api;
    let given = eventually("allocation resumes", async || {
        Some(api.allocate().await).filter(|reply| reply.status == 201)
    })
    .await;
    assert!(lost.iter().all(|one| one["gameServerName"] != given.body["gameServerName"]));
    api.event("type=LogRestored").await;
    assert_ne!(api.allocate().await.status, 201);

    api.scale("duel", 0).await;
    signal_sidecar(&dev, &lost[0], Signal::CONT);
    api.fleet_where("duel", "has every match", |status| status["allocatedReplicas"] == 5).await;
    for running in &lost {
        assert_eq!(play(running, "hello").await, "ACK: hello");
    }
    assert_eq!(api.events("type=LogRestored").await.len(), 1);
}

#[tokio::test]
async fn a_gateway_that_outlives_its_events_marks_the_log_and_tells_its_readers() {
    let (api, installation, _gateway) = central().await;
    api.apply(&podless_fleet("duel", 1, "192.0.2.1")).await;
    api.fleet_ready("duel", 1).await;
    api.allocate().await.is(201);
    let lost = api.event("type=ServerAllocated").await["position"].as_i64().unwrap();
    let query = [("after", (lost - 1).to_string())];
    let mut stream = client(&api).follow(&query).await.unwrap();
    assert_eq!(stream.try_next().await.unwrap().unwrap().event.position.0, lost);

    let lose = format!("DELETE FROM events WHERE position >= {lost};
        UPDATE log_head SET (position, hash) = (SELECT position, hash FROM events WHERE position = {lost} - 1)");
    sql(&installation.database, &lose).await;
    assert!(!matches!(stream.try_next().await, Ok(Some(_))));
    api.event("type=LogRestoreCompleted").await;
    api.get(&format!("/v1/events?after={lost}")).await.problem(410, "cursor-gone");
    let since = api.events(&format!("after={}", lost - 1)).await;
    assert_eq!(each(&since, "/type"), ["LogRestored", "LogRestoreCompleted"]);
}
