//! Converts values and outcomes to and from the bytes that the sides read and write.
//! `twinfuzz_wire` defines the format.
//!
//! The bytes come from a process that runs the user's code, so decoding trusts nothing in them.

use crate::{
    Facet, FacetRule, Failure, FailureCause, FailureKind, Outcome, Record, RecordType, Value,
};
use num_bigint::{BigInt, Sign};
use std::sync::Arc;
use twinfuzz_wire::{Ending, MAX_DEPTH, Put, Reader, Tag, Token, sequence};

impl Value {
    /// Appends the value in the form that describes itself, with the names of its fields and
    /// variants.
    pub fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Value::Null => out.put_tag(Tag::Null),
            Value::Absent => out.put_tag(Tag::Absent),
            Value::Bool(flag) => out.put_bool(*flag),
            Value::Int(number) => out.put_i128(*number),
            Value::Big(number) => out.put_magnitude(
                number.sign() == Sign::Minus,
                &number.magnitude().to_bytes_le(),
            ),
            Value::Float(number) => out.put_float(*number),
            Value::Text(text) => out.put_tagged(Tag::Text, text.as_bytes()),
            Value::Decimal(text) => out.put_tagged(Tag::Decimal, text.as_bytes()),
            Value::Bytes(bytes) => out.put_tagged(Tag::Bytes, bytes),
            Value::List(items) => {
                out.put_counted(Tag::List, items.len());
                items.iter().for_each(|item| item.encode(out));
            }
            Value::Set(items) => {
                out.put_counted(Tag::Set, items.len());
                items.iter().for_each(|item| item.encode(out));
            }
            Value::Map(pairs) => {
                out.put_counted(Tag::Map, pairs.len());
                self.children().for_each(|child| child.encode(out));
            }
            Value::Record(record) => {
                out.put_tagged(Tag::Record, record.of.name.as_bytes());
                out.put_u32(record.values.len() as u32);
                for (name, value) in record.fields() {
                    out.put_blob(name.as_bytes());
                    value.encode(out);
                }
            }
            Value::Variant(name, None) => out.put_tagged(Tag::UnitVariant, name.as_bytes()),
            Value::Variant(name, Some(payload)) => {
                out.put_tagged(Tag::Variant, name.as_bytes());
                payload.encode(out);
            }
            Value::Some(content) => {
                out.put_tag(Tag::Some);
                content.encode(out);
            }
        }
    }

    /// `None` if the bytes are malformed or nested too deeply.
    pub fn decode(reader: &mut Reader<'_>) -> Option<Value> {
        // A level of a side's value can take two here: a variant, then its record.
        decode(reader, 2 * MAX_DEPTH + 2)
    }
}

fn text(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes).ok().map(str::to_owned)
}

/// Decodes a value of at most `depth` levels.
fn decode(reader: &mut Reader<'_>, depth: usize) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    let items = |reader: &mut Reader<'_>, count| {
        (0..count)
            .map(|_| decode(reader, depth))
            .collect::<Option<_>>()
    };
    Some(match reader.token()? {
        Token::Null => Value::Null,
        Token::Absent => Value::Absent,
        Token::Bool(flag) => Value::Bool(flag),
        Token::Int(number) => Value::Int(number.into()),
        Token::BigInt {
            negative,
            magnitude,
        } => {
            BigInt::from_bytes_le(if negative { Sign::Minus } else { Sign::Plus }, magnitude).into()
        }
        Token::Float(number) => Value::Float(number),
        // Unsafe code can make a `String` that is no UTF-8, above all in a mutant. It equals no text.
        Token::Text(bytes) => text(bytes).map_or_else(
            || {
                let content = Value::Bytes(bytes.to_vec());
                Value::Variant("IllFormedUtf8".into(), Some(Box::new(content)))
            },
            Value::Text,
        ),
        Token::Decimal(bytes) => Value::Decimal(text(bytes)?),
        Token::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
        Token::List(count) | Token::Tuple(count) => Value::List(items(reader, count)?),
        Token::Set(count) => Value::Set(items(reader, count)?),
        Token::Map(count) => Value::Map(
            (0..count)
                .map(|_| Some((decode(reader, depth)?, decode(reader, depth)?)))
                .collect::<Option<_>>()?,
        ),
        Token::Record { name, fields } => {
            let fields = (0..fields).map(|_| Some((text(reader.blob()?)?, decode(reader, depth)?)));
            let (fields, values) = fields.collect::<Option<_>>()?;
            Value::Record(Record {
                of: Arc::new(RecordType {
                    name: text(name)?,
                    fields,
                }),
                values,
            })
        }
        Token::UnitVariant(name) => Value::Variant(text(name)?.into(), None),
        Token::Variant(name) => {
            Value::Variant(text(name)?.into(), Some(Box::new(decode(reader, depth)?)))
        }
        Token::Some => Value::Some(Box::new(decode(reader, depth)?)),
        Token::Choice(_) => return None,
    })
}

