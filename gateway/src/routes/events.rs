//! The log, as pages, as server-sent events or as a file.

use std::collections::BTreeSet;

use actix_web::{HttpRequest, HttpResponse, get, http::header};
use jiff::Timestamp;
use serde::Deserialize;
use stadion_eventlog::{Filter, History, LogError};
use stadion_model::{
    access::Action,
    event::Event,
    id::{AllocationId, Position},
    input::{Invalid, checked},
    name::{Name, Namespace, Text},
};
use stadion_protocol::{
    export::Export,
    rest::{EventInfo, Page, ProblemKind},
};
use utoipa::{IntoParams, ToSchema};

use crate::{
    auth::Caller,
    error::{ApiError, Reply},
    explain::{allocations_of, stretches},
    feed::{EVENT_STREAM, Feed},
    input::{Limit, Nothing, Params, parsed, time},
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Asc,
    Desc,
}

/// One of a stream's server-sent events.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it is only for the description")]
struct StreamMessage {
    /// The event's position or, with several cells, a position for each: `eu:120,us:98`.
    id: String,
    /// An `Event`, as JSON.
    data: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct EventQuery {
    /// Only events after this position. With several cells it is a position of the cell that answers, and other cells'
    /// events follow from the time of that event. To give a position for each cell, use `cursor`.
    #[serde(deserialize_with = "parsed")]
    after: Option<u64>,
    /// The `next` of the page before, the `id` of a stream's message, or the `cursor` of `/v1/status`.
    #[serde(deserialize_with = "parsed")]
    #[param(value_type = Option<String>)]
    cursor: Option<u64>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Limit,
    /// `desc` is newest first, and is not allowed for a stream or an export.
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
    /// From this time on: `2h`, `2026-12-22` or RFC 3339. Without a zone it is UTC.
    #[serde(deserialize_with = "time")]
    #[param(value_type = Option<String>)]
    since: Option<Timestamp>,
    /// Only events before this time. Not allowed for a stream.
    #[serde(deserialize_with = "time")]
    #[param(value_type = Option<String>)]
    until: Option<Timestamp>,
    /// An actor's name.
    #[param(value_type = Option<String>)]
    actor: Option<Text>,
    /// The events of a match's servers while they were allocated to it. Not allowed for a stream.
    #[param(value_type = Option<String>)]
    match_id: Option<Text>,
    /// Export every matching event as one file, oldest first. `limit` is ignored.
    #[param(inline)]
    format: Option<Export>,
    /// One or more event types, with commas between.
    #[serde(rename = "type")]
    types: Option<String>,
}

impl EventQuery {
    fn check(&self, is_stream: bool) -> Result<(), Invalid> {
        checked(|at| {
            let is_oldest_first = is_stream || self.format.is_some();
            at.key("order").require(
                self.order == Direction::Asc || !is_oldest_first,
                "must be asc for a stream or an export",
            );
            for (field, is_given) in [
                ("until", self.until.is_some()),
                ("matchId", self.match_id.is_some()),
                ("format", self.format.is_some()),
            ] {
                at.key(field).require(!(is_stream && is_given), "is not for a stream");
            }
            let is_in_order =
                self.since.zip(self.until).is_none_or(|(since, until)| since <= until);
            at.key("until").require(is_in_order, "must not be before since");
            Some(())
        })
    }

