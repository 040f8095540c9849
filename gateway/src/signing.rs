//! Stadion's own JSON Web Tokens. A JWT only identifies a token or a server. The log holds its permissions,
//! and whether it has been revoked.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use stadion_model::{
    access::{Role, Token},
    id::{CellUid, Position},
    name::{Name, Text},
    server::Server,
};
use stadion_protocol::webhook::Secrets;
use uuid::Uuid;

const MIN_SECRET_BYTES: usize = 32;

const ISSUER: &str = "stadion";

#[derive(Debug, thiserror::Error)]
pub enum SigningError {
    #[error("the signing key must be at least 32 bytes; make one with `openssl rand -hex 32`")]
    ShortSecret,
    #[error("a token could not be signed: {0}")]
    Jwt(#[from] jsonwebtoken::errors::Error),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Claims {
    iss: String,
    sub: Text,
    /// The token's id or, for the server role, the server's UID.
    pub jti: Uuid,
    pub role: Role,
    /// A gateway that has not seen the log this far cannot yet know the token.
    pub position: Position,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exp: Option<i64>,
}

/// A cell's credential. The list of cells says which UID and which numbers are valid.
#[derive(Serialize, Deserialize)]
pub(crate) struct CellClaims {
    pub cell: Name,
    pub uid: CellUid,
    pub number: u32,
}

/// Proves to a cell that is being added that the primary has the same signing key.
#[derive(Serialize, Deserialize)]
pub(crate) struct InvitationClaims {
    pub invited: Name,
    pub exp: i64,
}

/// No claims of one kind can be read as another, since each kind requires members that the others lack.
#[derive(Serialize)]
struct Issued<'a, T> {
    iss: &'a str,
    #[serde(flatten)]
    claims: &'a T,
}

#[derive(Clone)]
pub struct SigningKey {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
    pub webhook_secrets: Secrets,
}

impl SigningKey {
    /// White space around the secret is not part of it, so a file may end in a newline.
    pub fn new(secret: &[u8]) -> Result<Self, SigningError> {
        let secret = secret.trim_ascii();
        if secret.len() < MIN_SECRET_BYTES {
            return Err(SigningError::ShortSecret);
        }
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_issuer(&[ISSUER]);
        validation.set_required_spec_claims(&["iss"]);
        validation.validate_exp = false;
        let (encoding, decoding) =
            (EncodingKey::from_secret(secret)?, DecodingKey::from_secret(secret)?);
        Ok(Self { encoding, decoding, validation, webhook_secrets: Secrets::new(secret) })
    }

    /// `position` must be a log position at which the token exists.
    pub fn sign(&self, token: &Token, position: Position) -> Result<String, SigningError> {
        let sub = token.name.clone();
        let exp = (token.role != Role::Agent).then(|| token.expires_at.as_second());
        self.encode(&Claims {
            iss: ISSUER.into(),
            sub,
            jti: token.id.0,
            role: token.role,
            position,
            exp,
        })
    }

    pub(crate) fn sign_for(&self, server: &Server) -> Result<String, SigningError> {
        let (sub, jti, position) = (Text::from(&*server.name), server.uid.0, server.version);
        self.encode(&Claims {
            iss: ISSUER.into(),
            sub,
            jti,
            role: Role::Server,
            position,
            exp: None,
        })
    }

    pub(crate) fn sign_for_cell(&self, claims: &impl Serialize) -> Result<String, SigningError> {
        self.encode(&Issued { iss: ISSUER, claims })
    }

    pub(crate) fn verify_from_cell<T: DeserializeOwned>(&self, token: &str) -> Option<T> {
        Some(jsonwebtoken::decode(token, &self.decoding, &self.validation).ok()?.claims)
    }

    fn encode(&self, claims: &impl Serialize) -> Result<String, SigningError> {
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), claims, &self.encoding)?)
    }

    pub(crate) fn verify(&self, token: &str) -> Result<Claims, &'static str> {
        let decoded = jsonwebtoken::decode(token, &self.decoding, &self.validation);
        let claims: Claims =
            decoded.map_err(|_| "the token is not one that this Stadion signed")?.claims;
        // An agent's token is renewed in the log, so only the log knows when it expires.
        let expiry = claims.exp.filter(|_| claims.role != Role::Agent);
        if expiry.is_some_and(|expiry| expiry < jiff::Timestamp::now().as_second()) {
            return Err("the token has expired");
        }
        Ok(claims)
    }
}
