//! The Agones SDK server that runs beside each game.
//!
//! ```text
//!  game ── grpc, rest ──> game_server ──> journal (view, outbox) <── uplink ──> gateway
//!  kubelet ── probes ───> health ───────────┘
//! ```
//!
//! The game is answered from the journal alone, so it never waits for the gateway.

mod game_server;
mod grpc;
mod health;
mod journal;
mod rest;
mod uplink;

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use stadion_domain::{id::ServerUid, spec::Health};
use stadion_protocol::client::Endpoint;
use tokio::net::TcpListener;

pub use self::health::HealthMonitor;
use self::{game_server::GameServer, journal::Journal, uplink::Uplink};

/// How long a stopping sidecar tries to deliver its last calls.
const FLUSH_LIMIT: Duration = Duration::from_secs(10);

pub struct Config {
    pub server: ServerUid,
    /// Asked before each connection, since a development gateway can move.
    pub gateway: Box<dyn Fn() -> io::Result<Endpoint> + Send + Sync>,
    /// Holds the pod's token. It is read at each use, since it rotates.
    pub token_file: PathBuf,
    pub journal_file: PathBuf,
    pub health: Health,
    /// These two are on loopback. Zero takes any free port.
    pub grpc_port: u16,
    pub http_port: u16,
    /// On every interface, for the kubelet.
    pub probe_port: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
pub enum SidecarError {
    #[error("cannot listen on {0}: {1}; if the game uses that port, move the game or the SDK's")]
    Listen(SocketAddr, io::Error),
    #[error("serving REST failed: {0}")]
    Rest(#[from] io::Error),
    #[error("serving gRPC failed: {0}")]
    Grpc(#[from] tonic::transport::Error),
}

pub struct Sidecar {
    game: Arc<GameServer>,
    uplink: Uplink,
    grpc: TcpListener,
    http: TcpListener,
    probes: Option<TcpListener>,
}

async fn listen(address: impl Into<SocketAddr>) -> Result<TcpListener, SidecarError> {
    let address = address.into();
    TcpListener::bind(address).await.map_err(|error| SidecarError::Listen(address, error))
}

impl Sidecar {
    pub async fn bind(config: Config) -> Result<Self, SidecarError> {
        let Config { server, gateway, token_file, journal_file, health, .. } = config;
        let journal = Arc::new(Journal::open(journal_file));
        let probes = match config.probe_port {
            // `::` takes IPv4 too, but some nodes have no IPv6.
            Some(port) => match listen((Ipv6Addr::UNSPECIFIED, port)).await {
                Ok(listener) => Some(listener),
                Err(_) => Some(listen((Ipv4Addr::UNSPECIFIED, port)).await?),
            },
            None => None,
        };
        Ok(Self {
            game: Arc::new(GameServer::new(journal.clone(), HealthMonitor::new(health))),
            uplink: Uplink { server, gateway, token_file, journal },
            grpc: listen((Ipv4Addr::LOCALHOST, config.grpc_port)).await?,
            http: listen((Ipv4Addr::LOCALHOST, config.http_port)).await?,
            probes,
        })
    }

    /// The gRPC port and the REST port.
    pub fn ports(&self) -> io::Result<(u16, u16)> {
        Ok((self.grpc.local_addr()?.port(), self.http.local_addr()?.port()))
    }

    pub fn health(&self) -> HealthMonitor {
        self.game.health.clone()
    }

    /// Serves until `stop`, and then until the game's last calls are stored.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), SidecarError> {
        let Self { game, uplink, grpc, http, probes } = self;
        let probes = async {
            match probes {
                Some(listener) => game.health.serve_probes(listener).await,
                None => std::future::pending().await,
            }
        };
        let flush = async {
            stop.await;
            let flushed = uplink.journal.wait_for(|entry| entry.outbox.is_empty().then_some(()));
            if tokio::time::timeout(FLUSH_LIMIT, flushed).await.is_err() {
                tracing::warn!("stopping with calls that the gateway has not stored");
            }
        };
        tokio::select! {
            () = flush => Ok(()),
            result = grpc::serve(grpc, game.clone()) => Ok(result?),
            result = rest::serve(http, game.clone()) => Ok(result?),
            result = probes => Ok(result?),
            never = uplink.run() => never,
            never = game.report_silence() => never,
            never = game.expire_reservations() => never,
        }
    }
}
