//! Starts the twinfuzz binary on one pair, and puts questions to it.

use super::message::{COMMAND, Message, PROTOCOL};
use std::env;
use std::io::{self, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

/// Variables that cargo and cargo-fuzz set for the client's own build. They would spoil the build
/// of a side, so the binary does not inherit them.
const BUILD_VARIABLES: [&str; 5] = [
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "ASAN_OPTIONS",
    "TSAN_OPTIONS",
];

/// A running twinfuzz process that serves one pair.
pub struct Connection {
    engine: Child,
    replies: BufReader<ChildStdout>,
}

impl Connection {
    /// `words` select the pair as on twinfuzz's command line. It returns when the sides are built.
    pub fn open(words: &[&str]) -> Result<Self, String> {
        let program = env::var_os("TWINFUZZ").unwrap_or_else(|| "twinfuzz".into());
        let mut command = Command::new(&program);
        command
            .args([COMMAND, PROTOCOL, "--"])
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        for name in BUILD_VARIABLES {
            command.env_remove(name);
        }
        let mut engine = command.spawn().map_err(|error| {
            let program = program.to_string_lossy();
            format!(
                "cannot start `{program}`: {error}. Put twinfuzz on PATH, or name the binary in \
                 TWINFUZZ"
            )
        })?;
        let replies = BufReader::new(engine.stdout.take().expect("it is piped"));
        let mut connection = Self { engine, replies };
        connection.reply()?;
        Ok(connection)
    }

    /// Sends a request and waits for its reply. An `Err` is a message for the user.
    pub fn ask(&mut self, word: &str, parts: &[&[u8]]) -> Result<Message, String> {
        let requests = self.engine.stdin.as_mut().expect("it is piped");
        Message::new(word, parts).write(requests).map_err(stopped)?;
        self.reply()
    }

    fn reply(&mut self) -> Result<Message, String> {
        let reply = Message::read(&mut self.replies).map_err(stopped)?;
        if reply.word == "error" {
            return Err(reply.text(0));
        }
        Ok(reply)
    }
}

fn stopped(error: io::Error) -> String {
    format!("the twinfuzz process stopped answering: {error}")
}

impl Drop for Connection {
    /// Waiting closes the engine's input, which ends it.
    fn drop(&mut self) {
        let _ = self.engine.wait();
    }
}
