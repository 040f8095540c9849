//! Whole-system tests: the real program, on real Postgres and a real Kubernetes node.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "that is how a test fails"
)]

mod support;
