//! Where a parameter gets its type from, if neither a side nor the manifest states one.

use crate::corpus::Corpus;
use twinfuzz_base::error::Result;
use twinfuzz_side::Scripting;
use twinfuzz_value::sequence::{CALLS, NEW};
use twinfuzz_value::{Json, Parameter, same_name};

/// More inputs than this would hardly show another type.
const MOST_SAMPLES: usize = 10_000;

#[derive(Clone)]
pub(super) enum Untyped {
    /// It is the type of its values in the stored inputs.
    AsStored(Corpus),
    /// It stays open, which only `record` can work with.
    Anything,
}

/// What became of a parameter without a type.
pub(super) enum FoundType {
    Annotation(String),
    /// The only value that is known is null, which says nothing of what else callers pass.
    OnlyNull(String),
    Unknown,
    LeftOpen,
}

impl Untyped {
    /// `declared` is upstream's parameter, whose default counts as one of its values. `method`
    /// is what inputs call the method that has it, in a pair of two classes.
    pub fn type_of(
        &self,
        method: Option<&str>,
        name: &str,
        declared: Option<&Parameter>,
        scripting: &dyn Scripting,
    ) -> Result<FoundType> {
        let Self::AsStored(corpus) = self else {
            return Ok(FoundType::LeftOpen);
        };
        let inputs = corpus.documents(MOST_SAMPLES)?;
        if inputs.is_empty() {
            return Ok(FoundType::Unknown);
        }
        let default = declared.and_then(|it| Json::parse(it.default_json.as_ref()?).ok());
        let calls = inputs.iter().flat_map(|input| calls_of(input, method));
        let given = calls.filter_map(|call| argument(call, name));
        let values: Vec<_> = given.chain(&default).collect();
        Ok(match scripting.annotation_of(&values) {
            Some(annotation) if values.iter().all(|value| **value == Json::Null) => {
                FoundType::OnlyNull(annotation)
            }
            Some(annotation) => FoundType::Annotation(annotation),
            None => FoundType::Unknown,
        })
    }
}

/// The arguments of each call of `method` in a sequence. A function's input is its one call.
fn calls_of<'a>(input: &'a Json, method: Option<&str>) -> Vec<&'a Json> {
    match (method, argument(input, CALLS)) {
        (None, _) => vec![input],
        (Some(NEW), _) => vec![argument(input, NEW).unwrap_or(input)],
        (Some(method), Some(Json::List(calls))) => {
            Vec::from_iter(calls.iter().filter_map(|call| argument(call, method)))
        }
        (Some(_), _) => Vec::new(),
    }
}

fn argument<'a>(input: &'a Json, parameter: &str) -> Option<&'a Json> {
    let Json::Object(entries) = input else {
        return None;
    };
    let (_, value) = entries
        .iter()
        .find(|(name, _)| same_name(name, parameter))?;
    Some(value)
}
