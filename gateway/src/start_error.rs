//! Why a gateway cannot start.

use std::io;

use stadion_util::listen::ListenAddress;

use crate::TlsError;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {0}: {1}; choose another address with {2}")]
    Listen(ListenAddress, io::Error, &'static str),
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error("the OIDC issuer cannot be called: {0}")]
    Oidc(#[from] stadion_client::ClientError),
    #[error("the OpenAPI spec cannot be written as JSON: {0}")]
    Spec(serde_json::Error),
    #[error("the metrics cannot be set up: {0}")]
    Metrics(#[from] prometheus::Error),
}
