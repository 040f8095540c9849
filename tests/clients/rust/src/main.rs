//! A game that makes every call of Agones's own Rust SDK. `tests/system/clients.rs` runs it.

use std::time::Duration;

use agones::{Sdk, alpha::Alpha, beta::Beta};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    let mut sdk = Sdk::new(None, None).await?;
    let pings = sdk.health_check();
    tokio::spawn(async move {
        while pings.send(()).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    });

    let mut watcher = Sdk::new_with_host(Some("http://127.0.0.1".to_owned()), None, None).await?;
    let mut changes = watcher.watch_gameserver().await?;
    let mut sees = async |state: &str| -> Result<_> {
        loop {
            let server = changes.message().await?.ok_or("the watch ended")?;
            if server.status.as_ref().is_some_and(|status| status.state == state) {
                return Ok(server);
            }
        }
    };

    let server = sdk.get_gameserver().await?;
    let (meta, status) = server.object_meta.zip(server.status).ok_or("the server is not whole")?;
    assert_eq!((&*status.ports[0].name, status.ports[0].port), ("default", 7000));
    sdk.set_label("name", meta.name).await?;
    sdk.set_annotation("uid", meta.uid).await?;
    assert!(sdk.set_label("not valid", "x").await.is_err());

    let mut beta = sdk.beta().clone();
    counters(&mut beta).await?;
    lists(&mut beta).await?;
    players(&mut sdk.alpha().clone()).await?;

    sdk.reserve(Duration::from_secs(3600)).await?;
    sees("Reserved").await?;
    sdk.allocate().await?;
    sees("Allocated").await?;
    sdk.ready().await?;
    sees("Ready").await?;
    println!("waiting for a match");

    let labels = sees("Allocated").await?.object_meta.unwrap_or_default().labels;
    assert_eq!(labels["mode"], "ranked");
    assert_eq!(beta.get_counter_count("rooms").await?, 14);
    sdk.shutdown().await?;
    sees("Shutdown").await.map(drop)
}

fn fails_with<T>(result: agones::errors::Result<T>, words: &str) -> bool {
    matches!(result, Err(agones::errors::Error::Rpc(status)) if status.message().contains(words))
}

async fn counters(beta: &mut Beta) -> Result {
    assert_eq!(beta.get_counter_count("rooms").await?, 1);
    beta.set_counter_capacity("rooms", 20).await?;
    beta.set_counter_count("rooms", 10).await?;
    beta.increment_counter("rooms", 5).await?;
    beta.decrement_counter("rooms", 2).await?;
    assert!(fails_with(beta.increment_counter("rooms", 8).await, "out of range"));
    assert_eq!(beta.get_counter_count("rooms").await?, 13);
    assert_eq!(beta.get_counter_capacity("rooms").await?, 20);
    Ok(())
}

async fn lists(beta: &mut Beta) -> Result {
    beta.set_list_capacity("names", 7).await?;
    beta.append_list_value("names", "bo").await?;
    beta.append_list_value("names", "cy").await?;
    beta.delete_list_value("names", "ann").await?;
    assert!(fails_with(beta.append_list_value("names", "bo").await, "already exists"));
    assert_eq!(beta.get_list_capacity("names").await?, 7);
    assert_eq!(beta.get_list_length("names").await?, 2);
    assert!(!beta.list_contains("names", "ann").await?);
    assert_eq!(beta.get_list_values("names").await?, ["bo", "cy"]);
    Ok(())
}

async fn players(alpha: &mut Alpha) -> Result {
    alpha.set_player_capacity(2).await?;
    assert!(alpha.player_connect("p1").await?);
    assert!(alpha.player_connect("p2").await?);
    assert!(fails_with(alpha.player_connect("p3").await, "already at capacity"));
    assert!(alpha.player_disconnect("p1").await?);
    assert!(alpha.is_player_connected("p2").await?);
    assert_eq!(alpha.get_player_capacity().await?, 2);
    assert_eq!(alpha.get_player_count().await?, 1);
    assert_eq!(alpha.get_connected_players().await?, ["p2"]);
    Ok(())
}
