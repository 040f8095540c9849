//! Reading past events.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{PgPool, Postgres, QueryBuilder, Row, postgres::PgRow};
use stadion_model::{
    access::Scope,
    event::Record,
    id::{AllocationId, Position},
    name::{Name, Namespace, Text},
    restore::Gaps,
};

use crate::{
    Checkpoint, Database, LogError,
    stored_event::{self, COLUMNS},
};

/// A page ends with the event that takes its size past this limit.
pub(crate) const PAGE_BYTES: usize = 4 << 20;

/// A range of this many events is quick to search with any filter.
const SHORT_SEARCH: i64 = 50_000;

/// Which events to read. Every condition that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// If the scope lists namespaces, events without a namespace are left out too.
    pub scope: Scope,
    /// Leaves out both token events and webhook events.
    pub hide_tokens: bool,
    pub actor: Option<Text>,
    pub namespace: Option<Namespace>,
    pub fleet: Option<Name>,
    pub server: Option<Name>,
    pub cluster: Option<Name>,
    pub allocation: Option<AllocationId>,
    /// The event types to include. Empty means all types.
    pub types: Vec<&'static str>,
    /// If set, an event must lie within one of these ranges.
    pub stretches: Option<Vec<ServerEventRange>>,
}

/// A range of positions in one server's events.
#[derive(Clone, Debug)]
pub struct ServerEventRange {
    pub namespace: Namespace,
    pub server: Name,
    pub first: Position,
    pub last: Position,
}

pub struct Page {
    pub records: Vec<Record>,
    /// Where the search stopped. The next page starts beyond this.
    pub searched_to: Position,
    pub has_more: bool,
    /// The size of the records' stored payloads.
    pub bytes: usize,
}

#[derive(Clone)]
pub struct History(PgPool);

impl History {
    pub fn new(database: &Database) -> Self {
        Self(database.pool().clone())
    }

    pub async fn head(&self) -> Result<Position, LogError> {
        Ok(Position(sqlx::query_scalar("SELECT position FROM log_head").fetch_one(&self.0).await?))
    }

    /// The last event that has been archived.
    pub async fn horizon(&self) -> Result<Position, LogError> {
        Checkpoint::position(&self.0).await
    }

    /// The positions that restores have skipped: from the last event that survived each restore to the next
    /// event.
    pub async fn gaps(&self) -> Result<Gaps, LogError> {
        let query = sqlx::query("SELECT * FROM events WHERE type = 'LogRestored'");
        let rows = query.fetch_all(&self.0).await?;
        let records = rows.iter().map(stored_event::record);
        let gap = |record: Record| (record.predecessor(), record.position);
        Ok(Gaps(records.map(|record| record.map(gap)).collect::<Result<_, _>>()?))
    }

    /// The position of the last event before `time`, or the horizon if that is later.
    pub async fn last_before(&self, time: Timestamp) -> Result<Position, LogError> {
        let sql =
            "SELECT greatest(last_position_before($1), (SELECT position FROM log_checkpoint))";
        let query = sqlx::query_scalar(sql).bind(time.to_sqlx());
        Ok(Position(query.fetch_one(&self.0).await?))
    }

    /// Like [`Self::last_before`], but includes the events at exactly `time`.
    pub async fn last_by(&self, time: Timestamp) -> Result<Position, LogError> {
        self.last_before(time.saturating_add(jiff::SignedDuration::from_micros(1)).unwrap_or(time))
            .await
    }

    /// None for a position that is not in the log, unless it is the horizon.
    pub async fn time_of(&self, position: Position) -> Result<Option<Timestamp>, LogError> {
        let sql = "SELECT time FROM events WHERE position = $1 UNION ALL SELECT time FROM log_checkpoint WHERE position = $1";
        let time: Option<jiff_sqlx::Timestamp> =
            sqlx::query_scalar(sql).bind(position.0).fetch_optional(&self.0).await?;
        Ok(time.map(|time| time.to_jiff()))
    }

    /// For each position, the time of the next event that is in the database.
    pub async fn times_after(
        &self,
        positions: &[Position],
    ) -> Result<Vec<Option<Timestamp>>, LogError> {
        let times: Vec<Option<jiff_sqlx::Timestamp>> = sqlx::query_scalar(
            "SELECT (SELECT time FROM events WHERE position > start ORDER BY position LIMIT 1)
             FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (start, place) ORDER BY place",
        )
        .bind(Vec::from_iter(positions.iter().map(|position| position.0)))
        .fetch_all(&self.0)
        .await?;
        Ok(times.into_iter().map(|time| time.map(|time| time.to_jiff())).collect())
    }

