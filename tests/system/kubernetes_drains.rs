//! What a game's pod shows to `kubectl drain`, node autoscalers and quotas, on a real API server.

use serde_json::{Value, json};

use crate::support::{
    cluster::{NODE, OnKubernetes, kubectl},
    eventually, game_sees,
    manifests::{demo_game, fleet, server},
    play,
    process::Process,
    release::Release,
    tell, text, until,
};

const KARPENTER: &str = "karpenter.sh/do-not-disrupt";

/// The chart's own pods are on the only node too, so the drain selects the games.
#[tokio::test]
async fn kubectl_drain_waits_for_a_match_and_for_nothing_else_and_uninstalling_ends_none() {
    let Some(mut release) = Release::prepare("18") else { return };
    release.install("central.replicas=1").await;
    let api = &release.api;
    api.apply(&json!([server("idle", demo_game()), server("playing", demo_game())])).await;
    api.server_in("idle", "Ready").await;
    api.server_in("playing", "Ready").await;
    let playing =
        api.post(&api.path("allocations"), &json!({"gameServerName": "playing"})).await.is(201);

    let budget = release.items("get poddisruptionbudgets").remove(0);
    assert_eq!(
        [&budget["status"]["desiredHealthy"], &budget["status"]["disruptionsAllowed"]],
        [0, 0]
    );
    let drain = |name: &str, seconds: u32| {
        let flags = format!(
            "--delete-emptydir-data --timeout={seconds}s --pod-selector agones.dev/gameserver={name}"
        );
        release.kubectl(&format!("drain node18 {flags}")).finish()
    };
    drain("idle", 120).ok();
    assert!(drain("playing", 3).error().contains("disruption budget"));
    assert_eq!(play(&playing, "hello").await, "ACK: hello");

    release.uninstall();
    until("the chart's pods have gone", async || release.check_system_pods().is_empty()).await;
    assert_eq!(play(&playing, "still here").await, "ACK: still here");
    assert_eq!(release.items("get pods")[0]["metadata"]["deletionTimestamp"], Value::Null);
}

#[tokio::test]
async fn karpenter_is_told_wherever_a_server_is_protected_from_eviction() {
    let Some(k8s) = OnKubernetes::start(&["--protect=occupied"]).await else { return };
    k8s.api.apply(&server("lone", demo_game())).await;
    k8s.api.server_in("lone", "Ready").await;
    let marked = async |value: Value| {
        until(&format!("it is marked {value}"), async || {
            k8s.pod("lone").await["metadata"]["annotations"][KARPENTER] == value
        })
        .await;
    };
    marked(Value::Null).await;
    let given = k8s.api.allocate().await.is(201);
    marked(json!("true")).await;
    game_sees(&given, "Allocated").await;
    tell(&given, "READY").await;
    marked(Value::Null).await;
}

#[tokio::test]
async fn a_pod_that_lacks_its_owner_or_karpenters_annotation_is_given_them() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    k8s.api.apply(&server("lone", demo_game())).await;
    k8s.api.server_in("lone", "Ready").await;
    let is_whole = async || {
        let metadata = k8s.pod("lone").await["metadata"].take();
        metadata["ownerReferences"][0]["controller"] == true
            && metadata["annotations"][KARPENTER] == "true"
    };
    assert!(is_whole().await);
    let as_before =
        json!({"metadata": {"ownerReferences": null, "annotations": {KARPENTER: null}}});
    k8s.kubectl("patch pod lone --type=merge -p").arg(as_before.to_string()).finish().ok();
    until("it is adopted", is_whole).await;
}

/// A node that is only an object, with a server on it, which Stadion drains. Returns the drain's path.
async fn drain_a_node(k8s: &OnKubernetes) -> String {
    k8s.place_on_own_node("pinned").await;
    let path = format!("/v1/clusters/test/nodes/{}/drain", k8s.namespace);
    k8s.api.put(&path, &json!({})).await.is(204);
    path
}

