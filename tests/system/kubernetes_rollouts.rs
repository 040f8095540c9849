//! Rollouts and drains on a real API server, scheduler and kubelet.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{
    api::{Api, each},
    cluster::{NODE, OnKubernetes, kubectl},
    eventually, game_sees,
    manifests::{autoscaler, buffer, demo_game, fleet, script, server},
    play, tell, text,
};

const BUFFER: u32 = 3;

/// The buffer less the default `maxUnavailable`.
const LEAST_READY: usize = 2;

/// Starts one match after another until the rollout has reached `phase`, and says which revision each got. Matches
/// can be played faster than pods start, so each waits for as many Ready servers as a rollout must leave.
async fn play_until(api: &Api, phase: &str) -> Vec<Value> {
    let mut revisions = Vec::new();
    eventually(&format!("the rollout is {phase}"), async || {
        let is_refilled =
            |status: &Value| status["readyReplicas"].as_u64() >= Some(LEAST_READY as u64);
        let status = api.fleet_where("duel", "is refilled", is_refilled).await;
        let allocation = api.allocate().await.is(201);
        let name = text(&allocation["gameServerName"]);
        revisions.push(api.server(name).await["status"]["revision"].take());
        assert_eq!(play(&allocation, "hello").await, "ACK: hello");
        tell(&allocation, "EXIT").await;
        api.server_gone(name).await;
        (status["rollout"]["phase"] == phase).then_some(())
    })
    .await;
    revisions
}

/// The wait in `play_until` would hide a rollout that itself empties the buffer, but the log shows that.
async fn assert_no_shutdown_left_too_few_ready(api: &Api) {
    let mut ready = BTreeSet::new();
    let events = api.events("type=ServerBecameReady,ServerAllocated,ServerShutDown").await;
    for event in &events {
        let server = text(&event["subject"]["server"]["name"]);
        if event["type"] == "ServerBecameReady" {
            ready.insert(server);
        } else if ready.remove(server) && event["type"] == "ServerShutDown" {
            assert!(ready.len() >= LEAST_READY, "only {ready:?} were Ready after {event}");
        }
    }
    assert!(!ready.is_empty(), "{events:?}");
}

#[tokio::test]
async fn under_steady_allocation_a_good_update_refuses_no_match_and_a_crashing_one_rolls_itself_back()
 {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let api = &k8s.api;
    api.apply(&json!([fleet("duel", 0, demo_game()), autoscaler("duel", buffer(BUFFER))])).await;
    api.fleet_ready("duel", BUFFER).await;
    let long_match = api.allocate().await.is(201);
    api.fleet_ready("duel", BUFFER).await;

    let mut good = fleet("duel", 0, demo_game());
    good["spec"]["template"]["metadata"] = json!({"labels": {"build": "2"}});
    api.apply(&good).await;
    let revisions = play_until(api, "Complete").await;
    assert_eq!(revisions.last().unwrap(), 2, "{revisions:?}");

    let mut crashing = fleet("duel", 0, script("exit 3"));
    crashing["spec"]["strategy"] = json!({"canary": {"steps": [{"weight": 30, "durationSeconds": 1}], "readyDeadlineSeconds": 20}});
    api.apply(&crashing).await;
    assert!(play_until(api, "RolledBack").await.iter().all(|revision| revision == 2));
    let event = api.event("type=FleetRolledBack").await;
    assert_eq!([&event["data"]["from"], &event["data"]["revision"]["number"]], [3, 2]);
    assert!(
        text(&event["data"]["reason"])
            .starts_with("none of its servers became Ready in 20 seconds")
    );
    assert_eq!(play(&long_match, "still here").await, "ACK: still here");
    assert_no_shutdown_left_too_few_ready(api).await;
}

#[tokio::test]
async fn a_drained_node_keeps_its_match_loses_its_ready_server_and_gets_no_more() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let (api, drain) = (&k8s.api, format!("/v1/clusters/test/nodes/{NODE}/drain"));
    api.apply(&fleet("duel", 2, demo_game())).await;
    api.fleet_ready("duel", 2).await;
    let playing = api.allocate().await.is(201);
    api.put(&drain, &json!({"immediate": true})).await.is(204);
    let has_waiting_pod = |status: &Value| {
        let first = &status["conditions"][0];
        first["type"] == "NoNode" && text(&first["message"]).starts_with("pods fit on no node")
    };
    let status = api.fleet_where("duel", "has a pod with no node", has_waiting_pod).await;
    assert_eq!([&status["readyReplicas"], &status["allocatedReplicas"]], [0, 1]);
    game_sees(&playing, "its node is being drained").await;

    // The pod that waits was made to keep off the node, so it has to be made again.
    api.delete(&drain).await.is(204);
    api.fleet_ready("duel", 1).await;
    assert_eq!(api.server(text(&playing["gameServerName"])).await["status"]["drain"], Value::Null);
}

#[tokio::test]
async fn a_terminating_pod_tells_its_game_when_it_will_be_killed() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let mut spec = demo_game();
    spec["template"]["spec"]["terminationGracePeriodSeconds"] = json!(300);
    spec["template"]["spec"]["containers"][0]["lifecycle"] =
        json!({"preStop": {"sleep": {"seconds": 300}}});
    k8s.api.apply(&server("doomed", spec)).await;
    k8s.api.server_in("doomed", "Ready").await;
    k8s.api.allocate().await.is(201);
    k8s.kubectl("delete pod doomed --wait=false").finish().ok();
    let status = k8s
        .api
        .server_where("doomed", "is told", |server| server["status"]["drain"].is_object())
        .await;
    assert_eq!(
        status["drain"]["deadline"],
        k8s.pod("doomed").await["metadata"]["deletionTimestamp"]
    );
    assert_eq!(
        [&status["state"], &status["drain"]["reason"]],
        ["Allocated", "its pod is being deleted"]
    );
}

#[tokio::test]
async fn a_cordon_or_a_termination_taint_gives_notice_for_as_long_as_it_lasts() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let (node, api) = (&k8s.namespace, &k8s.api);
    k8s.place_on_own_node("lone").await;
    let taint = |key: &str| format!("taint node {node} {key}=1:NoSchedule");
    for (command, reason) in [
        (format!("cordon {node}"), json!("its node is cordoned")),
        (format!("uncordon {node}"), Value::Null),
        (taint("ToBeDeletedByClusterAutoscaler"), json!("its node is to be removed")),
        (taint("aws-node-termination-handler/spot-itn"), json!("its node is being removed")),
    ] {
        kubectl(&command).finish().ok();
        api.server_where("lone", &command, |server| server["status"]["drain"]["reason"] == reason)
            .await;
    }
    let told = api.events("type=ServerDrainBegan,ServerDrainEnded").await;
    assert_eq!(each(&told, "/data/cause"), ["platform"; 4]);
    let is_planned =
        Vec::from_iter(told.iter().map(|event| event["data"]["notice"]["replaceFirst"] == true));
    assert_eq!(is_planned, [true, false, true, false]);
    kubectl(&format!("delete node {node}")).finish().ok();
}
