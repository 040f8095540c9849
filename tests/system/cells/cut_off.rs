//! A cell that cannot reach the primary.

use serde_json::json;

use super::{DUEL, in_regions, scale};
use crate::support::{
    api::{ALLOCATIONS, FLEETS},
    cell::{Cell, shared_fleet},
    database::{dump, load},
    manifests::{autoscaler, buffer},
    proxy::NetworkFault,
    text, until,
};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_cell_that_is_cut_off_plays_on_after_a_restart_and_its_changes_are_reconciled() {
    let (eu, mut us) = Cell::pair(2).await;
    eu.api.apply(&shared_fleet("auto", 0)).await;
    eu.api.apply(&autoscaler("auto", buffer(1))).await;
    let matchmaker = us.api.grant(json!({"name": "matchmaker", "role": "allocator"})).await;
    let leaver =
        eu.api.post("/v1/tokens", &json!({"name": "leaver", "role": "viewer"})).await.is(201);
    eu.cut_off_from(&us, NetworkFault::Silent).await;
    us.restart().await;

    let request =
        json!({"selectors": [{"matchLabels": {"agones.dev/fleet": "auto"}}], "waitSeconds": 100});
    for _ in 0..3 {
        assert_eq!(matchmaker.post(ALLOCATIONS, &request).await.is(201)["cluster"], "us-1");
    }
    let mut far = in_regions(&["eu", "us"]);
    far["selectors"] = json!([{"matchLabels": {"agones.dev/fleet": "duel"}}]);
    far["waitSeconds"] = json!(100);
    assert_eq!(matchmaker.post(ALLOCATIONS, &far).await.is(201)["cluster"], "us-1");
    // Nothing is sent to a cell that is known to be unreachable, so no request waits for it.
    let changes = [
        us.api.apply_bytes(shared_fleet("duel", 9).to_string()).await,
        us.api.delete(DUEL).await,
        us.api.post("/v1/tokens", &json!({"name": "new", "role": "viewer"})).await,
        scale(&us.api, "eu", 9).await,
    ];
    for refusal in changes.map(|reply| reply.problem(503, "unavailable")) {
        let detail = text(&refusal["detail"]);
        assert!(
            detail.contains("cell eu is unavailable") && detail.contains("nothing was changed"),
            "{detail}"
        );
    }

    assert_eq!(scale(&us.api, "us", 5).await.headers["stadion-missing-cells"], "eu");
    us.installation.run(&us.api, "drain fleet auto").ok();
    us.api.delete(&format!("/v1/tokens/{}", text(&leaver["id"]))).await.is(204);
    let is_let_in = async |cell: &Cell| {
        cell.api.with_token(text(&leaver["token"])).get(FLEETS).await.status == 200
    };
    assert_eq!([is_let_in(&eu).await, is_let_in(&us).await], [true, false]);
    scale(&eu.api, "eu", 3).await.is(200);

    eu.meet(&us).await;
    until("the revocation has reached the primary", async || !is_let_in(&eu).await).await;
    assert!(!is_let_in(&us).await);
    for cell in ["eu", "us"] {
        let locations =
            eu.api.get(&format!("{DUEL}?cell={cell}")).await.is(200)["spec"]["locations"].take();
        assert_eq!([&locations[0]["replicas"], &locations[1]["replicas"]], [3, 5], "in {cell}");
    }
    eu.api
        .fleet_where("auto", "is drained in both cells", |it| {
            it["readyReplicas"] == 0 && it["allocatedReplicas"] == 3
        })
        .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn one_command_promotes_a_cell_and_the_old_primary_overwrites_nothing() {
    let (eu, us) = Cell::pair(1).await;
    let marked = |mark: &str| {
        let mut document = shared_fleet("duel", 1);
        document["metadata"]["annotations"] = json!({"mark": mark});
        document
    };
    eu.cut_off_from(&us, NetworkFault::Cut).await;
    assert_eq!(us.installation.run(&us.api, "cell promote us").ok(), "cell/us is the primary");
    us.api.apply(&marked("new")).await;
    eu.api.apply(&marked("old")).await;

    eu.meet(&us).await;
    let marks_are = async |mark: &str| {
        for cell in ["eu", "us"] {
            let path = format!("{DUEL}?cell={cell}");
            until(&format!("{cell} has the mark {mark}"), async || {
                eu.api.get(&path).await.body["metadata"]["annotations"]["mark"] == mark
            })
            .await;
        }
    };
    marks_are("new").await;
    assert_eq!(eu.api.get("/v1/cells/us").await.is(200)["primary"], true);
    eu.api.apply(&marked("through the old primary")).await;
    marks_are("through the old primary").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_primary_that_is_restored_unmarked_takes_back_the_changes_that_it_lost() {
    let (mut eu, us) = Cell::pair(0).await;
    let backup = eu.installation.home.path().join("backup.sql");
    dump(&eu.installation.database, &backup).await;
    eu.api.apply(&shared_fleet("later", 0)).await;
    let later = eu.api.grant(json!({"name": "later", "role": "viewer"})).await;
    eu.process.kill();
    load(&eu.installation.database, &backup).await;
    eu.restart().await;

    eu.api.event("type=LogRestored&cell=eu").await;
    until("the restored cell has the token and the fleet again", async || {
        later.get(&format!("{FLEETS}/later?cell=eu")).await.status == 200
    })
    .await;
    assert_eq!(us.api.get("/v1/cells/us").await.is(200)["primary"], true);
}
