//! The header that names the cells which an answer lacks.

use actix_web::http::header::{HeaderMap, HeaderName, HeaderValue};
use stadion_model::name::Name;
use stadion_protocol::rest::MISSING_CELLS_HEADER;

/// Adds to the cells that the response's header already names.
pub(crate) fn set_missing_cells(headers: &mut HeaderMap, cells: &[Name]) {
    let known = headers.get(MISSING_CELLS_HEADER).and_then(|value| value.to_str().ok());
    let mut all = Vec::from_iter(
        known.into_iter().flat_map(|list| list.split(',')).chain(cells.iter().map(|it| &**it)),
    );
    all.sort_unstable();
    all.dedup();
    if let Some(value) =
        HeaderValue::from_str(&all.join(",")).ok().filter(|value| !value.is_empty())
    {
        headers.insert(HeaderName::from_static(MISSING_CELLS_HEADER), value);
    }
}
