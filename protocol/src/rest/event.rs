//! An event, as the API shows it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stadion_model::{
    access::Actor,
    cause::Cause,
    event::{Record, Subject},
    id::Position,
    name::Name,
    spec::pod_template::REDACTED,
};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Event)]
pub struct EventInfo {
    /// The cell in whose log `position` is, if there are several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub cell: Option<Name>,
    pub position: Position,
    pub time: Timestamp,
    #[serde(rename = "type")]
    #[schema(example = "ServerAllocated")]
    pub kind: String,
    pub actor: Actor,
    pub cause: Cause,
    pub subject: Subject,
    /// The log's format level when the event was written.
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
            cell: None,
            position,
            time,
            kind: event.kind().to_owned(),
            actor,
            cause,
            subject,
            schema,
            data,
        })
    }
}

/// Redacts the values of containers' environment variables, and autoscalers' credentials, in every pod
/// template and autoscaler spec within `value`.
pub fn redact_secrets(value: &mut Value) {
    if value.get("fleetName").is_some() {
        for key in ["policy", "locations"] {
            if let Some(policy) = value.get_mut(key) {
                redact_policy(policy);
            }
        }
    }
    if let Some(Value::Array(variables)) = value.get_mut("env") {
        for secret in variables.iter_mut().filter_map(|variable| variable.get_mut("value")) {
            *secret = REDACTED.into();
        }
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(redact_secrets),
        Value::Object(members) => members.values_mut().for_each(redact_secrets),
        _ => {}
    }
}

fn redact_policy(value: &mut Value) {
    for item in value.as_array_mut().into_iter().flatten() {
        redact_policy(item);
    }
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match (key.as_str(), member) {
            ("config", Value::Object(settings)) => {
                for secret in settings.values_mut() {
                    *secret = REDACTED.into();
                }
            }
            ("url" | "path", Value::String(address)) if address.contains(['@', '?']) => {
                REDACTED.clone_into(address)
            }
            (_, other) => redact_policy(other),
        }
    }
}
