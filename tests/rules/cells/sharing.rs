//! Shared fleets and tokens, while the cells are in touch and while one is cut off.

use serde_json::json;
use stadion_engine::{
    cell::{Purpose, steps},
    decision::Refusal,
    drain::DrainCommand,
    fleet::FleetCommand,
    rollout::RolloutCommand,
};
use stadion_model::{
    drain::DrainRequest,
    fleet::RolloutPhase,
    name::Namespace,
    server::ServerState::{Allocated, Ready},
};
use uuid::Uuid;

use super::{
    AP, EU, Installation, US, act_as, admin, everywhere, issue_token, issue_token_as, name, revoke,
};
use crate::{
    rollouts::second_crashes,
    world::{World, apply, autoscaler, buffer, in_region, policy, profile, request, target},
};

fn ready(world: &World) -> usize {
    world.in_state(Ready).len()
}

fn scale(cell: usize, replicas: u32) -> FleetCommand {
    FleetCommand::ScaleFleet { fleet: target("duel"), location: Some(name(cell)), replicas }
}

#[test]
fn a_fleet_is_applied_once_and_each_cell_runs_its_part_under_the_original_actor() {
    let mut all = Installation::new();
    act_as(&mut all.cells[EU], admin(None), apply(everywhere(1, 3, &json!({})))).unwrap();
    all.converge();
    assert_eq!(all.each(ready), [3, 3, 3]);
    let creator = |world: &World| {
        world
            .log
            .iter()
            .find(|it| it.event.kind() == "FleetCreated")
            .unwrap()
            .actor
            .name
            .to_string()
    };
    assert_eq!(all.each(creator), ["ann"; 3]);
}

#[test]
fn a_cell_that_is_cut_off_autoscales_and_refuses_shared_changes_by_naming_the_primary() {
    let mut all = Installation::running(&json!({}));
    let scaler = autoscaler("auto", "duel", buffer(json!(2), 0, 10));
    assert!(matches!(
        all.cells[US].try_to(apply(scaler.clone())),
        Err(Refusal::NeedsPrimary { .. })
    ));
    all.cells[EU].apply(scaler);
    all.converge();
    let us = &mut all.cells[US];
    (0..2).for_each(|_| _ = us.take().unwrap());
    us.converge();
    assert_eq!((ready(us), us.in_state(Allocated).len()), (2, 2));
    let changes = [
        apply(everywhere(2, 3, &json!({}))),
        apply(autoscaler("auto", "duel", buffer(json!(5), 0, 10))),
        apply(policy("first", "us", 1, 1)),
        scale(AP, 9).into(),
        FleetCommand::DeleteFleet { fleet: target("duel"), force: false }.into(),
    ];
    for change in changes {
        let refusal = us.try_to(change).unwrap_err().to_string();
        assert!(refusal.contains("cell eu"), "{refusal}");
    }
}

#[test]
fn a_local_scale_stands_unless_the_primary_changed_that_location_too() {
    let mut all = Installation::running(&json!({}));
    all.cells[US].run(scale(US, 5));
    all.cells[AP].run(scale(AP, 6));
    all.cells[EU].run(scale(AP, 1));
    all.converge();
    assert_eq!(all.each(ready), [3, 5, 1]);
}

#[test]
fn a_local_undo_or_drain_reaches_every_cell() {
    let mut all = Installation::running(&json!({}));
    let first = all.cells[US].fleet("duel");
    all.cells[EU].apply(everywhere(2, 3, &json!({})));
    all.converge();
    let revision = first.current.clone();
    all.cells[US].run(RolloutCommand::UndoRollout {
        fleet: target("duel"),
        uid: first.uid,
        revision,
    });
    all.converge();
    assert_eq!(all.each(|world| world.revisions(Ready)), [[1; 3]; 3]);
    all.cells[AP].run(DrainCommand::DrainFleet(target("duel"), Some(DrainRequest::default())));
    all.converge();
    assert_eq!(all.each(ready), [0; 3]);
}

#[test]
fn a_canary_that_fails_in_one_cell_is_rolled_back_in_all() {
    let strategy = json!({"canary": {"steps": [{"weight": 50}], "readyDeadlineSeconds": 10}});
    let mut all = Installation::running(&strategy);
    all.cells[EU].apply(everywhere(2, 3, &strategy));
    all.meet();
    all.cells[EU].converge();
    all.cells[AP].converge();
    assert!(all.cells[AP].revisions(Ready).contains(&2));
    for _ in 0..11 {
        all.cells[US].converge_with(second_crashes);
        all.cells[US].wait(1);
    }
    all.converge();
    assert_eq!(all.each(|world| world.fleet("duel").phase()), [RolloutPhase::RolledBack; 3]);
    assert_eq!(all.each(|world| world.revisions(Ready)), [[1; 3]; 3]);
    // A manifest that is applied for another change still has the failed template.
    all.cells[EU].apply(everywhere(2, 4, &strategy));
    all.converge();
    assert_eq!(all.each(|world| world.revisions(Ready)), [[1; 4]; 3]);
}

