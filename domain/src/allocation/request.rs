//! Asking for a server.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{CounterAction, ListAction, MAX_KEYS, ServerSelector, check_size};
use crate::{
    counts::json_bytes,
    input::{Field, Invalid, checked, decode},
    metadata::{Labels, Metadata},
    name::{Namespace, Text},
    selector::Requirement,
    spec::{Priority, Scheduling},
};

pub const MAX_SELECTORS: usize = 32;
pub const MAX_MATCH_ID: usize = 255;

/// A GameServerAllocation's `spec`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AllocationSpec {
    /// Tried in order; the first that matches any server wins. With none, any Ready server in the
    /// namespace will do.
    pub selectors: Vec<ServerSelector>,
    /// Without `selectors`, these are tried first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(deprecated)]
    pub preferred: Vec<ServerSelector>,
    /// Without `selectors`, this is tried last.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(deprecated)]
    pub required: Option<ServerSelector>,
    pub scheduling: Scheduling,
    /// Which counters or lists order the servers, by their free capacity. With Packed, they order
    /// those of one node.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub priorities: Vec<Priority>,
    /// What to do to the server's counters, in the same step.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, CounterAction>,
    /// What to do to the server's lists, in the same step.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, ListAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multi_cluster_setting: Option<MultiClusterSetting>,
    /// Merged into the server's own, where the game can read it.
    pub metadata: Metadata,
    /// The caller's own name for the match, kept with the allocation.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 255)]
    pub match_id: Option<String>,
}

/// Every allocation sees every cluster, so this changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MultiClusterSetting {
    pub enabled: bool,
    /// It must be empty if the setting is enabled.
    pub policy_selector: PolicySelector,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicySelector {
    #[schema(value_type = BTreeMap<String, String>)]
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

/// An [`AllocationSpec`] that has passed every check. Its JSON is what an idempotency key remembers,
/// so a new field must be left out while it has its default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AllocationRequest {
    pub selectors: Vec<ServerSelector>,
    pub scheduling: Scheduling,
    pub metadata: Metadata,
    pub match_id: Option<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub priorities: Vec<Priority>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, CounterAction>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, ListAction>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: Value,
    spec: AllocationSpec,
    #[serde(rename = "status")]
    _status: Value,
}

impl AllocationRequest {
    /// Reads a spec, or a whole GameServerAllocation.
    pub fn parse(body: Value, namespace: &Namespace) -> Result<Self, Invalid> {
        checked(|at| {
            if ["apiVersion", "kind", "spec"].iter().all(|key| body.get(key).is_none()) {
                return Some(Self::check(decode(body, at)?, at));
            }
            let document: Document = decode(body, at)?;
            for (field, found, wanted) in [
                ("apiVersion", document.api_version.as_deref(), "allocation.agones.dev/v1"),
                ("kind", document.kind.as_deref(), "GameServerAllocation"),
                ("metadata.namespace", document.metadata["namespace"].as_str(), &**namespace),
            ] {
                let fits = found.is_none_or(|found| found == wanted);
                at.key(field).require(fits, format_args!("must be {wanted}"));
            }
            Some(Self::check(document.spec, &at.key("spec")))
        })
    }

    fn check(spec: AllocationSpec, at: &Field) -> Self {
        for (field, list) in [("selectors", &spec.selectors), ("preferred", &spec.preferred)] {
            check_size(list.len(), MAX_SELECTORS, at, field);
            at.each(field, list).for_each(|(at, selector)| selector.check(&at));
        }
        spec.required.iter().for_each(|selector| selector.check(&at.key("required")));
        spec.metadata.check(&at.key("metadata"));
        let fits = spec.match_id.as_ref().is_none_or(|id| (1..=MAX_MATCH_ID).contains(&id.len()));
        at.key("matchId").require(fits, format_args!("must be 1 to {MAX_MATCH_ID} bytes"));
        check_size(spec.priorities.len(), MAX_KEYS, at, "priorities");
        check_size(spec.counters.len(), MAX_KEYS, at, "counters");
        check_size(spec.lists.len(), MAX_KEYS, at, "lists");
        at.each("priorities", &spec.priorities).for_each(|(at, priority)| priority.check(&at));
        spec.counters.iter().for_each(|(key, action)| action.check(&at.key("counters").key(key)));
        spec.lists.iter().for_each(|(key, action)| action.check(&at.key("lists").key(key)));
        // To ignore it would send players to clusters that the caller had ruled out.
        if let Some(setting) = spec.multi_cluster_setting.filter(|setting| setting.enabled) {
            at.key("multiClusterSetting.policySelector").require(
                setting.policy_selector == PolicySelector::default(),
                "must be empty: there are no allocation policies, and every cluster is searched",
            );
        }

        let AllocationSpec { mut selectors, scheduling, metadata, priorities, .. } = spec;
        if selectors.is_empty() {
            selectors = spec.preferred;
            selectors.push(spec.required.unwrap_or_default());
        }
        let (match_id, counters, lists) =
            (spec.match_id.map(Text::from), spec.counters, spec.lists);
        Self { selectors, scheduling, metadata, match_id, priorities, counters, lists }
    }

    /// How much text it could add to a server's lists.
    pub(crate) fn added_bytes(&self) -> usize {
        json_bytes(self.lists.values().flat_map(|action| &action.add_values))
    }
}
