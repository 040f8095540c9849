//! The headers that say who calls and why, on either of the gateway's ports.

use stadion_domain::{input::Invalid, name::Text};

const KEY_HEADER: &str = "Idempotency-Key";

pub(crate) trait Headers {
    /// None for a value that is not printable ASCII.
    fn texts(&self, name: &'static str) -> impl Iterator<Item = Option<&str>>;

    fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.texts("authorization").next()??.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    }

    /// From a W3C `traceparent`. A malformed one is ignored, as the standard asks.
    fn trace_id(&self) -> Option<Text> {
        let id = self.texts("traceparent").next()??.split('-').nth(1)?;
        let valid = id.len() == 32 && u128::from_str_radix(id, 16).is_ok_and(|number| number != 0);
        valid.then(|| id.into())
    }

    fn idempotency_key(&self) -> Result<Option<&str>, Invalid> {
        let mut values = self.texts("idempotency-key");
        let Some(key) = values.next() else { return Ok(None) };
        let key = key.filter(|key| (1..=255).contains(&key.len()) && values.next().is_none());
        let rule = "must be given once, as 1 to 255 printable ASCII characters";
        key.map(Some).ok_or_else(|| Invalid::field(KEY_HEADER, rule))
    }
}

impl Headers for actix_web::HttpRequest {
    fn texts(&self, name: &'static str) -> impl Iterator<Item = Option<&str>> {
        self.headers().get_all(name).map(|value| value.to_str().ok())
    }
}

impl Headers for axum::http::HeaderMap {
    fn texts(&self, name: &'static str) -> impl Iterator<Item = Option<&str>> {
        self.get_all(name).into_iter().map(|value| value.to_str().ok())
    }
}
