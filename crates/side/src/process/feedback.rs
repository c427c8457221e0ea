//! What a server may say about a call beside its outcome: coverage, compared operands and fuel.
//!
//! It is one JSON object in both forms of the protocol, and every key is optional:
//!
//! ```json
//! {"edges": {"0": 1, "7": 12}, "probes": {"3": 1}, "fuel": 14,
//!  "operands": [[5, 1000, 48879], [6, "abc", "#!", "prefix"]]}
//! ```
//!
//! `edges` and `probes` give the hits of each counter by its number. Edges only guide the search,
//! whereas probes are those of the side's inventory. Each entry of `operands` is a site, two
//! operands and, for texts, their relation. `fuel` is the number of probes that the call passed.

use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature, MAX_COUNTERS};
use twinfuzz_value::Json;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::operands::{OperandLog, Operands, Relation, entries};

const RELATIONS: [(&str, Relation); 5] = [
    ("equal", Relation::Equal),
    ("prefix", Relation::Prefix),
    ("suffix", Relation::Suffix),
    ("contains", Relation::Contains),
    ("pattern", Relation::Pattern),
];

/// It is empty for a server that gives none.
#[derive(Debug, Default)]
pub struct Feedback {
    hits: Vec<(Counter, u32, u8)>,
    /// The bytes of an `OperandLog`.
    pub operands: Vec<u8>,
    pub fuel_spent: u64,
}

impl Feedback {
    /// Reads the object. As on a hosted side, probes and operands count only if `call` asked for
    /// them.
    pub(super) fn read(json: &Json, call: &Call) -> Result<Self, String> {
        let Json::Object(entries) = json else {
            return Err("\"feedback\" must be an object".into());
        };
        let mut feedback = Self::default();
        for (key, json) in entries {
            match key.as_str() {
                "edges" => feedback.read_hits(Counter::Edge, key, json)?,
                "probes" if call.probe => feedback.read_hits(Counter::Probe, key, json)?,
                "operands" if call.trace => feedback.operands = read_operands(json)?,
                "probes" | "operands" => {}
                "fuel" => feedback.fuel_spent = natural(json).ok_or("\"fuel\" must be a count")?,
                _ => return Err(format!("\"feedback\" has the unknown key {key:?}")),
            }
        }
        Ok(feedback)
    }

    /// Reads the parts of a frame, which `frames.rs` describes.
    pub(super) fn of_frame(hits: [(Counter, &[u8]); 2], log: &[u8], fuel_spent: u64) -> Self {
        let mut feedback = Self {
            fuel_spent,
            ..Self::default()
        };
        for (counter, bytes) in hits {
            let words = bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
            let hits = words.map(|word| (counter, word >> u8::BITS, word as u8));
            feedback.hits.extend(hits);
        }
        if !log.is_empty() {
            let mut bounded = OperandLog::new();
            entries(log).for_each(|(site, operands)| bounded.push(site, operands));
            feedback.operands = bounded.bytes().to_vec();
        }
        feedback
    }

    /// The coverage, as that of `source`.
    pub fn features(&self, source: CoverageSource) -> impl Iterator<Item = Feature> {
        let feature = move |&(counter, index, hits)| Feature::new(source, counter, index, hits);
        self.hits.iter().map(feature)
    }

    fn read_hits(&mut self, counter: Counter, key: &str, json: &Json) -> Result<(), String> {
        let malformed =
            || format!("{key:?} must map numbers below {MAX_COUNTERS} to counts of hits");
        let Json::Object(entries) = json else {
            return Err(malformed());
        };
        for (index, hits) in entries {
            let index = index.parse().ok().filter(|&index| index < MAX_COUNTERS);
            let (index, hits) = index.zip(natural(hits)).ok_or_else(malformed)?;
            if hits > 0 {
                self.hits
                    .push((counter, index, u8::try_from(hits).unwrap_or(u8::MAX)));
            }
        }
        Ok(())
    }
}

fn natural(json: &Json) -> Option<u64> {
    match json {
        Json::Number(digits) => digits.parse().ok(),
        _ => None,
    }
}

