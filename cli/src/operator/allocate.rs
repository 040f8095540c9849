//! Allocating, as a matchmaker would.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::bail;
use reqwest::Method;
use serde_json::{Value, json};
use stadion_domain::{metadata::FLEET_LABEL, selector::LabelSelector};
use stadion_protocol::client::fetch;

use super::{
    files::Files,
    gateway::{GatewayFlags, NamespaceFlag},
    kind::Kind,
    output::FormatFlag,
    pair,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("flags").multiple(true))]
pub(crate) struct Allocate {
    /// Take a server of this fleet
    #[arg(long, group = "flags")]
    fleet: Option<String>,
    /// Take a server with these labels, as for kubectl
    #[arg(short = 'l', long, group = "flags")]
    selector: Option<LabelSelector>,
    /// Take it from the emptiest node, not the fullest
    #[arg(long, group = "flags")]
    distributed: bool,
    /// Put this label on the server; may be repeated
    #[arg(long = "label", value_parser = pair, group = "flags", value_name = "KEY=VALUE")]
    labels: Vec<(String, String)>,
    /// Put this annotation on the server; may be repeated
    #[arg(long = "annotation", value_parser = pair, group = "flags", value_name = "KEY=VALUE")]
    annotations: Vec<(String, String)>,
    /// Your own name for the match
    #[arg(long, group = "flags", value_name = "ID")]
    match_id: Option<String>,
    /// A GameServerAllocation, in place of the flags above
    #[arg(short = 'f', long = "filename", conflicts_with = "flags", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Asking again with the same key gives the same server
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    namespace: NamespaceFlag,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    gateway: GatewayFlags,
}

impl Allocate {
    pub async fn run(self) -> anyhow::Result<()> {
        let body = self.body()?;
        let named = body["metadata"]["namespace"].as_str().and_then(|name| name.parse().ok());
        let path =
            Kind::Allocation.list_path(&self.namespace.namespace.or(named).unwrap_or_default());
        let mut request = self.gateway.client()?.request(Method::POST, &path).json(&body);
        if let Some(key) = self.idempotency_key {
            request = request.header("Idempotency-Key", key);
        }
        let allocation: Value = fetch(request).await?;
        self.format.output.print(
            &allocation,
            Kind::Allocation.columns(),
            std::slice::from_ref(&allocation),
        )
    }

    fn body(&self) -> anyhow::Result<Value> {
        if let Some(file) = &self.file {
            let Ok([document]) =
                <[Value; 1]>::try_from(Files::read(std::slice::from_ref(file))?.documents())
            else {
                bail!("{} must hold exactly one GameServerAllocation", file.display());
            };
            return Ok(document);
        }
        let map = |pairs: &[(String, String)]| BTreeMap::from_iter(pairs.to_vec());
        Ok(json!({
            "selectors": [{
                "matchLabels": {FLEET_LABEL: self.fleet},
                "matchExpressions": self.selector.as_ref().map(|selector| &selector.0),
            }],
            "scheduling": self.distributed.then_some("Distributed"),
            "metadata": {"labels": map(&self.labels), "annotations": map(&self.annotations)},
            "matchId": self.match_id,
        }))
    }
}
