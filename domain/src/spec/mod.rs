//! What users declare: Agones's documents, with their defaults and rules.

mod fleet;
mod game_server;
mod manifest;
pub mod pod_template;
mod port;
pub mod quantity;

pub use fleet::{
    Amount, FleetSettings, FleetSpec, MAX_REPLICAS, Order, Priority, PriorityKind, RollingUpdate,
    Strategy, StrategyKind, check_replicas,
};
pub use game_server::{
    Counter, Eviction, EvictionSafety, GameServerSpec, Health, List, LogLevel, Players, Scheduling,
    SdkServer, ServerTemplate,
};
pub(crate) use manifest::Sketch;
pub use manifest::{API_VERSION, Declared, Kind, MAX_DOCUMENTS, Manifest, Naming};
pub use port::{AssignedPort, PortPolicy, PortSpec, Protocol, Transport};
