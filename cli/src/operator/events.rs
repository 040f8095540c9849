//! Reading the log.

use futures::TryStreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use stadion_domain::id::Position;
use stadion_protocol::{
    client::{Client, ClientError, fetch},
    link::Backoff,
    rest::{EventInfo, MAX_PAGE, Page},
};

use super::{
    gateway::GatewayFlags,
    output::{Format, FormatFlag, plain, printable, say},
};

pub(super) type Query = Vec<(&'static str, String)>;

const DETAIL_WIDTH: usize = 120;

#[derive(clap::Args)]
pub(crate) struct Events {
    /// Only this namespace's [default: all that the token covers]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Only those about this fleet or its servers
    #[arg(long)]
    fleet: Option<String>,
    /// Only those about this game server
    #[arg(long)]
    server: Option<String>,
    /// Only those about this cluster or its servers
    #[arg(long)]
    cluster: Option<String>,
    /// Only these types, such as ServerAllocated,ServerShutDown
    #[arg(long = "type", value_name = "TYPES")]
    types: Option<String>,
    /// Every event beyond this position, not only the latest
    #[arg(long, value_name = "POSITION", conflicts_with = "last")]
    after: Option<u64>,
    /// How many of the latest to show
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000), value_name = "COUNT")]
    last: u16,
    /// Go on printing events as they happen
    #[arg(short, long, visible_alias = "watch", short_alias = 'w')]
    follow: bool,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    gateway: GatewayFlags,
}

impl Events {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, format) = (self.gateway.client()?, self.format.output);
        let filters = [
            ("namespace", self.namespace),
            ("fleet", self.fleet),
            ("server", self.server),
            ("cluster", self.cluster),
            ("type", self.types),
        ];
        let query: Query =
            filters.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let mut seen = head(&client).await?;
        let mut page = match self.after {
            Some(after) => read(&client, &query, &[("after", after.to_string())], MAX_PAGE).await?,
            None => Page { items: latest(&client, &query, self.last.into()).await?, next: None },
        };
        print_headings(format)?;
        loop {
            page.items.iter().try_for_each(|event| print(format, event))?;
            seen = page.items.last().map_or(seen, |event| event.position.max(seen));
            let Some(cursor) = page.next else { break };
            page = read(&client, &query, &[("cursor", cursor)], MAX_PAGE).await?;
        }
        if self.follow {
            follow(&client, query, seen, |event| print(format, event)).await
        } else {
            Ok(())
        }
    }
}

async fn read(
    client: &Client,
    query: &Query,
    more: &[(&str, String)],
    limit: usize,
) -> Result<Page<EventInfo>, ClientError> {
    fetch(
        client
            .request(Method::GET, "/v1/events")
            .query(query)
            .query(more)
            .query(&[("limit", limit)]),
    )
    .await
}

/// Oldest first.
pub(super) async fn latest(
    client: &Client,
    query: &Query,
    count: usize,
) -> Result<Vec<EventInfo>, ClientError> {
    Ok(read(client, query, &[("order", "desc".to_owned())], count)
        .await?
        .items
        .into_iter()
        .rev()
        .collect())
}

/// The position of the last event that the token can see.
pub(super) async fn head(client: &Client) -> Result<Position, ClientError> {
    Ok(latest(client, &Query::new(), 1)
        .await?
        .pop()
        .map(|event| event.position)
        .unwrap_or_default())
}

/// Hands over each event beyond `seen` exactly once, across restarts of the gateway.
pub(super) async fn follow(
    client: &Client,
    query: Query,
    mut seen: Position,
    mut handle: impl FnMut(&EventInfo) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut backoff = Backoff::default();
    loop {
        match client.follow(&[&query[..], &[("after", seen.to_string())]].concat()).await {
            Ok(mut events) => {
                while let Ok(Some(event)) = events.try_next().await {
                    (seen, backoff) = (event.position, Backoff::default());
                    handle(&event)?;
                }
                eprintln!("The stream has ended; opening it again.");
            }
            Err(error) if error.may_pass() => {}
            Err(error) => return Err(error.into()),
        }
        backoff.wait().await;
    }
}

/// The widths are fixed, so that lines that come later stay in their columns.
fn line([position, time, kind, actor, subject, detail]: [&str; 6]) -> String {
    format!("{position:<8}  {time:<24}  {kind:<25}  {actor:<18}  {subject:<24}  {detail}")
        .trim_end()
        .to_owned()
}

pub(super) fn print_headings(format: Format) -> anyhow::Result<()> {
    match format {
        Format::Table => say(line(["POSITION", "TIME", "TYPE", "ACTOR", "SUBJECT", "DETAIL"])),
        _ => Ok(()),
    }
}

pub(super) fn print(format: Format, event: &EventInfo) -> anyhow::Result<()> {
    let subject = json!(event.subject);
    let about = ["server", "autoscaler", "fleet", "cluster"]
        .into_iter()
        .find_map(|kind| Some(format!("{kind}/{}", subject[kind]["name"].as_str()?)));
    let (position, time) = (event.position.to_string(), format!("{:.3}", event.time));
    let (actor, about) = (printable(&event.actor.name), printable(&about.unwrap_or_default()));
    format.print_streamed(
        event,
        &line([&position, &time, &event.kind, &actor, &about, &detail(&event.data)]),
    )
}

/// The event's own short fields. Templates and the like are for `-o yaml`.
fn detail(data: &Value) -> String {
    let fields = data
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && **value != json!({}));
    let shown = fields.map(|(key, value)| (value.is_string(), format!("{key}={}", plain(value))));
    let short = shown.filter(|(is_text, text)| *is_text || text.len() <= DETAIL_WIDTH);
    short.map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}
