//! The memory that a supervisor shares with its worker, and the signals that they exchange.
//!
//! The two take turns: the supervisor writes a request and rings; the worker answers and signals `Done`.
//! What the worker wrote before it died is still there to read.

use memmap2::MmapRaw;
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// The environment variable that holds the inherited descriptors of the memory and the socket.
pub const DESCRIPTORS: &str = "TWINFUZZ_CHANNEL";
pub const MAX_BATCH: usize = 1 << 14;
/// Room for three encodings of the largest input, or for two of the largest outcomes after a full answer.
pub const REGION: usize = 96 << 20;
/// A worker ends its batch early once its answer is this long.
pub const FULL_ANSWER: usize = 8 << 20;
const SUMMARIES_AT: usize = 4096;
const REQUEST_AT: usize = SUMMARIES_AT + 4 * MAX_BATCH;
const ANSWER_AT: usize = REQUEST_AT + REGION;
pub const SIZE: usize = ANSWER_AT + REGION;

/// Who is running, in [`Header::running`]: 0 and 1 are the sides.
pub const EXPRESSIONS: u32 = 2;
pub const NOBODY: u32 = 3;

#[repr(C)]
pub struct Header {
    pub request_length: AtomicU32,
    pub answer_length: AtomicU32,
    /// How many inputs of the batch are done, which is also the index of the one that is running.
    pub done: AtomicU32,
    pub running: AtomicU32,
    /// Set by the supervisor to end the batch after the current input.
    pub stop: AtomicU32,
    /// The sum of the inputs' `Coverage::work`.
    pub work: AtomicU64,
}

/// A worker's signal is this byte and an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Signal {
    /// With the id of the process that now serves.
    Ready,
    Done,
    /// The answer is a message for the user.
    Refused,
    /// With the wait status of the process that served.
    Died,
}

pub struct Channel {
    memory: MmapRaw,
}

impl Channel {
    pub fn map(file: &File) -> io::Result<Self> {
        Ok(Self {
            memory: memmap2::MmapOptions::new().len(SIZE).map_raw(file)?,
        })
    }

    pub fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned to a page and starts with a header, whose fields are all atomic.
        unsafe { &*self.memory.as_ptr().cast() }
    }

    pub fn summaries(&self) -> &[AtomicU32] {
        // SAFETY: the range is aligned and inside the mapping, and its elements are atomic.
        unsafe {
            std::slice::from_raw_parts(self.memory.as_ptr().add(SUMMARIES_AT).cast(), MAX_BATCH)
        }
    }

    pub fn request(&self) -> &[u8] {
        self.read(REQUEST_AT, &self.header().request_length)
    }

    pub fn answer(&self) -> &[u8] {
        self.read(ANSWER_AT, &self.header().answer_length)
    }

    /// For the supervisor, in its turn.
    pub fn extend_request(&self, bytes: &[u8]) {
        self.append(REQUEST_AT, &self.header().request_length, bytes);
    }

    /// For the worker, in its turn.
    pub fn extend_answer(&self, bytes: &[u8]) {
        self.append(ANSWER_AT, &self.header().answer_length, bytes);
    }

    fn read(&self, region: usize, length: &AtomicU32) -> &[u8] {
        let length = (length.load(std::sync::atomic::Ordering::Acquire) as usize).min(REGION);
        // SAFETY: the range is inside the mapping, and the other process writes it only in its own turn.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().add(region), length) }
    }

    fn append(&self, region: usize, length: &AtomicU32, bytes: &[u8]) {
        let used = length.load(std::sync::atomic::Ordering::Relaxed) as usize;
        assert!(
            used + bytes.len() <= REGION,
            "a message does not fit the channel"
        );
        // SAFETY: the range is inside the mapping, and past everything that `read` has lent out in this turn.
        unsafe {
            self.memory
                .as_mut_ptr()
                .add(region + used)
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        length.store(
            (used + bytes.len()) as u32,
            std::sync::atomic::Ordering::Release,
        );
    }
}
