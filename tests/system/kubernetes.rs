//! On a real API server, scheduler and kubelet.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{
    api::{each, name},
    cluster::{NODE, NODE_ADDRESS, OnKubernetes, kubectl, load_image},
    eventually,
    main_job::from_fleet_to_player,
    manifests::{demo_game, fleet, script, server},
    play,
    process::Process,
    sdk::Sidecar,
    tell, text, until,
};

fn pod_spec(spec: &mut Value) -> &mut Value {
    &mut spec["template"]["spec"]
}

#[tokio::test]
async fn a_match_is_allocated_and_played_with_only_the_agents_own_rights() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    from_fleet_to_player(&k8s.api, "test-agent").await;
    assert_eq!(k8s.pod_names(), each(&k8s.api.servers().await, "/metadata/name"));
    for beyond in [
        "get secrets",
        "patch nodes",
        "create pods --subresource=exec",
        "create pods -n kube-system",
    ] {
        let answer = k8s.kubectl(&format!(
            "auth can-i {beyond} --as system:serviceaccount:stadion-system:stadion-agent"
        ));
        assert_eq!(answer.finish().stdout.trim(), "no", "{beyond}");
    }
}

#[tokio::test]
async fn every_port_policy_is_mapped_and_the_game_holds_no_credential() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let (mut spec, first, voice) = (demo_game(), k8s.first_port, k8s.first_port + 29);
    spec["eviction"] = json!({"safe": "OnUpgrade"});
    spec["ports"] = json!([
        {"name": "default", "portPolicy": "Passthrough", "range": "voice"},
        {"name": "both", "portPolicy": "Static", "hostPort": 7000, "containerPort": 7001, "protocol": "TCPUDP"},
        {"name": "query", "containerPort": 7002, "protocol": "TCP"},
        {"name": "inside", "portPolicy": "None", "containerPort": 7003},
    ]);
    k8s.api.apply(&server("ports.v1", spec)).await;
    let status = k8s.api.server_in("ports.v1", "Ready").await;
    let listed = [
        ("default", voice),
        ("both-tcp", 7000),
        ("query", first),
        ("inside", 7003),
        ("both-udp", 7000),
    ];
    assert_eq!(
        status["ports"],
        json!(listed.map(|(name, port)| json!({"name": name, "port": port})))
    );
    assert_eq!([&status["address"], &status["nodeName"]], [NODE_ADDRESS, NODE]);
    assert_eq!(play(&status, "hello").await, "ACK: hello");

    let pod = k8s.pod("ports.v1").await;
    let game = &pod["spec"]["containers"][0];
    let mappings = json!([
        {"hostPort": voice, "containerPort": voice, "protocol": "UDP"},
        {"hostPort": 7000, "containerPort": 7001, "protocol": "TCP"},
        {"hostPort": 7000, "containerPort": 7001, "protocol": "UDP"},
        {"hostPort": first, "containerPort": 7002, "protocol": "TCP"},
        {"containerPort": 7003, "protocol": "UDP"},
    ]);
    assert_eq!(game["ports"], mappings);
    assert_eq!(
        status["addresses"].as_array().unwrap().last().unwrap(),
        &json!({"type": "PodIP", "address": pod["status"]["podIP"]})
    );
    assert_eq!(pod["metadata"]["labels"]["agones.dev/safe-to-evict"], "true");
    assert_eq!(
        pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"],
        "false"
    );
    assert_eq!(pod["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"], "true");
    assert_eq!([&pod["spec"]["hostname"], &pod["spec"]["restartPolicy"]], ["ports-v1", "Never"]);
    assert_eq!(game["volumeMounts"], Value::Null);
    assert_eq!(
        each(pod["spec"]["volumes"].as_array().unwrap(), "/name"),
        ["stadion-sidecar-journal", "stadion-sidecar-token"]
    );
    assert!(!pod.to_string().contains("eyJ"), "there is a token in {pod}");
}

#[tokio::test]
async fn pods_deleted_while_the_agent_was_stopped_are_retired_and_the_rest_play_on() {
    let Some(mut k8s) = OnKubernetes::start(&[]).await else { return };
    k8s.api.apply(&fleet("duel", 2, demo_game())).await;
    k8s.api.fleet_ready("duel", 2).await;
    let playing = k8s.api.allocate().await.is(201);
    let lost = k8s.pod_names().into_iter().find(|pod| playing["gameServerName"] != *pod).unwrap();
    k8s.agent.kill();
    k8s.kubectl(&format!("delete pod {lost}")).finish().ok();

    k8s.restart_agent();
    k8s.api.server_gone(&lost).await;
    assert_eq!(k8s.api.fleet_ready("duel", 1).await["allocatedReplicas"], 1);
    assert_eq!(
        k8s.api.event(&format!("server={lost}&type=ServerBecameUnhealthy")).await["data"]["reason"],
        "its pod is gone"
    );
    assert_eq!(k8s.api.events(&format!("server={lost}&type=ServerPodCreated")).await.len(), 1);
    assert_eq!(play(&playing, "still here").await, "ACK: still here");
}