    /// What the whole database takes on disk, without its write-ahead log.
    pub async fn database_bytes(&self) -> Result<i64, LogError> {
        let query = sqlx::query_scalar("SELECT pg_database_size(current_database())");
        Ok(query.fetch_one(&self.0).await?)
    }

    /// The events after `start`, oldest first. Fails if any of them have been archived.
    pub async fn after(
        &self,
        start: Position,
        filter: &Filter,
        limit: usize,
    ) -> Result<Page, LogError> {
        let head = self.head().await?.max(start);
        self.between((start, head), filter, limit).await
    }

    /// Like [`Self::after`], up to and including `end`, which must not be beyond the head.
    pub async fn between(
        &self,
        (start, end): (Position, Position),
        filter: &Filter,
        limit: usize,
    ) -> Result<Page, LogError> {
        let rows = self.read((start, end), filter, "ASC", limit).await?;
        // Checked after the read, because events are deleted only once the horizon has passed them.
        match self.horizon().await? {
            horizon if start < horizon => Err(LogError::Archived(horizon)),
            _ => page(rows, limit, end),
        }
    }

    /// Newest first, from just before `end` back to just after `start`.
    pub async fn before(
        &self,
        (start, end): (Position, Position),
        filter: &Filter,
        limit: usize,
    ) -> Result<Page, LogError> {
        let rows =
            self.read((start, Position(end.0.saturating_sub(1))), filter, "DESC", limit).await?;
        page(rows, limit, start)
    }

