//! Reading a request's body, within limits.

use std::time::Duration;

use actix_web::{
    HttpMessage, HttpRequest,
    http::header::{ContentLength, Header},
    web::{self, Bytes, BytesMut, Data, Payload},
};
use futures::{Stream, TryStreamExt};
use serde_json::{Map, Value};
use stadion_model::input::Invalid;
use stadion_protocol::{
    documents::{self, Parsed},
    rest::ProblemKind,
};

use crate::{
    App,
    error::ApiError,
    shared_limit::{Permit, SharedLimit, Tenant},
};

/// The limit on every body but a manifest's.
pub(crate) const MAX_JSON_BYTES: usize = 512 << 10;

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The first bytes of each body do not count against the budget, so large bodies never block allocations.
pub(crate) const FREE_BYTES: usize = 16 << 10;

const BUDGET_BYTES: usize = 64 << 20;

const BUDGET_BYTES_PER_NAMESPACE: usize = 32 << 20;

/// The memory that the bodies of all requests in progress may take.
pub(crate) struct BodyBudget {
    bytes: SharedLimit,
    /// Admits one YAML parse at a time: a few lines of aliases can expand to 150 MB before a limit stops
    /// them.
    parser: SharedLimit,
}

/// The part of the [`BodyBudget`] that one body uses. The request holds it until the response is sent, because
/// the parsed body lives that long.
#[derive(Default)]
pub(crate) struct BudgetShare(Option<Permit>);

impl Default for BodyBudget {
    fn default() -> Self {
        Self {
            bytes: SharedLimit::new(BUDGET_BYTES, BUDGET_BYTES_PER_NAMESPACE),
            parser: SharedLimit::new(1, 1),
        }
    }
}

impl BodyBudget {
    pub async fn read(
        &self,
        tenant: &Tenant,
        mut chunks: impl Stream<Item = Result<Bytes, impl ToString>> + Unpin,
        limit: usize,
    ) -> Result<(Bytes, BudgetShare), ApiError> {
        let (mut body, mut share) = (BytesMut::new(), BudgetShare::default());
        let bad_request = |error: String| ApiError::new(ProblemKind::BadRequest, error);
        let collect = async {
            while let Some(chunk) =
                chunks.try_next().await.map_err(|e| bad_request(e.to_string()))?
            {
                let length = body.len() + chunk.len();
                if length > limit {
                    return Err(too_large(limit));
                }
                if length > FREE_BYTES {
                    share.add(self.take(tenant, length - body.len().max(FREE_BYTES))?);
                }
                body.extend_from_slice(&chunk);
            }
            Ok(())
        };
        let timed_out =
            |_| ApiError::new(ProblemKind::RequestTimeout, "the body took over 10 seconds");
        tokio::time::timeout(TIME_LIMIT, collect).await.map_err(timed_out)??;
        Ok((body.freeze(), share))
    }

    /// Parses on a blocking thread, so that the threads that serve allocations are not held up.
    pub async fn parse<T: Send + 'static>(
        &self,
        tenant: &Tenant,
        bytes: Bytes,
        read: impl FnOnce(Parsed) -> Result<T, Invalid> + Send + 'static,
    ) -> Result<T, ApiError> {
        let permit = self.parser.acquire(tenant).await.map_err(ApiError::internal)?;
        let work = move || {
            let _permit = permit;
            read(documents::parse(&bytes)?)
        };
        Ok(web::block(work).await.map_err(ApiError::internal)??)
    }

    fn take(&self, tenant: &Tenant, bytes: usize) -> Result<Permit, ApiError> {
        self.bytes.try_acquire(tenant, bytes).ok_or_else(|| {
            ApiError::new(
                ProblemKind::Overloaded,
                "too many large bodies are in progress; try again",
            )
        })
    }
}

impl BudgetShare {
    fn add(&mut self, more: Permit) {
        match &mut self.0 {
            Some(permit) => permit.merge(more),
            None => self.0 = Some(more),
        }
    }
}

fn too_large(limit: usize) -> ApiError {
    ApiError::new(ProblemKind::TooLarge, format_args!("the limit is {} KiB", limit >> 10))
}

fn budget(request: &HttpRequest) -> Result<&BodyBudget, ApiError> {
    let app: &Data<App> = request.app_data().ok_or_else(|| ApiError::internal("App is missing"))?;
    Ok(&app.bodies)
}

/// Authenticating a request sets its tenant.
fn tenant(request: &HttpRequest) -> Tenant {
    request.extensions().get().cloned().unwrap_or_default()
}

pub(crate) async fn bytes(
    request: &HttpRequest,
    payload: Payload,
    limit: usize,
) -> Result<Bytes, ApiError> {
    if ContentLength::parse(request).is_ok_and(|length| length.0 > limit) {
        return Err(too_large(limit));
    }
    let (bytes, share) = budget(request)?.read(&tenant(request), payload, limit).await?;
    request.extensions_mut().insert(share);
    Ok(bytes)
}

/// Returns a request's bytes to the budget before it waits for a server, which can take minutes. The limits
/// of the allocation queue bound it from then on.
pub(crate) fn release_budget(request: &HttpRequest) {
    request.extensions_mut().remove::<BudgetShare>();
}

/// Reads YAML or JSON documents with `read`.
pub(crate) async fn documents<T: Send + 'static>(
    request: &HttpRequest,
    payload: Payload,
    read: impl FnOnce(Parsed) -> Result<T, Invalid> + Send + 'static,
) -> Result<T, ApiError> {
    let bytes = bytes(request, payload, documents::MAX_BYTES).await?;
    budget(request)?.parse(&tenant(request), bytes, read).await
}

/// One object, in JSON or YAML.
pub(crate) async fn object(request: &HttpRequest, payload: Payload) -> Result<Value, ApiError> {
    read_object(request, bytes(request, payload, MAX_JSON_BYTES).await?).await
}

/// Like [`object`], for a body whose fields are all optional. An empty body counts as `{}`.
pub(crate) async fn optional_object(
    request: &HttpRequest,
    payload: Payload,
) -> Result<Value, ApiError> {
    let bytes = bytes(request, payload, MAX_JSON_BYTES).await?;
    if bytes.is_empty() { Ok(Map::new().into()) } else { read_object(request, bytes).await }
}

async fn read_object(request: &HttpRequest, bytes: Bytes) -> Result<Value, ApiError> {
    // The YAML parser reads JSON too, but the JSON parser is far faster, which matters for allocations.
    if let Ok(value) = serde_json::from_slice(&bytes) {
        return Ok(value);
    }
    budget(request)?.parse(&tenant(request), bytes, Parsed::only).await
}
