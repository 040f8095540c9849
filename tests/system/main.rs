//! Whole-system tests: the real program, on real Postgres and a real Kubernetes node.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "that is how a test fails"
)]

mod access;
mod api;
mod cli;
mod clusters;
mod dev;
mod input;
mod kubernetes;
mod log;
mod many_gateways;
mod openapi;
mod processes;
mod read_models;
mod sidecar;
mod support;
