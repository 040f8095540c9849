//! The events of a token.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Issuer, Token},
    cell::Revocation,
};

#[derive(
    Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
pub enum TokenEvent {
    /// A token was issued. The data has its details, without the secret.
    TokenIssued(Arc<Token>),
    /// A connected agent's token was extended.
    TokenRenewed { expires_at: Timestamp },
    /// A token that was issued at format level 1 was given its issuer.
    TokenIssuerRecorded { issuer: Issuer },
    /// The token was revoked.
    TokenRevoked {},
    /// A revocation was recorded, to be passed on to the other cells.
    TokenRevocationRecorded(Revocation),
    /// The token expired.
    TokenExpired {},
}
