//! From fleet to player, the same on every runtime.

use serde_json::json;

use super::{
    api::{Api, each},
    manifests::{demo_game, fleet},
    play, text, until,
};

/// `agent` is the name on the token of the cluster's agent.
pub async fn from_fleet_to_player(admin: &Api, agent: &str) {
    let grant = |name, role| {
        admin.grant(json!({"name": name, "role": role, "namespaces": [admin.namespace]}))
    };
    let (operator, matchmaker) =
        (grant("deployer", "operator").await, grant("matchmaker", "allocator").await);
    let applied = operator
        .apply_bytes(serde_saphyr::to_string(&fleet("duel", 2, demo_game())).unwrap())
        .await
        .is(200);
    assert_eq!(applied["items"][0]["result"], "created");
    operator.fleet_ready("duel", 2).await;

    let request =
        json!({"selectors": [{"matchLabels": {"agones.dev/fleet": "duel"}}], "matchId": "final"});
    let allocation = matchmaker.post(&admin.path("allocations"), &request).await.is(201);
    let server = text(&allocation["gameServerName"]);
    assert_eq!(admin.server(server).await["status"]["state"], "Allocated");
    assert_eq!(play(&allocation, "hello").await, "ACK: hello");

    super::tell(&allocation, "EXIT").await;
    admin.server_gone(server).await;
    let status = admin.fleet_ready("duel", 2).await;
    assert_eq!([&status["replicas"], &status["allocations"]], [2, 1]);
    let path = admin.path(&format!("allocations/{}", text(&allocation["id"])));
    until("the allocation has ended", async || {
        admin.get(&path).await.is(200)["endedAt"].is_string()
    })
    .await;

    assert_eq!(admin.event("type=FleetCreated").await["actor"]["name"], "deployer");
    let history = admin.events(&format!("server={server}")).await;
    let told: Vec<_> =
        each(&history, "/type").into_iter().zip(each(&history, "/actor/name")).collect();
    let mut rest = told.iter();
    for step in [
        ("ServerCreated", "system:reconciler"),
        ("ServerPodCreated", agent),
        ("SidecarConnected", server),
        ("ServerAllocated", "matchmaker"),
        ("ServerShutDown", server),
        ("ServerRemoved", agent),
    ] {
        assert!(rest.any(|found| *found == step), "{step:?} is not next in {told:?}");
    }
}
