//! Whether a gateway is in touch with an agent or a sidecar.

use serde::{Deserialize, Serialize};

use crate::id::{GatewayId, Position};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Link {
    /// It has never connected.
    #[default]
    Absent,
    /// `generation` is the position of the event that began this connection. It tells a
    /// connection from every earlier one, whose reports no longer count.
    Up { gateway: GatewayId, generation: Position },
    /// It has been silent for a while. That says nothing about its matches.
    Lost,
}

impl Link {
    pub fn generation(self) -> Option<Position> {
        match self {
            Self::Up { generation, .. } => Some(generation),
            Self::Absent | Self::Lost => None,
        }
    }

    pub fn gateway(self) -> Option<GatewayId> {
        match self {
            Self::Up { gateway, .. } => Some(gateway),
            Self::Absent | Self::Lost => None,
        }
    }

    pub fn is_up(self) -> bool {
        self.generation().is_some()
    }
}

/// How many seconds of silence lose an agent, a sidecar or a gateway.
pub const SILENCE_SECONDS: u32 = 5;
