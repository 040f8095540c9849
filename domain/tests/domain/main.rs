//! Tests of the pure model: given some events, when a command comes, then these follow.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "that is how a test fails"
)]

mod agent;
mod allocation;
mod chance;
mod counts;
mod fleets;
mod life_cycle;
mod local;
mod manifests;
mod ping;
mod properties;
mod sidecar;
mod stored;
mod world;
