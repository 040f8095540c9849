//! The waiting requests, by their order and by where they count as demand.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use uuid::Uuid;

use super::State;
use crate::{
    allocation::{SelectableState, Waiter},
    id::{ClusterUid, FleetUid, GatewayId, Position, WaiterId},
    location::Part,
    name::{Name, Namespace},
    server::Server,
};

/// A request stands in the line of each state that it selects, so that an allocation, which puts an
/// Allocated server on offer, need not pass those who want a Ready one. The namespace is None for one
/// that follows policies, which may lead anywhere.
type Line = (Option<Namespace>, SelectableState);

fn lines(waiter: &Waiter) -> impl Iterator<Item = (Line, Position)> {
    let namespace = waiter.request.policies.is_none().then_some(&waiter.namespace);
    waiter.states().map(move |state| ((namespace.cloned(), state), waiter.place))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Queue {
    lines: OrdMap<(Line, Position), WaiterId>,
    all: OrdMap<Position, WaiterId>,
    by_gateway: OrdSet<(GatewayId, WaiterId)>,
    by_namespace: OrdMap<Namespace, u32>,
    by_location: OrdSet<(FleetUid, Name, WaiterId)>,
    /// How many servers.
    wanted: OrdMap<(FleetUid, Name, Option<ClusterUid>), u32>,
}

fn add<K: Ord + Clone>(sums: &mut OrdMap<K, u32>, key: K, amount: i32) {
    match sums.get(&key).unwrap_or(&0).saturating_add_signed(amount) {
        0 => sums.remove(&key),
        sum => sums.insert(key, sum),
    };
}

impl Queue {
    pub fn reindex(&mut self, before: Option<&Waiter>, after: Option<&Waiter>) {
        if let Some(waiter) = before {
            lines(waiter).for_each(|place| _ = self.lines.remove(&place));
            self.all.remove(&waiter.place);
            self.by_gateway.remove(&(waiter.wait.gateway, waiter.id));
            self.count(waiter, -1);
        }
        if let Some(waiter) = after {
            self.lines.extend(lines(waiter).map(|place| (place, waiter.id)));
            self.all.insert(waiter.place, waiter.id);
            self.by_gateway.insert((waiter.wait.gateway, waiter.id));
            self.count(waiter, 1);
        }
    }

    fn count(&mut self, waiter: &Waiter, step: i32) {
        add(&mut self.by_namespace, waiter.namespace.clone(), step);
        if let Some(aim) = &waiter.aim {
            let key = (aim.fleet, aim.location.clone(), waiter.id);
            let _ =
                if step > 0 { self.by_location.insert(key) } else { self.by_location.remove(&key) };
            let servers = waiter.request.servers().cast_signed();
            add(&mut self.wanted, (aim.fleet, aim.location.clone(), aim.cluster), step * servers);
        }
    }
}

impl State {
    pub fn waiter(&self, id: WaiterId) -> Option<&Arc<Waiter>> {
        self.objects.waiters.get(&id)
    }

    /// In order, from a place on.
    pub(crate) fn waiters_from(&self, place: Position) -> impl Iterator<Item = &Arc<Waiter>> {
        self.queue.all.range(place..).filter_map(|(_, id)| self.waiter(*id))
    }

    /// The same, leaving out those who want a server in another state or namespace.
    pub(crate) fn waiters_for(
        &self,
        server: &Server,
        from: Position,
    ) -> impl Iterator<Item = &Arc<Waiter>> {
        let [mut own, mut any] = [Some(server.namespace.clone()), None].map(|namespace| {
            let line = (namespace, SelectableState::of(server));
            let rest = self.queue.lines.range((line.clone(), from)..=(line, Position(i64::MAX)));
            rest.map(|((_, place), id)| (*place, *id)).peekable()
        });
        let merged = std::iter::from_fn(move || {
            own.next_if(|first| any.peek().is_none_or(|other| first < other)).or_else(|| any.next())
        });
        merged.filter_map(|(_, id)| self.waiter(id))
    }

    /// Those who count as demand in a location.
    pub(crate) fn waiters_on(&self, part: Part) -> impl Iterator<Item = &Arc<Waiter>> + use<'_> {
        let key = |id| (part.fleet.uid, part.name.clone(), WaiterId(id));
        let own = self.queue.by_location.range(key(Uuid::nil())..=key(Uuid::max()));
        own.filter_map(|(.., id)| self.waiter(*id))
    }

    pub fn waiting_in(&self, namespace: &Namespace) -> usize {
        self.queue.by_namespace.get(namespace).map_or(0, |count| *count as usize)
    }

    /// Those whose callers are connected to a gateway for which `is_lost` holds.
    pub(crate) fn waiters_at(&self, is_lost: impl Fn(&GatewayId) -> bool) -> Vec<&Arc<Waiter>> {
        let (all, mut found) = (&self.queue.by_gateway, Vec::new());
        let mut next = all.get_min();
        while let Some(&(gateway, first)) = next {
            let last = (gateway, WaiterId(Uuid::max()));
            let own = all.range((gateway, first)..=last).take_while(|_| is_lost(&gateway));
            found.extend(own.filter_map(|(_, id)| self.waiter(*id)));
            next = all.get_next(&last).filter(|(other, _)| *other != gateway);
        }
        found
    }

    /// How many servers those who wait want of a location.
    pub fn wanted_in(&self, part: Part) -> u32 {
        let key = |cluster| (part.fleet.uid, part.name.clone(), cluster);
        let sums = self.queue.wanted.range(key(None)..=key(Some(ClusterUid(Uuid::max()))));
        sums.map(|(_, servers)| servers).sum()
    }

    /// Of those, how many must be in this cluster.
    pub(crate) fn wanted_on(&self, part: Part, cluster: ClusterUid) -> u32 {
        let key = (part.fleet.uid, part.name.clone(), Some(cluster));
        self.queue.wanted.get(&key).copied().unwrap_or(0)
    }
}
