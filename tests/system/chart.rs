//! The Helm chart, with an image of the real program on a real node.

use std::{
    net::UdpSocket,
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{
    WAIT_LIMIT,
    api::{each, name},
    cluster::{Kubectl, load_image_into},
    eventually, game_sees,
    main_job::from_fleet_to_player,
    manifests::{demo_game, fleet, server},
    play,
    release::Release,
    tell, text, until,
};

/// Does `work` again and again, on a thread of its own, until the sender is dropped.
fn repeatedly(
    pause: Duration,
    mut work: impl FnMut() + Send + 'static,
) -> (mpsc::Sender<()>, JoinHandle<()>) {
    let (running, stop) = mpsc::channel();
    let thread = thread::spawn(move || {
        work();
        while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            work();
        }
    });
    (running, thread)
}

/// Every packet must be answered, and none is sent twice.
fn player(server: &Value) -> impl FnMut() + Send + use<> {
    let (socket, mut sent) = (UdpSocket::bind("0.0.0.0:0").unwrap(), 0);
    socket.connect(format!("{}:{}", text(&server["address"]), server["ports"][0]["port"])).unwrap();
    socket.set_read_timeout(Some(WAIT_LIMIT)).unwrap();
    move || {
        let mut answer = [0; 100];
        sent += 1;
        socket.send(format!("move {sent}").as_bytes()).unwrap();
        let length = socket.recv(&mut answer).unwrap();
        assert_eq!(answer[..length], *format!("ACK: move {sent}").as_bytes());
    }
}

#[tokio::test]
async fn a_match_is_played_and_survives_an_upgrade_and_restarts() {
    let Some(mut release) = Release::prepare("11") else { return };
    release.install("").await;
    let extensions = "get crd,validatingwebhookconfigurations,mutatingwebhookconfigurations -oname";
    assert_eq!(release.ok(extensions), "");
    // Two replicas and the agent's init container have migrated an empty database together.
    assert!(
        release
            .check_system_pods()
            .iter()
            .all(|pod| pod["status"]["containerStatuses"][0]["restartCount"] == 0)
    );
    let api = release.api.clone();
    from_fleet_to_player(&api, "default-agent").await;

    let match_on = api.allocate().await.is(201);
    let occupied = text(&match_on["gameServerName"]);
    assert_eq!(play(&match_on, "hello").await, "ACK: hello");
    let (playing, player) = repeatedly(Duration::from_millis(50), player(&match_on));
    load_image_into(release.number, "localhost/stadion:next");
    let before = release.check_system_pods();
    release.upgrade("image.tag=next").await;
    let after = release.check_system_pods();
    let survivors = after.iter().map(name).filter(|pod| before.iter().any(|old| name(old) == *pod));
    assert_eq!(Vec::from_iter(survivors), ["stadion-postgres-0"]);

    release.ok("-n stadion-system delete pods -l app.kubernetes.io/name!=stadion-postgres --grace-period=1 --wait=false");
    release.kubectl("-n stadion-system exec stadion-postgres-0 -- kill -QUIT 1").finish();
    let restarted = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"] == 1;
    release
        .object_where("-n stadion-system pod stadion-postgres-0", "has restarted", restarted)
        .await;
    release.settle().await;
    until("a gateway answers", async || {
        let ready = api.anonymous(reqwest::Method::GET, "/readyz").send().await;
        ready.is_ok_and(|answer| answer.status() == 200)
    })
    .await;
    let back = api
        .server_where(occupied, "is in touch again", |one| one["status"]["reachable"] == true)
        .await;
    assert_eq!(back["state"], "Allocated");
    drop(playing);
    player.join().unwrap();

    // All that Stadion has written to Kubernetes for this server, from its start through its match.
    let writes = release.writes();
    let own = writes.iter().filter(|write| write.ends_with(occupied));
    assert_eq!(Vec::from_iter(own), [&format!("create pods {occupied}")]);
    let (created, others): (Vec<_>, Vec<_>) =
        writes.iter().partition(|write| write.starts_with("create pods "));
    assert_eq!(created.len(), api.events("type=ServerPodCreated").await.len());
    assert!(others.iter().all(|write| write.starts_with("delete pods ")), "{others:?}");

    tell(&match_on, "EXIT").await;
    api.server_gone(occupied).await;
    api.fleet_ready("duel", 2).await;
}

