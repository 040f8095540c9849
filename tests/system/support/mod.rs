//! What the whole-system tests and the benchmark share.

pub mod api;
pub mod autopilot;
#[allow(dead_code, reason = "the benchmarks use the rest")]
pub mod bulk_cluster;
pub mod cell;
pub mod cluster;
pub mod database;
pub mod https;
pub mod installation;
pub mod main_job;
pub mod manifests;
pub mod one_server;
pub mod process;
pub mod proxy;
pub mod release;
pub mod sdk;
pub mod simulated;
pub mod simulated_games;

use std::{
    io::Write,
    net::{Ipv4Addr, TcpListener, UdpSocket},
    sync::atomic::{AtomicU16, Ordering},
    time::Duration,
};

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

/// Only a failing test waits this long.
pub const WAIT_LIMIT: Duration = Duration::from_secs(150);

/// Looks until `look` finds something.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_ok(what, async || look().await.ok_or_else(String::new)).await
}

/// Tries until `attempt` succeeds. A failing test shows the last error.
pub async fn eventually_ok<T>(
    what: &str,
    mut attempt: impl AsyncFnMut() -> Result<T, String>,
) -> T {
    let (deadline, mut pause) = (Instant::now() + WAIT_LIMIT, Duration::from_millis(10));
    loop {
        match attempt().await {
            Ok(found) => return found,
            Err(error) => {
                assert!(Instant::now() < deadline, "waited in vain until {what}\n{error}")
            }
        }
        sleep(pause).await;
        pause = (pause * 3 / 2).min(Duration::from_millis(250));
    }
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}

/// Waits until the demo game's own view of its server contains `words`.
pub async fn game_sees(allocation: &Value, words: &str) {
    until(&format!("the game sees {words}"), async || {
        play(allocation, "GAMESERVER").await.contains(words)
    })
    .await;
}

/// Says that a test cannot run on this machine.
pub fn skip(what: &str, reason: &str) {
    let ci = std::env::var("CI");
    assert_ne!(ci.as_deref(), Ok("true"), "with CI=true nothing may be skipped: {reason}");
    // Not `eprintln!`, which the harness would hide.
    let notice = format!("\n*** SKIPPED {what}: {}\n", reason.trim_end());
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

/// A number from the environment, for a longer or another run.
pub fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().ok().unwrap_or_else(|| panic!("{name} is no number"));
    std::env::var(name).map_or(default, parse)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// The first of `count` ports that no other test gets. They lie below those that the kernel hands out.
pub fn free_ports(count: u16) -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let base = 20_000 + (std::process::id() % 4) as u16 * 3000;
    let is_free = |port| {
        TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).is_ok()
            && UdpSocket::bind((Ipv4Addr::UNSPECIFIED, port)).is_ok()
    };
    let firsts = std::iter::repeat_with(|| base + NEXT.fetch_add(count, Ordering::Relaxed));
    firsts.take(100).find(|first| (*first..first + count).all(is_free)).expect("no port is free")
}

/// Sends a player's packet to an allocation or a server's status, and does not wait for an answer.
pub async fn tell(server: &Value, message: &str) -> tokio::net::UdpSocket {
    let socket = tokio::net::UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await.unwrap();
    let address = format!("{}:{}", text(&server["address"]), server["ports"][0]["port"]);
    socket.send_to(message.as_bytes(), address).await.unwrap();
    socket
}

/// The same, again and again until there is an answer.
pub async fn play(server: &Value, message: &str) -> String {
    eventually(&format!("{server} answers {message}"), async || {
        let (socket, mut answer) = (tell(server, message).await, [0; 1500]);
        let length = timeout(Duration::from_secs(2), socket.recv(&mut answer)).await.ok()?.ok()?;
        Some(String::from_utf8_lossy(&answer[..length]).into_owned())
    })
    .await
}
