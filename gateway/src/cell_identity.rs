//! How one cell's request names that cell, and the caller on whose behalf it is made.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stadion_engine::state::State;
use stadion_model::{
    access::{Actor, Role, Scope},
    name::Name,
};

use crate::{
    error::{ApiError, unauthenticated},
    headers::Headers,
    signing::{CellClaims, SigningKey},
};

pub(crate) const CALLER_HEADER: &str = "stadion-caller";
/// In every answer to a cell whose credential was accepted. It tells a cell's answer from a load balancer's.
pub(crate) const CELL_HEADER: &str = "stadion-cell";

/// The extension of a request that another cell sent.
#[derive(Clone)]
pub(crate) struct FromCell {
    pub cell: Name,
    pub caller: Option<ForwardedCaller>,
}

/// The extension of a request that this cell must answer alone, as its part of the whole answer.
#[derive(Clone, Copy)]
pub(crate) struct ThisCellOnly;

/// A caller whom another cell has authenticated.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ForwardedCaller {
    /// It names a token only if every cell has that token.
    pub actor: Actor,
    pub role: Role,
    pub scope: Scope,
    pub home: Option<Name>,
    pub expires_at: Option<Timestamp>,
    /// Whether the caller has a token that only its own cell knows.
    pub has_foreign_token: bool,
}

impl ForwardedCaller {
    pub fn header(&self) -> String {
        BASE64_STANDARD.encode(serde_json::json!(self).to_string())
    }

    fn parse(header: &str) -> Option<Self> {
        serde_json::from_slice(&BASE64_STANDARD.decode(header).ok()?).ok()
    }
}

impl FromCell {
    pub fn authenticate(
        key: &SigningKey,
        state: &State,
        headers: &impl Headers,
    ) -> Result<Self, ApiError> {
        let claims = headers.bearer().and_then(|token| key.verify_from_cell(token));
        let CellClaims { cell, uid, number } = claims.ok_or_else(|| {
            unauthenticated("this needs the credential of a cell, signed with the same key")
        })?;
        if !state.cells().is_some_and(|cells| cells.accepts(&cell, uid, number)) {
            return Err(unauthenticated(&format!(
                "the credential of the cell {cell} is not accepted here: one of the two cells has been revoked or \
                 removed, or has not joined yet"
            )));
        }
        let caller = headers.texts(CALLER_HEADER).next().map(|header| {
            header
                .and_then(ForwardedCaller::parse)
                .ok_or_else(|| unauthenticated("the caller is malformed"))
        });
        Ok(Self { cell, caller: caller.transpose()? })
    }
}
