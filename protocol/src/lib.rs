//! What goes over the wire, and the client that speaks it.
//!
//! ```text
//!  CLI, matchmakers ── rest ────┐
//!  agent ───────────── agent ───┼──> gateway
//!  sidecar ─────────── sidecar ─┘
//!  game ────────────── sdk ────────> sidecar
//! ```

pub mod agent;
pub mod client;
pub mod documents;
pub mod json_file;
pub mod link;
pub mod rest;
pub mod sidecar;

/// Agones's SDK, generated from `proto/sdk.proto`.
#[allow(clippy::all, reason = "generated code")]
pub mod sdk {
    include!(concat!(env!("OUT_DIR"), "/agones.dev.sdk.rs"));
    include!(concat!(env!("OUT_DIR"), "/agones.dev.sdk.serde.rs"));
}
