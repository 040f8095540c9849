//! Listening, with or without TLS, and stopping gracefully.

use std::{io, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use actix_web::{
    HttpServer,
    dev::{Server, Service},
    http::Method,
    web::Data,
};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use stadion_domain::id::GatewayId;
use stadion_eventlog::Log;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use utoipa_actix_web::AppExt;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{App, SigningKey, links::Switchboard, routes};

const MAX_EVENT_STREAMS: usize = 1000;
const DRAIN_SECONDS: u64 = 10;
/// Longer than a load balancer's usual idle time, so that it is the one to close a connection.
const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// On each worker thread: how many manifests are parsed at once.
const PARSERS: usize = 2;

#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, io::Error),
    #[error("cannot read {0} as PEM: {1}")]
    Pem(PathBuf, rustls::pki_types::pem::Error),
    #[error("the TLS certificate and key cannot be used: {0}")]
    Tls(#[from] rustls::Error),
}

pub struct Gateway {
    app: Data<App>,
    server: Server,
    address: SocketAddr,
}

impl Gateway {
    pub fn bind(
        log: Log,
        key: SigningKey,
        address: SocketAddr,
        tls: Option<&TlsFiles>,
    ) -> Result<Self, StartError> {
        let app = Data::new(App {
            id: GatewayId::random(&mut rand::rng()),
            log,
            key,
            switchboard: Switchboard::default(),
            event_streams: Arc::new(Semaphore::new(MAX_EVENT_STREAMS)),
            stopping: CancellationToken::new(),
        });
        let (shared, spec) = (app.clone(), crate::openapi());
        let server = HttpServer::new(move || {
            // The validator is an outside service, which the page must not call.
            let config = Config::from("/openapi.json").validator_url("none");
            let docs =
                SwaggerUi::new("/docs/{_:.*}").url("/openapi.json", spec.clone()).config(config);
            actix_web::App::new()
                .into_utoipa_app()
                .configure(routes::configure)
                .into_app()
                .app_data(shared.clone())
                .wrap_fn(|mut request, service| {
                    // Load balancers probe with HEAD. The connection still leaves out the body.
                    if request.method() == Method::HEAD && !request.path().starts_with("/v1/") {
                        request.head_mut().method = Method::GET;
                    }
                    service.call(request)
                })
                .service(actix_web::web::redirect("/", "docs/"))
                .service(actix_web::web::redirect("/docs", "docs/"))
                .service(docs)
                .default_service(actix_web::web::to(routes::unknown))
        })
        .disable_signals()
        .tcp_nodelay(true)
        .keep_alive(KEEP_ALIVE)
        // A caller that has gone must not leave its command in the queue.
        .h1_allow_half_closed(false)
        .worker_max_blocking_threads(PARSERS)
        .shutdown_timeout(DRAIN_SECONDS);
        let server = match tls {
            Some(files) => server.bind_rustls_0_23(address, files.load()?),
            None => server.bind(address),
        };
        let server = server.map_err(|error| StartError::Listen(address, error))?;
        let address = server.addrs().first().copied().unwrap_or(address);
        Ok(Self { app, server: server.run(), address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, and then lets the requests in progress finish.
    pub async fn run(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let Self { app, server, .. } = self;
        app.log.hold_lease(app.id);
        let handle = server.handle();
        let drain = async {
            stop.await;
            app.stopping.cancel();
            handle.stop(true).await;
            std::future::pending().await
        };
        tokio::select! {
            result = server => result,
            never = drain => never,

            never = app.switchboard.run(app.log.clone()) => never,
        }
    }
}

impl TlsFiles {
    fn load(&self) -> Result<rustls::ServerConfig, StartError> {
        let chain = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect)
            .map_err(|error| StartError::Pem(self.certificate.clone(), error))?;
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .map_err(|e| StartError::Pem(self.key.clone(), e))?;
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider);
        Ok(builder
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)?)
    }
}
