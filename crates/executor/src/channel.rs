//! The memory that a supervisor shares with its worker, and the notices that the worker sends.
//!
//! The two take turns. The supervisor writes a request and then sends one byte over a socket, as a
//! doorbell. The worker writes its answer and then sends [`Notice::Done`]. What a worker wrote
//! before it died is still there to read, which is how a crash is blamed on one input and one side.
//!
//! ```text
//! | header | a summary for each input | request | answer |
//! ```

use memmap2::{MmapOptions, MmapRaw};
use std::cell::Cell;
use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// The environment variable that holds the inherited descriptors of the memory and the socket.
pub const DESCRIPTORS: &str = "TWINFUZZ_CHANNEL";
/// The most inputs in one request.
pub const MAX_BATCH: usize = 1 << 14;
/// The size of the shared memory. Only the pages that are used take any.
pub const SIZE: usize = ANSWER_AT + REGION;

/// The room for a request or an answer: enough for three encodings of the largest input, or for two
/// of the largest outcomes after a full answer.
const REGION: usize = 96 << 20;
/// A worker ends its batch early once its answer is this long.
const FULL_ANSWER: usize = 8 << 20;
const SUMMARIES_AT: usize = 4096;
const REQUEST_AT: usize = SUMMARIES_AT + size_of::<u32>() * MAX_BATCH;
const ANSWER_AT: usize = REQUEST_AT + REGION;

/// Whose code a worker is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Running {
    Upstream,
    Port,
    Expressions,
    /// None of the user's code is running, so no input is to blame for what happens.
    Nobody,
}

impl Running {
    pub(crate) const SIDES: [Self; 2] = [Self::Upstream, Self::Port];

    /// The index of the side, if it is one.
    pub fn side(self) -> Option<usize> {
        Self::SIDES.iter().position(|&side| side == self)
    }
}

/// How far a worker is in its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// How many inputs are done, which is also the index of the one that is running.
    pub done: usize,
    pub running: Running,
}

/// What a worker tells its supervisor over the socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The process with this id now serves requests.
    Ready { pid: i32 },
    /// The answer is complete.
    Done,
    /// The request failed, and the answer is a message for the user.
    Refused,
    /// The process that served has ended with this wait status.
    Died { status: i32 },
}

impl Notice {
    /// A notice is a byte for its kind and an `i32`.
    pub const BYTES: usize = 5;

    pub(crate) fn encode(self) -> [u8; Self::BYTES] {
        let (kind, number) = match self {
            Self::Ready { pid } => (b'r', pid),
            Self::Done => (b'd', 0),
            Self::Refused => (b'f', 0),
            Self::Died { status } => (b'x', status),
        };
        let [a, b, c, d] = number.to_le_bytes();
        [kind, a, b, c, d]
    }

    pub fn decode([kind, number @ ..]: [u8; Self::BYTES]) -> Option<Self> {
        let number = i32::from_le_bytes(number);
        match kind {
            b'r' => Some(Self::Ready { pid: number }),
            b'd' => Some(Self::Done),
            b'f' => Some(Self::Refused),
            b'x' => Some(Self::Died { status: number }),
            _ => None,
        }
    }
}

#[repr(C)]
struct Header {
    request_length: AtomicU32,
    answer_length: AtomicU32,
    /// The two fields of a [`Position`].
    done: AtomicU32,
    running: AtomicU32,
    /// The supervisor sets it to end the batch after the current input.
    stop: AtomicU32,
    /// The supervisor sets it once it has logged enough of the worker's stderr.
    muted: AtomicU32,
    /// The sum of the inputs' `Coverage::work`.
    work: AtomicU64,
}

/// What both ends have in common.
struct Memory {
    mapping: MmapRaw,
    /// `append` writes through a shared reference, so two threads must not have one.
    not_sync: PhantomData<Cell<()>>,
}

