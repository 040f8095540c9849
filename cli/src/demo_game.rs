//! A small UDP game that uses the SDK as any game built for Agones does.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::Context;
use futures::StreamExt;
use stadion_protocol::sdk::{Empty, sdk_client::SdkClient};
use tokio::{net::UdpSocket, time::sleep};
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint};

use crate::signals::stop_requested;

const PING_INTERVAL: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(after_help = "\
These texts also act:
  EXIT       call Shutdown
  READY      call Ready, to be allocated again
  ALLOCATE   call Allocate
  UNHEALTHY  stop sending health pings
  CRASH      exit with code 1")]
pub(crate) struct DemoGame {
    /// The UDP port to listen on
    #[arg(long, env = "STADION_PORT_DEFAULT", default_value_t = 7654)]
    port: u16,
    /// The address to listen on
    #[arg(long, default_value = "0.0.0.0")]
    address: IpAddr,
    /// The sidecar's gRPC port
    #[arg(long, env = "AGONES_SDK_GRPC_PORT", default_value_t = 9357)]
    sdk_port: u16,
}

impl DemoGame {
    pub async fn run(self) -> anyhow::Result<()> {
        let stop = stop_requested()?;
        let address = SocketAddr::new(self.address, self.port);
        let socket = UdpSocket::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let sidecar = Endpoint::from_shared(format!("http://127.0.0.1:{}", self.sdk_port))?;
        let (sdk, silenced) = (SdkClient::new(sidecar.connect_lazy()), CancellationToken::new());
        tokio::spawn(silenced.clone().run_until_cancelled_owned(stay_healthy(sdk.clone())));
        tracing::info!(%address, "listening; waiting for the sidecar");
        tokio::select! {
            result = play(socket, sdk, silenced) => result,
            () = stop => Ok(()),
        }
    }
}

async fn stay_healthy(mut sdk: SdkClient<Channel>) {
    while sdk.ready(Empty {}).await.is_err() {
        sleep(RETRY).await;
    }
    tracing::info!("ready");
    loop {
        let pings = futures::stream::repeat(()).then(|()| sleep(PING_INTERVAL)).map(|()| Empty {});
        let _ = sdk.health(pings).await;
        sleep(RETRY).await;
    }
}

async fn play(
    socket: UdpSocket,
    mut sdk: SdkClient<Channel>,
    silenced: CancellationToken,
) -> anyhow::Result<()> {
    let mut buffer = [0; 1400];
    loop {
        let (length, player) = socket.recv_from(&mut buffer).await?;
        let text = &buffer[..length];
        let result = match text.trim_ascii() {
            b"EXIT" => sdk.shutdown(Empty {}).await.map(drop),
            b"READY" => sdk.ready(Empty {}).await.map(drop),
            b"ALLOCATE" => sdk.allocate(Empty {}).await.map(drop),
            _ => Ok(()),
        };
        let answer = match result {
            Ok(()) => [b"ACK: ", text].concat(),
            Err(status) => format!("ERROR: {}\n", status.message()).into(),
        };
        let _ = socket.send_to(&answer, player).await;
        match text.trim_ascii() {
            b"UNHEALTHY" => silenced.cancel(),
            b"CRASH" => anyhow::bail!("a player asked for a crash"),
            _ => {}
        }
    }
}
