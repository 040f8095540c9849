//! Queries on the read models. Each query sees every write that was acknowledged before it began.

use std::time::Duration;

use sqlx::{PgExecutor, Postgres, QueryBuilder, Transaction};
use stadion_engine::{
    listing::{Listing, Selection},
    state::Objects,
};
use stadion_eventlog::{Database, History};
use stadion_model::{
    access::Scope,
    allocation::Allocation,
    id::{AllocationId, Position},
    name::{Namespace, Text},
    selector::Operator,
};
use tokio::time::{Instant, sleep};

use crate::{ReadError, allocation_rows::AllocationDecoder};

/// A page ends with the allocation that takes its size past this limit.
const PAGE_BYTES: usize = 8 << 20;

const FRESHNESS_LIMIT: Duration = Duration::from_secs(5);

const FRESHNESS_POLL: Duration = Duration::from_millis(5);

/// Narrows a list of allocations to one, or to those of one match.
pub enum AllocationKey<'a> {
    Id(AllocationId),
    Match(&'a Text),
}

/// One consistent view of the read models.
pub struct Reader {
    pub(crate) transaction: Transaction<'static, Postgres>,
    pub(crate) generation: i32,
}

/// The live read models' generation and position. Read models in another release's format report position 0
/// until they have been rebuilt.
pub(crate) async fn checkpoint(connection: impl PgExecutor<'_>) -> Result<(i32, i64), sqlx::Error> {
    let live = "SELECT generation, CASE WHEN format = $1 THEN position ELSE 0 END
                FROM projections WHERE live";
    sqlx::query_as(live).bind(Objects::FORMAT).fetch_one(connection).await
}

/// The last event that the read models have, without waiting for more.
pub async fn projected(database: &Database) -> Result<Position, ReadError> {
    Ok(Position(checkpoint(database.pool()).await?.1))
}

impl Reader {
    /// Waits briefly for the projector to reach `head`.
    pub async fn open(database: &Database, head: Position) -> Result<Self, ReadError> {
        let (deadline, mut pause) = (Instant::now() + FRESHNESS_LIMIT, FRESHNESS_POLL);
        loop {
            let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
            let mut transaction = database.pool().begin_with(begin).await?;
            let (generation, position) = checkpoint(&mut *transaction).await?;
            if position >= head.0 {
                return Ok(Self { transaction, generation });
            }
            transaction.rollback().await?;
            if Instant::now() >= deadline {
                let gaps = History::new(database).gaps().await?;
                return Err(ReadError::Behind(gaps.count(Position(position), head)));
            }
            sleep(pause).await;
            pause = (pause * 2).min(FRESHNESS_POLL * 20);
        }
    }

    /// Newest first. Of `selection`, the fleet and the labels count.
    pub async fn allocations(
        &mut self,
        namespace: &Namespace,
        key: Option<AllocationKey<'_>>,
        selection: &Selection,
    ) -> Result<Listing<Allocation>, ReadError> {
        let mut query = QueryBuilder::<Postgres>::new(format!(
            "SELECT position, ended_at, CASE WHEN sum(octet_length(body)) OVER (ORDER BY position DESC)
                                                  - octet_length(body) < {PAGE_BYTES} THEN body END
             FROM (SELECT position, ended_at, body FROM allocations WHERE generation = "
        ));
        query.push_bind(self.generation).push(" AND namespace = ").push_bind(&**namespace);
        match key {
            Some(AllocationKey::Id(id)) => query.push(" AND id = ").push_bind(id.0),
            Some(AllocationKey::Match(id)) => query.push(" AND match_id = ").push_bind(&**id),
            None => &mut query,
        };
        restrict(&mut query, selection);
        let rows = selection.limit.saturating_add(1);
        query.push(format_args!(
            " ORDER BY position DESC LIMIT {rows}) AS found ORDER BY position DESC"
        ));
        let rows: Vec<(i64, Option<jiff_sqlx::Timestamp>, Option<String>)> =
            query.build_query_as().persistent(false).fetch_all(&mut *self.transaction).await?;
        let (mut items, mut bytes, mut decoder) = (Vec::new(), 0, AllocationDecoder::default());
        for (position, ended_at, body) in rows.iter().take(selection.limit) {
            // A short row can stand for a large allocation.
            let Some(body) = body.as_ref().filter(|_| bytes < PAGE_BYTES) else { break };
            let allocation = decoder.decode(&mut self.transaction, body, *ended_at).await?;
            bytes += allocation.text_bytes();
            items.push((position.to_string(), allocation));
        }
        Ok(Listing { has_more: rows.len() > items.len(), items })
    }

    /// The latest allocations of a match, or the allocation with `id`, whose servers are within `scope`. Each
    /// comes with the position at which it began.
    pub async fn allocations_of(
        &mut self,
        (match_id, id): (Option<&Text>, Option<AllocationId>),
        scope: &Scope,
        limit: i64,
    ) -> Result<Vec<(Position, Allocation)>, ReadError> {
        let rows: Vec<(i64, String, Option<jiff_sqlx::Timestamp>)> = sqlx::query_as(
            "WITH found AS MATERIALIZED (SELECT * FROM allocations WHERE match_id = $2 OR id = $3)
             SELECT position, body, ended_at FROM found
             WHERE generation = $1 AND ($2 IS NULL OR match_id = $2) AND ($3 IS NULL OR id = $3)
               AND ($4::text[] IS NULL OR coalesce(body::jsonb ->> 'gameServerNamespace', namespace) = ANY($4))
             ORDER BY position DESC LIMIT $5",
        )
        .bind(self.generation)
        .bind(match_id.map(|text| &**text))
        .bind(id.map(|id| id.0))
        .bind(scope.0.as_ref().map(|listed| Vec::from_iter(listed.iter().map(|name| &**name))))
        .bind(limit)
        .persistent(false)
        .fetch_all(&mut *self.transaction)
        .await?;
        let (mut found, mut decoder) = (Vec::new(), AllocationDecoder::default());
        for (position, body, end) in rows.into_iter().rev() {
            found.push((
                Position(position),
                decoder.decode(&mut self.transaction, &body, end).await?,
            ));
        }
        Ok(found)
    }
}

fn restrict(query: &mut QueryBuilder<Postgres>, selection: &Selection) {
    if let Some(fleet) = &selection.fleet {
        query.push(" AND fleet = ").push_bind(&**fleet);
    }
    if let Some(cursor) = &selection.cursor {
        query.push(" AND position < ").push_bind(cursor.parse::<i64>().unwrap_or(0));
    }
    for term in &selection.labels.0 {
        let negated = matches!(term.operator, Some(Operator::NotIn | Operator::DoesNotExist));
        query.push(" AND (labels ->> ").push_bind(&*term.key);
        if term.values.is_empty() {
            query.push(" IS NOT NULL)");
        } else {
            let values: Vec<&str> = term.values.iter().map(|value| &**value).collect();
            query.push(" = ANY(").push_bind(values).push("))");
        }
        query.push(if negated { " IS NOT TRUE" } else { " IS TRUE" });
    }
}
