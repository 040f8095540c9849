//! The SDK over REST, spelled as Agones spells it.

use std::{convert::Infallible, io, sync::Arc};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{FromRequest, Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post, put},
    serve::ListenerExt,
};
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stadion_domain::sdk::SdkCall;
use stadion_protocol::sdk::{self, Empty, KeyValue};
use tokio::net::TcpListener;
use tonic::{Code, Status};

use crate::game_server::{GameServer, MAX_REQUEST_BYTES};

type Game = State<Arc<GameServer>>;

pub(crate) async fn serve(listener: TcpListener, game: Arc<GameServer>) -> io::Result<()> {
    let ready = async |game: Game, _: Input<Empty>| done(game.ready());
    let allocate = async |game: Game, _: Input<Empty>| done(game.call(SdkCall::Allocate));
    let shutdown = async |game: Game, _: Input<Empty>| done(game.call(SdkCall::Shutdown));
    let reserve = async |game: Game, Input(sdk::Duration { seconds })| done(game.reserve(seconds));
    let label = async |game: Game, Input(KeyValue { key, value })| {
        done(game.call(SdkCall::SetLabel { key, value }))
    };
    let annotation = async |game: Game, Input(KeyValue { key, value })| {
        done(game.call(SdkCall::SetAnnotation { key, value }))
    };
    let routes = Router::new()
        .route("/ready", post(ready))
        .route("/allocate", post(allocate))
        .route("/shutdown", post(shutdown))
        .route("/reserve", post(reserve))
        .route("/metadata/label", put(label))
        .route("/metadata/annotation", put(annotation))
        .route("/health", post(health))
        .route("/gameserver", get(async |game: Game| reply(game.get().await.map(spell))))
        .route("/watch/gameserver", get(watch))
        .fallback(async || failure(Status::not_found("Not Found")))
        .method_not_allowed_fallback(async || failure(Status::unimplemented("Method Not Allowed")));
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    axum::serve(listener, routes.with_state(game)).await
}

/// A JSON body. An empty one counts as `{}`, and the content type is not looked at.
struct Input<T>(T);

impl<T: Default + DeserializeOwned, S: Sync> FromRequest<S> for Input<T> {
    type Rejection = Response;

    async fn from_request(request: Request, _: &S) -> Result<Self, Response> {
        let invalid = |error: &dyn ToString| failure(Status::invalid_argument(error.to_string()));
        let bytes =
            to_bytes(request.into_body(), MAX_REQUEST_BYTES).await.map_err(|e| invalid(&e))?;
        match bytes.trim_ascii() {
            [] => Ok(Self(T::default())),
            json => serde_json::from_slice(json).map(Self).map_err(|error| invalid(&error)),
        }
    }
}

/// A game may keep one request open and write a `{}` to it for each ping.
async fn health(game: Game, body: Body) -> Response {
    let (mut chunks, mut result) = (body.into_data_stream(), Err(Status::invalid_argument("EOF")));
    while let Some(Ok(chunk)) = chunks.next().await {
        if !chunk.trim_ascii().is_empty() {
            game.health.ping();
            result = Ok(());
        }
    }
    done(result)
}

async fn watch(game: Game) -> Response {
    let line = |server| Ok::<_, Infallible>(format!("{}\n", json!({"result": spell(server)})));
    game.watch().map_or_else(failure, |servers| as_json(Body::from_stream(servers.map(line))))
}

fn spell(server: sdk::GameServer) -> Value {
    let mut server = json!(server);
    // Agones writes an unset message as null.
    if let Some(Value::Object(status)) = server.get_mut("status") {
        status.entry("players").or_insert(Value::Null);
    }
    server
}

fn as_json(body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn done(result: Result<(), Status>) -> Response {
    reply(result.map(|()| json!({})))
}

fn reply(result: Result<Value, Status>) -> Response {
    result.map_or_else(failure, |body| as_json(body.to_string()))
}

fn failure(status: Status) -> Response {
    let http = match status.code() {
        Code::InvalidArgument => StatusCode::BAD_REQUEST,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let body = json!({"code": status.code() as i32, "message": status.message(), "details": []});
    as_json((http, body.to_string()))
}
