//! Answering a request that no route matches.

use actix_web::{HttpRequest, HttpResponse, ResponseError, http::header::ALLOW, web::Data};
use stadion_protocol::{allocator::REST_PATH, proto_json::Failure, rest::ProblemKind};

use crate::{App, error::ApiError};

pub(crate) async fn unknown(app: Data<App>, request: HttpRequest) -> HttpResponse {
    if request.path() == REST_PATH {
        return crate::routes::allocator::reply(Err(Failure::wrong_method()));
    }
    let detail = format!("there is no {} {}; see /docs", request.method(), request.path());
    let Some(allowed) = app.methods.allowed(&request) else {
        return ApiError::new(ProblemKind::NotFound, detail).error_response();
    };
    let mut response = ApiError::new(ProblemKind::MethodNotAllowed, detail).error_response();
    if let Ok(allowed) = allowed.join(", ").parse() {
        response.headers_mut().insert(ALLOW, allowed);
    }
    response
}
