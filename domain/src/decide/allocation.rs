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
    let mut search = |request| {
        d.state()
            .search(namespace, request, &mut budget)
            .map_err(|SearchTooLong| Refusal::SearchTooLong)
    };
    let bare;
    let Some(server) = search(request)? else {
        bare = AllocationRequest { metadata: Metadata::default(), ..request.clone() };
        let rule = "would take every matching server past 100 labels or 256 KiB of annotations";
        return Err(match !request.metadata.is_empty() && search(&bare)?.is_some() {
            true => Invalid::field("metadata", rule).into(),
            false => Refusal::NoServer(namespace.clone()),
        });
    };
    let id = AllocationId::random(d.entropy);
    let (match_id, metadata) = (request.match_id.clone(), request.metadata.clone());
    let record = d.emit(
        Subject { allocation: Some(id), ..Subject::from(&*server) },
        Event::ServerAllocated { match_id: match_id.clone(), metadata },
    );
    let allocation = Allocation::of(id, match_id, &server.after(record), record.time);
    Ok(Outcome::Allocated(Box::new(allocation)))
}
