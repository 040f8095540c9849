//! Waiting until `dev` is worth using, and saying how to use it.

use std::{path::Path, time::Duration};

use serde_json::{Value, json};
use stadion_domain::{
    allocation::AllocationRequest,
    id::Position,
    link::Link,
    metadata::FLEET_LABEL,
    name::{Name, Namespace},
    state::{SEARCH_BUDGET, State},
};
use stadion_eventlog::Log;

use super::{folder::Connection, provision::DEMO_FLEET};
use crate::operator::say;

/// A demo fleet that cannot start must not keep the user from finding out why.
const SETTLE_LIMIT: Duration = Duration::from_secs(15);

/// Waits for the agent, for word of each game of the last run, and for the demo fleet.
pub(super) async fn settle(mut log: Log, cluster: &Name, start: Position, with_demo: bool) {
    let is_settled = |state: &State| {
        let is_new = |link: Link| link.generation() > Some(start);
        let cluster = state.cluster_named(cluster).filter(|cluster| is_new(cluster.agent))?;
        let mut servers = state.servers_on(cluster.uid);
        servers.all(|server| !state.is_offered(server) || is_new(server.sidecar)).then_some(())?;
        let demo = state
            .fleet_named(&Namespace::default(), &DEMO_FLEET.parse().ok()?)
            .filter(|_| with_demo);
        demo.is_none_or(|fleet| {
            fleet.balance().lacking().count() == 0 && fleet.tally().starting == 0
        })
        .then_some(())
    };
    let settled = async {
        while log.read(is_settled).is_none() {
            log.changed().await;
        }
    };
    let _ = tokio::time::timeout(SETTLE_LIMIT, settled).await;
}

pub(super) fn print(
    state: &State,
    Connection { url, token, allocator, .. }: &Connection,
    folder: &Path,
) -> anyhow::Result<()> {
    say(format_args!(
        "Stadion is running at {url} (API browser: {url}/docs). Its data is in {}",
        folder.display()
    ))?;
    if let Some(address) = allocator {
        say(format_args!(
            "Agones's allocator protocol is at {address}, without TLS; it takes the token."
        ))?;
    }
    let request = json!({"selectors": [{"matchLabels": {FLEET_LABEL: DEMO_FLEET}}]});
    if let Some((address, port)) = first_choice(state, request.clone()) {
        say(format_args!(
            "\nAllocate a server:\n  curl {url}/v1/namespaces/default/allocations --data '{request}' \
             -H 'Content-Type: application/json' -H 'Authorization: Bearer {token}'\n\
             \nPlay on it (send EXIT to end the match):\n  echo hello | nc -u -w1 {address} {port}"
        ))?;
    }
    let program = std::env::args().next().unwrap_or_default();
    say(format_args!(
        "\nLook around with `{program} get gameservers` and `{program} events`. Ctrl-C stops everything."
    ))
}

/// Where the first such allocation will send its players.
fn first_choice(state: &State, request: Value) -> Option<(String, u16)> {
    let namespace = Namespace::default();
    let request = AllocationRequest::parse(request, &namespace).ok()?;
    let server = state.search(&namespace, &request, &mut { SEARCH_BUDGET }).ok()??;
    Some((server.site.as_ref()?.address.to_string(), server.ports.first()?.port))
}
