//! One installation with a million servers: the cost of an allocation, memory, and a restart.

use crate::{
    load::Load,
    report::Report,
    setup::{Running, Setup, median, megabytes, request},
};

const ROUNDS: usize = 3;

/// The two installations take turns, so that a change in the machine's speed falls on both.
pub async fn measure(setup: &mut Setup, report: &mut Report) {
    let (mut large, small) = (setup.with(1_000_000).await, setup.with(100_000).await);
    let rate = async |side: &Running| {
        side.bear(&side.target(&request()), Load::closed(64, 25_000)).await.1
    };
    let mut ratios = Vec::new();
    for _ in 0..ROUNDS {
        ratios.push(rate(&small).await / rate(&large).await);
    }
    small.finish().await;
    report.row(
        "Cost of an allocation, 1,000,000 servers against 100,000",
        format_args!("{:.2} times (of {ratios:.2?})", median(ratios.clone())),
    );
    report.row(
        "Most memory with 1,000,000 servers",
        megabytes(large.gateway.process.memory("VmHWM")),
    );
    for _ in 0..ROUNDS {
        let (time, tail) = large.restart().await;
        report.row(
            format_args!("Allocating again after `kill -9`, with 1,000,000 servers and {tail} events past the snapshot"),
            format_args!("{time:.1?}"),
        );
    }
    large.finish().await;
}
