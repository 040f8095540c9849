//! The versions by which cells agree on a shared fleet. Each setting has its own, and the greatest wins.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Term;
use crate::{
    access::Actor,
    id::Position,
    name::{BadName, Name},
};

pub type Versions = BTreeMap<Setting, Version>;

/// The parts of a shared fleet that change separately, in the order in which a cell takes them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Setting {
    /// What only the primary changes: metadata, strategy, locations and deletion.
    Spec,
    Pause,
    Revision,
    Drain,
    Replicas(Name),
}

impl From<Setting> for String {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Spec => "spec".to_owned(),
            Setting::Pause => "pause".to_owned(),
            Setting::Revision => "revision".to_owned(),
            Setting::Drain => "drain".to_owned(),
            Setting::Replicas(location) => format!("replicas/{location}"),
        }
    }
}

impl TryFrom<String> for Setting {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(match (text.as_str(), text.strip_prefix("replicas/")) {
            ("spec", _) => Self::Spec,
            ("pause", _) => Self::Pause,
            ("revision", _) => Self::Revision,
            ("drain", _) => Self::Drain,
            (_, Some(location)) => {
                Self::Replicas(location.parse().map_err(|error: BadName| error.to_string())?)
            }
            (unknown, None) => return Err(format!("unknown setting {unknown}")),
        })
    }
}

/// Orders the changes of one setting without a clock. Another cell's change comes just after the last change of the
/// primary that it had seen, so it yields to any later change by the primary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    pub term: Term,
    /// Of the primary's change, in the primary's log.
    pub position: Position,
    /// How many changes other cells have made since.
    pub amendment: u32,
    pub cell: Name,
}

impl Stamp {
    pub fn of_primary(term: &Term, position: Position) -> Self {
        Self { term: term.clone(), position, amendment: 0, cell: term.primary.clone() }
    }

    /// A stamp from an earlier term becomes the least stamp of `term`, which outranks all that the old primary wrote.
    pub fn in_term(&self, term: &Term) -> Self {
        if self.term == *term { self.clone() } else { Self::of_primary(term, Position(0)) }
    }

    pub fn amended_by(self, cell: &Name) -> Self {
        Self { amendment: self.amendment.saturating_add(1), cell: cell.clone(), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub stamp: Stamp,
    /// Who made the change.
    pub actor: Actor,
}
