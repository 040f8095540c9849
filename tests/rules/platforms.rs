//! GKE Autopilot's rules, and shields that follow occupancy.

use serde_json::{Value, json};
use stadion_engine::decision::Refusal;
use stadion_model::{
    cluster::AgentProfile, eviction::Protect, platform::Platform, server::ServerPhase,
};

use crate::world::{World, apply, fleet, profile, standalone, with};

fn on_autopilot(webhooks: bool) -> World {
    let mut world = World::empty();
    world.connect(
        "gke",
        AgentProfile { platform: Platform::GkeAutopilot { webhooks }, ..profile("gke") },
    );
    world
}

fn refused_fields(world: &mut World, document: Value) -> Vec<String> {
    match world.try_to(apply(document)) {
        Err(Refusal::Invalid(invalid)) => invalid.0.into_iter().map(|fault| fault.field).collect(),
        other => other.map(|_| Vec::new()).unwrap(),
    }
}

fn fixed_port() -> Value {
    json!({"portPolicy": "Static", "containerPort": 7654, "hostPort": 7654})
}

#[test]
fn autopilot_refuses_by_name_what_it_cannot_run() {
    let passthrough = json!({"portPolicy": "Passthrough"});
    let own_port = json!([{"containerPort": 9, "hostPort": 9}]);
    for (path, value, field) in [
        ("spec.ports.0", fixed_port(), "spec.ports[0].portPolicy"),
        ("spec.ports.0", passthrough.clone(), "spec.ports[0].portPolicy"),
        ("spec.ports.0.range", json!("voice"), "spec.ports[0].range"),
        ("spec.scheduling", json!("Distributed"), "spec.scheduling"),
        ("spec.template.spec.containers.0.ports", own_port, "spec.template.spec.containers"),
    ] {
        assert_eq!(
            refused_fields(&mut on_autopilot(false), with(standalone("lone"), path, value)),
            [field]
        );
    }
    let direct = with(standalone("lone"), "spec.ports.0", passthrough);
    let mut world = on_autopilot(true);
    let on_host = with(direct.clone(), "spec.template.spec.hostNetwork", json!(true));
    assert_eq!(refused_fields(&mut world, on_host), ["spec.template.spec.hostNetwork"]);
    assert_eq!(refused_fields(&mut world, direct), [""; 0]);
    let spread = with(fleet("duel", 1), "spec.scheduling", json!("Distributed"));
    assert_eq!(refused_fields(&mut world, spread), ["spec.scheduling"]);
}

#[test]
fn what_autopilot_cannot_run_goes_to_other_clusters_and_says_why_if_there_is_none() {
    let mut world = on_autopilot(false);
    world.connect("own", profile("own"));
    let fixed =
        |replicas| with(fleet("duel", replicas), "spec.template.spec.ports.0", fixed_port());
    world.apply(fixed(4));
    assert_eq!(world.spread(ServerPhase::Starting, ["gke", "own"]), [0, 4]);
    world.silence("own");
    world.apply(fixed(5));
    assert!(
        world
            .conditions("duel")
            .iter()
            .any(|(_, why)| why.contains("cannot be Static on GKE Autopilot"))
    );
}

#[test]
fn only_an_agent_that_protects_occupied_servers_hears_of_allocations() {
    for (protect, heard) in [(Protect::All, vec![]), (Protect::Occupied, vec![Some(true)])] {
        let mut world = World::empty();
        let cluster = world.connect("main", AgentProfile { protect, ..profile("main") }).cluster;
        world.apply(fleet("duel", 2));
        world.converge();
        let before = world.state.clone();
        world.take().unwrap();
        let (news, _) = world.agent_update(cluster, &before);
        assert_eq!(Vec::from_iter(news.iter().map(|server| server.occupied)), heard);
        assert_eq!(world.state.has_diff_for(cluster, &before), !heard.is_empty());
    }
}
