//! The long-running roles: their flags, and their wiring.

mod agent;
mod serve;
mod sidecar;

pub(crate) use self::{
    agent::{Agent, PortFlags},
    serve::{DatabaseFlags, KeyFlags, Rebuild, Serve},
    sidecar::{Sidecar, Supervise},
};
