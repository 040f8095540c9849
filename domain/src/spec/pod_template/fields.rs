//! Kubernetes's rules for the names, labels and ports that lie deep inside a pod.

use serde_json::Value;

use super::HANDLERS;
use crate::{
    input::{Field, visit},
    name::{self, BadName},
};

type Rule = fn(&Value, &Field);

const CONTAINERS: [&str; 2] = ["containers.*", "initContainers.*"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

const IN_A_POD: [(&str, Rule); 21] = [
    ("hostname", dns_label),
    ("subdomain", dns_label),
    ("nodeName", dns_name),
    ("serviceAccount", dns_name),
    ("serviceAccountName", dns_name),
    ("priorityClassName", dns_name),
    ("runtimeClassName", dns_name),
    ("hostAliases.*.hostnames.*", dns_name),
    ("readinessGates.*.conditionType", key),
    ("schedulingGates.*.name", key),
    ("resourceClaims.*.name", dns_label),
    ("tolerations.*", toleration),
    ("topologySpreadConstraints.*.topologyKey", required),
    ("topologySpreadConstraints.*.labelSelector", label_selector),
    ("topologySpreadConstraints.*.matchLabelKeys.*", key),
    ("volumes.*.configMap", named),
    ("volumes.*.configMap.items.*.key", required),
    ("volumes.*.secret", |source, at| required(&source["secretName"], &at.key("secretName"))),
    ("volumes.*.persistentVolumeClaim.claimName", required),
    ("volumes.*.projected.sources.*.configMap", named),
    ("volumes.*.projected.sources.*.secret", named),
];

const IN_A_CONTAINER: [(&str, Rule); 7] = [
    ("env.*.valueFrom.secretKeyRef", key_reference),
    ("env.*.valueFrom.configMapKeyRef", key_reference),
    ("env.*.valueFrom.fieldRef.fieldPath", field_path),
    ("env.*.valueFrom.resourceFieldRef", divisor),
    ("envFrom.*.secretRef", reference),
    ("envFrom.*.configMapRef", reference),
    ("ports.*.hostIP", |ip, at| {
        at.require(
            ip == "" || text(ip).parse::<std::net::IpAddr>().is_ok(),
            "must be an IP address",
        );
    }),
];

pub(super) fn check(pod: &Value, at: &Field) {
    let apply = |path: &str, mut rule: Rule| visit(pod, path, at, &mut rule);
    IN_A_POD.into_iter().for_each(|(path, rule)| apply(path, rule));
    for container in CONTAINERS {
        IN_A_CONTAINER
            .into_iter()
            .for_each(|(path, rule)| apply(&format!("{container}.{path}"), rule));
        for handler in HANDLERS {
            for action in ["httpGet", "tcpSocket", "grpc"] {
                apply(&format!("{container}.{handler}.{action}.port"), port);
            }
        }
    }
    for term in [format!("{REQUIRED}.nodeSelectorTerms.*"), format!("{PREFERRED}.*.preference")] {
        apply(&format!("affinity.nodeAffinity.{term}.matchExpressions.*"), node_expression);
    }
    // Only a required term's values must be labels.
    apply(
        &format!(
            "affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms.*.matchExpressions.*.values.*"
        ),
        value,
    );
    for kind in ["podAffinity", "podAntiAffinity"] {
        for term in [format!("{REQUIRED}.*"), format!("{PREFERRED}.*.podAffinityTerm")] {
            let inside: [(&str, Rule); 6] = [
                ("topologyKey", key),
                ("labelSelector", label_selector),
                ("namespaceSelector", label_selector),
                ("namespaces.*", dns_label),
                ("matchLabelKeys.*", key),
                ("mismatchLabelKeys.*", key),
            ];
            inside
                .into_iter()
                .for_each(|(path, rule)| apply(&format!("affinity.{kind}.{term}.{path}"), rule));
        }
    }
}

fn text(found: &Value) -> &str {
    found.as_str().unwrap_or_default()
}

fn unless_empty(found: &Value, at: &Field, rule: fn(&str) -> Result<(), BadName>) {
    if !text(found).is_empty() {
        at.accept(rule(text(found)));
    }
}

fn dns_label(found: &Value, at: &Field) {
    unless_empty(found, at, name::dns_label);
}

fn dns_name(found: &Value, at: &Field) {
    unless_empty(found, at, name::dns_subdomain);
}

fn key(found: &Value, at: &Field) {
    at.accept(name::qualified_name(text(found)));
}

fn value(found: &Value, at: &Field) {
    at.accept(name::label_value(text(found)));
}

fn required(found: &Value, at: &Field) {
    at.require(!text(found).is_empty(), "is required");
}

fn named(source: &Value, at: &Field) {
    required(&source["name"], &at.key("name"));
}

fn reference(source: &Value, at: &Field) {
    at.key("name").accept(name::dns_subdomain(text(&source["name"])));
}

fn key_reference(source: &Value, at: &Field) {
    reference(source, at);
    let key = text(&source["key"]);
    let plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    at.key("key").require(
        plain && (1..=253).contains(&key.len()),
        "must be 1 to 253 letters, digits, '-', '_' or '.'",
    );
}

fn field_path(found: &Value, at: &Field) {
    const PLAIN: [&str; 10] = [
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "spec.host",
        "spec.nodeName",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    match text(found).strip_suffix("']").and_then(|open| open.split_once("['")) {
        Some(("metadata.labels", key)) => _ = at.accept(name::qualified_name(key)),
        Some(("metadata.annotations", key)) => {
            _ = at.accept(name::qualified_name(&key.to_ascii_lowercase()))
        }
        _ => {
            at.require(PLAIN.contains(&text(found)), "is not a field that a variable can refer to")
        }
    }
}

/// Quantities have been respelled by now.
fn divisor(source: &Value, at: &Field) {
    let allowed: &[&str] = match text(&source["resource"]).ends_with(".cpu") {
        true => &["1", "1m"],
        false => {
            &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"]
        }
    };
    let divisor = source["divisor"].as_str().filter(|divisor| *divisor != "0");
    super::check_choice(divisor, allowed, &at.key("divisor"));
}

fn port(found: &Value, at: &Field) {
    match found.as_i64() {
        Some(number) => {
            at.require((1..=65535).contains(&number), "must be a port number from 1 to 65535")
        }
        None => _ = at.accept(name::service_name(text(found))),
    }
}

fn toleration(found: &Value, at: &Field) {
    unless_empty(&found["key"], &at.key("key"), name::qualified_name);
    value(&found["value"], &at.key("value"));
    let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
    super::check_choice(found["effect"].as_str(), &effects, &at.key("effect"));
    super::check_choice(
        found["operator"].as_str(),
        &["Equal", "Exists", "Gt", "Lt"],
        &at.key("operator"),
    );
    match found["operator"] == "Exists" {
        true => {
            at.key("value").require(text(&found["value"]).is_empty(), "must be empty for Exists")
        }
        false => at
            .key("operator")
            .require(!text(&found["key"]).is_empty(), "must be Exists without a key"),
    }
}

fn label_selector(selector: &Value, at: &Field) {
    for (label, wanted) in selector["matchLabels"].as_object().into_iter().flatten() {
        let at = at.key("matchLabels").key(label);
        at.accept(name::qualified_name(label));
        value(wanted, &at);
    }
    visit(selector, "matchExpressions.*.values.*", at, &mut value);
    visit(selector, "matchExpressions.*", at, &mut expression);
}

fn node_expression(term: &Value, at: &Field) {
    if !["Gt", "Lt"].contains(&text(&term["operator"])) {
        return expression(term, at);
    }
    key(&term["key"], &at.key("key"));
    at.key("values").require(
        term["values"].as_array().is_some_and(|all| all.len() == 1),
        "must have one entry for Gt and Lt",
    );
}

fn expression(term: &Value, at: &Field) {
    key(&term["key"], &at.key("key"));
    let has_values = term["values"].as_array().is_some_and(|values| !values.is_empty());
    match text(&term["operator"]) {
        "In" | "NotIn" => at.key("values").require(has_values, "is required for In and NotIn"),
        "Exists" | "DoesNotExist" => {
            at.key("values").require(!has_values, "must be empty for Exists and DoesNotExist")
        }
        _ => at.key("operator").refuse("must be In, NotIn, Exists or DoesNotExist"),
    }
}
