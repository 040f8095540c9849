//! Whether a gateway is in touch with an agent or a sidecar.

use std::collections::{BTreeMap, BTreeSet};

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

/// Tells dead gateways by their leases, read once a second.
#[derive(Clone, Debug, Default)]
pub struct LeaseWatch(BTreeMap<GatewayId, (Option<i64>, u32)>);

impl LeaseWatch {
    /// The gateways in use whose lease has stood still for too long. `beats` is None if the leases
    /// could not be read. They could not be renewed then either, so the count starts again, and an
    /// outage of the database does not make every gateway look dead.
    pub fn observe(
        &mut self,
        in_use: &BTreeSet<GatewayId>,
        beats: Option<&BTreeMap<GatewayId, i64>>,
    ) -> Vec<GatewayId> {
        let earlier = std::mem::take(&mut self.0);
        for gateway in in_use {
            let Some(beats) = beats else { break };
            let beat = beats.get(gateway).copied();
            let unchanged = earlier.get(gateway).filter(|(last, _)| *last == beat);
            self.0.insert(*gateway, (beat, unchanged.map_or(0, |(_, still)| still + 1)));
        }
        let silent = self.0.iter().filter(|(_, (_, still))| *still >= SILENCE_SECONDS);
        silent.map(|(gateway, _)| *gateway).collect()
    }
}
