//! Judging a game by its health pings.

use crate::spec::Health;

/// Counts the periods in a row that passed without a ping. Its owner ends each period.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pulse {
    pinged: bool,
    missed: i32,
}

impl Pulse {
    pub fn ping(&mut self) {
        *self = Self { pinged: true, missed: 0 };
    }

    /// Ends a period, and says whether the game is still healthy.
    pub fn end_period(&mut self, rules: &Health) -> bool {
        if !std::mem::take(&mut self.pinged) {
            self.missed = self.missed.saturating_add(1);
        }
        rules.disabled || self.missed < rules.failure_threshold
    }
}
