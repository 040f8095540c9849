//! A few costly values. Those unused for longest make room for new ones.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
};

pub struct Cache<K, V> {
    capacity: usize,
    /// The most recently used comes first.
    entries: Mutex<VecDeque<Entry<K, V>>>,
}

struct Entry<K, V> {
    key: K,
    value: V,
    weight: usize,
}

impl<K: PartialEq, V: Clone> Cache<K, V> {
    /// `capacity` bounds the sum of the weights.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let position = entries.iter().position(|entry| entry.key == *key)?;
        let entry = entries.remove(position)?;
        let value = entry.value.clone();
        entries.push_front(entry);
        Some(value)
    }

    pub fn insert(&self, key: K, value: V, weight: usize) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| entry.key != key);
        entries.push_front(Entry { key, value, weight });
        while entries.iter().map(|entry| entry.weight).sum::<usize>() > self.capacity {
            entries.pop_back();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_unused_for_longest_makes_room() {
        let cache = Cache::new(4);
        cache.insert('a', 1, 2);
        cache.insert('b', 2, 2);
        cache.get(&'a');
        cache.insert('c', 3, 1);
        assert_eq!(['a', 'b', 'c'].map(|key| cache.get(&key)), [Some(1), None, Some(3)]);
    }
}
