//! Merging the pages of several cells into one, with a cursor that resumes each cell where it stopped.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use stadion_model::name::Name;
use stadion_protocol::rest::CellCursors;

/// A page ends with the item that takes it past this many bytes, as one cell's does.
const MERGED_PAGE_BYTES: usize = 8 << 20;

/// One cell's page, as it answers another cell.
#[derive(Deserialize)]
pub(super) struct CellPage {
    pub items: Vec<Value>,
    pub next: Option<String>,
    /// The cursor that resumes after each item.
    #[serde(default)]
    pub cursors: Vec<String>,
}

/// Where an item belongs in the merged list. The least comes first.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    nanoseconds: i128,
    name: String,
    /// Set for an item that several cells have. Items with the same key are then one item.
    identity: Option<String>,
}

impl SortKey {
    pub fn by_name(name: &Value, identity: Option<&Value>) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { nanoseconds: 0, name: text(name), identity: identity.map(text) }
    }

    pub fn by_time(time: &Value, is_newest_first: bool) -> Self {
        let time = time.as_str().and_then(|time| time.parse::<Timestamp>().ok());
        let nanoseconds = time.unwrap_or_default().as_nanosecond();
        Self {
            nanoseconds: if is_newest_first { -nanoseconds } else { nanoseconds },
            ..Self::default()
        }
    }
}

struct Entry {
    key: SortKey,
    cursor: String,
    item: Value,
}

pub(super) struct Source {
    cell: Name,
    entries: VecDeque<Entry>,
    next: Option<String>,
    bytes_per_item: usize,
}

impl Source {
    pub fn new(cell: Name, page: CellPage, bytes: usize, key: impl Fn(&Value) -> SortKey) -> Self {
        let bytes_per_item = bytes / page.items.len().max(1);
        let cursors = page.cursors.into_iter().chain(std::iter::repeat(String::new()));
        let entries = page.items.into_iter().zip(cursors);
        let entries =
            entries.map(|(item, cursor)| Entry { key: key(&item), cursor, item }).collect();
        Self { cell, entries, next: page.next, bytes_per_item }
    }

    /// For a list that has no pages, and so may order items of one name in any way.
    pub fn sort(&mut self) {
        self.entries.make_contiguous().sort_by(|a, b| a.key.cmp(&b.key));
    }

    /// The cursor at which a newest-first list would give this page again, whatever has been added since.
    pub fn start_of_newest(&self) -> Option<(Name, String)> {
        let first = self.entries.front()?.cursor.parse::<i64>().ok()?;
        Some((self.cell.clone(), first.saturating_add(1).to_string()))
    }
}

pub(super) struct Merged {
    /// Each item, as each cell that has it shows it.
    pub items: Vec<Vec<(Name, Value)>>,
    pub next: Option<CellCursors>,
}

/// `cursors` is where the sources' pages began.
pub(super) fn merge(mut sources: Vec<Source>, mut cursors: CellCursors, limit: usize) -> Merged {
    let (mut items, mut bytes) = (Vec::new(), 0);
    // A cell's next page may begin with an item that comes before any that is left.
    let is_cut_off = |source: &Source| source.entries.is_empty() && source.next.is_some();
    while items.len() < limit && bytes < MERGED_PAGE_BYTES && !sources.iter().any(is_cut_off) {
        let heads = sources.iter().filter_map(|source| Some(&source.entries.front()?.key));
        let Some(least) = heads.min().cloned() else { break };
        let mut parts = Vec::new();
        for source in &mut sources {
            let is_wanted = parts.is_empty() || least.identity.is_some();
            if let Some(entry) =
                source.entries.pop_front_if(|entry| is_wanted && entry.key == least)
            {
                bytes += source.bytes_per_item;
                cursors.0.insert(source.cell.clone(), entry.cursor);
                parts.push((source.cell.clone(), entry.item));
            }
        }
        items.push(parts);
    }
    let has_more = sources.iter().any(|source| !source.entries.is_empty() || source.next.is_some());
    for source in sources.into_iter().filter(is_cut_off) {
        cursors.0.extend(source.next.map(|next| (source.cell, next)));
    }
    Merged { items, next: has_more.then_some(cursors) }
}