#[test]
fn a_revocation_passes_between_cells_without_the_primary_and_is_never_undone() {
    let mut all = Installation::new();
    let token = issue_token(&mut all.cells[EU]).unwrap();
    all.meet();
    let has_token = |world: &World| world.state.objects().tokens.contains_key(&token);
    assert_eq!(all.each(has_token), [true; 3]);
    all.cells[US].run(revoke(token));
    all.meet_among(&[US, AP]);
    issue_token(&mut all.cells[EU]).unwrap();
    all.send_report(EU, AP).unwrap();
    assert_eq!(all.each(has_token), [true, false, false]);
    all.meet();
    assert_eq!(all.each(has_token), [false; 3]);
}

#[test]
fn a_second_revocation_ends_the_descendant_that_the_first_kept() {
    let mut all = Installation::new();
    let first = issue_token(&mut all.cells[EU]).unwrap();
    let second = issue_token_as(&mut all.cells[EU], admin(Some(first))).unwrap();
    act_as(&mut all.cells[EU], admin(Some(second)), revoke(first)).unwrap();
    all.meet();
    assert_eq!(all.each(|world| world.state.objects().tokens.len()), [1; 3]);
    all.cells[US].run(revoke(first));
    all.meet();
    assert_eq!(all.each(|world| world.state.objects().tokens.len()), [0; 3]);
}

#[test]
fn a_location_follows_its_drained_cluster_to_another_cell_and_no_match_ends() {
    let mut all = Installation::running(&json!({}));
    let playing = all.cells[AP].take().unwrap();
    all.cells[AP].run(DrainCommand::DrainCluster(name(AP), Some(DrainRequest::default())));
    all.cells[US].configure("ap-2", in_region("ap"));
    all.cells[US].connect("ap-2", profile("ap-2"));
    all.converge();
    assert_eq!(all.each(ready), [3, 6, 0]);
    assert_eq!(all.cells[AP].in_state(Allocated), [playing]);
}

#[test]
fn every_cell_orders_a_keyed_request_alike_and_by_region_and_latency() {
    let mut all = Installation::running(&json!({}));
    let order = |world: &World, body, key: Option<u128>| {
        let (asked, key) =
            ((&Namespace::default(), &request(body)), key.map(|it| Uuid::from_u128(it << 64)));
        let steps =
            steps(&world.state, world.state.cells().unwrap(), asked, key, Purpose::FindLeader);
        Vec::from_iter(steps.into_iter().map(|step| step.cell.to_string())).join(" ")
    };
    let mut leaders = std::collections::BTreeSet::new();
    for key in 0..30 {
        let [eu, us, ap] = all.each(|world| order(world, json!({}), Some(key)));
        assert_eq!((&eu, &eu), (&us, &ap));
        leaders.insert(eu[..2].to_owned());
    }
    assert_eq!(leaders.len(), 3);
    assert_eq!(all.each(|world| order(world, json!({}), None)[..2].to_owned()), super::NAMES);
    let by_region = json!({"placement": {"regions": ["ap", "us"]}});
    assert_eq!(all.each(|world| order(world, by_region.clone(), None)), ["ap us"; 3]);
    let by_latency = json!({"placement": {"latencies": [{"eu": 90, "us": 20, "ap": 50}]}});
    assert_eq!(all.each(|world| order(world, by_latency.clone(), None)), ["us ap eu"; 3]);

    all.cells[AP].run(DrainCommand::DrainCluster(name(AP), Some(DrainRequest::default())));
    all.meet();
    assert_eq!(
        all.each(|world| order(world, by_region.clone(), Some(1))),
        ["ap us"; 3],
        "a drain moves no key"
    );

    all.cells[EU].apply(policy("first", "ap", 1, 1));
    all.cells[EU].apply(policy("second", "eu", 2, 1));
    all.meet();
    let by_policy = json!({"multiClusterSetting": {"enabled": true}});
    assert_eq!(all.each(|world| order(world, by_policy.clone(), None)), ["ap eu"; 3]);
}
