//! Autoscalers, in Agones's shape.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use stadion_domain::{
    autoscale::{Autoscaler, Verdict},
    fleet::Fleet,
    name::{Name, Text},
    spec::{Kind, autoscaler::AutoscalerSpec},
};
use utoipa::ToSchema;

use super::ObjectMeta;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FleetAutoscaler {
    #[schema(example = "autoscaling.agones.dev/v1")]
    pub api_version: String,
    pub kind: Kind,
    pub metadata: ObjectMeta,
    pub spec: AutoscalerSpec,
    #[schema(read_only, required = false)]
    pub status: AutoscalerStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalerStatus {
    /// Its fleet's `status.replicas`.
    pub current_replicas: u32,
    pub desired_replicas: u32,
    pub last_scale_time: Option<Timestamp>,
    pub last_scale_reason: Option<Text>,
    /// While false, the fleet keeps its size.
    pub able_to_scale: bool,
    /// Whether a minimum or a maximum is deciding the size.
    pub scaling_limited: bool,
    /// The type of the policy in force, or `Chain:ID:TYPE`. Empty if none is. With several
    /// locations, this and the next two are of the first that has one.
    pub last_applied_policy: String,
    /// Why it cannot scale, or why an entry of its chain is being passed over.
    pub problem: Option<Text>,
    /// When a scale-down that is being delayed is due.
    pub scale_down_time: Option<Timestamp>,
    pub locations: Vec<LocalScaling>,
}

/// The same for one of the fleet's locations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LocalScaling {
    pub name: Name,
    pub current_replicas: u32,
    pub desired_replicas: u32,
    pub scaling_limited: bool,
    pub last_applied_policy: Option<Text>,
    pub problem: Option<Text>,
}

impl AutoscalerStatus {
    pub fn new(autoscaler: &Autoscaler, fleet: Option<&Fleet>) -> Self {
        let verdicts = || autoscaler.readings.values().map(|reading| &reading.verdict);
        let locations = fleet.into_iter().flat_map(Fleet::listed_parts).map(|part| {
            let Verdict { policy, limited, problem, .. } = autoscaler.verdict(part.name);
            LocalScaling {
                name: part.name.clone(),
                current_replicas: part.tally().replicas(),
                desired_replicas: part.target(),
                scaling_limited: limited,
                last_applied_policy: policy,
                problem,
            }
        });
        let unknown_location = || {
            let (settings, named) = (&fleet?.settings, autoscaler.spec.locations.iter());
            let name =
                named.filter_map(|one| one.name.as_ref()).find(|name| !settings.lists(name))?;
            Some(
                format!("it has a policy for {name}, which is not one of its fleet's locations")
                    .into(),
            )
        };
        let delay = SignedDuration::from_secs(autoscaler.spec.scale_down_delay_seconds.into());
        Self {
            current_replicas: fleet.map_or(0, |fleet| fleet.tally().replicas()),
            desired_replicas: fleet.map_or(0, Fleet::target),
            last_scale_time: autoscaler.last_scaled_at,
            last_scale_reason: autoscaler.last_reason.clone(),
            able_to_scale: fleet.is_some()
                && verdicts().all(|one| one.policy.is_some() || one.problem.is_none()),
            scaling_limited: verdicts().any(|one| one.limited),
            last_applied_policy: verdicts()
                .find_map(|one| one.policy.as_deref())
                .unwrap_or_default()
                .to_owned(),
            problem: verdicts().find_map(|one| one.problem.clone()).or_else(unknown_location),
            scale_down_time: verdicts().find_map(|one| one.hold?.since.checked_add(delay).ok()),
            locations: locations.collect(),
        }
    }
}

impl FleetAutoscaler {
    pub fn new(autoscaler: &Autoscaler, fleet: Option<&Fleet>) -> Self {
        let Autoscaler { namespace, name, uid, metadata, version, created_at, .. } = autoscaler;
        Self {
            api_version: Kind::FleetAutoscaler.api_version().to_owned(),
            kind: Kind::FleetAutoscaler,
            metadata: ObjectMeta::new(
                (namespace, name, uid.0),
                metadata,
                *version,
                (*created_at, None),
            ),
            spec: AutoscalerSpec::clone(&autoscaler.spec),
            status: AutoscalerStatus::new(autoscaler, fleet),
        }
    }
}