/// Of a new pod.
async fn node_terms(k8s: &OnKubernetes) -> Value {
    let name = format!("probe-{:.8}", uuid::Uuid::new_v4().to_string());
    k8s.api.apply(&server(&name, demo_game())).await;
    let affinity = k8s.pod(&name).await["spec"]["affinity"]["nodeAffinity"].take();
    k8s.api.delete(&k8s.api.path(&format!("gameservers/{name}"))).await.is(202);
    affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"][0].clone()
}

#[tokio::test]
async fn a_drained_node_that_has_gone_is_no_longer_named_in_new_pods() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    drain_a_node(&k8s).await;
    assert_eq!(node_terms(&k8s).await["matchFields"][0]["values"], json!([k8s.namespace]));
    kubectl(&format!("delete node {}", k8s.namespace)).finish().ok();
    until("no pod names it", async || node_terms(&k8s).await["matchFields"].is_null()).await;
}

#[tokio::test]
async fn for_karpenter_a_drained_node_is_avoided_by_a_label_and_never_by_its_name() {
    let Some(mut k8s) = OnKubernetes::start(&[]).await else { return };
    let node = k8s.namespace.clone();
    kubectl(&format!(
        "create clusterrole {node} --verb patch --resource nodes --resource-name {node}"
    ))
    .finish()
    .ok();
    let binding = format!("--clusterrole {node} --serviceaccount stadion-system:stadion-agent");
    kubectl(&format!("create clusterrolebinding {node} {binding}")).finish().ok();
    k8s.agent.kill();
    k8s.agent = Process::spawn(k8s.agent_command.arg("--label-drained-nodes"));
    k8s.agent.line_after("connected to the gateway").await;

    let drain = drain_a_node(&k8s).await;
    let terms = node_terms(&k8s).await;
    assert_eq!(terms["matchFields"], Value::Null);
    let avoided = terms["matchExpressions"].as_array().unwrap().last().unwrap();
    let label = || {
        kubectl(&format!("get node {node}")).json()["metadata"]["labels"][text(&avoided["key"])]
            .take()
    };
    assert_eq!((&avoided["operator"], &avoided["values"]), (&json!("NotIn"), &json!([label()])));

    k8s.api.delete(&drain).await.is(204);
    until("the label is gone", async || node_terms(&k8s).await.is_object() && label().is_null())
        .await;
    kubectl(&format!("delete node {node}")).finish().ok();
}

#[tokio::test]
async fn a_planned_drain_of_the_only_node_refuses_no_player() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let api = &k8s.api;
    api.apply(&fleet("duel", 1, demo_game())).await;
    api.fleet_ready("duel", 1).await;
    k8s.run(&format!("drain node {NODE}")).ok();
    api.fleet_where("duel", "has a replacement with no node", |status| {
        status["conditions"][0]["type"] == "NoNode"
    })
    .await;
    assert_eq!(play(&api.allocate().await.is(201), "hello").await, "ACK: hello");
}

#[tokio::test]
async fn a_guaranteed_game_stays_guaranteed_and_runs_under_a_quota_and_agoness_account() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let hard = json!({"requests.cpu": "8", "limits.cpu": "8", "requests.memory": "8Gi", "limits.memory": "8Gi"});
    k8s.kubectl("apply").given(&json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "all"}, "spec": {"hard": hard}}));
    eventually("the quota is in force", async || {
        k8s.kubectl("get quota all").json()["status"]["used"].as_object().map(drop)
    })
    .await;
    let limits = json!({"cpu": "100m", "memory": "128Mi"});
    for (name, resources, class) in [
        ("guaranteed", json!({"limits": limits}), "Guaranteed"),
        ("burstable", json!({"limits": limits, "requests": {"cpu": "10m"}}), "Burstable"),
    ] {
        let mut spec = demo_game();
        spec["template"]["spec"]["containers"][0]["resources"] = resources;
        spec["template"]["spec"]["serviceAccountName"] = json!("agones-sdk");
        k8s.api.apply(&server(name, spec)).await;
        k8s.api.server_in(name, "Ready").await;
        let pod = k8s.pod(name).await;
        assert_eq!(pod["status"]["qosClass"], class);
        assert_eq!(pod["spec"]["containers"][0]["volumeMounts"], Value::Null, "it has a token");
    }
}
