//! The `base-x` crate. It panics on an alphabet that it refuses, and the package throws an error.

pub fn encode(alphabet: &str, data: &[u8]) -> String {
    base_x::encode(alphabet, data)
}

pub fn decode(alphabet: &str, text: &str) -> Vec<u8> {
    base_x::decode(alphabet, text).expect("a character is not in the alphabet")
}
