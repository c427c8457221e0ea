//! Lets `machines.py` call the port of a cache. `i64::MIN` stands for `None`.

mod cache;
use cache::Cache;

#[no_mangle]
extern "C" fn new(capacity: u8) -> Box<Cache> {
    Box::new(Cache::new(capacity).unwrap())
}

#[no_mangle]
extern "C" fn get(cache: &mut Cache, key: u32) -> i64 {
    cache.get(key).map_or(i64::MIN, i64::from)
}

#[no_mangle]
extern "C" fn put(cache: &mut Cache, key: u32, value: i32) {
    cache.put(key, value);
}

#[no_mangle]
extern "C" fn len(cache: &Cache) -> usize {
    cache.len()
}

#[no_mangle]
extern "C" fn contains(cache: &Cache, key: u32) -> i64 {
    cache.contains(key).into()
}
