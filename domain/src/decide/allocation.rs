//! Giving a server to a match.

use super::{Decided, Draft};
use crate::{
    allocation::{Allocation, AllocationRequest},
    command::Outcome,
    event::{Event, Subject},
    id::AllocationId,
    input::Invalid,
    metadata::Metadata,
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
    let mut search = |request: &AllocationRequest| {
        d.state()
            .search(namespace, request, &mut budget)
            .map_err(|SearchTooLong| Refusal::SearchTooLong)
    };
    let Some(server) = search(request)? else {
        let no_patch = AllocationRequest { metadata: Metadata::default(), ..request.clone() };
        let no_values = AllocationRequest { lists: Default::default(), ..no_patch.clone() };
        return Err(if no_patch != *request && search(&no_patch)?.is_some() {
            let rule = "would take every matching server past 100 labels or 256 KiB of annotations";
            Invalid::field("metadata", rule).into()
        } else if request.added_bytes() > 0 && search(&no_values)?.is_some() {
            Invalid::field("lists", "would take every matching server past 256 KiB of values")
                .into()
        } else {
            Refusal::NoServer(namespace.clone())
        });
    };
    let id = AllocationId::random(d.entropy);
    let (match_id, metadata) = (request.match_id.clone(), request.metadata.clone());
    let (counts, warnings) = request.act_on(&server.counts);
    let record = d.emit(
        Subject { allocation: Some(id), ..Subject::from(&*server) },
        Event::ServerAllocated { match_id, metadata, counts, warnings },
    );
    Ok(Outcome::Allocated(Box::new(Allocation::of(id, record, &server.after(record)))))
}
