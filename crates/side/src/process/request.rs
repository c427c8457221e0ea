//! Writes inputs as lines, with the options of their call where the server takes them.

use super::server::Protocol;
use super::{frames, tokens};
use crate::worker::Limits;
use std::time::Instant;
use twinfuzz_value::Value;
use twinfuzz_wire::call::Call;

/// Inputs to send together, and how to run them.
pub struct Exchange<'a> {
    pub inputs: &'a [Value],
    pub call: &'a Call,
    /// The names of the parameters, for the arguments that outcomes carry.
    pub parameters: &'a [String],
    pub limits: Limits,
    pub deadline: Option<Instant>,
    /// What a driver of frames is asked beside the call.
    pub flags: u32,
}

/// The options of a call as a JSON object, or `None` if they ask for nothing.
pub fn options(call: &Call) -> Option<String> {
    let Call {
        mutant,
        fuel,
        probe,
        trace,
        ..
    } = *call;
    if mutant == 0 && fuel == 0 && !probe && !trace {
        return None;
    }
    Some(format!(
        r#"{{"mutant":{mutant},"fuel":{fuel},"probe":{probe},"trace":{trace}}}"#
    ))
}

/// The requests for all the inputs of an exchange.
pub fn all(protocol: Protocol, exchange: &Exchange<'_>, options: Option<&str>) -> Vec<u8> {
    let mut out = Vec::new();
    let mut flags = exchange.flags;
    for input in exchange.inputs {
        let line = match (protocol, options) {
            (Protocol::Json, None) => input.to_json() + "\n",
            (Protocol::Json, Some(options)) => format!("[{options},{}]\n", input.to_json()),
            (Protocol::Tokens, None) => tokens::write(input) + "\n",
            (Protocol::Tokens, Some(options)) => format!("{options}\t{}\n", tokens::write(input)),
            (Protocol::Frames, _) => {
                let Value::Bytes(encoded) = input else {
                    unreachable!("the inputs of frames are encoded");
                };
                frames::put_request(encoded, exchange.call, flags, &mut out);
                flags &= !frames::FRESH;
                continue;
            }
        };
        out.extend(line.as_bytes());
    }
    out
}