    /// An event beyond [`PAGE_BYTES`] comes without its payload.
    async fn read(
        &self,
        (after, through): (Position, Position),
        filter: &Filter,
        order: &'static str,
        limit: usize,
    ) -> Result<Vec<PgRow>, LogError> {
        if after >= through {
            return Ok(Vec::new());
        }
        let mut query = QueryBuilder::<Postgres>::new(format!(
            "SELECT {COLUMNS}, CASE WHEN sum(octet_length(payload)) OVER (ORDER BY position {order})
                                         - octet_length(payload) < {PAGE_BYTES} THEN payload END AS payload
             FROM (SELECT DISTINCT ON (position) * FROM ("
        ));
        let tail = format!(" ORDER BY position {order} LIMIT {}", limit + 1);
        let branches = filter.branches();
        if branches.is_empty() {
            return Ok(Vec::new());
        }
        for (index, branch) in branches.into_iter().enumerate() {
            query.push(if index == 0 { "(" } else { " UNION ALL (" });
            query.push(format_args!("SELECT {COLUMNS}, payload FROM events WHERE position > "));
            query.push_bind(after.0);
            query.push(" AND position <= ").push_bind(through.0);
            filter.restrict(&mut query, branch);
            query.push(&tail).push(")");
        }
        query.push(format_args!(") AS branches {tail}) AS found ORDER BY position {order}"));
        // The best plan depends on the range, so the statement is not cached.
        Ok(query.build().persistent(false).fetch_all(&self.0).await?)
    }
}

/// One of a filter's alternatives. An index returns events in order only for a single value, so each
/// alternative has its own subquery, and Postgres merges the results.
#[derive(Clone, Copy)]
enum Branch<'a> {
    All,
    ServerEventRange(&'a ServerEventRange),
    Type(&'a str),
    Namespace(&'a Namespace),
}

impl Filter {
    /// Whether a search with this filter finds the event.
    pub fn matches(&self, Record { position, actor, subject, event, .. }: &Record) -> bool {
        fn has<T: PartialEq>(wanted: &Option<T>, found: Option<&T>) -> bool {
            wanted.as_ref().is_none_or(|wanted| found == Some(wanted))
        }
        let (namespace, kind) = (subject.namespace.as_ref(), event.kind());
        let server = subject.server.as_ref().map(|server| &server.name);
        let covers = |range: &ServerEventRange| {
            (namespace, server) == (Some(&range.namespace), Some(&range.server))
                && (range.first..=range.last).contains(position)
        };
        has(&self.namespace, namespace)
            && has(&self.fleet, subject.fleet.as_ref().map(|fleet| &fleet.name))
            && has(&self.server, server)
            && has(&self.cluster, subject.cluster.as_ref().map(|cluster| &cluster.name))
            && has(&self.allocation, subject.allocation.as_ref())
            && has(&self.actor, Some(&actor.name))
            && (self.types.is_empty() || self.types.contains(&kind))
            && namespace.map_or(self.scope == Scope::ALL, |namespace| self.scope.covers(namespace))
            && !(self.hide_tokens && (kind.starts_with("Token") || kind.starts_with("Webhook")))
            && self.stretches.as_ref().is_none_or(|ranges| ranges.iter().any(covers))
    }

    /// Each condition has an index, but two conditions that rarely coincide need a scan of every match of
    /// one.
    pub fn may_be_slow(&self, (start, end): (Position, Position)) -> bool {
        let conditions = [
            self.actor.is_some(),
            self.fleet.is_some(),
            self.cluster.is_some(),
            self.namespace.is_some() || self.scope.0.is_some(),
            !self.types.is_empty(),
        ];
        self.server.is_none()
            && self.stretches.is_none()
            && end.0.saturating_sub(start.0) > SHORT_SEARCH
            && conditions.into_iter().filter(|is_set| *is_set).count() > 1
    }

    fn branches(&self) -> Vec<Branch<'_>> {
        match (&self.stretches, &self.scope.0) {
            (Some(stretches), _) => stretches.iter().map(Branch::ServerEventRange).collect(),
            _ if self.server.is_some() => vec![Branch::All],
            _ if !self.types.is_empty() => {
                self.types.iter().map(|kind| Branch::Type(kind)).collect()
            }
            (_, Some(namespaces)) if self.namespace.is_none() && self.fleet.is_none() => {
                namespaces.iter().map(Branch::Namespace).collect()
            }
            _ => vec![Branch::All],
        }
    }

    fn restrict(&self, query: &mut QueryBuilder<Postgres>, branch: Branch) {
        let mut equal = |column: &str, wanted: Option<&str>| {
            if let Some(wanted) = wanted {
                query.push(format_args!(" AND {column} = ")).push_bind(wanted);
            }
        };
        equal("actor", self.actor.as_deref());
        equal("namespace", self.namespace.as_deref());
        equal("fleet", self.fleet.as_deref());
        equal("server", self.server.as_deref());
        equal("cluster", self.cluster.as_deref());
        match branch {
            Branch::All => {}
            Branch::Type(kind) => equal("type", Some(kind)),
            Branch::Namespace(namespace) => equal("namespace", Some(namespace)),
            Branch::ServerEventRange(ServerEventRange { namespace, server, first, last }) => {
                equal("namespace", Some(namespace));
                equal("server", Some(server));
                query
                    .push(" AND position BETWEEN ")
                    .push_bind(first.0)
                    .push(" AND ")
                    .push_bind(last.0);
            }
        }
        if let Some(allocation) = self.allocation {
            query.push(" AND allocation = ").push_bind(allocation.0);
        }
        if let Some(namespaces) =
            self.scope.0.as_ref().filter(|_| !matches!(branch, Branch::Namespace(_)))
        {
            let namespaces: Vec<&str> = namespaces.iter().map(|namespace| &**namespace).collect();
            query.push(" AND namespace = ANY(").push_bind(namespaces).push(")");
        }
        if !self.types.is_empty() && !matches!(branch, Branch::Type(_)) {
            query.push(" AND type = ANY(").push_bind(&self.types).push(")");
        }
        if self.hide_tokens {
            query.push(" AND type NOT LIKE 'Token%' AND type NOT LIKE 'Webhook%'");
        }
    }
}

fn page(rows: Vec<PgRow>, limit: usize, end: Position) -> Result<Page, LogError> {
    let (mut records, mut bytes) = (Vec::new(), 0);
    for row in rows.iter().take(limit) {
        let Some(payload) = row.try_get::<Option<&str>, _>("payload")? else { break };
        bytes += payload.len();
        records.push(stored_event::record(row)?);
    }
    let has_more = rows.len() > records.len();
    let searched_to = records.last().filter(|_| has_more).map_or(end, |record| record.position);
    Ok(Page { records, searched_to, has_more, bytes })
}
