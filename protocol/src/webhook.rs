//! A webhook delivery: a CloudEvent, signed according to Standard Webhooks.

use aws_lc_rs::hmac::{HMAC_SHA256, Key, Tag, sign};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::json;
use stadion_model::{id::WebhookUid, webhook::Webhook};

use crate::rest::{EventInfo, redact_secrets};

/// Derives every webhook's secrets from the signing key, so that no secret is stored.
#[derive(Clone)]
pub struct Secrets(Key);

pub struct Message {
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Secrets {
    pub fn new(signing_key: &[u8]) -> Self {
        Self(Key::new(HMAC_SHA256, signing_key))
    }

    /// The signed text of a token never contains a space, so a secret can never equal a token's signature.
    fn derive(&self, webhook: WebhookUid, number: u32) -> Tag {
        sign(&self.0, format!("webhook {webhook} {number}").as_bytes())
    }

    /// The webhook's current secret, in the format that Standard Webhooks libraries accept.
    pub fn reveal(&self, webhook: &Webhook) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.derive(webhook.uid, webhook.rotations)))
    }

    pub fn message(&self, webhook: &Webhook, event: &EventInfo, now: Timestamp) -> Message {
        // A position alone could recur after a restore.
        let id = format!("{}-{}", event.position, event.cause.id);
        let mut data = json!(event);
        redact_secrets(&mut data);
        let kinds = [("gameservers", "server"), ("fleets", "fleet"), ("clusters", "cluster")];
        let subject = kinds.iter().find_map(|(path, key)| {
            Some(format!("{path}/{}", data["subject"][key]["name"].as_str()?))
        });
        let source = event
            .subject
            .namespace
            .as_ref()
            .map_or("/v1".into(), |namespace| format!("/v1/namespaces/{namespace}"));
        let mut body = json!({
            "specversion": "1.0", "id": id, "source": source, "type": format!("dev.stadion.{}", event.kind),
            "time": event.time, "sequence": format!("{:020}", event.position.0),
            "datacontenttype": "application/json", "data": data,
        });
        if let Some(subject) = subject {
            body["subject"] = subject.into();
        }
        if let Some(cell) = &event.cell {
            body["cell"] = json!(cell);
        }
        let (body, timestamp) = (body.to_string(), now.as_second().to_string());
        let signatures = webhook.secrets_in_use(now).map(|number| {
            let key = Key::new(HMAC_SHA256, self.derive(webhook.uid, number).as_ref());
            format!(
                "v1,{}",
                BASE64_STANDARD.encode(sign(&key, format!("{id}.{timestamp}.{body}").as_bytes()))
            )
        });
        let mut headers = vec![
            ("content-type", "application/cloudevents+json".to_owned()),
            ("webhook-signature", Vec::from_iter(signatures).join(" ")),
            ("webhook-id", id),
            ("webhook-timestamp", timestamp),
        ];
        headers.extend(event.cause.traceparent().map(|parent| ("traceparent", parent.to_string())));
        Message { headers, body }
    }
}
