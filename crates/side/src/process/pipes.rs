//! A child process and its three standard streams, none of which can block the caller.

use super::server::{Protocol, Server};
use crate::log::{StderrLines, WorkerLog};
use std::collections::VecDeque;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use twinfuzz_base::control::Control;
use twinfuzz_base::linux::{ChildGuard, Interest, Pipe, ProcessId, poll, spawn};
use twinfuzz_wire::Reader;

/// How many bytes of stderr a message quotes, from its beginning and again from its end.
const QUOTED_BYTES: usize = 240;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Pipes {
    child: ChildGuard,
    stdin: Pipe,
    stdout: Pipe,
    stderr: Pipe,
    /// Whether stdout has frames, which then take the place of its lines.
    has_frames: bool,
    /// The whole lines of stdout that have not been taken.
    lines: VecDeque<Vec<u8>>,
    /// The line of stdout that is being written.
    unfinished: Vec<u8>,
    stderr_lines: StderrLines,
    /// The beginning and the end of stderr.
    stderr_excerpt: Vec<u8>,
    buffer: Vec<u8>,
}

impl Pipes {
    pub fn start(
        server: &Server,
        log: &WorkerLog,
        control: &Control,
    ) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let mut command = server.program.command();
        if let Some(sandbox) = &control.sandbox {
            sandbox.confine(&mut command)?;
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = spawn(command)?;
        Ok(Self {
            stdin: Pipe::new(child.0.stdin.take())?,
            stdout: Pipe::new(child.0.stdout.take())?,
            stderr: Pipe::new(child.0.stderr.take())?,
            child,
            has_frames: server.protocol == Protocol::Frames,
            lines: VecDeque::new(),
            unfinished: Vec::new(),
            stderr_lines: StderrLines::new(log),
            stderr_excerpt: Vec::new(),
            buffer: vec![0; Pipe::CAPACITY],
        })
    }

    /// Waits up to `wait` for any stream, writes what it can from the front of `unsent`, and reads.
    /// Tells whether anything came on stdout.
    pub fn pump(&mut self, unsent: &mut &[u8], wait: Duration) -> bool {
        let stdin = if unsent.is_empty() {
            None
        } else {
            self.stdin.descriptor()
        };
        let streams = [
            (stdin, Interest::Write),
            (self.stdout.descriptor(), Interest::Read),
            (self.stderr.descriptor(), Interest::Read),
        ];
        // Whatever ends the wait, the write and the reads below tell what happened.
        poll(streams, wait);
        if !unsent.is_empty() {
            *unsent = &unsent[self.stdin.write(unsent)..];
        }
        // What it printed before an answer is then logged by the time that the answer is taken.
        let has_output = self.read_stdout();
        self.read_stderr();
        has_output
    }

    /// As [`Self::pump`], with nothing to write.
    pub fn receive(&mut self, wait: Duration) {
        self.pump(&mut &[][..], wait);
    }

    fn read_stderr(&mut self) {
        let bytes = self.stderr.read(&mut self.buffer);
        self.stderr_lines.push(bytes);
        self.stderr_excerpt.extend_from_slice(bytes);
        let length = self.stderr_excerpt.len();
        if length > 2 * QUOTED_BYTES {
            self.stderr_excerpt
                .splice(QUOTED_BYTES..length - QUOTED_BYTES, " … ".bytes());
        }
    }

    fn read_stdout(&mut self) -> bool {
        let bytes = self.stdout.read(&mut self.buffer);
        if self.has_frames {
            self.unfinished.extend_from_slice(bytes);
            let mut reader = Reader::new(&self.unfinished);
            let mut taken = 0;
            while let Some(frame) = reader.blob() {
                self.lines.push_back(frame.to_vec());
                taken = self.unfinished.len() - reader.rest.len();
            }
            self.unfinished.drain(..taken);
            return !bytes.is_empty();
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.lines.push_back(std::mem::take(&mut self.unfinished));
            }
        }
        if !bytes.is_empty() {
            return true;
        }
        // The last line may lack its line feed, but one that a crash cut short is no answer.
        let has_last_line = !self.stdout.is_open()
            && !self.unfinished.is_empty()
            && self.exit_status().is_some_and(|status| status.success());
        if has_last_line {
            self.lines.push_back(std::mem::take(&mut self.unfinished));
        }
        has_last_line
    }

    /// Takes the next line of stdout that is not blank, without white space around it.
    pub fn next_line(&mut self) -> Option<Vec<u8>> {
        if self.has_frames {
            return self.lines.pop_front();
        }
        while let Some(line) = self.lines.pop_front() {
            let line = line
                .strip_prefix(BYTE_ORDER_MARK)
                .unwrap_or(&line)
                .trim_ascii();
            if !line.is_empty() {
                return Some(line.to_vec());
            }
        }
        None
    }

    /// The length of the line that the process is writing.
    pub fn unfinished_bytes(&self) -> usize {
        self.unfinished.len()
    }

    /// How many of the bytes that were sent the process has yet to read.
    pub fn unread_bytes(&self) -> usize {
        self.stdin.unread()
    }

    pub fn is_stdin_open(&self) -> bool {
        self.stdin.is_open()
    }

    pub fn close_stdin(&mut self) {
        self.stdin.close();
    }

    /// How the process ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.0.try_wait().ok().flatten()
    }

    /// What the process wrote to stderr, as the end of a sentence: empty, or a colon and the text.
    pub fn quoted_stderr(&self) -> String {
        let text = String::from_utf8_lossy(self.stderr_excerpt.trim_ascii());
        if text.is_empty() {
            String::new()
        } else {
            format!(": {text}")
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.0.id()
    }

    pub fn memory_mb(&self) -> u64 {
        ProcessId::of(&self.child.0).memory_mb()
    }
}
