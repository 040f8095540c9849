use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    response::Redirect,
    routing::post,
};
use stadion_outbound::CallError;
use tokio::net::TcpSocket;

use crate::{MIB, SCALE, at, outbound, serve, text};

async fn call(url: &str) -> String {
    text(outbound(true).post(at(url), b"{}".into()).await)
}

#[tokio::test]
async fn a_webhook_gets_json_and_its_answer_is_returned() {
    let echo = |headers: HeaderMap, body: String| async move {
        format!("{} {body}", headers["content-type"].to_str().unwrap())
    };
    let url = serve(Router::new().route("/", post(echo))).await;
    assert_eq!(call(&url).await, "application/json {}");
    assert_eq!(call(&url.replace("127.0.0.1", "hook.test")).await, "application/json {}");
}

#[tokio::test]
async fn any_status_but_200_is_an_error_and_no_redirect_is_followed() {
    let router = Router::new()
        .route("/broken", post(async || (StatusCode::INTERNAL_SERVER_ERROR, "secret")))
        .route("/created", post(async || StatusCode::CREATED))
        .route("/moved", post(async || Redirect::temporary("/created")));
    let url = serve(router).await;
    assert_eq!(call(&format!("{url}/broken")).await, "status 500");
    assert_eq!(call(&format!("{url}/created")).await, "status 201");
    assert_eq!(call(&format!("{url}/moved")).await, "status 307");
}

#[tokio::test]
async fn an_answer_may_be_one_mebibyte_and_no_more() {
    let router = Router::new()
        .route("/full", post(async || "x".repeat(MIB)))
        .route("/over", post(async || "x".repeat(MIB + 1)));
    let url = serve(router).await;
    assert_eq!(call(&format!("{url}/full")).await.len(), MIB);
    assert_eq!(call(&format!("{url}/over")).await, "the answer is over 1 MiB");
}

#[tokio::test]
async fn an_error_names_its_cause_and_nothing_of_the_url() {
    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let rest = format!("user:secret@{}/?key=secret", deaf.local_addr().unwrap());
    assert_eq!(call(&format!("http://{rest}")).await, "connection refused");
    assert_eq!(call(&format!("ftp://{rest}")).await, "not a valid http:// or https:// URL");
}

#[tokio::test]
async fn loopback_is_refused_without_permission_however_it_is_written() {
    let url = serve(Router::new()).await;
    for host in ["127.0.0.1", "2130706433", "[::ffff:127.0.0.1]", "localhost", "hook.test"] {
        let url = url.replace("127.0.0.1", host);
        let error = outbound(false).post(at(&url), vec![]).await.unwrap_err();
        assert!(error.to_string().contains("--allow-private-webhooks"), "{host}: {error}");
        let fetched = outbound(false).run_plugin(at(&url), SCALE, vec![]).await;
        assert_eq!(fetched, Err(CallError::Fetch(error.into())));
    }
}
