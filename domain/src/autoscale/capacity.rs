//! Sizes that keep room in a counter or a list.

use super::Sizing;
use crate::{
    allocation::SelectableState,
    counts::{Counts, Level, Total},
    location::Part,
    plan::spares_in_order,
    spec::{Amount, MAX_REPLICAS, PriorityKind, autoscaler::Capacity},
    state::State,
};

/// What one server has, or several. The numbers are wide, since a capacity can be any that there is.
#[derive(Clone, Copy, Default)]
struct Space {
    room: i128,
    capacity: i128,
}

impl From<Level> for Space {
    fn from(Level { available, count }: Level) -> Self {
        Self { room: available.into(), capacity: i128::from(available) + i128::from(count) }
    }
}

impl std::ops::Sub for Space {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { room: self.room - other.room, capacity: self.capacity - other.capacity }
    }
}

/// What a policy asks of a fleet's space.
struct Goal {
    buffer: i128,
    min: i128,
    max: i128,
}

fn div_ceil(amount: i128, each: i128) -> Option<i128> {
    (each > 0).then(|| (amount + each - 1) / each)
}

impl Goal {
    /// How many servers to add to `now`, and whether a bound decides that. None if they would not help.
    fn shortfall(&self, now: Space, new: Space) -> Option<(i128, bool)> {
        if now.capacity < self.min {
            return Some((div_ceil(self.min - now.capacity, new.capacity)?, true));
        }
        if now.room >= self.buffer {
            return Some((0, false));
        }
        let wanted = div_ceil(self.buffer - now.room, new.room)?;
        let allowed = (self.max - now.capacity).max(0) / new.capacity;
        Some((wanted.min(allowed), wanted > allowed))
    }

    fn needs(&self, now: Space, server: Space) -> bool {
        (now - server).room < self.buffer && now.capacity <= self.max
    }

    fn can_spare(&self, now: Space, server: Space) -> bool {
        !self.needs(now, server) && (now - server).capacity >= self.min
    }
}

/// Agones's arithmetic, except that it counts on dropping only servers that the fleet would drop.
pub(super) fn size(
    state: &State,
    part: Part,
    kind: PriorityKind,
    policy: &Capacity,
) -> Result<Sizing, String> {
    let (fleet, key, tally) = (part.fleet, &policy.key, part.tally());
    let Total { count, capacity, allocated_count, allocated_capacity, withheld, .. } =
        part.totals.of(kind, key);
    let of_percent = |percent: u32| {
        div_ceil(allocated_count * 100, (100 - percent).into()).unwrap_or(0) - allocated_count
    };
    let buffer = policy.buffer_size.as_ref().map_or(0, |size| size.resolve(of_percent));
    let goal = Goal { buffer, min: policy.min_capacity.into(), max: policy.max_capacity.into() };
    let (new, fewest) = (
        smallest_server(part, kind, key)?,
        i128::from(policy.buffer_size != Some(Amount::Count(0))),
    );
    let shortfall = |now| {
        goal.shortfall(now, new).ok_or_else(|| format!("a new server would have no room in {key}"))
    };
    let whole = Space { room: capacity - count - withheld, capacity };

    let (replicas, limited) = if fleet.trial.is_some() || part.outdated() > 0 {
        // Unused servers come and go, and may never start. A size that followed them would not settle.
        let in_use = Space {
            room: allocated_capacity - allocated_count - withheld,
            capacity: allocated_capacity,
        };
        let (first, at_minimum) = shortfall(in_use)?;
        let with_those = Space {
            room: in_use.room + first * new.room,
            capacity: in_use.capacity + first * new.capacity,
        };
        let (more, at_maximum) = shortfall(with_those)?;
        ((i128::from(tally.allocated) + first + more).max(fewest), at_minimum || at_maximum)
    } else if let (more @ 1.., limited) = shortfall(whole)? {
        (i128::from(tally.replicas()) + more, limited)
    } else {
        let (mut replicas, mut left) = (i128::from(tally.replicas()), whole);
        // Sorting is dear, and most of the time not even an untouched server can be spared.
        let spares =
            goal.can_spare(whole, new).then(|| spares_in_order(state, part, fleet.current.number));
        for server in spares.into_iter().flatten() {
            let space = server.counts.level(kind, key).map(Space::from).unwrap_or_default();
            if replicas <= fewest || !goal.can_spare(left, space) {
                break;
            }
            (replicas, left) = (replicas - 1, left - space);
        }
        let is_held_up =
            !goal.needs(left, new) && (replicas <= fewest || !goal.can_spare(left, new));
        (replicas, is_held_up || left.capacity > goal.max || left.room < buffer)
    };
    // Room that is scattered over running matches is of no use to those who wait in spite of it.
    let most = goal.max.checked_div(new.capacity).unwrap_or(0);
    let waiting = awaited(state, part, (kind, key), new);
    let needed = if waiting > 0 { i128::from(tally.in_use()) + waiting } else { 0 };
    let (replicas, limited) = (replicas.max(needed.min(most)), limited || needed > most);
    let inputs = [
        ("available", whole.room),
        ("capacity", capacity),
        ("buffer", buffer),
        ("replicas", tally.replicas().into()),
    ];
    let mut sizing = Sizing {
        ceiling: u32::try_from(most).unwrap_or(u32::MAX),
        replicas: u32::try_from(replicas).unwrap_or(u32::MAX),
        limited,
        reason: format!(
            "{key} has room for {} of {capacity}, and the buffer is {buffer}",
            whole.room
        ),
        inputs: inputs.map(|(name, amount)| (name, amount.try_into().unwrap_or(i64::MAX))).into(),
    };
    if waiting > 0 {
        sizing.reason += &format!("; waiting requests need {waiting} more servers");
        sizing.inputs.push(("waiting", waiting.try_into().unwrap_or(i64::MAX)));
    }
    Ok(sizing.within(0, MAX_REPLICAS))
}

/// How many new servers the waiting requests need. Those that would join a running match share them.
fn awaited(state: &State, part: Part, (kind, key): (PriorityKind, &str), new: Space) -> i128 {
    let places = state.waiters_on(part).map(|waiter| {
        let shares = waiter.states().any(|state| state == SelectableState::Allocated);
        match waiter.request.servers() {
            1 if shares => new.room.min(waiter.request.places_in(kind, key).into()),
            count => new.room * i128::from(count),
        }
    });
    div_ceil(places.sum(), new.room).unwrap_or(0)
}

/// The least that an unused server starts with, of any revision that has one or may get one.
fn smallest_server(part: Part, kind: PriorityKind, key: &str) -> Result<Space, String> {
    let fleet = part.fleet;
    let in_play = fleet
        .revisions()
        .filter(|one| fleet.maintains(one.number) || part.tally_of(one.number).spare() > 0);
    let spaces = in_play.map(|revision| {
        let level = Counts::of(&revision.template.spec).level(kind, key);
        level
            .map(Space::from)
            .ok_or_else(|| format!("revision {} has no such key as {key}", revision.number))
    });
    Ok(spaces
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .min_by_key(|space| space.room)
        .unwrap_or_default())
}
