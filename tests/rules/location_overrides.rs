//! The labels and env that a location adds to its servers.

use serde_json::{Value, json};
use stadion_engine::{
    allocation::AllocationCommand, decision::Refusal, rollout::RolloutCommand, state::State,
};
use stadion_model::{
    allocation::Wait,
    id::{CommandId, WaiterId},
    server::ServerPhase::{Allocated, Ready},
    spec::Manifest,
};
use uuid::Uuid;

use crate::world::{
    GATEWAY, World, apply, autoscaler, buffer, fleet, in_region, request, target, with,
};

const BOTH: [&str; 2] = ["eu-1", "us-1"];

fn world() -> World {
    World::of([("eu-1", in_region("eu")), ("us-1", in_region("us"))])
}

fn located(replicas: u32, locations: Value) -> Value {
    let env = json!([{"name": "MODE", "value": "any"}, {"name": "URL", "value": "$(SHARD)"}]);
    let document =
        with(fleet("duel", replicas), "spec.template.spec.template.spec.containers.0.env", env);
    let document = with(document, "spec.template.metadata.labels", json!({"tier": "free"}));
    with(document, "spec.locations", locations)
}

fn eu(shard: &str) -> Value {
    let env = json!([{"name": "SHARD", "value": shard}, {"name": "MODE", "value": "eu"}]);
    json!({"name": "eu", "labels": {"zone": "eu", "tier": "paid"}, "env": env})
}

/// What the cluster's agent is asked to put in each new pod.
fn pod_env(world: &World, cluster: &str) -> Vec<String> {
    let (servers, _) = world.agent_update(world.cluster(cluster).uid, &State::default());
    let env = |template| {
        let template = json!(template);
        let variables =
            template["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap();
        let pairs = variables.iter().map(|one| format!("{}={}", one["name"], one["value"]));
        Vec::from_iter(pairs).join(" ").replace('"', "")
    };
    servers.into_iter().filter_map(|server| server.template).map(env).collect()
}

#[test]
fn a_locations_servers_get_its_labels_and_env_and_no_others_do() {
    let mut world = world();
    world.apply(located(1, json!([eu("7"), {"name": "us"}])));
    assert_eq!(pod_env(&world, "eu-1"), ["SHARD=7 MODE=eu URL=$(SHARD)"]);
    assert_eq!(pod_env(&world, "us-1"), ["MODE=any URL=$(SHARD)"]);
    world.converge();
    let mut take = |labels| {
        let given = world.allocate(json!({"selectors": [{"matchLabels": labels}]}));
        given.ok().map(|given| given.cluster.unwrap().to_string())
    };
    assert_eq!(take(json!({"zone": "eu", "tier": "free"})), None);
    assert_eq!(take(json!({"tier": "free"})).unwrap(), "us-1");
    assert_eq!(take(json!({"zone": "eu", "tier": "paid"})).unwrap(), "eu-1");
}

#[test]
fn a_change_rolls_out_and_can_be_undone_but_dropping_a_location_rolls_out_nothing() {
    let mut world = world();
    let revision_after = |world: &mut World, locations| {
        world.apply(located(1, locations));
        world.fleet("duel").current.number
    };
    assert_eq!(revision_after(&mut world, json!([eu("7"), {"name": "us"}])), 1);
    world.converge();
    let first = world.fleet("duel");
    assert_eq!(world.run(apply(with(fleet("duel", 1), "spec", json!(first.spec())))), [""; 0]);

    assert_eq!(revision_after(&mut world, json!([eu("8"), {"name": "us"}])), 2);
    assert_eq!(pod_env(&world, "eu-1"), ["SHARD=8 MODE=eu URL=$(SHARD)"]);
    world.converge();
    let (fleet, uid, revision) = (target("duel"), first.uid, first.current.clone());
    world.run(RolloutCommand::UndoRollout { fleet, uid, revision });
    world.settle();
    assert_eq!(pod_env(&world, "eu-1"), ["SHARD=7 MODE=eu URL=$(SHARD)"]);
    assert_eq!(revision_after(&mut world, json!([{"name": "us"}])), 1);
}

#[test]
fn a_new_location_has_its_env_in_every_revision_and_needs_no_rollout() {
    let mut world = world();
    world.apply(located(1, json!([{"name": "us"}])));
    world.converge();
    let first = world.fleet("duel");
    let added = located(1, json!([eu("7"), {"name": "us"}]));
    world.apply(added.clone());
    assert_eq!(world.fleet("duel").current.number, 1);
    assert_eq!(pod_env(&world, "eu-1"), ["SHARD=7 MODE=eu URL=$(SHARD)"]);
    assert_eq!(world.run(apply(added)), [""; 0]);

    world.apply(located(1, json!([eu("8"), {"name": "us"}])));
    world.converge();
    let (fleet, uid, revision) = (target("duel"), first.uid, first.current.clone());
    world.run(RolloutCommand::UndoRollout { fleet, uid, revision });
    world.settle();
    assert_eq!(pod_env(&world, "eu-1"), ["SHARD=7 MODE=eu URL=$(SHARD)"]);
}

#[test]
fn a_location_that_returns_without_env_has_none() {
    let mut world = world();
    for locations in [json!([eu("7"), {"name": "us"}]), json!([{"name": "us"}])] {
        world.apply(located(1, locations));
        world.converge();
    }
    world.apply(located(1, json!([{"name": "eu"}, {"name": "us"}])));
    assert_eq!(pod_env(&world, "eu-1"), ["MODE=any URL=$(SHARD)"]);
}

#[test]
fn a_request_that_waits_for_a_locations_label_grows_that_location() {
    let mut world = world();
    world.apply(located(0, json!([{"name": "eu"}, {"name": "us", "labels": {"zone": "us"}}])));
    world.apply(autoscaler("sizer", "duel", buffer(json!(0), 0, 5)));
    world.run(AllocationCommand::AllocateOrWait {
        namespace: Default::default(),
        request: request(json!({"selectors": [{"matchLabels": {"zone": "us"}}]})),
        waiter: WaiterId(Uuid::nil()),
        wait: Wait {
            seconds: 60,
            gateway: GATEWAY,
            call: CommandId(Uuid::nil()),
            digest: Uuid::nil(),
        },
    });
    world.converge();
    assert_eq!((world.spread(Allocated, BOTH), world.spread(Ready, BOTH)), ([0, 1], [0, 0]));
}

#[test]
fn bad_labels_and_env_are_named_and_none_is_stored_during_an_upgrade() {
    let env =
        json!([{"name": "A=B"}, {"name": "C", "value": "[redacted]"}, {"name": "D", "vaule": ""}]);
    let bad = located(1, json!([{"name": "eu", "labels": {"zone": "a b"}, "env": env}]));
    let faults = Manifest::parse_all(vec![bad], None).unwrap_err().0;
    assert_eq!(
        Vec::from_iter(
            faults.iter().map(|fault| fault.field.trim_start_matches("spec.locations[0]."))
        ),
        ["labels.zone", "env[0].name", "env[1].value", "env[2].vaule"]
    );
    let mut world = world();
    world.format_level = 1;
    assert_eq!(world.try_to(apply(located(1, json!([eu("7")])))), Err(Refusal::UpgradeInProgress));
}