    /// The range to read: the start is exclusive and the end is inclusive. An archived position is an error,
    /// but a time that is too early means the oldest retained event.
    async fn bounds(
        &self,
        history: &History,
        cursor: Option<Position>,
    ) -> Result<(Position, Position), ApiError> {
        let (horizon, head, after) =
            (history.horizon().await?, history.head().await?, self.after.map(position));
        if cursor.max(after) > Some(head) {
            return Err(ApiError::new(
                ProblemKind::CursorGone,
                format_args!("the log ends at {head}"),
            ));
        } else if cursor.or(after).is_some_and(|start| start < horizon) {
            return Err(LogError::Archived(horizon).into());
        }
        if let Some(start) = cursor.or(after)
            && let Some((kept, _)) = history.gaps().await?.around(start)
        {
            return Err(ApiError::new(
                ProblemKind::CursorGone,
                format_args!(
                    "a restore lost the events that followed {kept}; resume from that position"
                ),
            ));
        }
        let mut bounds = [horizon, head];
        for (bound, time) in bounds.iter_mut().zip([self.since, self.until]) {
            if let Some(time) = time {
                *bound = history.last_before(time).await?.min(head);
            }
        }
        Ok((bounds[0].max(after.unwrap_or_default()), bounds[1]))
    }

    fn filter(&self, caller: &Caller) -> Result<Filter, Invalid> {
        let parse_type = |name: &str| {
            Event::kind_named(name.trim()).ok_or_else(|| {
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
            actor: self.actor.clone(),
            types: Vec::from_iter(
                self.types
                    .iter()
                    .flat_map(|list| list.split(','))
                    .map(parse_type)
                    .collect::<Result<BTreeSet<_>, _>>()?,
            ),
            stretches: None,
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
/// message's `id` is its position, and `Last-Event-ID` resumes. With several cells, a message of the type
/// `missingCells` says which of them the stream lacks for now.
#[utoipa::path(
    tag = "Events",
    params(
        EventQuery,
        ("Last-Event-ID" = Option<String>, Header, nullable = false,
            description = "A stream resumes after this event"),
    ),
    responses(
        (status = 200, description = "One page, a stream or an export",
            content((Page<EventInfo> = "application/json"), (StreamMessage = "text/event-stream"), (String = "application/x-ndjson"), (String = "text/csv"))),
        (status = 410, description = "The position has been archived, was lost in a restore, or is beyond the end of the log"),
    )
)]
#[get("/v1/events")]
pub(super) async fn list_events(
    caller: Caller,
    Params(_root, query): Params<Nothing, EventQuery>,
    request: HttpRequest,
) -> Reply {
    caller.may(Action::Audit)?;
    if let Some(namespace) = &query.namespace {
        caller.may_in(Action::Audit, namespace)?;
    }
    let (history, Limit(limit)) = (caller.app.log.history(), query.limit);
    let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_stream = accept.is_some_and(|accept| accept.contains(EVENT_STREAM));
    query.check(is_stream)?;
    let mut filter = query.filter(&caller)?;
    // A stream filters by allocation id alone, since the read models may not have the allocation yet.
    if query.match_id.is_some() || (query.allocation.is_some() && !is_stream) {
        let allocations =
            allocations_of(&caller, (query.match_id.as_ref(), query.allocation)).await?;
        filter.stretches = Some(stretches(&history, &allocations).await?);
    }
    let cursor = last_event_id(&request)?.or(query.cursor).map(position);
    let (first, last) = query.bounds(&history, cursor).await?;
    let start = cursor.unwrap_or(first);
    let found = match (query.format, query.order) {
        _ if is_stream => {
            return Feed::new(caller, filter, start).stream();
        }
        (Some(format), _) => {
            return Feed::new(caller, filter, start).export(format, last);
        }
        (None, Direction::Asc) => {
            let range = (start, last.max(start));
            let _permit = caller.search_permit(&filter, range).await?;
            history.between(range, &filter, limit).await?
        }
        (None, Direction::Desc) => {
            let range = (first, cursor.unwrap_or(last.next()));
            let _permit = caller.search_permit(&filter, range).await?;
            history.before(range, &filter, limit).await?
        }
    };
    let items = found.records.into_iter().map(EventInfo::try_from).collect::<Result<_, _>>()?;
    let next = found.has_more.then(|| found.searched_to.to_string());
    caller.show(&mut HttpResponse::Ok(), &Page::new(items, next))
}
