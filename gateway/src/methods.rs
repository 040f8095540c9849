//! The HTTP methods of each of the API's paths.

use std::collections::BTreeMap;

use actix_web::HttpRequest;
use utoipa::openapi::{OpenApi, PathItem};

pub(crate) struct Methods(BTreeMap<String, Vec<&'static str>>);

impl Methods {
    pub fn new(spec: &OpenApi) -> Self {
        let of_path = |PathItem { get, put, post, patch, delete, .. }: &PathItem| {
            let all =
                [("GET", get), ("PUT", put), ("POST", post), ("PATCH", patch), ("DELETE", delete)];
            all.iter().filter(|(_, operation)| operation.is_some()).map(|(name, _)| *name).collect()
        };
        Self(spec.paths.paths.iter().map(|(path, item)| (path.clone(), of_path(item))).collect())
    }

    /// None if the API does not have the request's path.
    pub fn allowed(&self, request: &HttpRequest) -> Option<&[&'static str]> {
        Some(self.0.get(&request.resource_map().match_pattern(request.path())?)?)
    }
}
