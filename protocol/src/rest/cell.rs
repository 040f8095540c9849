//! Cells, and cursors that span their logs.

use std::{collections::BTreeMap, fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_model::{cell::CellAddress, id::Position, name::Name};
use utoipa::ToSchema;

/// Names the cells that an answer lacks, or that have not received a change yet, with commas between.
pub const MISSING_CELLS_HEADER: &str = "stadion-missing-cells";
/// The type of the message by which an event stream says which cells it lacks.
pub const MISSING_CELLS_EVENT: &str = "missingCells";

/// A cell, as the gateway that answers sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Cell)]
pub struct CellInfo {
    /// An installation that has never had a second cell is the one cell `default`.
    pub name: Name,
    /// Where other cells reach it. Null for the cell `default` of such an installation.
    pub url: Option<String>,
    pub primary: bool,
    /// Whether it is the answering gateway's own cell.
    pub local: bool,
    pub state: CellState,
    /// How long it and the answering cell have lacked some of each other's changes, or have been out of touch.
    pub lag_seconds: f64,
    /// When it last answered. Null for the local cell, and if it has not answered since this gateway started.
    pub last_contact: Option<Timestamp>,
    /// The release of the gateway that last answered.
    pub version: Option<String>,
    /// The last known position of its log.
    pub position: Option<Position>,
    pub clusters: Vec<Name>,
    /// Why it is not Ready, or why some shared objects cannot be replicated to it.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum CellState {
    Ready,
    /// Its gateways or its database do not answer.
    Unreachable,
    /// The other cells refuse it, until it is added again.
    Revoked,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct CellRequest {
    /// Where other cells reach the cell's gateways. It must be https, except on loopback.
    #[schema(required, example = "https://us.stadion.example.com")]
    pub url: String,
    /// PEM certificates to verify them with, in place of the system's.
    pub ca: Option<String>,
    /// Required for the second cell: the name and address by which this installation becomes the primary.
    pub primary: Option<PrimaryCell>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct PrimaryCell {
    #[schema(value_type = Name, required)]
    pub name: Option<Name>,
    #[schema(required, example = "https://eu.stadion.example.com")]
    pub url: String,
    pub ca: Option<String>,
}

impl CellRequest {
    pub fn address(&self) -> CellAddress {
        CellAddress { url: self.url.clone(), ca: self.ca.clone() }
    }
}

impl PrimaryCell {
    pub fn address(&self) -> CellAddress {
        CellAddress { url: self.url.clone(), ca: self.ca.clone() }
    }
}

/// The data of a stream's `missingCells` message. An empty list means that the stream is whole again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MissingCells {
    pub missing_cells: Vec<Name>,
}

/// One cursor for each cell, written as `eu:120,us:98`. A cell that is left out is read from its beginning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellCursors(pub BTreeMap<Name, String>);

impl FromStr for CellCursors {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let entry = |entry: &str| {
            let (cell, cursor) = entry.split_once(':')?;
            Some((cell.parse().ok()?, cursor.to_owned()))
        };
        let entries = text.split(',').map(entry).collect::<Option<_>>();
        entries.map(Self).ok_or("must be a cursor that this API gave, such as eu:120,us:98")
    }
}

impl fmt::Display for CellCursors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.0.iter().map(|(cell, cursor)| format!("{cell}:{cursor}"));
        f.write_str(&Vec::from_iter(entries).join(","))
    }
}