fn read_operands(json: &Json) -> Result<Vec<u8>, String> {
    const MALFORMED: &str =
        "\"operands\" must be a list of [site, left, right] or [site, left, right, relation]";
    let Json::List(entries) = json else {
        return Err(MALFORMED.into());
    };
    let mut log = OperandLog::new();
    for entry in entries {
        let Json::List(entry) = entry else {
            return Err(MALFORMED.into());
        };
        let (site, left, right, relation) = match &entry[..] {
            [site, left, right] => (site, left, right, Relation::Equal),
            [site, left, right, relation] => (site, left, right, read_relation(relation)?),
            _ => return Err(MALFORMED.into()),
        };
        let site = natural(site).and_then(|site| u32::try_from(site).ok());
        let site = site.ok_or(MALFORMED)?;
        if let Some(operands) = operands(left, right, relation) {
            log.push(site, operands);
        }
    }
    Ok(log.bytes().to_vec())
}

fn read_relation(json: &Json) -> Result<Relation, String> {
    let known = RELATIONS
        .iter()
        .find(|(name, _)| json.as_text() == Some(name));
    let names = || RELATIONS.map(|(name, _)| name).join(", ");
    let (_, relation) = known.ok_or_else(|| format!("a relation must be one of {}", names()))?;
    Ok(*relation)
}

/// Gives `None` unless both are numbers or both are texts. The search has no use for other
/// operands, and a dynamic language cannot know beforehand what it will compare.
fn operands<'a>(left: &'a Json, right: &'a Json, relation: Relation) -> Option<Operands<'a>> {
    match (left, right) {
        (Json::Text(left), Json::Text(right)) => Some(Operands::Strings {
            left: left.as_bytes(),
            right: right.as_bytes(),
            relation,
        }),
        (Json::Number(left), Json::Number(right)) => Some(match (left.parse(), right.parse()) {
            (Ok(left), Ok(right)) => Operands::Integers {
                left,
                right,
                width: 0,
            },
            _ => Operands::Floats {
                left: left.parse().ok()?,
                right: right.parse().ok()?,
            },
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_executor::coverage::CoverageSource::Port;

    const FULL: &str = r##"{"edges": {"7": 1000, "8": 0}, "probes": {"3": 1}, "fuel": 14,
        "operands": [[5, -1, 18446744073709551616], [6, 1, 0.5],
                     [7, "a", "#", "prefix"], [8, null, 1]]}"##;

    fn read(text: &str, asked: bool) -> Result<Feedback, String> {
        let call = Call {
            probe: asked,
            trace: asked,
            ..Call::default()
        };
        Feedback::read(&Json::parse(text).unwrap(), &call)
    }

    #[test]
    fn feedback_becomes_features_and_an_operand_log() {
        let feedback = read(FULL, true).unwrap();
        assert_eq!(
            Vec::from_iter(feedback.features(Port)),
            [
                Feature::new(Port, Counter::Edge, 7, 255),
                Feature::new(Port, Counter::Probe, 3, 1)
            ]
        );
        assert_eq!(
            Vec::from_iter(entries(&feedback.operands)),
            [
                (
                    5,
                    Operands::Integers {
                        left: -1,
                        right: 1 << 64,
                        width: 0
                    }
                ),
                (
                    6,
                    Operands::Floats {
                        left: 1.0,
                        right: 0.5
                    }
                ),
                (
                    7,
                    Operands::Strings {
                        left: b"a",
                        right: b"#",
                        relation: Relation::Prefix
                    }
                ),
            ]
        );
        assert_eq!(feedback.fuel_spent, 14);
    }

    #[test]
    fn probes_and_operands_that_were_not_asked_for_are_dropped() {
        let feedback = read(FULL, false).unwrap();
        assert_eq!(feedback.features(Port).count(), 1);
        assert!(feedback.operands.is_empty());
    }

    #[test]
    fn malformed_feedback_is_refused() {
        for text in [
            r#"[]"#,
            r#"{"edge": {}}"#,
            r#"{"edges": [1]}"#,
            r#"{"edges": {"67108864": 1}}"#,
            r#"{"probes": {"1": -1}}"#,
            r#"{"operands": [[1, 2]]}"#,
            r#"{"operands": [[4294967296, 1, 2]]}"#,
            r#"{"operands": [[1, "a", "b", "near"]]}"#,
        ] {
            assert!(read(text, true).is_err(), "{text}");
        }
    }
}
