//! What each event does to a token.

use std::sync::Arc;

use stadion_model::event::{Record, TokenEvent};

use crate::state::Objects;

pub(crate) fn apply_token_event(objects: &mut Objects, event: &TokenEvent, record: &Record) {
    let Some(id) = record.subject.token else { return };
    match (event, objects.tokens.get_mut(&id).map(Arc::make_mut)) {
        (TokenEvent::TokenIssued(token), _) => {
            objects.tokens.insert(id, token.clone());
        }
        (TokenEvent::TokenRenewed { expires_at }, Some(token)) => {
            token.expires_at = *expires_at;
            token.renewed_at = Some(record.time);
        }
        (TokenEvent::TokenIssuerRecorded { issuer }, Some(token)) => {
            token.issuer = Some(issuer.clone())
        }
        (TokenEvent::TokenRevoked {} | TokenEvent::TokenExpired {}, Some(_)) => {
            objects.tokens.remove(&id);
        }
        (TokenEvent::TokenRevocationRecorded(_), _) | (_, None) => {}
    }
}
