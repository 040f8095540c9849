//! Reading past events.

use sqlx::{PgPool, Postgres, QueryBuilder};
use stadion_domain::{
    access::Scope,
    event::Record,
    id::{AllocationId, Position},
    name::{Name, Namespace},
};

use crate::{Database, LogError, chain::decode};

/// A page ends with the event that takes it past this.
const PAGE_BYTES: usize = 4 << 20;

/// An event beyond [`PAGE_BYTES`] comes without its payload.
type Row = (i64, Option<String>);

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
        page(self.read((start, head), filter, "ASC", limit).await?, limit, head)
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

    async fn read(
        &self,
        (after, through): (Position, Position),
        filter: &Filter,
        order: &'static str,
        limit: usize,
    ) -> Result<Vec<Row>, LogError> {
        if after >= through {
            return Ok(Vec::new());
        }
        let mut query = QueryBuilder::<Postgres>::new(format!(
            "SELECT position, CASE WHEN sum(octet_length(payload)) OVER (ORDER BY position {order})
                                        - octet_length(payload) < {PAGE_BYTES} THEN payload END
             FROM (SELECT position, payload FROM events WHERE position > "
        ));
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
        query.push(format_args!(
            " ORDER BY position {order} LIMIT {}) AS found ORDER BY position {order}",
            limit + 1
        ));
        // The best plan depends on the range, so it is not kept.
        Ok(query.build_query_as().persistent(false).fetch_all(&self.0).await?)
    }
}

fn page(rows: Vec<Row>, limit: usize, end: Position) -> Result<Page, LogError> {
    let whole = rows
        .iter()
        .take(limit)
        .map_while(|(position, payload)| Some(decode(*position, payload.as_ref()?)));
    let records = whole.collect::<Result<Vec<_>, _>>()?;
    let has_more = rows.len() > records.len();
    let searched_to = records.last().filter(|_| has_more).map_or(end, |record| record.position);
    Ok(Page { records, searched_to, has_more })
}
