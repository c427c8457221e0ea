//! A child process and its three standard streams, none of which can block the caller.

use crate::worker::Program;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Duration;
use twinfuzz_base::linux::{ChildGuard, memory_mb, spawn};

/// How much of stderr is kept, from its beginning and from its end.
const COMPLAINT_BYTES: usize = 240;

pub struct Pipes {
    child: ChildGuard,
    input: Option<File>,
    output: Option<File>,
    errors: Option<File>,
    lines: VecDeque<Vec<u8>>,
    unfinished: Vec<u8>,
    complaint: Vec<u8>,
    chunk: Vec<u8>,
}

impl Pipes {
    pub fn start(program: &Program) -> io::Result<Self> {
        let mut command = program.command();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = spawn(command)?;
        let unblock = |pipe: Option<OwnedFd>| {
            pipe.map(|pipe| rustix::io::ioctl_fionbio(&pipe, true).map(|()| File::from(pipe)))
                .transpose()
        };
        Ok(Self {
            input: unblock(child.0.stdin.take().map(Into::into))?,
            output: unblock(child.0.stdout.take().map(Into::into))?,
            errors: unblock(child.0.stderr.take().map(Into::into))?,
            child,
            lines: VecDeque::new(),
            unfinished: Vec::new(),
            complaint: Vec::new(),
            chunk: vec![0; 1 << 16],
        })
    }

    /// Waits up to `wait` for any stream, then writes from `unsent` and reads. Tells whether output came.
    pub fn pump(&mut self, unsent: &mut &[u8], wait: Duration) -> bool {
        let input = self
            .input
            .iter()
            .filter(|_| !unsent.is_empty())
            .map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let outputs = self
            .output
            .iter()
            .chain(&self.errors)
            .map(|pipe| PollFd::new(pipe, PollFlags::IN));
        // Whatever ends the wait, the reads and the write below tell what happened.
        let _ = rustix::event::poll(
            &mut input.chain(outputs).collect::<Vec<_>>(),
            Timespec::try_from(wait).ok().as_ref(),
        );
        if let Some(pipe) = self.input.as_mut().filter(|_| !unsent.is_empty()) {
            match pipe.write(unsent) {
                Ok(written) => *unsent = &unsent[written..],
                Err(error) if is_transient(&error) => {}
                Err(_) => self.input = None,
            }
        }
        self.complaint
            .extend_from_slice(read(&mut self.errors, &mut self.chunk));
        if self.complaint.len() > 2 * COMPLAINT_BYTES {
            self.complaint.splice(
                COMPLAINT_BYTES..self.complaint.len() - COMPLAINT_BYTES,
                " … ".bytes(),
            );
        }
        let output = read(&mut self.output, &mut self.chunk);
        for piece in output.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.lines.push_back(std::mem::take(&mut self.unfinished));
            }
        }
        // The last line may lack its line feed, but one that a crash cut short is no answer.
        let has_succeeded = |child: &mut ChildGuard| matches!(child.0.try_wait(), Ok(Some(status)) if status.success());
        if self.output.is_none() && !self.unfinished.is_empty() && has_succeeded(&mut self.child) {
            self.lines.push_back(std::mem::take(&mut self.unfinished));
            return true;
        }
        !output.is_empty()
    }

    /// The next line that is not blank.
    pub fn line(&mut self) -> Option<Vec<u8>> {
        let trim = |line: Vec<u8>| {
            line.strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii()
                .to_vec()
        };
        std::iter::from_fn(|| self.lines.pop_front())
            .map(trim)
            .find(|line| !line.is_empty())
    }

    /// The length of the line that it is writing.
    pub fn pending(&self) -> usize {
        self.unfinished.len()
    }

    /// How many of the bytes that were sent it has yet to read.
    pub fn unread(&self) -> usize {
        self.input
            .as_ref()
            .and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok())
            .unwrap_or(0) as usize
    }

    pub fn is_open(&self) -> bool {
        self.input.is_some()
    }

    pub fn close(&mut self) {
        self.input = None;
    }

    /// How it ended, if it has.
    pub fn ending(&mut self) -> Option<String> {
        self.child
            .0
            .try_wait()
            .ok()
            .flatten()
            .map(|status| status.to_string())
    }

    /// What it wrote to stderr, as the end of a sentence.
    pub fn complaint(&self) -> String {
        let text = String::from_utf8_lossy(self.complaint.trim_ascii());
        if text.is_empty() {
            String::new()
        } else {
            format!(": {text}")
        }
    }

    pub fn memory_mb(&self) -> u64 {
        memory_mb(Pid::from_child(&self.child.0))
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
}

/// What `pipe` holds now. It is dropped at its end.
fn read<'a>(pipe: &mut Option<File>, chunk: &'a mut [u8]) -> &'a [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(chunk)) {
        Some(Ok(count)) if count > 0 => return &chunk[..count],
        Some(Err(error)) if is_transient(&error) => {}
        _ => *pipe = None,
    }
    &[]
}
