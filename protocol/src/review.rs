//! What an autoscaler's webhook or plug-in is asked, and what it answers: Agones's
//! `FleetAutoscaleReview`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stadion_domain::{
    autoscale::{Advice, Question, Ticket},
    spec::autoscaler::{Wasm, Webhook},
};
use uuid::Uuid;

use crate::rest::FleetTotals;

/// All that is needed to make one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inquiry {
    pub ticket: Ticket,
    pub source: Webhook,
    pub plugin: Option<Wasm>,
    pub review: Value,
}

impl From<Question> for Inquiry {
    fn from(Question { ticket, source, plugin, fleet, waiting }: Question) -> Self {
        let own = fleet.locations.get(&ticket.location).cloned().unwrap_or_default();
        let (tally, FleetTotals { counters, lists, players }) =
            (own.tally(), FleetTotals::new(&fleet, &own.totals));
        // It has `labels` and `annotations` only where there are any.
        let mut request = json!(fleet.metadata);
        request["uid"] = json!(Uuid::new_v4());
        request["name"] = json!(fleet.name);
        request["namespace"] = json!(fleet.namespace);
        request["status"] = json!({
            "replicas": tally.replicas(),
            "readyReplicas": tally.ready,
            "reservedReplicas": tally.reserved,
            "allocatedReplicas": tally.allocated,
            "allocations": fleet.allocations,
            "players": players.map(|total| json!({"count": total.count, "capacity": total.capacity})),
            "counters": counters,
            "lists": lists,
        });
        // Agones has neither, so they are there only where they say something.
        if !fleet.settings.locations.is_empty() {
            request["location"] = json!(ticket.location);
        }
        if waiting > 0 {
            request["status"]["waitingAllocations"] = json!(waiting);
        }
        Self { ticket, source, plugin, review: json!({"request": request, "response": null}) }
    }
}

/// The answer's own text is left out of a failure, since the status is shown more widely than it.
pub fn read_answer(bytes: &[u8]) -> Advice {
    let failed = |why: &str| Advice::Failed(why.into());
    let Ok(review) = serde_json::from_slice::<Value>(bytes) else {
        return failed("its answer is not JSON");
    };
    let Some(response) = member(&review, "response").filter(|response| response.is_object()) else {
        return failed("its answer has no response");
    };
    match member(response, "scale").map_or(Some(false), Value::as_bool) {
        None => failed("its answer's scale is not true or false"),
        Some(false) => Advice::Keep,
        // Go leaves out a zero if it is asked to, and reads it back as one.
        Some(true) => {
            match member(response, "replicas").map_or(Some(0), Value::as_u64).map(u32::try_from) {
                Some(Ok(replicas)) => Advice::Replicas(replicas),
                _ => failed("its answer's replicas is not a whole number from 0 to 100000"),
            }
        }
    }
}

/// As Go finds it for Agones: in any case of letters, and with null the same as nothing.
fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let mut members = object.as_object()?.iter();
    members
        .find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null())
        .map(|(_, value)| value)
}
