//! Pipes to a child process that never block, and waiting for several streams at once.

use rustix::event::{PollFd, PollFlags, Timespec};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

/// One end of a pipe. It closes itself once the other end has gone, and then reads and writes
/// nothing.
pub struct Pipe(Option<File>);

impl Pipe {
    /// The size of a pipe's buffer, unless its owner changes it. One read of this size empties it.
    pub const CAPACITY: usize = 1 << 16;

    /// Takes over one of a child's standard streams. Without one, the pipe is closed.
    pub fn new(stream: Option<impl Into<OwnedFd>>) -> io::Result<Self> {
        let Some(stream) = stream else {
            return Ok(Self(None));
        };
        let stream = stream.into();
        rustix::io::ioctl_fionbio(&stream, true)?;
        Ok(Self(Some(stream.into())))
    }

    /// Gives what the pipe holds now, as far as it fits `buffer`.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        match self.0.as_mut().map(|file| file.read(buffer)) {
            Some(Ok(count)) if count > 0 => return &buffer[..count],
            Some(Err(error)) if is_transient(&error) => {}
            _ => self.close(),
        }
        &[]
    }

    /// Writes as much as the pipe takes now, and gives the number of bytes.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        match self.0.as_mut().map(|file| file.write(bytes)) {
            Some(Ok(count)) => return count,
            Some(Err(error)) if is_transient(&error) => {}
            _ => self.close(),
        }
        0
    }

    /// How many bytes have been written and not yet read.
    pub fn unread(&self) -> usize {
        match &self.0 {
            Some(file) => rustix::io::ioctl_fionread(file).unwrap_or(0) as usize,
            None => 0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn close(&mut self) {
        self.0 = None;
    }

    /// The descriptor to [`poll`], while it is open.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.0.as_ref().map(AsFd::as_fd)
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
}

/// What a caller wants to do with a stream.
#[derive(Clone, Copy)]
pub enum Interest {
    Read,
    Write,
}

/// Waits up to `timeout` until one of the streams is ready or has been closed by its other end, and
/// tells which are. A signal ends the wait early, with none ready.
pub fn poll<const N: usize>(
    streams: [(Option<BorrowedFd<'_>>, Interest); N],
    timeout: Duration,
) -> [bool; N] {
    let mut polled = Vec::with_capacity(N);
    for (descriptor, interest) in &streams {
        let flags = match interest {
            Interest::Read => PollFlags::IN,
            Interest::Write => PollFlags::OUT,
        };
        if let Some(descriptor) = descriptor {
            polled.push(PollFd::new(descriptor, flags));
        }
    }
    let timeout = Timespec::try_from(timeout).unwrap_or_default();
    if rustix::event::poll(&mut polled, Some(&timeout)).is_err() {
        return [false; N];
    }
    let mut ready = polled.iter().map(|stream| !stream.revents().is_empty());
    streams.map(|(descriptor, _)| descriptor.is_some() && ready.next() == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends() -> (Pipe, Pipe) {
        let (reader, writer) = io::pipe().unwrap();
        (
            Pipe::new(Some(reader)).unwrap(),
            Pipe::new(Some(writer)).unwrap(),
        )
    }

    #[test]
    fn neither_an_empty_nor_a_full_pipe_blocks() {
        let (mut reader, mut writer) = ends();
        assert_eq!(reader.read(&mut [0; 8]), []);
        let flood = vec![7; 4 << 20];
        let written = writer.write(&flood);
        assert!(0 < written && written < flood.len());
        assert_eq!(writer.write(&flood), 0);
        assert_eq!(writer.unread(), written);
        assert!(reader.is_open() && writer.is_open());
    }

    #[test]
    fn poll_tells_which_stream_is_ready_past_a_closed_one() {
        let (empty, _writer) = ends();
        let (filled, mut writer) = ends();
        writer.write(b"x");
        let streams = [None, filled.descriptor(), empty.descriptor()];
        let ready = poll(
            streams.map(|stream| (stream, Interest::Read)),
            Duration::ZERO,
        );
        assert_eq!(ready, [false, true, false]);
    }
}
