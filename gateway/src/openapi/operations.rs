//! Adds the security scheme, error responses and examples that many operations share.

use utoipa::openapi::{
    Content, Header, Object, Ref, RefOr, Required, Response, Schema, Type,
    path::{Operation, ParameterBuilder, ParameterIn},
    request_body::RequestBody,
    security::SecurityRequirement,
};

use super::examples;

const PROBLEM: &str = "application/problem+json";
/// The errors that any route under `/v1` can return.
const EVERYWHERE: [(&str, &str); 5] = [
    ("401", "The token is missing, invalid, expired or revoked"),
    ("403", "The token's role or namespaces do not allow this"),
    ("422", "A parameter or field is not valid; `errors` names each"),
    ("500", "Stadion failed; its own log says why"),
    ("503", "Overloaded, or the database or a cell is unavailable; see `Retry-After`"),
];
const WITH_A_BODY: [(&str, &str); 3] = [
    ("400", "The body broke off"),
    ("408", "The body took more than 10 seconds"),
    ("413", "The body is too large"),
];

pub(super) fn complete(operation: &mut Operation, needs_token: bool) {
    let responses = &mut operation.responses.responses;
    if needs_token {
        operation.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
        let with_body = WITH_A_BODY.iter().filter(|_| operation.request_body.is_some());
        for (status, description) in EVERYWHERE.iter().chain(with_body) {
            let response = || Response::new(*description).into();
            responses.entry((*status).to_owned()).or_insert_with(response);
        }
    }
    for (status, response) in responses {
        if let RefOr::T(response) = response
            && status.starts_with(['4', '5'])
            && response.content.is_empty()
        {
            describe_problem(status, response);
        }
    }
    if let (Some(id), Some(RefOr::T(body))) = (&operation.operation_id, &mut operation.request_body)
    {
        describe_body(id, body);
    }
}

/// `dispatch` reads this parameter, so no handler declares it.
pub(super) fn add_cell(operation: &mut Operation) {
    let cell = ParameterBuilder::new()
        .name("cell")
        .parameter_in(ParameterIn::Query)
        .required(Required::False)
        .description(Some(
            "Ask only this cell. Without it, the request goes to whichever cells it concerns.",
        ))
        .schema(Some(Object::with_type(Type::String)));
    operation.parameters.get_or_insert_default().push(cell.build().into());
}

fn describe_problem(status: &str, response: &mut Response) {
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    response.content.insert(PROBLEM.to_owned(), problem.into());
    if status == "503" {
        let mut seconds = Header::new(Object::with_type(Type::Integer));
        seconds.description = Some("Seconds to wait".to_owned());
        response.headers.insert("Retry-After".to_owned(), seconds.into());
    }
}

fn describe_body(operation: &str, body: &mut RequestBody) {
    let Some(RefOr::T(json)) = body.content.get_mut("application/json") else { return };
    json.example = examples::body(operation);
    // utoipa describes an optional body as nullable. Keep only the non-null schema.
    if let Some(RefOr::T(Schema::OneOf(optional))) = &json.schema {
        json.schema = optional.items.first().cloned();
    }
}
