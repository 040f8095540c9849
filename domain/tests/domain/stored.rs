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

#[test]
fn a_retry_across_an_upgrade_is_still_the_same_request() {
    let request = crate::world::request(
        serde_json::json!({"selectors": [{"matchExpressions": [{"key": "k", "operator": "Exists"}]}]}),
    );
    let selector = r#"{"matchLabels":{},"matchExpressions":[{"key":"k","operator":"Exists","values":[]}],"gameServerState":"Ready"}"#;
    let remembered = format!(
        r#"{{"selectors":[{selector}],"scheduling":"Packed","metadata":{{}},"matchId":null}}"#
    );
    assert_eq!(serde_json::to_string(&request).unwrap(), remembered);
}
