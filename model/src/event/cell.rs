//! The events of an installation's cells.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    access::Actor,
    cell::{ClusterEntry, Membership, ObjectEntry},
    id::{CellUid, Position},
    name::{Name, Text},
};

#[derive(
    Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
pub enum CellEvent {
    /// This log became that of the cell `name`, in an installation of several cells.
    CellJoined { name: Name, membership: Arc<Membership> },
    /// A cell was added, removed, promoted, or given another address or credential.
    CellsChanged { membership: Arc<Membership> },
    /// A cell's credentials were revoked. It can only return by joining again.
    CellRevoked { uid: CellUid, by: Actor },
    /// This cell left its installation.
    CellLeft {},
    /// Another cell's clusters, fleets, autoscalers or allocation policies changed. `clusters` is null if they did not.
    CellInventoryChanged {
        cell: Name,
        clusters: Option<BTreeMap<Name, ClusterEntry>>,
        added: Vec<ObjectEntry>,
        removed: Vec<ObjectEntry>,
    },
    /// This cell took another cell's changes, up to the position `version` of that cell's log.
    CellSynchronized { cell: Name, version: Position, is_complete: bool, problems: Vec<Text> },
}
