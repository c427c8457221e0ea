//! Thin clients of the twinfuzz binary: the public library, which the `twinfuzz` crate re-exports,
//! and the module that `twinfuzz init` copies into a cargo-fuzz crate. Both start the binary and
//! leave all judging to it.

mod connection;
mod library;
pub mod message;

#[cfg(any(feature = "proptest", feature = "quickcheck"))]
pub use library::Input;
pub use library::{Comparison, Error, Pair, Status};

/// The files of the module that cargo-fuzz targets use, by name.
pub const CARGO_FUZZ_MODULE: [(&str, &str); 4] = [
    ("mod.rs", include_str!("../guest/mod.rs")),
    ("connection.rs", include_str!("connection.rs")),
    ("message.rs", include_str!("message.rs")),
    ("options.rs", include_str!("../guest/options.rs")),
];

// These tests are not in `message.rs`, because that file is copied into users' projects.
#[cfg(test)]
mod tests {
    use crate::message::Message;

    #[test]
    fn a_message_is_read_as_it_was_written_unless_it_is_cut_short() {
        let mut bytes = Vec::new();
        Message::new("differ", &[b"a\nb", b"", b"c"])
            .write(&mut bytes)
            .unwrap();
        assert_eq!(bytes, b"differ 3 0 1\na\nbc");
        let read = Message::read(&mut &bytes[..]).unwrap();
        assert_eq!(
            [read.text(0), read.text(1), read.text(2)],
            ["a\nb", "", "c"]
        );
        assert!(Message::read(&mut &bytes[..bytes.len() - 1]).is_err());
    }
}
