//! The JSON reader accepts what serde_json does, and little more. What it reads comes back
//! unchanged.
#![no_main]

use twinfuzz_fuzz::{DOMAIN, check_input};
use twinfuzz_value::{Documents, Json, decoded};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut documents = Documents::new("inputs", decoded(bytes));
    while let Ok(Some((_, json))) = documents.read() {
        DOMAIN.read_json(&json).iter().for_each(check_input);
    }
    let Ok(text) = str::from_utf8(bytes) else {
        return;
    };
    match (
        Json::parse(text),
        serde_json::from_str::<serde_json::Value>(text),
    ) {
        (Ok(ours), Ok(theirs)) => {
            let written = serde_json::to_string(&ours).unwrap();
            assert_eq!(
                serde_json::from_str::<serde_json::Value>(&written).unwrap(),
                theirs
            );
        }
        (Ok(_), Err(theirs)) => {
            // Ours also reads Python's bare words, and numbers that are too large for a float.
            let is_extension = text.contains("NaN") || text.contains("Infinity");
            assert!(
                is_extension || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
                "{theirs}"
            );
        }
        (Err(ours), Ok(_)) => assert!(ours.is_limit, "{ours}"),
        (Err(_), Err(_)) => {}
    }
});
