//! An event, as the API shows it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stadion_domain::{
    access::Actor,
    event::{Cause, Record, Subject},
    id::Position,
    spec::pod_template::REDACTED,
};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Event)]
pub struct EventInfo {
    pub position: Position,
    pub time: Timestamp,
    #[serde(rename = "type")]
    #[schema(example = "ServerAllocated")]
    pub kind: String,
    pub actor: Actor,
    pub cause: Cause,
    pub subject: Subject,
    /// The version of `data`'s shape.
    pub schema: u16,
    #[schema(value_type = BTreeMap<String, Value>)]
    pub data: Value,
}

impl TryFrom<Record> for EventInfo {
    type Error = serde_json::Error;

    fn try_from(record: Record) -> Result<Self, Self::Error> {
        let Record { position, schema, time, actor, cause, subject, event } = record;
        let data = serde_json::to_value(&event)?["data"].take();
        Ok(Self {
            position,
            time,
            kind: <&str>::from(&event).to_owned(),
            actor,
            cause,
            subject,
            schema,
            data,
        })
    }
}

/// Hides the values of containers' environment variables, and what an autoscaler proves itself with,
/// wherever a pod template or an autoscaler's spec stands in `value`.
pub fn redact_secrets(value: &mut Value) {
    if value.get("fleetName").is_some() {
        value.get_mut("policy").into_iter().for_each(redact_policy);
        value.get_mut("locations").into_iter().for_each(redact_policy);
    }
    if let Some(Value::Array(variables)) = value.get_mut("env") {
        let values = variables.iter_mut().filter_map(|variable| variable.get_mut("value"));
        values.for_each(|secret| *secret = REDACTED.into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(redact_secrets),
        Value::Object(members) => members.values_mut().for_each(redact_secrets),
        _ => {}
    }
}

fn redact_policy(value: &mut Value) {
    value.as_array_mut().into_iter().flatten().for_each(redact_policy);
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match (key.as_str(), member) {
            ("config", Value::Object(settings)) => {
                settings.values_mut().for_each(|secret| *secret = REDACTED.into())
            }
            ("url" | "path", Value::String(address)) if address.contains(['@', '?']) => {
                REDACTED.clone_into(address)
            }
            (_, other) => redact_policy(other),
        }
    }
}
