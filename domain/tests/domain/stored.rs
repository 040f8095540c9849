//! Events as releases have stored them. Lines may be added to the file, and never changed.

use std::collections::BTreeSet;

use stadion_domain::event::{Event, Record};
use strum::VariantNames;

#[test]
fn an_event_of_every_type_reads_back_whole() {
    let mut types = BTreeSet::new();
    for line in include_str!("stored_events.jsonl").lines() {
        let record: Record = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), line);
        types.insert(<&str>::from(&record.event));
    }
    assert_eq!(types, Event::VARIANTS.iter().copied().collect());
}
