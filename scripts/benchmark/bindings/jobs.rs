//! Lets `machines.py` call the port of a queue. `i64::MIN` stands for `None`.

mod jobs;
use jobs::Queue;

#[no_mangle]
extern "C" fn new() -> Box<Queue> {
    Box::new(Queue::new())
}

#[no_mangle]
extern "C" fn push(queue: &mut Queue, job: u32) {
    queue.push(job);
}

#[no_mangle]
extern "C" fn pop(queue: &mut Queue) -> i64 {
    queue.pop().map_or(i64::MIN, i64::from)
}

#[no_mangle]
extern "C" fn len(queue: &Queue) -> usize {
    queue.len()
}
