//! The HTTP API.
//!
//! ```text
//!  request ──> auth ──> routes ──┬── commands ──> log
//!                                └── queries ───> read models, history
//!  agent, sidecar <── links <── switchboard <── the log's state
//! ```

mod auth;
mod error;
mod input;
mod links;
mod openapi;
mod pod_token;
mod routes;
mod server;
mod signing;

use std::sync::Arc;

use stadion_domain::id::GatewayId;
use stadion_eventlog::Log;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use self::{
    openapi::openapi,
    server::{Gateway, StartError, TlsFiles},
    signing::{SigningError, SigningKey},
};

/// What every request can reach.
struct App {
    id: GatewayId,
    log: Log,
    key: SigningKey,
    switchboard: links::Switchboard,
    event_streams: Arc<Semaphore>,
    stopping: CancellationToken,
}
