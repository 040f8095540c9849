//! How often the ping service answers one sender.

use std::{collections::HashMap, net::SocketAddr, num::NonZeroU32, time::Duration};

/// Past this many senders in one second, new ones go unanswered.
pub const MAX_SENDERS: usize = 100_000;
/// A sender may use a whole second's allowance at once.
const BURST: Duration = Duration::from_secs(1);

/// Times are counted from any fixed start.
pub struct RateLimit {
    cost: Duration,
    paid_until: HashMap<SocketAddr, Duration>,
    next_sweep: Duration,
}

impl RateLimit {
    pub fn per_second(packets: NonZeroU32) -> Self {
        Self { cost: BURST / packets.get(), paid_until: HashMap::new(), next_sweep: Duration::ZERO }
    }

    pub fn allows(&mut self, sender: SocketAddr, now: Duration) -> bool {
        if now >= self.next_sweep {
            self.paid_until.retain(|_, until| *until > now);
            self.next_sweep = now + BURST;
        }
        if self.paid_until.len() >= MAX_SENDERS && !self.paid_until.contains_key(&sender) {
            return false;
        }
        let until = self.paid_until.entry(sender).or_default();
        let next = now.max(*until) + self.cost;
        let allowed = next <= now + BURST;
        if allowed {
            *until = next;
        }
        allowed
    }
}
