//! The description in `openapi/`.

use std::path::Path;

use serde_json::json;

use crate::support::installation::central;

#[test]
fn the_openapi_file_matches_the_routes() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../openapi/openapi.json");
    let current = stadion_gateway::openapi().to_pretty_json().unwrap() + "\n";
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, &current).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == current,
        "openapi/openapi.json has drifted: run `make openapi`"
    );
}

#[tokio::test]
async fn the_description_is_served_whole_with_a_page_to_browse_it() {
    let (api, _installation, _gateway) = central().await;
    let served = api.get("/openapi.json").await.is(200);
    assert!(served == json!(stadion_gateway::openapi()));
    for reference in
        served.to_string().split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap())
    {
        assert!(served.pointer(reference).is_some(), "{reference} leads nowhere");
    }
    for path in ["/docs", "/docs/", "/docs/swagger-ui-bundle.js"] {
        assert_eq!(api.get(path).await.status, 200, "{path}");
    }
}
