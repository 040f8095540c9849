//! Sizes that are the Allocated servers, those that requests are waiting for, and a buffer.

use jiff::Timestamp;

use super::Sizing;
use crate::{
    location::Part,
    spec::{
        MAX_REPLICAS,
        autoscaler::{Buffer, Predictive},
    },
};

pub(super) fn fixed(policy: &Buffer, part: Part, waiting: u32) -> Sizing {
    let taken = part.tally().allocated + waiting;
    let of_percent = |percent: u32| (taken * 100).div_ceil(100 - percent) - taken;
    let buffer = policy.buffer_size.as_ref().map_or(0, |size| size.resolve(of_percent));
    with_buffer(part, waiting, buffer).within(policy.min_replicas, policy.max_replicas)
}

/// A server that is taken is replaced one start-up later, so the buffer must last that long. Arrivals
/// are taken to be independent, which makes their standard deviation the root of their number.
pub(super) fn predicted(policy: &Predictive, part: Part, waiting: u32, now: Timestamp) -> Sizing {
    let (rate, startup) = (part.demand.per_second(now), part.demand.startup_millis());
    let expected = rate * f64::from(startup) / 1000.0;
    let needed = (expected + f64::from(policy.safety) * expected.sqrt()).ceil() as u32;
    let mut sizing = with_buffer(part, waiting, needed.saturating_add(policy.min_buffer_size));
    sizing.reason += &format!(" for {expected:.1} allocations during a start-up");
    sizing.inputs.extend([
        ("allocationsPerHour", (rate * 3600.0) as i64),
        ("startupMillis", startup.into()),
    ]);
    sizing.within(policy.min_replicas, policy.max_replicas)
}

fn with_buffer(part: Part, waiting: u32, buffer: u32) -> Sizing {
    let allocated = part.tally().allocated;
    let mut inputs = vec![("allocated", allocated.into()), ("buffer", buffer.into())];
    inputs.extend((waiting > 0).then_some(("waiting", waiting.into())));
    let awaited = if waiting > 0 { format!(", {waiting} waited for") } else { String::new() };
    Sizing {
        replicas: (allocated + waiting).saturating_add(buffer),
        ceiling: MAX_REPLICAS,
        limited: false,
        reason: format!("{allocated} Allocated{awaited} and a buffer of {buffer}"),
        inputs,
    }
}
