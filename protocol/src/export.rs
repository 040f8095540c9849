//! Events as files: JSON Lines, and CSV for spreadsheets.

use std::io;

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

const COLUMNS: [(&str, &str); 14] = [
    ("position", "/position"),
    ("time", "/time"),
    ("type", "/type"),
    ("actor", "/actor/name"),
    ("role", "/actor/role"),
    ("namespace", "/subject/namespace"),
    ("fleet", "/subject/fleet/name"),
    ("server", "/subject/server/name"),
    ("cluster", "/subject/cluster/name"),
    ("allocation", "/subject/allocation"),
    ("matchId", "/data/matchId"),
    ("traceId", "/cause/traceId"),
    ("data", "/data"),
    ("cell", "/cell"),
];

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Export {
    Jsonl,
    Csv,
}

/// An export's format and columns.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub format: Export,
    /// Whether the events come from several cells, so that each row names its own.
    pub has_cells: bool,
}

impl Export {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jsonl => "application/x-ndjson",
            Self::Csv => "text/csv; charset=utf-8",
        }
    }
}

impl Layout {
    fn columns(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        COLUMNS.into_iter().filter(move |(heading, _)| self.has_cells || *heading != "cell")
    }

    /// Excel reads a file as UTF-8 only if it starts with a byte order mark.
    pub fn opening(self) -> String {
        let headings = Vec::from_iter(self.columns().map(|(heading, _)| heading));
        match self.format {
            Export::Jsonl => String::new(),
            Export::Csv => format!("\u{feff}{}\r\n", headings.join(",")),
        }
    }

    pub fn lines(self, events: &[Value]) -> io::Result<Vec<u8>> {
        if self.format == Export::Jsonl {
            return Ok(events.iter().flat_map(|event| format!("{event}\n").into_bytes()).collect());
        }
        // With every cell quoted, none is split where the separator is a semicolon.
        let mut format = csv::WriterBuilder::new();
        let mut writer = format
            .terminator(csv::Terminator::CRLF)
            .quote_style(csv::QuoteStyle::Always)
            .from_writer(Vec::new());
        for event in events {
            writer.write_record(
                self.columns().map(|(heading, pointer)| cell(heading, event.pointer(pointer))),
            )?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// Puts an apostrophe before text that a spreadsheet would run, or convert to a number, date or boolean.
fn cell(heading: &str, value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) if heading == "time" || is_safe_text(text) => text.clone(),
        Some(Value::String(text)) => format!("'{text}"),
        // A spreadsheet keeps 15 digits, and positions have 16 after a restore.
        Some(Value::Number(n)) if n.as_u64() >= Some(10_u64.pow(15)) => format!("'{n}"),
        Some(other) => other.to_string(),
    }
}

fn is_safe_text(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let lower = text.to_lowercase();
    let is_plain_word = |word: &str| {
        let is_month = word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word));
        !is_month && !["", "e", "am", "pm", "true", "false"].contains(&word)
    };
    let is_id = text.len() == 36 && uuid::Uuid::try_parse(text).is_ok();
    is_id
        || (text.starts_with(char::is_alphanumeric)
            && lower.split(|c: char| !c.is_alphabetic()).any(is_plain_word))
}
