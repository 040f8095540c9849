//! Two real Kubernetes clusters behind one gateway.

use std::{
    cell::Cell,
    collections::BTreeSet,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::{
    api::{Api, each, name},
    cluster::{OnKubernetes, SecondCluster},
    manifests::{demo_game, fleet},
    play, tell, text, until,
};

/// The default of `silenceSeconds`.
const BOUND: Duration = Duration::from_secs(5);
const PACE: Duration = Duration::from_millis(50);

async fn allocate(api: &Api, body: Value) -> Value {
    api.post(&api.path("allocations"), &body).await.is(201)
}

/// The Ready and the Allocated servers of one cluster.
fn counts(status: &Value, cluster: &str) -> Option<[u64; 2]> {
    let share =
        status["locations"][0]["clusters"].as_array()?.iter().find(|one| one["name"] == cluster)?;
    Some([share["readyReplicas"].as_u64()?, share["allocatedReplicas"].as_u64()?])
}

#[tokio::test]
async fn allocation_leaves_a_cluster_that_is_cut_off_whose_matches_go_on_and_nothing_is_lost() {
    let Some(far) = OnKubernetes::start(&[]).await else { return };
    let (api, namespace, near) = (&far.api, &far.namespace, SecondCluster::start());
    far.run("cluster add test --region us --priority 1").ok();
    let advice = far.run("cluster add near --region eu --max-servers 4 --grace 5s").ok();
    let printed =
        advice.split_once("  stadion ").unwrap().1.strip_suffix(" | kubectl apply -f -").unwrap();
    near.kubectl(&format!("create namespace {namespace}")).finish().ok();
    let install = format!("{} -n {namespace}", printed.replace("IMAGE", "localhost/stadion:test"));
    near.kubectl("apply").given(&far.run(&install).ok());
    api.event("type=AgentConnected&cluster=near").await;

    api.apply(&fleet("duel", 5, demo_game())).await;
    let status = api.fleet_ready("duel", 5).await;
    assert_eq!([counts(&status, "near"), counts(&status, "test")], [Some([4, 0]), Some([1, 0])]);
    let running = allocate(api, json!({})).await;
    assert_eq!(running["cluster"], "near");
    allocate(api, json!({"placement": {"regions": ["us"]}})).await;
    let idle = api.list(&api.path("gameservers?state=Ready")).await;

    // Players keep joining the two running matches, the near one for as long as they can.
    let (cut_at, has_moved) = (Cell::new(None::<Instant>), Cell::new(false));
    let matchmaker = async {
        let (mut pace, mut answers) = (tokio::time::interval(PACE), Vec::new());
        while !has_moved.get() && answers.len() < 3000 {
            pace.tick().await;
            let is_late = cut_at.get().is_some_and(|at| at.elapsed() >= BOUND);
            let seat =
                allocate(api, json!({"selectors": [{"gameServerState": "Allocated"}]})).await;
            answers.push((is_late, text(&seat["cluster"]).to_owned()));
        }
        answers
    };
    let outage = async {
        until("players are joining", async || api.events("type=ServerAllocated").await.len() > 10)
            .await;
        near.cut_off(true);
        cut_at.set(Some(Instant::now()));
        // Unheard by the gateway, one idle game begins a match of its own, and another ends.
        play(&idle[0]["status"], "ALLOCATE").await;
        tell(&idle[1]["status"], "EXIT").await;
        let is_replaced = |status: &Value| counts(status, "test") == Some([3, 1]);
        api.fleet_where("duel", "has its Ready servers in the other cluster", is_replaced).await;
        has_moved.set(true);
    };
    let (answers, ()) = tokio::join!(matchmaker, outage);
    let late = BTreeSet::from_iter(
        answers.iter().filter(|(is_late, _)| *is_late).map(|(_, cluster)| &**cluster),
    );
    assert_eq!((&*answers[0].1, late), ("near", ["test"].into()));
    assert_eq!(play(&running, "still here").await.trim(), "ACK: still here");
    assert_eq!(api.server(text(&running["gameServerName"])).await["status"]["state"], "Allocated");
    let refusal =
        api.post(&api.path("allocations"), &json!({"placement": {"regions": ["eu"]}})).await;
    assert!(text(&refusal.is(429)["detail"]).contains("the cluster near is silent"));
    let fresh = allocate(api, json!({})).await;
    assert_eq!(
        (text(&fresh["cluster"]), play(&fresh, "hello").await.trim()),
        ("test", "ACK: hello")
    );

    near.cut_off(false);
    let is_whole = |status: &Value| {
        [counts(status, "near"), counts(status, "test")] == [Some([1, 2]), Some([0, 2])]
    };
    api.fleet_where("duel", "has its four matches and one Ready server", is_whole).await;
    until("each server has one pod, and no other pod is left", async || {
        let pods = near.kubectl(&format!("-n {namespace} get pods")).json();
        let mut pods: Vec<_> =
            pods["items"].as_array().unwrap().iter().map(|pod| name(pod).to_owned()).collect();
        pods.extend(far.pod_names());
        pods.sort();
        pods.len() == 5 && pods == each(&api.servers().await, "/metadata/name")
    })
    .await;
    for server in [&running, &idle[0]["status"]] {
        assert_eq!(play(server, "again").await.trim(), "ACK: again");
    }
    assert_eq!(api.server(name(&idle[0])).await["status"]["state"], "Allocated");
}
