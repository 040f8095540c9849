//! Finding the best server for a request.

use std::sync::Arc;

use super::{
    State,
    pools::{Family, Load, Node, Pool},
};
use crate::{
    allocation::{AllocationRequest, ServerSelector},
    metadata::{Labels, Metadata},
    name::Namespace,
    selector::{Operator, Requirement},
    server::Server,
    spec::Scheduling,
};

/// How many label tests and pool look-ups one request may cost. It is decided under the log's lock,
/// where everyone waits for it.
pub const SEARCH_BUDGET: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchTooLong;

struct Search<'a> {
    state: &'a State,
    scheduling: Scheduling,
    patch: &'a Metadata,
    budget: &'a mut usize,
}

struct Found<'a> {
    rank: (Load, &'a Node),
    server: &'a Arc<Server>,
}

impl State {
    /// The best server for the first selector that matches any. The work done is taken from `budget`.
    pub fn search(
        &self,
        namespace: &Namespace,
        request: &AllocationRequest,
        budget: &mut usize,
    ) -> Result<Option<Arc<Server>>, SearchTooLong> {
        let mut search = Search {
            state: self,
            scheduling: request.scheduling,
            patch: &request.metadata,
            budget,
        };
        for selector in &request.selectors {
            if let Some(found) = search.select(namespace, selector)? {
                return Ok(Some(found.server.clone()));
            }
        }
        Ok(None)
    }
}

impl<'a> Search<'a> {
    fn spend(&mut self, work: usize) -> Result<(), SearchTooLong> {
        *self.budget = self.budget.checked_sub(work.max(1)).ok_or(SearchTooLong)?;
        Ok(())
    }

    fn select(
        &mut self,
        namespace: &Namespace,
        selector: &ServerSelector,
    ) -> Result<Option<Found<'a>>, SearchTooLong> {
        let requirements = selector.requirements();
        let state = selector.game_server_state;
        let first = Family { namespace: namespace.clone(), state, revision: None };
        let families = self.state.pools.families.range(first..);
        let mut best: Option<Found<'a>> = None;
        for (family, shared) in
            families.take_while(|(f, _)| f.namespace == *namespace && f.state == state)
        {
            self.spend(requirements.len())?;
            let Some(open) = undecided(&requirements, shared) else { continue };
            for pool in self.narrowest_pools(family, &open)? {
                let found = self.first_in(pool, &open)?;
                best = [best, found].into_iter().flatten().min_by(|a, b| {
                    let by_node = match self.scheduling {
                        Scheduling::Packed => a.rank.cmp(&b.rank),
                        Scheduling::Distributed => b.rank.cmp(&a.rank),
                    };
                    by_node.then_with(|| a.server.name.cmp(&b.server.name))
                });
            }
        }
        Ok(best)
    }

    /// The smallest set of pools that holds every server that could match.
    fn narrowest_pools(
        &mut self,
        family: &Family,
        open: &[&Requirement],
    ) -> Result<Vec<&'a Pool>, SearchTooLong> {
        let pool = |label| self.state.pools.pools.get(&(family.clone(), label));
        let size = |pools: &[&Pool]| pools.iter().map(|pool| pool.size).sum::<usize>();
        let mut narrowest: Vec<_> = pool(None).into_iter().collect();
        let mut look_ups = 1;
        for term in open.iter().filter(|term| term.operator == Some(Operator::In)) {
            let labels = term.values.iter().map(|value| Some((term.key.clone(), value.clone())));
            let pools: Vec<_> = labels.filter_map(pool).collect();
            look_ups += term.values.len();
            if size(&pools) < size(&narrowest) {
                narrowest = pools;
            }
        }
        self.spend(look_ups)?;
        Ok(narrowest)
    }

    fn first_in(
        &mut self,
        pool: &'a Pool,
        open: &[&Requirement],
    ) -> Result<Option<Found<'a>>, SearchTooLong> {
        let ranked = pool.ranking.iter().map(|(_, node)| node);
        let nodes: Box<dyn Iterator<Item = &'a Node>> = match self.scheduling {
            _ if pool.ranking.is_empty() => Box::new(pool.nodes.keys()),
            Scheduling::Packed => Box::new(ranked),
            Scheduling::Distributed => Box::new(ranked.rev()),
        };
        for node in nodes {
            for uid in pool.nodes.get(node).into_iter().flat_map(|members| members.values()) {
                self.spend(open.iter().map(|term| term.values.len().max(1)).sum())?;
                let fits = |s: &&Arc<Server>| {
                    open.iter().all(|term| term.holds(&s.metadata.labels))
                        && s.metadata.has_room_for(self.patch)
                };
                if let Some(server) = self.state.server(*uid).filter(fits) {
                    return Ok(Some(Found { rank: (self.state.pools.load(node), node), server }));
                }
            }
        }
        Ok(None)
    }
}

/// The requirements that a family's shared labels leave open, or None if they rule the family out.
fn undecided<'r>(requirements: &'r [Requirement], shared: &Labels) -> Option<Vec<&'r Requirement>> {
    let mut open = Vec::new();
    for term in requirements {
        if !shared.contains_key(&term.key) {
            open.push(term);
        } else if !term.holds(shared) {
            return None;
        }
    }
    Some(open)
}
