//! A TCP proxy on loopback that can fail as a network does.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::{JoinHandle, JoinSet},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weather {
    Clear,
    /// Connections are closed.
    Cut,
    /// Connections stay open, and what they carry is held back.
    Silent,
    /// A request with these bytes in it arrives, and its connection is closed when the answer comes.
    LoseAnswerTo(&'static [u8]),
}

pub struct Proxy {
    /// The target's URL, with the proxy's port.
    pub url: String,
    weather: watch::Sender<Weather>,
    lost: Arc<AtomicUsize>,
    task: JoinHandle<()>,
}

impl Proxy {
    pub async fn to(url: &str) -> Self {
        let (mut url, listener) =
            (reqwest::Url::parse(url).unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (target, weather, lost) =
            (url.port().unwrap(), watch::Sender::new(Weather::Clear), Arc::default());
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (forecast, counter) = (weather.subscribe(), Arc::clone(&lost));
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, target, forecast.clone(), Arc::clone(&counter)));
            }
        });
        Self { url: url.as_str().trim_end_matches('/').to_owned(), weather, lost, task }
    }

    pub fn set(&self, weather: Weather) {
        self.weather.send_replace(weather);
    }

    pub fn answers_lost(&self) -> usize {
        self.lost.load(Ordering::SeqCst)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(
    mut client: TcpStream,
    port: u16,
    mut weather: watch::Receiver<Weather>,
    lost: Arc<AtomicUsize>,
) -> Option<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await.ok()?;
    [&client, &server].iter().try_for_each(|stream| stream.set_nodelay(true)).ok()?;
    let (mut up, mut down, mut doomed) = (vec![0; 1 << 16], vec![0; 1 << 16], false);
    loop {
        let now = *weather.wait_for(|now| *now != Weather::Silent).await.ok()?;
        if now == Weather::Cut {
            return None;
        }
        tokio::select! {
            biased;
            changed = weather.changed() => changed.ok()?,
            length = client.read(&mut up) => {
                let request = &up[..length.ok().filter(|length| *length > 0)?];
                doomed |= matches!(now, Weather::LoseAnswerTo(mark) if request.windows(mark.len()).any(|part| part == mark));
                server.write_all(request).await.ok()?;
            }
            length = server.read(&mut down) => {
                if doomed {
                    lost.fetch_add(1, Ordering::SeqCst);
                    return None;
                }
                client.write_all(&down[..length.ok().filter(|length| *length > 0)?]).await.ok()?;
            }
        }
    }
}
