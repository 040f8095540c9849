//! Counters, lists and players: what games and matchmakers do to them, and what goes by them.

use serde_json::{Value, json};
use stadion_engine::{allocation::SEARCH_BUDGET, decision::Refusal};
use stadion_model::{
    allocation::AllocationRequest,
    counts::{CountError, CounterUpdate, Counts, CountsChange},
    id::ServerUid,
    name::Namespace,
    sdk::SdkCall,
    server::ServerState::{Allocated, Shutdown},
};
use stadion_sidecar::outbox::{MAX_WAITING, Outbox};

use crate::{
    allocation::podless_with,
    sidecar::deliver,
    world::{World, fleet, request, with},
};

fn counting(replicas: u32) -> Value {
    let fleet = fleet("duel", replicas);
    let fleet = with(fleet, "spec.template.spec.counters", json!({"seats": {"capacity": 10}}));
    with(fleet, "spec.template.spec.lists", json!({"names": {"capacity": 3}}))
}

/// One Ready server on each of these nodes, with that many seats taken.
fn seated<const N: usize>(document: Value, seats: [(&str, i64); N]) -> (World, [ServerUid; N]) {
    let mut world = World::new();
    world.apply(with(document, "spec.replicas", json!(N)));
    let servers = seats.map(|(node, count)| {
        let server = world.start_on(node);
        world.call(server, change(json!({"counters": {"seats": {"add": count}}})));
        server
    });
    (world, servers)
}

fn change(change: Value) -> SdkCall {
    SdkCall::ChangeCounts(serde_json::from_value(change).unwrap())
}

/// What a sidecar sends for a call that its game made while it could see `seen`.
fn made(seen: &Counts, call: impl FnOnce(&mut Counts) -> Result<(), CountError>) -> SdkCall {
    let mut after = seen.clone();
    call(&mut after).unwrap();
    SdkCall::ChangeCounts(CountsChange::between(seen, &after))
}

fn take_a_seat() -> Value {
    let has_room = json!({"seats": {"minAvailable": 1}});
    json!({
        "selectors": [{"gameServerState": "Allocated", "counters": has_room}, {"counters": has_room}],
        "counters": {"seats": {"action": "Increment", "amount": 1}},
    })
}

#[test]
fn a_game_with_an_old_view_does_not_overwrite_a_matchmaker() {
    let (mut world, [server]) = seated(counting(1), [("a", 3)]);
    let seen = world.server(server).counts.clone();
    world.allocate(with(take_a_seat(), "lists.names.addValues", json!(["ann"]))).unwrap();
    let empty_the_room = CounterUpdate { count: Some(0), ..Default::default() };
    world.call(server, made(&seen, |counts| counts.update_counter("seats", empty_the_room)));
    world.call(
        server,
        made(&seen, |counts| counts.update_list("names", None, Some(&["bo".into()]))),
    );
    let counts = &world.server(server).counts;
    assert_eq!(counts.counters["seats"].count, 1);
    assert_eq!(counts.lists["names"].values, ["ann", "bo"]);
}

#[test]
fn a_change_is_clamped_and_its_event_records_the_actual_effect() {
    let (mut world, [server]) = seated(counting(1), [("a", 8)]);
    let asked = json!({
        "counters": {"seats": {"add": 5}, "absent": {"add": 1}},
        "lists": {"names": {"remove": ["nobody"], "add": ["a", "a", "b", "c", "d"]}},
    });
    assert_eq!(world.call(server, change(asked.clone())), ["ServerCountsChanged"]);
    assert_eq!(
        json!(world.log.last().unwrap().event)["data"],
        json!({"counters": {"seats": {"add": 2}}, "lists": {"names": {"add": ["a", "b", "c"]}}})
    );
    for void in [
        asked,
        json!({"players": {"add": ["\0"]}}),
        json!({"players": {"add": ["x".repeat(256 << 10)]}}),
    ] {
        assert_eq!(world.call(server, change(void)), ["SdkCallIgnored"]);
    }
}

