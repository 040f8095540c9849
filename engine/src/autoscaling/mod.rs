//! Computing each location's size from its autoscaler's policy.

mod buffer;
mod capacity;
mod decide;
mod evaluate;
mod polling;

use serde::{Deserialize, Serialize};
use stadion_model::{
    autoscaler::{PollKey, Recommendation},
    id::AutoscalerUid,
};

use self::decide::{autoscale, delete_autoscaler, record_recommendation};
pub(crate) use self::{
    decide::{AutoscalerWrite, apply_autoscaler, refresh_size, remove_autoscaler},
    evaluate::evaluate,
};
pub use self::{evaluate::autoscaled_locations, polling::PollSchedule};
use crate::decision::{DecisionResult, Draft, Target};

#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
pub enum AutoscalingCommand {
    DeleteAutoscaler(Target),
    Autoscale(AutoscalerUid),
    #[strum(serialize = "Advise")]
    RecordRecommendation {
        key: PollKey,
        recommendation: Recommendation,
    },
}

impl AutoscalingCommand {
    pub(crate) fn decide(&self, draft: &mut Draft) -> DecisionResult {
        match self {
            Self::DeleteAutoscaler(autoscaler) => delete_autoscaler(draft, autoscaler),
            Self::Autoscale(autoscaler) => autoscale(draft, *autoscaler),
            Self::RecordRecommendation { key, recommendation } => {
                record_recommendation(draft, key, recommendation)
            }
        }
    }
}
