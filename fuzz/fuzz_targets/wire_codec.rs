//! No bytes make the wire decoder panic, and whatever it decodes is encoded and decoded again unchanged.
#![no_main]

use arbitrary::Arbitrary;
use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::Reader;

#[derive(Arbitrary, Debug)]
struct Message<'a> {
    watches_an_argument: bool,
    bytes: &'a [u8],
}

libfuzzer_sys::fuzz_target!(|message: Message| {
    if let Some(value) = Value::decode(&mut Reader::new(message.bytes)) {
        let mut encoded = Vec::new();
        value.encode(&mut encoded);
        let mut reader = Reader::new(&encoded);
        assert_eq!(Value::decode(&mut reader).as_ref(), Some(&value));
        assert!(reader.rest.is_empty());
        serde_json::from_str::<serde::de::IgnoredAny>(&value.to_json()).unwrap();
    }
    let watched = Vec::from_iter(message.watches_an_argument.then(|| "argument".to_owned()));
    if let Some(outcome) = Outcome::decode(message.bytes, "", &watched) {
        let mut encoded = Vec::new();
        outcome.encode(&mut encoded);
        assert_eq!(Outcome::decode(&encoded, "", &watched), Some(outcome));
    }
});
