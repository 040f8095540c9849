//! The gateway's end of each agent's and sidecar's connection.

mod agent;
mod presence;
mod sidecar;
mod socket;
mod switchboard;

pub(crate) use self::{
    agent::serve_agent, sidecar::serve_sidecar, socket::Socket, switchboard::Switchboard,
};