#[test]
fn actions_do_what_they_can_in_agoness_order_and_warn_of_the_rest() {
    let (mut world, _) = seated(counting(1), [("a", 8)]);
    let mut act = |actions: Value| {
        let selectors = json!([{"gameServerState": "Allocated"}, {}]);
        json!(world.allocate(with(actions, "selectors", selectors)).unwrap())
    };
    let answer = act(json!({
        "counters": {"seats": {"capacity": 5, "action": "Decrement", "amount": 2}},
        "lists": {"names": {"capacity": 2, "addValues": ["a", "a", "b", "c"], "deleteValues": ["a"]}},
    }));
    assert_eq!(answer["counters"], json!({"seats": {"count": 3, "capacity": 5}}));
    assert_eq!(answer["lists"], json!({"names": {"capacity": 2, "values": ["b"]}}));
    assert_eq!(answer["warnings"], json!(["lists.names: there was no room for 1 of the values"]));

    let answer = act(json!({
        "counters": {"absent": {"capacity": 1}, "seats": {"action": "Increment", "amount": i64::MAX}},
        "lists": {"names": {"capacity": 1001}},
    }));
    assert_eq!(
        [&answer["counters"]["seats"]["count"], &answer["lists"]["names"]["capacity"]],
        [5, 2]
    );
    assert_eq!(answer["warnings"].as_array().unwrap().len(), 3);
    let answer = act(json!({"counters": {"seats": {"action": "Double", "amount": 1}}}));
    assert_eq!(
        answer["warnings"][0],
        "counters.seats: the action Double is not Increment or Decrement"
    );
}

#[test]
fn every_validation_error_in_a_request_is_reported() {
    let body = json!({
        "selectors": [{
            "counters": {"a": {"minCount": -1, "minAvailable": 3, "maxAvailable": 2}},
            "lists": {"b": {"maxAvailable": -1}},
            "players": {"minAvailable": 1},
        }],
        "priorities": [{"order": "Descending"}],
        "counters": {"a": {"action": "Increment"}, "b": {"amount": -1}},
        "lists": {"c": {"capacity": -1}},
        "multiClusterSetting": {"enabled": true, "policySelector": {"matchLabels": {"region": "e u"}}},
    });
    let faults = AllocationRequest::parse(body, &Namespace::default()).unwrap_err().0;
    assert_eq!(
        faults.iter().map(|fault| &fault.field).collect::<Vec<_>>(),
        [
            "selectors[0].counters.a.minCount",
            "selectors[0].counters.a.maxAvailable",
            "selectors[0].lists.b.maxAvailable",
            "selectors[0].players.maxAvailable",
            "priorities[0].type",
            "priorities[0].key",
            "counters.a.amount",
            "counters.b.amount",
            "counters.b.action",
            "lists.c.capacity",
            "multiClusterSetting.policySelector.matchLabels.region",
        ]
    );
}

#[test]
fn a_selector_reads_bounds_values_and_players_as_agones_does() {
    let (mut world, [server]) = seated(counting(1), [("a", 4)]);
    let matches = |world: &World, selector: &Value| {
        let request = request(json!({"selectors": [selector]}));
        stadion_engine::allocation::search(&world.state, &Namespace::default(), &request, &mut {
            SEARCH_BUDGET
        })
        .is_ok()
    };
    assert!(matches(&world, &json!({"players": {"minAvailable": 9, "maxAvailable": 9}})));
    let joined =
        json!({"lists": {"names": {"add": ["ann"]}}, "players": {"capacity": 5, "add": ["p"]}});
    world.call(server, change(joined));
    for (selector, expected) in [
        (
            json!({"counters": {"seats": {"minCount": 4, "maxCount": 4, "minAvailable": 6, "maxAvailable": 6}}}),
            true,
        ),
        (json!({"counters": {"seats": {"minCount": 5}}}), false),
        (json!({"counters": {"seats": {"maxCount": 3}}}), false),
        (json!({"counters": {"seats": {"minAvailable": 7}}}), false),
        (json!({"counters": {"seats": {"maxAvailable": 5}}}), false),
        (json!({"counters": {"names": {}}}), false),
        (json!({"lists": {"names": {"containsValue": "ann", "minAvailable": 2}}}), true),
        (json!({"lists": {"names": {"containsValue": "ann", "minAvailable": 3}}}), false),
        (json!({"lists": {"names": {"containsValue": "bo"}}}), false),
        (json!({"players": {"minAvailable": 4, "maxAvailable": 4}}), true),
        (json!({"players": {"minAvailable": 5, "maxAvailable": 9}}), false),
        (json!({"players": {}}), true),
    ] {
        assert_eq!(matches(&world, &selector), expected, "{selector}");
    }
}