#[tokio::test]
async fn a_fleet_past_its_quota_backs_off_says_why_and_recovers() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let quota = |pods: &str| json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "small"}, "spec": {"hard": {"pods": pods}}});
    k8s.api.apply(&fleet("duel", 1, demo_game())).await;
    k8s.api.fleet_ready("duel", 1).await;
    k8s.kubectl("apply").given(&quota("1"));
    // Admission reads quotas from a cache.
    until("the quota is in force", async || {
        let trial = k8s.kubectl("run trial --image=none --dry-run=server").finish();
        trial.stderr.contains("exceeded quota")
    })
    .await;
    k8s.api.apply(&fleet("duel", 2, demo_game())).await;
    let says_why = |status: &Value| {
        status["waitingFor"].as_str().is_some_and(|why| why.contains("exceeded quota: small"))
    };
    k8s.api.fleet_where("duel", "says why it waits", says_why).await;
    let refusals = eventually("it has tried three times", async || {
        Some(k8s.api.events("type=ServerPodRefused").await).filter(|all| all.len() >= 3)
    })
    .await;
    let times: Vec<jiff::Timestamp> =
        each(&refusals, "/time").iter().map(|time| time.parse().unwrap()).collect();
    assert!(times[2].duration_since(times[1]).as_millis() >= 900, "{times:?}");

    k8s.kubectl("apply").given(&quota("2"));
    assert_eq!(k8s.api.fleet_ready("duel", 2).await["waitingFor"], Value::Null);
}

#[tokio::test]
async fn a_fleet_whose_pods_fit_on_no_node_says_so() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let mut spec = demo_game();
    pod_spec(&mut spec)["containers"][0]["resources"] = json!({"requests": {"cpu": "1000"}});
    k8s.api.apply(&fleet("duel", 1, spec)).await;
    let says_why = |status: &Value| {
        status["waitingFor"].as_str().is_some_and(|why| why.contains("Insufficient cpu"))
    };
    k8s.api.fleet_where("duel", "says why it waits", says_why).await;
    k8s.api.apply(&fleet("duel", 1, demo_game())).await;
    assert_eq!(k8s.api.fleet_ready("duel", 1).await["waitingFor"], Value::Null);
}

#[tokio::test]
async fn a_pod_that_the_kubelet_rejects_is_replaced() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let mut spec = demo_game();
    pod_spec(&mut spec)["nodeName"] = json!(NODE);
    pod_spec(&mut spec)["containers"][0]["resources"] = json!({"requests": {"cpu": "1000"}});
    k8s.api.apply(&fleet("duel", 1, spec)).await;
    let failure = k8s.api.event("type=ServerBecameUnhealthy").await;
    assert!(text(&failure["data"]["reason"]).starts_with("OutOfcpu"), "{failure}");
    let rejected = text(&failure["subject"]["server"]["name"]);
    k8s.api.server_gone(rejected).await;
    assert!(!k8s.pod_names().iter().any(|pod| pod == rejected));
    k8s.api.event(&format!("type=ServerPodCreated&after={}", failure["position"])).await;
}

#[tokio::test]
async fn the_health_clock_starts_with_the_games_container_however_late_its_image() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let (mut spec, image) = (demo_game(), format!("localhost/{}:1", k8s.namespace));
    spec["health"] = json!({"initialDelaySeconds": 1, "periodSeconds": 2, "failureThreshold": 2});
    pod_spec(&mut spec)["containers"][0]["image"] = json!(image);
    pod_spec(&mut spec)["containers"][0]["imagePullPolicy"] = json!("Never");
    k8s.api.apply(&server("late", spec.clone())).await;
    k8s.api.event("server=late&type=SidecarConnected").await;

    // A silent game with the same settings, started later, shows that all the misses have run out.
    let mut silent = script("sleep 1000");
    silent["health"] = spec["health"].clone();
    k8s.api.apply(&server("silent", silent)).await;
    k8s.api.server_in("silent", "Unhealthy").await;
    let says_why = |server: &Value| {
        server["status"]["reason"]
            .as_str()
            .is_some_and(|why| why.starts_with("ErrImageNeverPull: "))
    };
    assert_eq!(
        k8s.api.server_where("late", "says why it waits", says_why).await["state"],
        "Scheduled"
    );

    load_image(&image);
    assert_eq!(play(&k8s.api.server_in("late", "Ready").await, "hello").await, "ACK: hello");
    assert_eq!(k8s.api.events("server=late&type=ServerBecameUnhealthy").await, [Value::Null; 0]);
}

