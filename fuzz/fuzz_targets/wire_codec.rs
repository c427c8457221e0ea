//! No bytes make the wire decoder panic, and whatever it decodes is encoded and decoded again
//! unchanged.
#![no_main]

use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_value(bytes);
    check_outcome(bytes, &[]);
    check_outcome(bytes, &["argument".to_owned()]);
});

fn check_value(bytes: &[u8]) {
    let Some(value) = Value::decode(&mut Reader::new(bytes)) else {
        return;
    };
    let mut encoded = Vec::new();
    value.encode(&mut encoded);
    let mut reader = Reader::new(&encoded);
    assert_eq!(Value::decode(&mut reader).as_ref(), Some(&value));
    assert!(reader.rest.is_empty());
    serde_json::from_str::<serde::de::IgnoredAny>(&value.to_json()).unwrap();
}

fn check_outcome(bytes: &[u8], watched: &[String]) {
    let Some(mut outcome) = Outcome::decode(bytes, "", watched) else {
        return;
    };
    // Only sides write facets, so `encode` leaves them out.
    outcome.facets.clear();
    let mut encoded = Vec::new();
    outcome.encode(&mut encoded);
    assert_eq!(Outcome::decode(&encoded, "", watched), Some(outcome));
}