/// What each ending of a call that failed stands for.
const FAILURES: [(Ending, FailureKind, FailureCause); 11] = [
    (Ending::Error, FailureKind::Error, FailureCause::Ordinary),
    (Ending::Defect, FailureKind::Error, FailureCause::Defect),
    (Ending::Accident, FailureKind::Error, FailureCause::Accident),
    (Ending::Refused, FailureKind::Error, FailureCause::Refusal),
    (Ending::Panic, FailureKind::Panic, FailureCause::Ordinary),
    (
        Ending::OverflowPanic,
        FailureKind::Panic,
        FailureCause::OverflowCheck,
    ),
    (Ending::Crash, FailureKind::Crash, FailureCause::Ordinary),
    (
        Ending::Undefined,
        FailureKind::Crash,
        FailureCause::Undefined,
    ),
    (
        Ending::Timeout,
        FailureKind::Timeout,
        FailureCause::Ordinary,
    ),
    (Ending::Memory, FailureKind::Memory, FailureCause::Ordinary),
    (
        Ending::TooLarge,
        FailureKind::Memory,
        FailureCause::SizeLimit,
    ),
];

impl Outcome {
    /// Decodes an ending and its result or failure. Two more parts may follow: the value after the
    /// call of each argument that `watched` names, and then the facets. `None` if the bytes hold no
    /// outcome.
    pub fn decode(bytes: &[u8], message: &str, watched: &[String]) -> Option<Outcome> {
        let ending = Ending::of(bytes)?;
        if ending == Ending::Sequence {
            return Self::decode_sequence(bytes, message);
        }
        let mut reader = Reader::new(&bytes[1..]);
        let mut outcome = Outcome::of(match ending {
            Ending::Returned => Ok(Value::decode(&mut reader)?),
            _ => Err(decode_failure(ending, message, &mut reader)?),
        });
        if !reader.rest.is_empty() {
            for name in watched {
                outcome
                    .arguments
                    .push((name.clone(), Value::decode(&mut reader)?));
            }
        }
        if !reader.rest.is_empty() {
            outcome.facets = Value::decode(&mut reader)?
                .children()
                .map(read_facet)
                .collect::<Option<_>>()?;
        }
        Some(outcome)
    }

    /// Gives the last step's outcome, which holds the others. Their arguments have no names yet, as
    /// only the input tells those.
    fn decode_sequence(bytes: &[u8], message: &str) -> Option<Outcome> {
        let mut messages = message.split(sequence::MESSAGE_END);
        let mut steps = Vec::new();
        for step in sequence::outcomes(bytes) {
            let message = match Ending::of(step.outcome)? {
                Ending::Sequence => return None,
                Ending::Returned => "",
                _ => messages.next().unwrap_or_default(),
            };
            let watched = vec![String::new(); step.watched.into()];
            steps.push(Self::decode(step.outcome, message, &watched)?);
        }
        let last = steps.pop()?;
        Some(Outcome {
            earlier: steps,
            ..last
        })
    }

    /// Writes all but the message, the facets and the earlier steps.
    pub fn encode(&self, out: &mut Vec<u8>) {
        match &self.result {
            Ok(value) => {
                out.put_ending(Ending::Returned);
                value.encode(out);
            }
            Err(failure) => {
                let row = FAILURES
                    .iter()
                    .find(|(_, kind, cause)| (*kind, *cause) == (failure.kind, failure.cause));
                out.put_ending(row.expect("each cause goes with one kind of failure").0);
                if matches!(failure.kind, FailureKind::Error | FailureKind::Crash) {
                    out.put_blob(failure.name.as_deref().unwrap_or_default().as_bytes());
                }
                if failure.kind == FailureKind::Error {
                    failure.value.as_ref().unwrap_or(&Value::Null).encode(out);
                }
            }
        }
        self.arguments
            .iter()
            .for_each(|(_, argument)| argument.encode(out));
    }
}

fn decode_failure(ending: Ending, message: &str, reader: &mut Reader<'_>) -> Option<Failure> {
    let &(_, kind, cause) = FAILURES.iter().find(|(known, ..)| *known == ending)?;
    let mut failure = Failure {
        cause,
        ..Failure::new(kind, message)
    };
    if matches!(kind, FailureKind::Error | FailureKind::Crash) {
        failure.name = text(reader.blob()?).filter(|name| !name.is_empty());
    }
    if kind == FailureKind::Error {
        failure.value = Some(Value::decode(reader)?).filter(|fields| *fields != Value::Null);
    }
    Some(failure)
}

/// A side writes each facet as a list of its label, the number of its rule, and its value.
fn read_facet(written: &Value) -> Option<Facet> {
    let Value::List(parts) = written else {
        return None;
    };
    let [Value::Text(label), Value::Int(rule), value] = parts.as_slice() else {
        return None;
    };
    let rule = *[FacetRule::Equal, FacetRule::Kept, FacetRule::Shared]
        .get(usize::try_from(*rule).ok()?)?;
    Some(Facet {
        label: label.clone(),
        rule,
        value: value.clone(),
    })
}
