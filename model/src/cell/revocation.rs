//! A revocation, which every cell passes on to every other, so that none can undo it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Actor, Token},
    id::TokenId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revocation {
    pub token: TokenId,
    /// Other cells may have descendants that the revoking cell did not know of.
    pub includes_descendants: bool,
    /// A descendant that stays valid, with its own descendants.
    pub kept: Option<TokenId>,
    /// When it is forgotten, long after the token would have expired.
    pub until: Timestamp,
    pub by: Actor,
}

impl Revocation {
    /// Whether it ends every token that `other`, a revocation of the same token, does.
    pub fn includes(&self, other: &Self) -> bool {
        !other.includes_descendants
            || (self.includes_descendants && self.kept.is_none_or(|kept| other.kept == Some(kept)))
    }

    pub fn covers(&self, token: &Token) -> bool {
        let is_kept = self.kept.is_some_and(|kept| token.id == kept || token.descends_from(kept));
        token.id == self.token
            || (self.includes_descendants && token.descends_from(self.token) && !is_kept)
    }
}
