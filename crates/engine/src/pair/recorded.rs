//! Reads the arguments of a call that a `Recorder` wrote down.

use twinfuzz_value::{Json, Shape};

/// A recorded call is a list of two objects: the arguments that were given, and those that took
/// their defaults. A default is kept only where `parameters` requires that one.
pub fn recorded_arguments(call: &Json, parameters: &Shape) -> Result<Vec<(String, Json)>, String> {
    let groups = match call {
        Json::List(groups) => groups.as_slice(),
        _ => &[],
    };
    let ([Json::Object(given), Json::Object(defaults)], Shape::Record(of, shapes)) =
        (groups, parameters)
    else {
        return Err("an argument is an iterator, or has no JSON form".into());
    };
    let is_required = |name: &String| {
        let mut fields = of.fields.iter().zip(shapes);
        fields.any(|(field, shape)| field == name && !matches!(shape, Shape::Omittable(_)))
    };
    let required = defaults.iter().filter(|(name, _)| is_required(name));
    Ok(given.iter().chain(required).cloned().collect())
}
