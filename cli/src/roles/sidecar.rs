//! The sidecar: alone in a pod's container, or with its game on the process runtime.

use std::{path::PathBuf, time::Duration};

use stadion_agent::process::Supervisor;
use stadion_domain::{
    id::ServerUid,
    spec::{Health, pod_template::PROBE_PORT},
};
use stadion_protocol::{client::Endpoint, json_file};
use stadion_sidecar::Config;

use crate::signals::stop_requested;

#[derive(clap::Args)]
pub(crate) struct Sidecar {
    /// The gateway
    #[arg(long, env = "STADION_URL")]
    url: String,
    /// PEM certificates to trust in place of the system's
    #[arg(
        long,
        env = "STADION_CA_PEM",
        hide_env_values = true,
        allow_hyphen_values = true,
        value_name = "PEM"
    )]
    ca_pem: Option<String>,
    /// The game server's UID
    #[arg(long, value_name = "UID")]
    server_uid: ServerUid,
    /// Holds the pod's projected service account token
    #[arg(long, value_name = "FILE")]
    token_file: PathBuf,
    /// Where calls wait until the gateway has stored them
    #[arg(long, value_name = "FILE")]
    journal: PathBuf,
    /// The SDK's gRPC port
    #[arg(long, env = "GRPC_PORT", default_value_t = 9357, value_name = "PORT")]
    grpc_port: u16,
    /// The SDK's REST port
    #[arg(long, env = "HTTP_PORT", default_value_t = 9358, value_name = "PORT")]
    http_port: u16,
    /// Where /healthz and /gshealthz are served
    #[arg(long, env = "HEALTH_PORT", default_value_t = PROBE_PORT, value_name = "PORT")]
    health_port: u16,
    /// Expect a health ping this often; without it, health is not judged
    #[arg(long, value_name = "SECONDS")]
    health_period: Option<u32>,
    /// How many periods in a row may pass without one
    #[arg(long, default_value_t = 3, value_name = "COUNT")]
    health_failure_threshold: u32,
}

impl Sidecar {
    pub async fn run(self) -> anyhow::Result<()> {
        let (stop, endpoint) = (stop_requested()?, Endpoint { url: self.url, ca: self.ca_pem });
        let config = Config {
            server: self.server_uid,
            gateway: Box::new(move || Ok(endpoint.clone())),
            token_file: self.token_file,
            journal_file: self.journal,
            health: Health {
                disabled: self.health_period.is_none(),
                initial_delay_seconds: 0,
                period_seconds: self.health_period.unwrap_or_default().try_into()?,
                failure_threshold: self.health_failure_threshold.try_into()?,
            },
            grpc_port: self.grpc_port,
            http_port: self.http_port,
            probe_port: Some(self.health_port),
        };
        Ok(stadion_sidecar::Sidecar::bind(config).await?.run(stop).await?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Supervise {
    folder: PathBuf,
}

impl Supervise {
    pub async fn run(self) -> anyhow::Result<()> {
        let (stop, pod) = (stop_requested()?, Supervisor::open(self.folder)?);
        let gateway_file = pod.gateway_file();
        let config = Config {
            server: pod.server(),
            gateway: Box::new(move || json_file::read(&gateway_file)),
            token_file: pod.token_file(),
            journal_file: pod.journal_file(),
            health: pod.health(),
            grpc_port: 0,
            http_port: 0,
            probe_port: None,
        };
        let sidecar = stadion_sidecar::Sidecar::bind(config).await?;
        let (ports, health) = (sidecar.ports()?, sidecar.health());
        let delay = Duration::from_secs(pod.health().initial_delay_seconds.unsigned_abs().into());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            health.start_clock();
        });
        let game = async {
            if let Err(error) = pod.run_game(ports, stop).await {
                tracing::error!(%error, "the game could not be supervised");
            }
        };
        Ok(sidecar.run(game).await?)
    }
}
