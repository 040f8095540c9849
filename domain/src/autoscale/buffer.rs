//! Sizes that are the Allocated servers and a buffer.

use jiff::Timestamp;

use super::Sizing;
use crate::{
    fleet::Fleet,
    spec::autoscaler::{Buffer, Predictive},
};

pub(super) fn fixed(policy: &Buffer, fleet: &Fleet) -> Sizing {
    let allocated = fleet.tally().allocated;
    let of_percent = |percent: u32| (allocated * 100).div_ceil(100 - percent) - allocated;
    let buffer = policy.buffer_size.as_ref().map_or(0, |size| size.resolve(of_percent));
    with_buffer(allocated, buffer).within(policy.min_replicas, policy.max_replicas)
}

/// A server that is taken is replaced one start-up later, so the buffer must last that long. Arrivals
/// are taken to be independent, which makes their standard deviation the root of their number.
pub(super) fn predicted(policy: &Predictive, fleet: &Fleet, now: Timestamp) -> Sizing {
    let (rate, startup) = (fleet.demand.per_second(now), fleet.demand.startup_millis());
    let expected = rate * f64::from(startup) / 1000.0;
    let needed = (expected + f64::from(policy.safety) * expected.sqrt()).ceil() as u32;
    let mut sizing =
        with_buffer(fleet.tally().allocated, needed.saturating_add(policy.min_buffer_size));
    sizing.reason += &format!(" for {expected:.1} allocations during a start-up");
    sizing.inputs.extend([
        ("allocationsPerHour", (rate * 3600.0) as i64),
        ("startupMillis", startup.into()),
    ]);
    sizing.within(policy.min_replicas, policy.max_replicas)
}

fn with_buffer(allocated: u32, buffer: u32) -> Sizing {
    Sizing {
        replicas: allocated.saturating_add(buffer),
        limited: false,
        reason: format!("{allocated} Allocated and a buffer of {buffer}"),
        inputs: vec![("allocated", allocated.into()), ("buffer", buffer.into())],
    }
}
