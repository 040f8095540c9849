//! The log, as pages or as server-sent events.

use std::time::Duration;

use actix_web::{HttpRequest, HttpResponse, get, http::header, web::Bytes};
use futures::StreamExt;
use serde::Deserialize;
use stadion_domain::{
    access::Action,
    event::Event,
    id::{AllocationId, Position},
    input::Invalid,
    name::{Name, Namespace},
};
use stadion_eventlog::Filter;
use stadion_protocol::rest::{EventInfo, Page, ProblemKind};
use strum::VariantNames;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, sleep, timeout_at},
};
use utoipa::{IntoParams, ToSchema};

use crate::{
    auth::Caller,
    error::{ApiError, Reply},
    input::{Limit, Nothing, Params, parsed},
};

const EVENT_STREAM: &str = "text/event-stream";
const EVENTS_PER_CHUNK: usize = 500;
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// Between two reads for one stream, so that a busy log is read in batches.
const PAUSE: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Asc,
    Desc,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(super) struct EventQuery {
    /// Only events beyond this position.
    #[serde(deserialize_with = "parsed")]
    after: Option<u64>,
    /// The `next` of the page before.
    #[serde(deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<u64>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Limit,
    /// `desc` is newest first. It is not for streams.
    #[param(inline, required = false)]
    order: Direction,
    #[param(value_type = Option<String>)]
    namespace: Option<Namespace>,
    #[param(value_type = Option<String>)]
    fleet: Option<Name>,
    /// A game server's name.
    #[param(value_type = Option<String>)]
    server: Option<Name>,
    #[param(value_type = Option<String>)]
    cluster: Option<Name>,
    #[param(value_type = Option<String>, format = Uuid)]
    allocation: Option<AllocationId>,
    /// One or more event types, with commas between.
    #[serde(rename = "type")]
    types: Option<String>,
}

impl EventQuery {
    fn filter(&self, caller: &Caller) -> Result<Filter, Invalid> {
        let known = |name: &str| {
            let found = Event::VARIANTS.iter().copied().find(|known| *known == name.trim());
            found.ok_or_else(|| {
                Invalid::field("type", format_args!("{name:.64} is not an event type"))
            })
        };
        Ok(Filter {
            scope: caller.scope.clone(),
            hide_tokens: !caller.role.may(Action::Administer),
            namespace: self.namespace.clone(),
            fleet: self.fleet.clone(),
            server: self.server.clone(),
            cluster: self.cluster.clone(),
            allocation: self.allocation,
            types: self
                .types
                .iter()
                .flat_map(|list| list.split(','))
                .map(known)
                .collect::<Result<_, _>>()?,
        })
    }
}

fn position(number: u64) -> Position {
    Position(number.try_into().unwrap_or(i64::MAX))
}

fn last_event_id(request: &HttpRequest) -> Result<Option<u64>, Invalid> {
    let Some(value) = request.headers().get("Last-Event-ID") else { return Ok(None) };
    let number = value.to_str().ok().and_then(|text| text.parse().ok());
    number.map(Some).ok_or_else(|| Invalid::field("Last-Event-ID", "must be a position"))
}

/// Read the log
///
/// Oldest first. With `Accept: text/event-stream` the answer goes on as events happen; each
/// message's `id` is its position, and `Last-Event-ID` resumes.
#[utoipa::path(
    tag = "Events",
    params(EventQuery),
    responses(
        (status = 200, description = "One page, or a stream",
            content((Page<EventInfo> = "application/json"), (String = "text/event-stream"))),
        (status = 410, description = "The position is beyond the end of the log"),
    )
)]
#[get("/v1/events")]
pub(super) async fn list_events(
    caller: Caller,
    Params(_root, query): Params<Nothing, EventQuery>,
    request: HttpRequest,
) -> Reply {
    caller.may(Action::Audit)?;
    query.namespace.iter().try_for_each(|namespace| caller.may_in(Action::Audit, namespace))?;
    let (filter, history, Limit(limit)) =
        (query.filter(&caller)?, caller.app.log.history(), query.limit);
    let (after, cursor) =
        (position(query.after.unwrap_or(0)), last_event_id(&request)?.or(query.cursor));
    let (start, head) = (cursor.map_or(after, position), history.head().await?);
    if start.max(after) > head {
        return Err(ApiError::new(ProblemKind::CursorGone, format_args!("the log ends at {head}")));
    }
    let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let found = match (query.order, accept.is_some_and(|accept| accept.contains(EVENT_STREAM))) {
        (Direction::Asc, true) => return Feed::open(caller, filter, start),
        (Direction::Desc, true) => {
            return Err(Invalid::field("order", "must be asc for a stream").into());
        }
        (Direction::Asc, false) => history.after(start, &filter, limit).await?,
        (Direction::Desc, false) => {
            history.before((after, cursor.map_or(head.next(), position)), &filter, limit).await?
        }
    };
    let items = found.records.into_iter().map(EventInfo::try_from).collect::<Result<_, _>>()?;
    let next = found.has_more.then(|| found.searched_to.to_string());
    caller.show(&mut HttpResponse::Ok(), &Page { items, next })
}

/// A stream reads only as fast as its client does, so a slow one holds nothing but its place.
struct Feed {
    caller: Caller,
    filter: Filter,
    cursor: Position,
    _place: OwnedSemaphorePermit,
}

impl Feed {
    fn open(caller: Caller, filter: Filter, cursor: Position) -> Reply {
        let place = caller.app.event_streams.clone().try_acquire_owned();
        let place = place.map_err(|_| {
            ApiError::new(ProblemKind::Overloaded, "too many event streams are open")
        })?;
        let stopping = caller.app.stopping.clone().cancelled_owned();
        let feed = Self { caller, filter, cursor, _place: place };
        let chunks =
            futures::stream::unfold(feed, async |mut feed| Some((feed.next_chunk().await?, feed)));
        let chunks =
            futures::stream::iter([": open\n\n".to_owned()]).chain(chunks).take_until(stopping);
        Ok(HttpResponse::Ok()
            .content_type(EVENT_STREAM)
            .insert_header((header::CACHE_CONTROL, "no-store"))
            .streaming(chunks.map(|chunk| Ok::<_, ApiError>(Bytes::from(chunk)))))
    }

    /// None ends the stream, and the client resumes from the last id that it saw.
    async fn next_chunk(&mut self) -> Option<String> {
        let (log, deadline) = (&self.caller.app.log, Instant::now() + KEEP_ALIVE);
        let mut chunk = String::new();
        while chunk.is_empty() {
            sleep(PAUSE).await;
            let _ = timeout_at(deadline, log.reach(self.cursor.next())).await;
            self.caller.is_still_valid().then_some(())?;
            let found =
                log.history().after(self.cursor, &self.filter, EVENTS_PER_CHUNK).await.ok()?;
            self.cursor = found.searched_to;
            for record in found.records {
                let event = EventInfo::try_from(record).ok()?;
                chunk += &format!(
                    "id: {}\ndata: {}\n\n",
                    event.position,
                    self.caller.json(&event).ok()?
                );
            }
            if Instant::now() >= deadline {
                chunk += ": still here\n\n";
            }
        }
        Some(chunk)
    }
}