#[tokio::test]
async fn a_game_that_exits_is_noticed_though_another_container_runs_on() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    for code in [0, 3] {
        let (mut spec, other) = (
            script(&format!("exit {code}")),
            json!({"name": "logs", "image": "localhost/busybox:1", "command": ["sleep", "1000"]}),
        );
        spec["container"] = json!("game");
        pod_spec(&mut spec)["containers"].as_array_mut().unwrap().push(other);
        k8s.api.apply(&server(&format!("exits-{code}"), spec)).await;
    }
    k8s.api.server_gone("exits-0").await;
    assert_eq!(k8s.api.event("server=exits-0&type=ServerShutDown").await["data"]["exitCode"], 0);
    assert_eq!(
        k8s.api.server_in("exits-3", "Unhealthy").await["reason"],
        "the game exited with code 3"
    );
    assert_eq!(k8s.pod_names(), ["exits-3"]);
}

#[tokio::test]
async fn a_ready_server_is_not_offered_once_its_pod_is_being_deleted() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    let mut spec = demo_game();
    pod_spec(&mut spec)["terminationGracePeriodSeconds"] = json!(300);
    pod_spec(&mut spec)["containers"][0]["lifecycle"] =
        json!({"preStop": {"sleep": {"seconds": 300}}});
    k8s.api.apply(&server("doomed", spec)).await;
    let status = k8s.api.server_in("doomed", "Ready").await;
    k8s.kubectl("delete pod doomed --wait=false").finish().ok();
    k8s.api.event("type=ServerPodBeganTerminating").await;
    k8s.api.allocate().await.problem(429, "no-server-available");
    assert_eq!(k8s.api.server("doomed").await["status"]["state"], "Ready");

    // The SDK works to the last, and the server stays for as long as its pod does.
    tell(&status, "ALLOCATE").await;
    k8s.api.server_in("doomed", "Allocated").await;
    k8s.api.delete(&k8s.api.path("gameservers/doomed")).await.is(202);
    assert!(k8s.api.server("doomed").await["metadata"]["deletionTimestamp"].is_string());
    k8s.kubectl("delete pod doomed --force").finish().ok();
    k8s.api.server_gone("doomed").await;
}

#[tokio::test]
async fn the_agent_refuses_privileges_and_works_only_in_its_namespaces() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    for (name, field, value) in
        [("host", "hostPID", json!(true)), ("account", "serviceAccountName", json!("default"))]
    {
        let mut spec = demo_game();
        pod_spec(&mut spec)[field] = value;
        k8s.api.apply(&server(name, spec)).await;
        let reason = k8s.api.server_in(name, "Error").await["reason"].take();
        assert!(
            text(&reason).starts_with(&format!("the cluster's agent refuses spec.{field}")),
            "{reason}"
        );
    }
    assert_eq!(k8s.pod_names(), [""; 0]);
    let mut elsewhere = k8s.api.clone();
    elsewhere.namespace = "kube-system".to_owned();
    elsewhere.apply(&fleet("duel", 1, demo_game())).await;
    let status = elsewhere.fleet_where("duel", "exists", |_| true).await;
    assert_eq!(status["waitingFor"], "no connected agent works in the namespace kube-system");
}

#[tokio::test]
async fn a_pod_that_the_watch_no_longer_shows_is_not_lost_and_strays_are_left_to_the_log() {
    let Some(k8s) = OnKubernetes::start(&[]).await else { return };
    k8s.api.apply(&server("hidden", demo_game())).await;
    k8s.api.server_in("hidden", "Ready").await;
    let labels = k8s.pod("hidden").await["metadata"]["labels"].take();
    k8s.kubectl("label pod hidden stadion.dev/cluster-").finish().ok();
    for (name, command) in [("running", "sleep 1000"), ("finished", "exit 0")] {
        let metadata = json!({"name": name, "labels": labels, "annotations": {"agones.dev/container": "game"}});
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(&mut script(command))});
        pod["spec"]["restartPolicy"] = json!("Never");
        k8s.kubectl("create").given(&pod);
    }
    until("the finished stray is removed", async || k8s.pod_names() == ["hidden", "running"]).await;
    let strays =
        async || k8s.api.get("/v1/clusters/test").await.is(200)["status"]["strayPods"].take();
    until("only the running stray is listed", async || {
        each(strays().await.as_array().unwrap(), "/name") == ["running"]
    })
    .await;

    assert_eq!(play(&k8s.api.allocate().await.is(201), "hello").await, "ACK: hello");
    k8s.api.delete(&k8s.api.path("gameservers/hidden")).await.is(202);
    k8s.api.server_gone("hidden").await;
    assert_eq!(k8s.pod_names(), ["running"]);
}

