//! Whether a selector asks for a fleet's servers, going by the labels that they start with.

use super::ServerSelector;
use crate::{
    fleet::{Fleet, Revision},
    metadata::{FLEET_LABEL, REVISION_LABEL},
    selector::Requirement,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Yes,
    /// Only a server that a game or a matchmaker has labelled could meet this.
    Lacks(Requirement),
    /// They start with a label that fails this.
    Fails(Requirement),
}

impl Fit {
    pub fn of(selector: &ServerSelector, fleet: &Fleet, revision: &Revision) -> Self {
        let label = |key: &str| match key {
            FLEET_LABEL => Some(&*fleet.name),
            REVISION_LABEL => Some(&*revision.name),
            _ => revision.template.metadata.labels.get(key).map(AsRef::as_ref),
        };
        let equalities = selector.match_labels.iter();
        let unmet = equalities.filter(|(key, value)| label(key) != Some(value));
        let terms = selector.match_expressions.iter().filter(|term| !term.admits(label(&term.key)));
        let mut fit = Self::Yes;
        for term in unmet.map(|(key, value)| Requirement::equals(key, value)).chain(terms.cloned())
        {
            match label(&term.key) {
                Some(_) => return Self::Fails(term),
                None => fit = Self::Lacks(term),
            }
        }
        fit
    }
}
