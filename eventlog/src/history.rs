//! Reading past events.

use sqlx::{PgPool, Postgres, QueryBuilder};
use stadion_domain::{
    access::Scope,
    event::Record,
    id::{AllocationId, Position},
    name::{Name, Namespace},
};

use crate::{Database, LogError, chain::decode};

/// Which events to read. Every condition that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// With a list of namespaces, events that have none are left out too.
    pub scope: Scope,
    pub hide_tokens: bool,
    pub namespace: Option<Namespace>,
    pub fleet: Option<Name>,
    pub server: Option<Name>,
    pub cluster: Option<Name>,
    pub allocation: Option<AllocationId>,
    /// Any of these; any at all if empty.
    pub types: Vec<&'static str>,
}

pub struct Page {
    pub records: Vec<Record>,
    /// Where the search stopped. The next page starts beyond this.
    pub searched_to: Position,
    pub has_more: bool,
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

    /// Oldest first.
    pub async fn after(
        &self,
        start: Position,
        filter: &Filter,
        limit: usize,
    ) -> Result<Page, LogError> {
        let head = self.head().await?.max(start);
        let records = self.read((start, head), filter, "ASC", limit).await?;
        Ok(page(records, limit, head))
    }

    /// Newest first, from just before `end` back to just after `start`.
    pub async fn before(
        &self,
        (start, end): (Position, Position),
        filter: &Filter,
        limit: usize,
    ) -> Result<Page, LogError> {
        let records =
            self.read((start, Position(end.0.saturating_sub(1))), filter, "DESC", limit).await?;
        Ok(page(records, limit, start))
    }

    async fn read(
        &self,
        (after, through): (Position, Position),
        filter: &Filter,
        order: &'static str,
        limit: usize,
    ) -> Result<Vec<Record>, LogError> {
        if after >= through {
            return Ok(Vec::new());
        }
        let mut query =
            QueryBuilder::<Postgres>::new("SELECT position, payload FROM events WHERE position > ");
        query.push_bind(after.0).push(" AND position <= ").push_bind(through.0);
        for (column, wanted) in [
            ("namespace", filter.namespace.as_deref()),
            ("fleet", filter.fleet.as_deref()),
            ("server", filter.server.as_deref()),
            ("cluster", filter.cluster.as_deref()),
        ] {
            if let Some(wanted) = wanted {
                query.push(format_args!(" AND {column} = ")).push_bind(wanted);
            }
        }
        if let Some(allocation) = filter.allocation {
            query.push(" AND allocation = ").push_bind(allocation.0);
        }
        if let Some(namespaces) = &filter.scope.0 {
            let namespaces: Vec<&str> = namespaces.iter().map(|namespace| &**namespace).collect();
            query.push(" AND namespace = ANY(").push_bind(namespaces).push(")");
        }
        if !filter.types.is_empty() {
            query.push(" AND type = ANY(").push_bind(&filter.types).push(")");
        }
        if filter.hide_tokens {
            query.push(" AND type NOT LIKE 'Token%'");
        }
        query.push(format_args!(" ORDER BY position {order} LIMIT {}", limit + 1));
        // The best plan depends on the range, so it is not kept.
        let rows: Vec<(i64, String)> =
            query.build_query_as().persistent(false).fetch_all(&self.0).await?;
        rows.iter().map(|(position, payload)| decode(*position, payload)).collect()
    }
}

fn page(mut records: Vec<Record>, limit: usize, end: Position) -> Page {
    let has_more = records.len() > limit;
    records.truncate(limit);
    let searched_to = records.last().filter(|_| has_more).map_or(end, |record| record.position);
    Page { records, searched_to, has_more }
}
