//! The `lru` crate, with the types of its keys and values.

use lru::LruCache;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::num::NonZeroU8;

/// The hasher has no random seed, so that a stored input always meets the same collisions.
pub struct Cache(LruCache<u16, i32, BuildHasherDefault<DefaultHasher>>);

impl Cache {
    pub fn new(capacity: NonZeroU8) -> Self {
        Self(LruCache::with_hasher(capacity.into(), Default::default()))
    }

    pub fn put(&mut self, key: u16, value: i32) {
        self.0.put(key, value);
    }

    pub fn get(&mut self, key: u16) -> Option<i32> {
        self.0.get(&key).copied()
    }

    pub fn get_or_insert(&mut self, key: u16, value: i32) -> i32 {
        *self.0.get_or_insert(key, || value)
    }

    pub fn pop(&mut self, key: u16) -> Option<i32> {
        self.0.pop(&key)
    }

    pub fn pop_oldest(&mut self) -> Result<(u16, i32), &'static str> {
        self.0.pop_lru().ok_or("the cache is empty")
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn contains(&self, key: u16) -> bool {
        self.0.contains(&key)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        self.0.iter().map(|(key, _)| *key)
    }
}