#[test]
fn priorities_order_one_node_when_packed_and_all_when_distributed() {
    for (scheduling, order, expected) in [
        ("Packed", "Ascending", 1),
        ("Packed", "Descending", 0),
        ("Distributed", "Ascending", 2),
        ("Distributed", "Descending", 0),
    ] {
        let (mut world, servers) = seated(counting(3), [("a", 1), ("a", 5), ("b", 9)]);
        let priorities = json!([{"type": "List", "key": "absent"}, {"type": "Counter", "key": "seats", "order": order}]);
        let given = world.allocate(json!({"scheduling": scheduling, "priorities": priorities}));
        assert_eq!(given.unwrap().game_server_uid, servers[expected], "{scheduling} {order}");
    }
}

#[test]
fn a_fleet_scales_down_by_its_priorities() {
    for (scheduling, order, expected) in [
        ("Packed", "Ascending", 1),
        ("Packed", "Descending", 2),
        ("Distributed", "Ascending", 1),
        ("Distributed", "Descending", 2),
    ] {
        let priorities = json!([{"type": "Counter", "key": "seats", "order": order}]);
        let document = with(counting(3), "spec.priorities", priorities);
        let document = with(document, "spec.scheduling", json!(scheduling));
        let (mut world, servers) = seated(document, [("a", 5), ("a", 9), ("a", 1)]);
        world.scale("duel", 2);
        assert_eq!(world.in_state(Shutdown), [servers[expected]], "{scheduling} {order}");
    }
}

#[test]
fn a_fleet_sums_its_servers_even_past_64_bits() {
    let document = with(counting(3), "spec.template.spec.counters.seats.capacity", json!(i64::MAX));
    let (mut world, [playing, _, terminating]) =
        seated(document, [("a", 1), ("a", 20), ("a", 300)]);
    world.call(playing, SdkCall::Allocate);
    world.call(terminating, SdkCall::Shutdown);
    let seats = world.fleet("duel").totals().counters["seats"];
    assert_eq!([seats.count, seats.allocated_count], [21, 1]);
    assert_eq!(
        [seats.capacity, seats.allocated_capacity],
        [2, 1].map(|n| n * i128::from(i64::MAX))
    );
}

#[test]
fn a_shared_server_fills_before_another_is_opened() {
    let (mut world, _) = seated(counting(3), [("a", 0), ("b", 0), ("c", 0)]);
    for taken in 1..=30_usize {
        world.allocate(take_a_seat()).unwrap();
        assert_eq!(world.in_state(Allocated).len(), taken.div_ceil(10));
    }
    assert_eq!(world.allocate(take_a_seat()), Err(Refusal::NoServer(Namespace::default())));
}

#[test]
fn a_server_whose_lists_have_no_room_for_the_text_is_passed_over() {
    let (mut world, [full, roomy]) = seated(counting(2), [("a", 0), ("a", 0)]);
    world.call(full, change(json!({"lists": {"names": {"add": ["x".repeat(255 << 10)]}}})));
    let body = json!({"lists": {"names": {"addValues": ["y".repeat(2 << 10)]}}});
    assert_eq!(world.allocate(body.clone()).unwrap().game_server_uid, roomy);
    assert!(world.allocate(body).unwrap_err().to_string().starts_with("lists: would take"));
}

