//! Tests of the pure model: given some events, when a command comes, then these follow.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "that is how a test fails"
)]

mod agent;
mod allocation;
mod autoscaling;
mod canaries;
mod chance;
mod cluster_simulation;
mod clusters;
mod counts;
mod drains;
mod fleets;
mod life_cycle;
mod local;
mod manifests;
mod ping;
mod placement;
mod properties;
mod rollouts;
mod schedules;
mod sidecar;
mod simulation;
mod stored;
mod tenancy;
mod waiting;
mod world;
