//! Writes inputs as lines, with the options of their call where the server takes them.

use super::server::Protocol;
use super::tokens;
use twinfuzz_value::Value;
use twinfuzz_wire::call::Call;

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

/// One input's line, with its line feed.
pub fn line(protocol: Protocol, input: &Value, options: Option<&str>) -> String {
    match (protocol, options) {
        (Protocol::Json, None) => input.to_json() + "\n",
        (Protocol::Json, Some(options)) => format!("[{options},{}]\n", input.to_json()),
        (Protocol::Tokens, None) => tokens::write(input) + "\n",
        (Protocol::Tokens, Some(options)) => format!("{options}\t{}\n", tokens::write(input)),
    }
}
