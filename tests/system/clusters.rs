//! The gateway's side of the agent's protocol. The agents here are simulated.

use serde_json::json;
use stadion_domain::{
    cluster::{AgentProfile, Runtime},
    pod::Observation,
};
use stadion_protocol::agent::ToAgent;

use crate::support::{
    api::{Api, each},
    installation::central,
    manifests::{demo_game, fleet, server},
    process::Process,
    proxy::{Proxy, Weather},
    sdk::Sidecar,
    simulated::SimulatedCluster,
    text,
};

#[tokio::test]
async fn an_agent_that_looks_at_another_cluster_or_brings_the_process_runtime_is_refused() {
    let (api, installation, _gateway) = central().await;
    let cluster = SimulatedCluster::register(&api, "east").await;
    drop(cluster.connect().await);
    for (profile, why) in [
        (
            AgentProfile { identity: "west".into(), ..cluster.profile.clone() },
            "bound to a different cluster",
        ),
        (
            AgentProfile { runtime: Runtime::Process, ..cluster.profile.clone() },
            "registered for the kubernetes runtime",
        ),
    ] {
        let (_, answer) = cluster.dial(profile, false).await;
        assert!(
            matches!(&answer, Some(ToAgent::Refused { reason }) if reason.contains(why)),
            "{answer:?}"
        );
    }

    // A real agent says so, and ends.
    let mut command = installation.command();
    command.args([
        "agent",
        "--runtime=process",
        "--url",
        &api.url,
        "--token",
        &cluster.api.token,
        "--data-dir",
    ]);
    let mut agent = Process::spawn(command.arg(installation.home.path()));
    assert!(
        agent
            .line_after("the gateway refused this agent: ")
            .await
            .contains("this agent uses process")
    );
    assert!(!agent.end().await.success());
}

#[tokio::test]
async fn an_agent_that_has_been_superseded_cannot_report_pods_lost() {
    let (api, _installation, _gateway) = central().await;
    let cluster = SimulatedCluster::register(&api, "east").await;
    let mut first = cluster.connect().await;
    api.apply(&server("lone", demo_game())).await;
    let lone = first.schedule_next().await;
    assert_eq!(cluster.dial(cluster.profile.clone(), true).await.1, Some(ToAgent::Superseded));

    let second = cluster.connect().await;
    assert!(second.servers[&lone.uid].pod.uid().is_some(), "the snapshot comes before Synced");
    assert_ne!(first.report(lone.uid, Observation::Gone).await, Some(ToAgent::Recorded));
    assert_eq!(api.server("lone").await["status"]["state"], "Scheduled");
}

#[tokio::test]
async fn an_agent_sees_and_speaks_for_its_own_cluster_alone() {
    let (api, _installation, _gateway) = central().await;
    let mut east = SimulatedCluster::register(&api, "east").await.connect().await;
    api.apply(&server("lone", demo_game())).await;
    let lone = east.schedule_next().await;
    let mut west = SimulatedCluster::register(&api, "west").await.connect().await;
    assert_eq!(west.report(lone.uid, Observation::Gone).await, Some(ToAgent::Recorded));
    assert!(west.servers.is_empty());
    assert_eq!(api.server("lone").await["status"]["state"], "Scheduled");

    api.delete("/v1/clusters/west").await.is(204);
    assert!(matches!(west.answer().await, Some(ToAgent::Refused { .. })));
    api.delete("/v1/clusters/east").await.problem(409, "conflict");
    api.delete("/v1/clusters/east?force=true").await.is(204);
    assert_eq!((api.servers().await.len(), api.list("/v1/tokens").await.len()), (0, 1));
}

#[tokio::test]
async fn a_silent_cluster_gets_no_allocations_and_its_matches_are_left_alone() {
    let (api, _installation, _gateway) = central().await;
    let (mut cluster, proxy) =
        (SimulatedCluster::register(&api, "east").await, Proxy::to(&api.url).await);
    cluster.api = Api::new(&proxy.url, &cluster.api.token);
    let mut agent = cluster.connect().await;
    api.apply(&fleet("duel", 2, demo_game())).await;
    let mut sidecars = Vec::new();
    for call in ["allocate", "ready"] {
        let uid = agent.schedule_next().await.uid;
        sidecars
            .push_mut(
                Sidecar::start(&api.url, &uid.to_string(), &cluster.pod_token(uid, json!({})), &[])
                    .await,
            )
            .call(call)
            .await;
    }
    api.fleet_where("duel", "has one of each", |status| {
        status["readyReplicas"] == 1 && status["allocatedReplicas"] == 1
    })
    .await;

    proxy.set(Weather::Silent);
    api.event("type=AgentLost").await;
    api.allocate().await.problem(429, "no-server-available");
    let status = api.fleet_ready("duel", 1).await;
    assert_eq!(
        (text(&status["waitingFor"]), &status["allocatedReplicas"]),
        ("no cluster's agent is connected", &json!(1))
    );
    assert!(api.servers().await.iter().all(|server| server["status"]["reachable"] == false));

    proxy.set(Weather::Clear);
    let _back = cluster.connect().await;
    api.allocate().await.is(201);
    assert_eq!(each(&api.servers().await, "/status/state"), ["Allocated"; 2]);
}
