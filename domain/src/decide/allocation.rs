//! Giving a server to a match.

use super::{Decided, Draft};
use crate::{
    allocation::{Allocation, AllocationRequest},
    command::Outcome,
    event::{Event, Subject},
    id::AllocationId,
    input::Invalid,
    name::Namespace,
    refusal::Refusal,
    state::{SEARCH_BUDGET, SearchTooLong},
};

pub(super) fn allocate(
    d: &mut Draft,
    namespace: &Namespace,
    request: &AllocationRequest,
) -> Decided {
    let mut budget = SEARCH_BUDGET;
    let found = d.state().search(namespace, request, &mut budget);
    let server = found
        .map_err(|SearchTooLong| Refusal::SearchTooLong)?
        .ok_or_else(|| Refusal::NoServer(namespace.clone()))?;
    if !server.metadata.has_room_for(&request.metadata) {
        let rule = "would take the server past 100 labels or 256 KiB of annotations";
        return Err(Invalid::field("metadata", rule).into());
    }
    let id = AllocationId::random(d.entropy);
    let (match_id, metadata) = (request.match_id.clone(), request.metadata.clone());
    let record = d.emit(
        Subject { allocation: Some(id), ..Subject::from(&*server) },
        Event::ServerAllocated { match_id: match_id.clone(), metadata },
    );
    let allocation = Allocation::of(id, match_id, &server.after(record), record.time);
    Ok(Outcome::Allocated(Box::new(allocation)))
}