#[tokio::test]
async fn a_second_agent_takes_over_and_the_first_stands_by_until_it_is_needed() {
    let Some(mut k8s) = OnKubernetes::start(&[]).await else { return };
    let mut second = Process::spawn(&mut k8s.agent_command);
    k8s.agent.line_after("standing by").await;
    k8s.api.apply(&fleet("duel", 1, demo_game())).await;
    k8s.api.fleet_ready("duel", 1).await;
    second.signal(Signal::STOP);
    k8s.api.scale("duel", 2).await;
    k8s.api.fleet_ready("duel", 2).await;
    second.signal(Signal::CONT);
    let story = k8s.api.events("type=AgentConnected,AgentLost,ServerBecameUnhealthy").await;
    assert_eq!(
        each(&story, "/type")[..4],
        ["AgentConnected", "AgentConnected", "AgentLost", "AgentConnected"]
    );
    assert_eq!(k8s.pod_names(), each(&k8s.api.servers().await, "/metadata/name"));
}

/// The node is only an object, since a kubelet would put its addresses back. So the test writes the
/// pods' status, and runs a sidecar outside its pod, with a token that the API server bound to it.
#[tokio::test]
async fn a_match_survives_a_brief_loss_of_address_but_not_a_lasting_change_or_the_loss_of_its_node()
{
    let Some(k8s) = OnKubernetes::start(&["--address-grace=30s"]).await else { return };
    let (node, api) = (&k8s.namespace, &k8s.api);
    kubectl("create").given(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}, "spec": {"unschedulable": true}}));
    let patch = |object: String, status: Value| {
        k8s.kubectl(&format!("patch {object} --subresource=status --type=merge -p"))
            .arg(json!({"status": status}).to_string())
            .finish()
            .ok()
    };
    let set_address = |public: Option<&str>| {
        let listed = [("InternalIP", Some("10.0.0.1")), ("ExternalIP", public)];
        let addresses: Vec<_> = listed
            .iter()
            .filter_map(|(kind, ip)| Some(json!({"type": kind, "address": (*ip)?})))
            .collect();
        patch(format!("node {node}"), json!({"addresses": addresses}));
    };
    let schedule = async |name: &str| {
        let mut spec = demo_game();
        pod_spec(&mut spec)["nodeName"] = json!(node);
        api.apply(&server(name, spec)).await;
        k8s.pod(name).await;
        patch(format!("pod {name}"), json!({"podIP": "10.1.0.1", "podIPs": [{"ip": "10.1.0.1"}]}));
        api.server_in(name, "Scheduled").await
    };
    set_address(Some("192.0.2.1"));
    assert_eq!(schedule("match").await["address"], "192.0.2.1");
    let token = k8s.kubectl("create token default --audience stadion --bound-object-kind Pod --bound-object-name match").finish().ok();
    let sidecar =
        Sidecar::start(&api.url, text(&api.server("match").await["metadata"]["uid"]), &token, &[])
            .await;
    sidecar.call("allocate").await;
    api.server_in("match", "Allocated").await;

    // Each new server shows that the agent has seen the change before it.
    set_address(None);
    assert_eq!(schedule("during").await["address"], "10.0.0.1");
    set_address(Some("192.0.2.1"));
    assert_eq!(schedule("after").await["address"], "192.0.2.1");
    assert_eq!(api.server("match").await["status"]["state"], "Allocated");

    set_address(Some("192.0.2.2"));
    assert_eq!(
        api.server_in("match", "Unhealthy").await["reason"],
        "its address changed from 192.0.2.1 to 192.0.2.2"
    );
    api.server_where("after", "has the new address", |server| {
        server["status"]["address"] == "192.0.2.2"
    })
    .await;

    kubectl(&format!("delete node {node}")).finish().ok();
    api.server_in("during", "Unhealthy").await;
    assert!(api.servers().await.iter().map(name).eq(["after", "during", "match"]));
}
