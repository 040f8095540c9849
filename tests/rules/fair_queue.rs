//! How the writer's time is divided between namespaces, and between games and requests.

use std::time::{Duration, Instant};

use stadion_eventlog::fair_queue::{
    BatchContents, Class, Cost, FairQueue, Flow, MAX_COMMANDS, QUEUE_LIMIT,
};

const MILLISECOND: Duration = Duration::from_millis(1);

/// Each command is its flow's name and what it costs.
type Queue = FairQueue<(&'static str, Cost)>;

fn push(
    queue: &mut Queue,
    (class, name): (Class, &'static str),
    cost: Cost,
    now: Instant,
) -> Option<&'static str> {
    let flow = Flow { class, namespace: Some(name.parse().unwrap()) };
    queue.push(flow, (name, cost), now).map(|(refused, _)| refused)
}

fn request(
    queue: &mut Queue,
    name: &'static str,
    millis: u32,
    now: Instant,
) -> Option<&'static str> {
    push(queue, (Class::Request, name), Cost { time: MILLISECOND * millis, events: 0 }, now)
}

/// Serves one batch of 50 ms.
fn batch(queue: &mut Queue, now: Instant) -> Vec<&'static str> {
    let (mut round, mut served, mut time) =
        (queue.take(now, BatchContents::default(), |_| true), Vec::new(), Duration::ZERO);
    while time < 50 * MILLISECOND
        && let Some((name, cost)) = round.serve(|command| (command, command.1))
    {
        served.push(name);
        time += cost.time;
    }
    queue.finish(round);
    served
}

fn count(served: &[&str], name: &str) -> usize {
    served.iter().filter(|served| **served == name).count()
}

#[test]
fn a_flood_refuses_only_its_own_commands_and_another_namespace_is_in_the_next_batch() {
    let (mut queue, now) = (Queue::default(), Instant::now());
    for _ in 0..QUEUE_LIMIT {
        assert_eq!(request(&mut queue, "flood", 1, now), None);
    }
    assert_eq!(request(&mut queue, "flood", 1, now), Some("flood"));
    assert_eq!(request(&mut queue, "quiet", 1, now), Some("flood"));
    let late = now + Duration::from_secs(1);
    assert!(batch(&mut queue, late)[..2].contains(&"quiet"));

    assert_eq!(request(&mut queue, "flood", 1, late), Some("flood"), "its queue is slow");
    assert_eq!(request(&mut queue, "quiet", 1, late), None);
    assert!(batch(&mut queue, late)[..2].contains(&"quiet"));
}

#[test]
fn namespaces_get_equal_time_whatever_their_commands_cost() {
    let (mut queue, now) = (Queue::default(), Instant::now());
    for _ in 0..1000 {
        request(&mut queue, "costly", 50, now);
        request(&mut queue, "cheap", 1, now);
    }
    let served = Vec::from_iter((0..20).flat_map(|_| batch(&mut queue, now)));
    let (costly, cheap) = (count(&served, "costly") * 50, count(&served, "cheap"));
    assert!(cheap >= 400 && costly.abs_diff(cheap) <= 50, "{costly} ms and {cheap} ms");
}

#[test]
fn a_namespace_that_was_idle_has_saved_no_time_up() {
    let (mut queue, now) = (Queue::default(), Instant::now());
    request(&mut queue, "idle", 1, now);
    (0..2000).for_each(|_| _ = request(&mut queue, "busy", 1, now));
    (0..20).for_each(|_| _ = batch(&mut queue, now));
    (0..1000).for_each(|_| _ = request(&mut queue, "idle", 1, now));
    assert!((24..=26).contains(&count(&batch(&mut queue, now), "busy")));
}

#[test]
fn games_calls_leave_batches_short_only_while_requests_come() {
    for class in [Class::GameUpdate, Class::Internal] {
        let (mut queue, now) = (Queue::default(), Instant::now());
        let update = Cost { time: Duration::ZERO, events: 32 };
        (0..2000).for_each(|_| _ = push(&mut queue, (class, "game"), update, now));
        assert_eq!(batch(&mut queue, now).len(), MAX_COMMANDS);
        (0..100).for_each(|_| _ = request(&mut queue, "default", 0, now));
        let served = batch(&mut queue, now);
        assert_eq!((count(&served, "game"), count(&served, "default")), (8, 100));
        assert_eq!(batch(&mut queue, now).len(), 8);
        assert_eq!(batch(&mut queue, now + Duration::from_secs(1)).len(), MAX_COMMANDS);
    }
}

#[test]
fn a_flood_leaves_batches_short_only_while_another_namespace_sends_requests() {
    let (mut queue, now) = (Queue::default(), Instant::now());
    queue.observe_empty_commit(MILLISECOND / 2);
    (0..1000).for_each(|_| _ = request(&mut queue, "flood", 1, now));
    assert_eq!(batch(&mut queue, now).len(), 50);

    request(&mut queue, "quiet", 1, now);
    let served = batch(&mut queue, now);
    assert_eq!((count(&served, "flood"), count(&served, "quiet")), (1, 1));
    assert_eq!(batch(&mut queue, now).len(), 1);

    queue.observe_empty_commit(18 * MILLISECOND);
    assert_eq!(batch(&mut queue, now).len(), 1, "one slow commit may be chance");
    queue.observe_empty_commit(18 * MILLISECOND);
    assert_eq!(batch(&mut queue, now).len(), 18);
    assert_eq!(batch(&mut queue, now + Duration::from_secs(1)).len(), 50);
}

#[test]
fn a_batch_that_has_a_floods_share_still_takes_another_namespaces_request() {
    let (mut queue, now) = (Queue::default(), Instant::now());
    queue.observe_empty_commit(Duration::ZERO);
    (0..1000).for_each(|_| _ = request(&mut queue, "flood", 1, now));
    let mut contents = BatchContents::default();
    for expected in [(1, 1), (0, 1)] {
        request(&mut queue, "quiet", 0, now);
        let mut round = queue.take(now, contents, |_| true);
        let served = Vec::from_iter(std::iter::from_fn(|| round.serve(|command| command)));
        assert_eq!((count(&served, "flood"), count(&served, "quiet")), expected);
        contents = queue.finish(round);
    }
}

#[test]
fn each_command_is_served_once_and_in_its_flows_order() {
    let (mut queue, now, mut served) = (FairQueue::default(), Instant::now(), Vec::new());
    for number in 0..3000_usize {
        let namespace = Some(format!("n{}", number % 700 % 600).parse().unwrap());
        assert_eq!(queue.push(Flow { class: Class::Internal, namespace }, number, now), None);
    }
    while !queue.is_empty() {
        let mut round = queue.take(now, BatchContents::default(), |number| number % 10 > 0);
        let serve = |number| (number, Cost { time: Duration::ZERO, events: number % 7 });
        served.extend(std::iter::from_fn(|| round.serve(serve)).take(100));
        queue.finish(round);
    }
    let mut expected = Vec::from_iter((0..3000).filter(|number| number % 10 > 0));
    for numbers in [&mut served, &mut expected] {
        numbers.sort_by_key(|number| number % 700 % 600);
    }
    assert_eq!(served, expected);
}
