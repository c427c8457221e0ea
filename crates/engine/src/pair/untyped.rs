//! Where a parameter gets its type from, if neither a side nor the manifest states one.

use crate::corpus::Corpus;
use twinfuzz_base::error::Result;
use twinfuzz_side::Scripting;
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
    /// `declared` is upstream's parameter, whose default counts as one of its values.
    pub fn type_of(
        &self,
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
        let default = declared.and_then(|parameter| match &parameter.default {
            _ if parameter.defaults_to_none => Some(Json::Null),
            default => Json::parse(&default.as_ref()?.to_json()).ok(),
        });
        let given = inputs.iter().filter_map(|input| argument(input, name));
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

fn argument<'a>(input: &'a Json, parameter: &str) -> Option<&'a Json> {
    let Json::Object(entries) = input else {
        return None;
    };
    let (_, value) = entries
        .iter()
        .find(|(name, _)| same_name(name, parameter))?;
    Some(value)
}
