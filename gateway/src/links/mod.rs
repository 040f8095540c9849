//! The gateway's end of each agent's and sidecar's connection.

mod agent;
mod bells;
mod presence;
mod sidecar;
mod socket;
mod switchboard;

pub(crate) use self::{
    agent::{patience, serve_agent},
    sidecar::serve_sidecar,
    socket::Socket,
    switchboard::Switchboard,
};