#[tokio::test]
async fn only_an_occupied_server_is_shielded_from_eviction_if_the_chart_says_so() {
    let Some(mut release) = Release::prepare("12") else { return };
    release.install("agent.protect=occupied,central.replicas=1").await;
    let api = &release.api;
    api.apply(&server("lone", demo_game())).await;
    api.server_in("lone", "Ready").await;
    let evict = || {
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "lone"}});
        release
            .kubectl("create --raw /api/v1/namespaces/default/pods/lone/eviction?dryRun=All")
            .offered(&eviction)
    };
    let marked = async |may: &str| {
        let test = |pod: &Value| {
            pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] == may
                && pod["status"]["phase"] == "Running"
        };
        release.object_where("pod lone", &format!("is marked {may}"), test).await
    };
    marked("true").await;
    evict().ok();

    let given = api.allocate().await.is(201);
    marked("false").await;
    assert!(evict().error().contains("disruption budget"));

    game_sees(&given, "Allocated").await;
    tell(&given, "READY").await;
    marked("true").await;
    evict().ok();
}

/// The system node is the real one, since the control plane has to run. The others have no kubelet.
#[tokio::test]
async fn the_control_plane_runs_on_the_system_node_alone_and_no_game_ever_does() {
    let Some(mut release) = Release::prepare("13") else { return };
    let (system, others) = ("node13", ["games-a", "games-b", "games-c"]);
    let heartbeat = move || {
        for node in others {
            let (now, room) = (
                format!("{:.0}", jiff::Timestamp::now()),
                json!({"cpu": "64", "memory": "256Gi", "pods": "110"}),
            );
            let status = json!({"status": {"allocatable": room, "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": now}]}});
            let patch = Kubectl::on("13", &format!("patch node {node} --subresource=status -p"));
            patch.arg(status.to_string()).finish();
        }
    };
    for node in others {
        let labels = json!({"kubernetes.io/hostname": node});
        release.kubectl("create").given(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node, "labels": labels}}));
    }
    let _beating = repeatedly(Duration::from_secs(5), heartbeat);
    until("the other nodes take pods", async || {
        release.items("get nodes").iter().all(|node| node["spec"]["taints"].is_null())
    })
    .await;
    release.ok(&format!("label node {system} stadion.dev/system=true"));
    release.ok(&format!("taint node {system} stadion.dev/system=true:NoExecute"));
    release.install("").await;
    assert_eq!(each(&release.check_system_pods(), "/spec/nodeName"), [system; 4]);

    let mut tolerant = demo_game();
    tolerant["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    release
        .api
        .apply(&json!([fleet("plain", 4, demo_game()), fleet("tolerant", 4, tolerant.clone())]))
        .await;
    let pods = eventually("every game has a node", async || {
        Some(release.items("get pods")).filter(|pods| {
            pods.len() == 8 && pods.iter().all(|pod| pod["spec"]["nodeName"].is_string())
        })
    })
    .await;
    assert!(each(&pods, "/spec/nodeName").iter().all(|node| others.contains(node)));

    // Under Agones's label and taint, a game that insists on the node still does not get it.
    release.ok(&format!("label node {system} agones.dev/agones-system=true stadion.dev/system-"));
    release.ok(&format!(
        "taint node {system} agones.dev/agones-system=true:NoExecute stadion.dev/system-"
    ));
    tolerant["template"]["spec"]["nodeSelector"] = json!({"kubernetes.io/hostname": system});
    release.api.apply(&server("intruder", tolerant)).await;
    let is_refused = |one: &Value| {
        one["status"]["reason"].as_str().is_some_and(|why| why.starts_with("Unschedulable"))
    };
    release.api.server_where("intruder", "has no node", is_refused).await;

    // Required, the control plane waits for a system node however much room the others have.
    release.ok(&format!("label node {system} agones.dev/agones-system-"));
    release.helm("systemNodes.require=true").ok();
    let waiting = release.diagnosis(("failed", "pods"), "has no node").await;
    assert!(text(&waiting["fix"]).contains("systemNodes.require"));
    release.ok(&format!("label node {system} agones.dev/agones-system=true"));
    until("every pod is on the system node", async || {
        release.check_system_pods().iter().all(|pod| pod["spec"]["nodeName"] == system)
    })
    .await;
}