impl Memory {
    /// # Safety
    ///
    /// The file must be [`SIZE`] bytes long for as long as it is mapped.
    unsafe fn map(file: &File) -> io::Result<Self> {
        Ok(Self {
            mapping: MmapOptions::new().len(SIZE).map_raw(file)?,
            not_sync: PhantomData,
        })
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned to a page and starts with a header, whose fields are all
        // atomic.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    #[inline]
    fn summaries(&self) -> &[AtomicU32] {
        let start = self.mapping.as_ptr().wrapping_add(SUMMARIES_AT);
        // SAFETY: the range is aligned and inside the mapping, and its elements are atomic.
        unsafe { std::slice::from_raw_parts(start.cast(), MAX_BATCH) }
    }

    /// The start and the length of what the region at `offset` holds. They lie inside the mapping,
    /// whatever the other process wrote in the header.
    fn content(&self, offset: usize, length: &AtomicU32) -> (*const u8, usize) {
        let length = (length.load(Acquire) as usize).min(REGION);
        (self.mapping.as_ptr().wrapping_add(offset), length)
    }

    /// Appends to the region at `offset`, which must be the one that this end writes.
    fn append(&self, offset: usize, length: &AtomicU32, bytes: &[u8]) {
        let used = length.load(Relaxed) as usize;
        assert!(
            used + bytes.len() <= REGION,
            "a message does not fit the channel"
        );
        let end = self.mapping.as_mut_ptr().wrapping_add(offset + used);
        // SAFETY: the range is inside the region, and no end lends out the region that it writes.
        unsafe { end.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        length.store((used + bytes.len()) as u32, Release);
    }
}

/// The end that writes requests. The user's code can write anywhere in its worker's memory, so this
/// end copies what it reads and never holds a reference to plain bytes there.
pub struct SupervisorEnd(Memory);

impl SupervisorEnd {
    /// # Safety
    ///
    /// The file must be [`SIZE`] bytes long for as long as it is mapped.
    pub unsafe fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the caller vouches for the file's size.
        unsafe { Memory::map(file) }.map(Self)
    }

    /// Forgets the last exchange, and writes a request that consists of `parts`.
    pub fn write_request(&mut self, parts: &[&[u8]]) {
        let header = self.0.header();
        header.request_length.store(0, Relaxed);
        header.answer_length.store(0, Relaxed);
        header.done.store(0, Relaxed);
        header.running.store(Running::Nobody as u32, Relaxed);
        header.stop.store(0, Relaxed);
        header.work.store(0, Relaxed);
        for part in parts {
            self.0.append(REQUEST_AT, &header.request_length, part);
        }
    }

    /// Asks the worker to end its batch after the current input.
    pub fn stop_batch(&self) {
        self.0.header().stop.store(1, Relaxed);
    }

    /// Asks the worker to discard its stderr from the next request on.
    pub fn mute_stderr(&self) {
        self.0.header().muted.store(1, Relaxed);
    }

    pub fn position(&self) -> Position {
        use Running::*;
        let header = self.0.header();
        let done = (header.done.load(Acquire) as usize).min(MAX_BATCH);
        let running = header.running.load(Relaxed) as usize;
        let running = *[Upstream, Port, Expressions]
            .get(running)
            .unwrap_or(&Nobody);
        Position { done, running }
    }

    /// The bits of a `Summary` for each of the first `count` inputs.
    pub fn summaries(&self, count: usize) -> impl Iterator<Item = u32> {
        self.0.summaries()[..count]
            .iter()
            .map(|summary| summary.load(Relaxed))
    }

    /// The sum of `Coverage::work` over the inputs that are done.
    pub fn work(&self) -> u64 {
        self.0.header().work.load(Relaxed)
    }

    /// A copy of as much as the worker has answered.
    pub fn answer(&self) -> Vec<u8> {
        let (start, length) = self.0.content(ANSWER_AT, &self.0.header().answer_length);
        let mut answer = Vec::<u8>::with_capacity(length);
        // SAFETY: the source is inside the mapping, and the copy fills the capacity just reserved.
        unsafe {
            answer.as_mut_ptr().copy_from_nonoverlapping(start, length);
            answer.set_len(length);
        }
        answer
    }
}

/// The end that writes answers.
pub(crate) struct WorkerEnd(Memory);

impl WorkerEnd {
    /// # Safety
    ///
    /// The file must be [`SIZE`] bytes long for as long as it is mapped.
    pub unsafe fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the caller vouches for the file's size.
        unsafe { Memory::map(file) }.map(Self)
    }

    /// The request, in place.
    ///
    /// # Safety
    ///
    /// It must be the worker's turn, and the slice must be gone before the next [`Notice`] is sent.
    /// After that the supervisor overwrites it.
    pub unsafe fn request(&self) -> &[u8] {
        let (start, length) = self.0.content(REQUEST_AT, &self.0.header().request_length);
        // SAFETY: the range is inside the mapping, and the caller vouches that nobody writes it.
        unsafe { std::slice::from_raw_parts(start, length) }
    }

    pub fn extend_answer(&self, bytes: &[u8]) {
        self.0
            .append(ANSWER_AT, &self.0.header().answer_length, bytes);
    }

    pub fn clear_answer(&self) {
        self.0.header().answer_length.store(0, Relaxed);
    }

    /// Says whose code is about to run, so that it can be blamed if the process dies.
    #[inline]
    pub fn set_running(&self, running: Running) {
        self.0.header().running.store(running as u32, Relaxed);
    }

    /// Records the bits of an input's `Summary`, and the work of the batch up to its end.
    #[inline]
    pub fn set_summary(&self, index: u32, summary: u32, total_work: u64) {
        self.0.summaries()[index as usize].store(summary, Relaxed);
        self.0.header().work.store(total_work, Relaxed);
    }

    /// Publishes all that has been written about the first `count` inputs.
    #[inline]
    pub fn set_done(&self, count: u32) {
        self.0.header().done.store(count, Release);
    }

    /// Whether the answer is full, or the supervisor has asked for an end.
    #[inline]
    pub fn must_stop(&self) -> bool {
        let header = self.0.header();
        header.answer_length.load(Relaxed) as usize > FULL_ANSWER || header.stop.load(Relaxed) != 0
    }

    pub fn is_stderr_muted(&self) -> bool {
        self.0.header().muted.load(Relaxed) != 0
    }
}

/// Both ends of a channel, in one process.
#[cfg(test)]
pub(crate) fn both_ends() -> (SupervisorEnd, WorkerEnd) {
    let file = tempfile::tempfile().unwrap();
    file.set_len(SIZE as u64).unwrap();
    // SAFETY: the file has no name, so nothing else can change its size.
    unsafe {
        (
            SupervisorEnd::map(&file).unwrap(),
            WorkerEnd::map(&file).unwrap(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_is_read_as_it_was_written() {
        use Notice::*;
        for notice in [Ready { pid: 70_000 }, Done, Refused, Died { status: -1 }] {
            assert_eq!(Notice::decode(notice.encode()), Some(notice));
        }
    }

    #[test]
    fn a_header_that_user_code_overwrote_leads_nowhere_outside_the_mapping() {
        let (supervisor, worker) = both_ends();
        worker.set_done(u32::MAX);
        worker.0.header().running.store(77, Relaxed);
        let position = supervisor.position();
        assert_eq!(position.running, Running::Nobody);
        assert_eq!(supervisor.summaries(position.done).count(), MAX_BATCH);
    }
}
