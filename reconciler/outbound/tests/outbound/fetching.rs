use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use aws_lc_rs::digest::{SHA256, digest};
use axum::{
    Router,
    extract::Path,
    response::{IntoResponse, Redirect},
    routing::get,
};
use stadion_outbound::{CallError, PluginCall};

use crate::{MIB, SCALE, at, outbound, serve, text};

fn idle() -> Vec<u8> {
    wat::parse_str(r#"(module (func (export "scale")))"#).unwrap()
}

/// Serves a module under every path, and counts the downloads.
async fn counted() -> (String, Arc<AtomicUsize>) {
    let downloads = Arc::new(AtomicUsize::new(0));
    let counter = downloads.clone();
    let router = Router::new().fallback(async move || {
        counter.fetch_add(1, Ordering::SeqCst);
        idle()
    });
    (serve(router).await, downloads)
}

async fn run(url: &str) -> String {
    text(outbound(true).run_plugin(at(url), SCALE, vec![]).await)
}

#[tokio::test]
async fn calls_that_come_together_share_one_download() {
    let ((url, downloads), outbound) = (counted().await, outbound(true));
    let calls = [(); 3].map(|()| {
        let (url, outbound) = (url.clone(), outbound.clone());
        tokio::spawn(async move { outbound.run_plugin(at(&url), SCALE, vec![]).await })
    });
    for call in calls {
        assert_eq!(call.await.unwrap(), Ok(vec![]));
    }
    assert_eq!(downloads.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_module_must_match_its_hash_and_is_then_kept_under_it() {
    let ((url, downloads), outbound) = (counted().await, outbound(true));
    let run = async |url: &str, hash| {
        outbound.run_plugin(at(url), PluginCall { hash, ..SCALE }, vec![]).await
    };
    let upper: String =
        digest(&SHA256, &idle()).as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
    let (lower, wrong) = (upper.to_lowercase(), "0".repeat(64));
    assert_eq!(run(&url, None).await, Ok(vec![]));
    assert_eq!(run(&url, Some(wrong.as_str())).await, Err(CallError::Hash));
    assert_eq!(run(&url, Some(upper.as_str())).await, Ok(vec![]));
    assert_eq!(run(&format!("{url}/mirror"), Some(lower.as_str())).await, Ok(vec![]));
    assert_eq!(downloads.load(Ordering::SeqCst), 3);
}

#[tokio::test]
async fn five_redirects_are_followed_and_no_more() {
    let hop = async |Path(left): Path<u8>| match left {
        0 => idle().into_response(),
        _ => Redirect::to(&format!("/{}", left - 1)).into_response(),
    };
    let url = serve(Router::new().route("/{left}", get(hop))).await;
    assert_eq!(run(&format!("{url}/5")).await, "");
    assert_eq!(run(&format!("{url}/6")).await, "cannot fetch the plug-in: too many redirects");
}

#[tokio::test]
async fn a_redirect_is_checked_like_the_first_url() {
    let elsewhere = serve(Router::new()).await.replace("http", "ftp");
    let url = serve(Router::new().fallback(async move || Redirect::to(&elsewhere))).await;
    assert_eq!(run(&url).await, "cannot fetch the plug-in: not a valid http:// or https:// URL");
}

#[tokio::test]
async fn what_is_missing_or_huge_or_no_module_is_refused() {
    let router = Router::new()
        .route("/huge", get(async || vec![0_u8; 32 * MIB + 1]))
        .route("/page", get(async || "<html>secret</html>"))
        .route("/cut", get(async || idle()[..12].to_vec()));
    let url = serve(router).await;
    let run = async |path| run(&format!("{url}/{path}")).await;
    assert_eq!(run("missing").await, "cannot fetch the plug-in: status 404");
    assert_eq!(run("huge").await, "cannot fetch the plug-in: the answer is over 32 MiB");
    assert_eq!(run("page").await, "not a usable WebAssembly module: it is another kind of file");
    assert!(run("cut").await.starts_with("not a usable WebAssembly module: "));
}

#[tokio::test]
async fn a_service_cannot_redirect_to_another_address() {
    let (elsewhere, downloads) = counted().await;
    let url = serve(Router::new().fallback(async move || Redirect::to(&elsewhere))).await;
    let refused = run(&url.replace("127.0.0.1", "files.tools.svc")).await;
    assert_eq!(refused, "cannot fetch the plug-in: a Service redirected to another address");
    assert_eq!(downloads.load(Ordering::SeqCst), 0);
}
