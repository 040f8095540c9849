//! The central roles (gateway, projector and reconciler), which connect to the database.

use std::{
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use jiff::SignedDuration;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use stadion_eventlog::{Database, Log, LogError, WriterPort};
use stadion_gateway::{Config, Gateway, SigningKey, TlsFiles};
use stadion_model::name::Name;
use stadion_outbound::{EgressPolicy, Outbound};
use stadion_util::listen::ListenAddress;

use super::{allocator::AllocatorFlags, oidc::OidcFlags, retention::RetentionFlags};
use crate::{duration::duration, signals::stop_requested, terminal::say};

#[derive(clap::Args)]
pub(crate) struct DatabaseFlags {
    /// Such as postgres://user:password@host/database; of several hosts, the one that takes writes is used
    #[arg(long, env = "STADION_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: String,
    /// At the start, keep trying for this long while the database is unreachable, restarting or full
    #[arg(long, env = "STADION_DATABASE_WAIT", default_value = "0s", value_parser = duration, value_name = "TIME")]
    database_wait: SignedDuration,
}

impl DatabaseFlags {
    pub fn at(url: &str) -> Self {
        Self { database_url: url.to_owned(), database_wait: SignedDuration::ZERO }
    }

    pub async fn open(&self) -> anyhow::Result<Database> {
        self.keep_trying(async || Database::open(&self.database_url).await).await
    }

    pub async fn open_log(&self) -> anyhow::Result<Log> {
        self.keep_trying(async || Log::open(Database::open(&self.database_url).await?).await).await
    }

    async fn keep_trying<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T, LogError>,
    ) -> anyhow::Result<T> {
        let started = Instant::now();
        loop {
            let has_time = started.elapsed() < self.database_wait.unsigned_abs();
            match attempt().await {
                Err(error) if has_time && error.is_temporary() => {
                    tracing::warn!(%error, "waiting for the database");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                result => {
                    return result.context("cannot use the database that --database-url names");
                }
            }
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct KeyFlags {
    /// The file with the secret that signs tokens: 32 bytes or more, the same for every gateway. Or set
    /// STADION_SIGNING_KEY to the secret itself
    #[arg(long, env = "STADION_SIGNING_KEY_FILE", value_name = "FILE")]
    signing_key_file: Option<PathBuf>,
}

impl KeyFlags {
    fn is_given(&self) -> bool {
        self.signing_key_file.is_some() || std::env::var_os("STADION_SIGNING_KEY").is_some()
    }

    pub fn load(&self) -> anyhow::Result<SigningKey> {
        let secret = match (&self.signing_key_file, std::env::var_os("STADION_SIGNING_KEY")) {
            (Some(file), _) => {
                std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?
            }
            (None, Some(secret)) => secret.into_encoded_bytes(),
            (None, None) => bail!(
                "there is no signing key: make one with `openssl rand -hex 32 > key`, and pass --signing-key-file key"
            ),
        };
        Ok(SigningKey::new(&secret)?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ProcessRole {
    Gateway,
    Projector,
    Reconciler,
}

#[derive(clap::Args)]
pub(crate) struct Serve {
    #[command(flatten)]
    database: DatabaseFlags,
    #[command(flatten)]
    key: KeyFlags,
    /// The roles to run; any number of processes may run each role
    #[arg(
        long,
        env = "STADION_ROLES",
        value_delimiter = ',',
        default_value = "gateway,projector,reconciler"
    )]
    roles: Vec<ProcessRole>,
    /// The gateway's address; :PORT is every address, IPv4 and IPv6
    #[arg(long, env = "STADION_LISTEN", default_value = "127.0.0.1:8470", value_name = "ADDR")]
    listen: ListenAddress,
    /// Also serve /metrics on this address, over plain HTTP and with no token
    #[arg(long, env = "STADION_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<ListenAddress>,
    /// The IP address at which other central processes forward commands to this gateway [default: that of --listen,
    /// or else this machine's address on its route to Postgres]
    #[arg(long, env = "STADION_WRITER_IP", value_name = "IP")]
    writer_ip: Option<IpAddr>,
    /// The port for forwarded commands; 0 is any free port
    #[arg(long, env = "STADION_WRITER_PORT", default_value_t = 0, value_name = "PORT")]
    writer_port: u16,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, env = "STADION_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "STADION_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Let autoscalers and webhooks call a `url` whose address is private or loopback
    #[arg(long, env = "STADION_ALLOW_PRIVATE_WEBHOOKS")]
    allow_private_webhooks: bool,
    /// Let an installation with the same signing key add this one as the cell of this name
    #[arg(long, env = "STADION_JOIN_AS", value_name = "NAME")]
    join_as: Option<Name>,
    #[command(flatten)]
    allocator: AllocatorFlags,
    #[command(flatten)]
    oidc: OidcFlags,
    #[command(flatten)]
    retention: RetentionFlags,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<()> {
        raise_file_limit();
        let has = |role| self.roles.contains(&role);
        let key = (has(ProcessRole::Gateway) || self.key.is_given())
            .then(|| self.key.load())
            .transpose()?;
        let secrets = key.as_ref().map(|key| key.webhook_secrets.clone());
        let key = key.filter(|_| has(ProcessRole::Gateway));
        let tls =
            self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key });
        let (allocator, unallocated) =
            (self.allocator.port(tls.clone())?, self.allocator.allocator_unallocated_status);
        let retention = self.retention.settings();
        let config = Config {
            retention: retention.clone(),
            address: self.listen,
            metrics_address: self.metrics_listen,
            tls,
            allocator,
            unallocated,
            oidc: self.oidc.settings()?,
            join_as: self.join_as,
        };
        // A projector alone does not need the in-memory state, which can be large.
        let (database, log) = if has(ProcessRole::Gateway) || has(ProcessRole::Reconciler) {
            let log = self.database.open_log().await?;
            (log.database().clone(), Some(log))
        } else {
            (self.database.open().await?, None)
        };
        let mut background = tokio::task::JoinSet::<()>::new();
        if has(ProcessRole::Projector) {
            background.spawn(async { stadion_projector::run(database).await });
        }
        if let Some(log) = log.clone() {
            if has(ProcessRole::Gateway) {
                let port =
                    bind_writer_port(&log, self.listen, self.writer_ip, self.writer_port).await?;
                background.spawn(async { port.run().await });
            } else {
                log.forward_commands();
            }
            background.spawn(async move { log.stopped().await });
        }
        if let Some(log) = log.clone().filter(|_| has(ProcessRole::Reconciler)) {
            let outbound = Outbound::new(EgressPolicy {
                private: self.allow_private_webhooks,
                resolve: Vec::new(),
            });
            background
                .spawn(async { stadion_central::run(log, outbound, secrets, retention).await });
        }
        let stop = stop_requested()?;
        let foreground = async {
            let Some((log, key)) = log.zip(key) else {
                stop.await;
                return Ok(());
            };
            let allocator_tls = config.allocator.as_ref().is_some_and(|port| port.tls.is_some());
            let [scheme, allocator_scheme] =
                [config.tls.is_some(), allocator_tls].map(|tls| if tls { "https" } else { "http" });
            let gateway = Gateway::bind(log.clone(), key, config)?;
            if let Some(address) = gateway.metrics_address() {
                say(format_args!("metrics are at http://{address}/metrics"))?;
            }
            if let Some(address) = gateway.allocator_address() {
                say(format_args!("the allocator is at {allocator_scheme}://{address}"))?;
            }
            say(format_args!("listening on {scheme}://{}", gateway.address()))?;
            let stop = async {
                stop.await;
                log.resign().await;
            };
            Ok(gateway.run(stop).await?)
        };
        tokio::select! {
            result = foreground => result,
            Some(_) = background.join_next() => bail!("a central role has crashed: restart `stadion serve`; no acknowledged write is lost"),
        }
    }
}

async fn bind_writer_port(
    log: &Log,
    listen: ListenAddress,
    ip: Option<IpAddr>,
    port: u16,
) -> anyhow::Result<WriterPort> {
    let ip = match (ip, listen) {
        (Some(ip), _) => ip,
        (None, ListenAddress::One(address)) if !address.ip().is_unspecified() => address.ip(),
        (None, _) => log
            .database()
            .local_ip()
            .await
            .context("cannot find this machine's address: pass --writer-ip")?,
    };
    ensure!(
        !ip.is_unspecified(),
        "--writer-ip must be an address that other processes can connect to, not {ip}"
    );
    let address = SocketAddr::new(ip, port);
    let bound = WriterPort::bind(log.clone(), address).await;
    bound
        .with_context(|| format!("cannot listen on {address}: check --writer-ip and --writer-port"))
}

/// Each sidecar has a connection, and containers often start with a limit of 1,024 open files.
fn raise_file_limit() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::warn!(%error, "cannot raise the open file limit, which caps sidecar connections");
    }
}
