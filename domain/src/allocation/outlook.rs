//! Choosing the one place at which a waiting request counts as demand.

use jiff::Timestamp;

use super::{Aim, AllocationRequest, Itinerary, SelectableState, Stop, Waiter, fit::Fit};
use crate::{
    cluster::ClusterCondition, id::ClusterUid, location::Part, name::Namespace, state::State,
    tally::Tally,
};

/// They are worked out under the log's lock.
const MAX_OUTLOOKS: usize = 200;

/// How many servers one location can be expected to bring to those who wait.
struct Outlook<'a> {
    part: Part<'a>,
    state: &'a State,
    /// How many unused servers it could have, with its autoscaler at its maximum.
    headroom: u32,
    prospects: Vec<ClusterUid>,
}

impl<'a> Outlook<'a> {
    fn of(part: Part<'a>, state: &'a State, now: Timestamp) -> Self {
        let fleet = part.fleet;
        let autoscaler = state.autoscaler_of(&fleet.namespace, &fleet.name);
        let ceiling = autoscaler.and_then(|one| one.assess(state, part.name, now).ceiling);
        let headroom = ceiling.unwrap_or(part.target()).saturating_sub(part.tally().in_use());
        let prospects = (headroom > 0).then(|| part.need(&fleet.current).prospects(state, now));
        let prospects = prospects.into_iter().flatten().map(|cluster| cluster.uid).collect();
        Self { part, state, headroom, prospects }
    }

    /// Whether that is enough for those who are counted here, and for `more`.
    fn covers(&self, cluster: Option<ClusterUid>, more: u32) -> bool {
        let (part, state) = (self.part, self.state);
        let in_all = state.wanted_in(part);
        let is_meant = |uid: &ClusterUid| cluster.is_none_or(|own| own == *uid);
        let is_active =
            |uid| state.cluster(uid).is_some_and(|c| c.condition() == ClusterCondition::Active);
        let shares =
            state.shares_of(part).filter(|(uid, _)| uid.filter(is_meant).is_some_and(is_active));
        // One who needs several leaves the first Ready until the last has started.
        let near: Tally = shares.map(|(_, share)| share).sum();
        let elsewhere = part.tally().ready.saturating_sub(near.ready);
        let wanted = cluster.map_or(in_all, |uid| state.wanted_on(part, uid));
        wanted + more <= near.spare().saturating_sub(near.stalled)
            || (self.prospects.iter().any(is_meant) && in_all + more + elsewhere <= self.headroom)
    }
}

impl AllocationRequest {
    /// The best place that has a server in prospect for it; or else, with false, the best of any.
    pub(crate) fn aim(
        &self,
        state: &State,
        own: &Namespace,
        now: Timestamp,
    ) -> Option<(Aim, bool)> {
        if self.game_server_name.is_some() {
            return None;
        }
        let (itinerary, mut fallback) = (Itinerary::new(state, own, self), None);
        let is_steered = itinerary.is_steered;
        let aim = |part: Part, stop: &Stop| Aim {
            fleet: part.fleet.uid,
            location: part.name.clone(),
            cluster: stop.uid().filter(|_| is_steered),
        };
        let anywhere = [Stop::anywhere(own)];
        let stops = if is_steered { &itinerary.open[..] } else { &anywhere[..] };
        for stops in stops.chunk_by(|one, other| one.namespace == other.namespace) {
            let outlooks = self.outlooks(state, stops.first()?.namespace, now);
            for (stop, outlook) in stops.iter().flat_map(|s| outlooks.iter().map(move |o| (s, o))) {
                if stop.cluster.is_none_or(|cluster| outlook.part.selects(cluster)) {
                    if outlook.covers(stop.uid(), self.servers()) {
                        return Some((aim(outlook.part, stop), true));
                    }
                    fallback.get_or_insert_with(|| aim(outlook.part, stop));
                }
            }
        }
        fallback.map(|aim| (aim, false))
    }

    /// The locations whose new servers it would take, in the order of its selectors.
    fn outlooks<'a>(
        &self,
        state: &'a State,
        namespace: &Namespace,
        now: Timestamp,
    ) -> Vec<Outlook<'a>> {
        let fleets = state.fleets_in(namespace).filter(|fleet| fleet.drain.is_none());
        let mut fleets = Vec::from_iter(fleets.filter_map(|fleet| {
            let turn = self.selectors.iter().position(|selector| {
                selector.game_server_state == SelectableState::Ready
                    && Fit::of(selector, fleet, &fleet.current) == Fit::Yes
            });
            Some((turn?, fleet))
        }));
        fleets.sort_by_key(|(turn, _)| *turn);
        let parts = fleets.into_iter().flat_map(|(_, fleet)| fleet.listed_parts());
        parts.take(MAX_OUTLOOKS).map(|part| Outlook::of(part, state, now)).collect()
    }
}

impl Waiter {
    /// Somewhere with a server in prospect for it, if where it is counted has none.
    pub(crate) fn better_aim(&self, state: &State, now: Timestamp) -> Option<Aim> {
        let is_hopeful = |aim: &Aim| {
            let part = state.fleet(aim.fleet)?.part(&aim.location)?;
            Outlook::of(part, state, now).covers(aim.cluster, 0).then_some(())
        };
        if self.aim.as_ref().and_then(is_hopeful).is_some() {
            return None;
        }
        let (aim, has_prospect) = self.request.aim(state, &self.namespace, now)?;
        Some(aim).filter(|aim| self.aim.as_ref().is_none_or(|own| has_prospect && own != aim))
    }
}