#[test]
fn a_counter_a_priority_or_a_value_costs_the_same_in_any_size_of_fleet() {
    let work = |replicas| {
        let spec = json!({"counters": {"seats": {"capacity": 3}}, "lists": {"names": {}}});
        let mut world = podless_with(replicas, spec);
        for n in 0..replicas {
            // All but the last two are full.
            let seats = json!({"action": "Increment", "amount": (replicas - n).min(3)});
            let names = json!({"addValues": [format!("p{n}")]});
            world
                .allocate(json!({"counters": {"seats": seats}, "lists": {"names": names}}))
                .unwrap();
        }
        let allocated =
            |section: &str, filter| json!([{"gameServerState": "Allocated", section: filter}]);
        let has_room = allocated("counters", json!({"seats": {"minAvailable": 1}}));
        let fullest = json!([{"type": "Counter", "key": "seats"}]);
        [
            json!({"selectors": has_room}),
            json!({"selectors": has_room, "priorities": fullest}),
            json!({"selectors": allocated("lists", json!({})), "priorities": fullest, "scheduling": "Distributed"}),
            json!({"selectors": allocated("lists", json!({"names": {"containsValue": "p2"}}))}),
        ]
        .map(|body| {
            let mut budget = SEARCH_BUDGET;
            stadion_engine::allocation::search(&world.state, &Namespace::default(), &request(body), &mut budget).unwrap();
            SEARCH_BUDGET - budget
        })
    };
    assert_eq!(work(4), work(1000));
}

#[test]
fn a_large_templates_values_are_found_until_a_server_removes_them() {
    let maps = Vec::from_iter((0..100).map(|number| format!("m{number}")));
    let lists = json!({"maps": {"capacity": 200, "values": maps}});
    let mut world = World::new();
    world.apply(with(fleet("duel", 2), "spec.template.spec.lists", lists));
    let [changed, untouched] = ["a", "b"].map(|node| world.start_on(node));
    world.call(changed, change(json!({"lists": {"maps": {"remove": ["m7"], "add": ["own"]}}})));
    let with_map = |map| json!({"selectors": [{"lists": {"maps": {"containsValue": map}}}]});

    assert_eq!(world.allocate(with_map("m7")).unwrap().game_server_uid, untouched);
    assert!(matches!(world.allocate(with_map("m7")), Err(Refusal::NoServer(_))));
    assert_eq!(world.allocate(with_map("own")).unwrap().game_server_uid, changed);

    // After each step the world compares its indexes with new ones, which shows any entry that is left behind.
    world.scale("duel", 0);
    [changed, untouched].into_iter().for_each(|server| _ = world.call(server, SdkCall::Shutdown));
    world.converge();
    assert!(world.state.objects().servers.is_empty());
}

#[test]
fn a_full_outbox_adds_up_changes_of_counts_and_loses_none() {
    let stored: Counts = serde_json::from_value(json!({
        "counters": {"seats": {"count": 5, "capacity": 100_000}},
        "lists": {"names": {"values": ["0"]}},
    }))
    .unwrap();
    let mut outbox = Outbox::default();
    for n in 0..2000 {
        let names = json!({"remove": [n.to_string()], "add": [(n + 1).to_string()]});
        outbox
            .push(
                change(json!({"counters": {"seats": {"add": 2}}, "lists": {"names": names}})),
                &stored,
            )
            .unwrap();
    }
    let (expected, mut counts) = (outbox.counts_after(&stored), stored);
    let delivered = deliver(&mut outbox);
    delivered.iter().for_each(|call| counts.apply(call.counts().unwrap()));
    assert!(delivered.len() <= MAX_WAITING);
    assert_eq!(
        (counts.counters["seats"].count, &counts.lists["names"].values),
        (4005, &vec!["2000".to_owned()])
    );
    assert_eq!(counts, expected);
}
