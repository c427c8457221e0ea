//! Finds the bounds that keep out the inputs on which something goes wrong only because they are
//! large, such as a loop that takes too long or a product that overflows.
//!
//! Say `width * height` overflows an `i32` on `(2, 1073741824)`. Making either number zero ends that,
//! so both are to blame. Both are then raised together until it starts, which gives the bound 46340.

use super::parts::{self, Path};
use std::collections::BTreeMap;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// A manifest's bound is not looked for above this.
const LARGEST: i128 = 1 << 100;

/// The rule of `[inputs]` for one path.
#[derive(Debug, Default, PartialEq)]
pub struct Bound {
    pub path: String,
    pub min: Option<i128>,
    pub max: Option<i128>,
    pub max_len: Option<i128>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// The last size that is safe.
    Exact,
    /// A safe size of the form 1, 2 or 5 and zeros, which takes fewer failing runs to find.
    Round,
}

/// All the numbers, or all the sequences, that one path of a manifest names.
struct Dimension {
    label: String,
    places: Vec<Path>,
    is_length: bool,
}

struct Experiments<'a> {
    domain: &'a Shape,
    input: &'a Value,
    precision: Precision,
    goes_wrong: &'a mut dyn FnMut(&Value) -> Result<bool>,
}

/// `input` goes wrong. The result is empty if its size is not the cause.
pub fn safe_bounds(
    domain: &Shape,
    input: &Value,
    precision: Precision,
    goes_wrong: &mut dyn FnMut(&Value) -> Result<bool>,
) -> Result<Vec<Bound>> {
    let mut experiments = Experiments {
        domain,
        input,
        precision,
        goes_wrong,
    };
    let (lengths, numbers): (Vec<_>, Vec<_>) = dimensions(domain, input)
        .into_iter()
        .partition(|it| it.is_length);
    // Emptying a list also takes away the large number in it, so numbers are the first suspects.
    for suspects in [numbers, lengths] {
        let blamed = experiments.blamed(&suspects)?;
        if blamed.is_empty() {
            continue;
        }
        let mut bounds: Vec<_> = blamed
            .iter()
            .map(|it| Bound {
                path: it.label.clone(),
                ..Bound::default()
            })
            .collect();
        let signs: &[i128] = if blamed[0].is_length { &[1] } else { &[1, -1] };
        for &sign in signs {
            let Some(size) = experiments.largest_safe(&blamed, sign)? else {
                continue;
            };
            for (bound, dimension) in bounds.iter_mut().zip(&blamed) {
                let slot = match sign {
                    _ if dimension.is_length => &mut bound.max_len,
                    1 => &mut bound.max,
                    _ => &mut bound.min,
                };
                *slot = experiments
                    .is_narrowed_by(dimension, sign * size, sign)
                    .then_some(sign * size);
            }
        }
        bounds.retain(|it| it.min.or(it.max).or(it.max_len).is_some());
        // With both bounds at zero nothing is left to compare, so that is no advice.
        let is_empty = |it: &Bound| {
            (it.max == Some(0) && it.min.is_none_or(|min| min == 0)) || it.max_len == Some(0)
        };
        if !bounds.is_empty() && !bounds.iter().any(is_empty) {
            return Ok(bounds);
        }
    }
    Ok(Vec::new())
}

fn dimensions(domain: &Shape, input: &Value) -> Vec<Dimension> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for part in parts::parts(domain, input) {
        let is_length = parts::length(part.shape, part.value).is_some();
        if is_length || matches!(part.value, Value::Int(_) | Value::Big(_) | Value::Float(_)) {
            let label = parts::label(domain, input, &part.path);
            places
                .entry((label, is_length))
                .or_default()
                .push(part.path);
        }
    }
    let dimension = |((label, is_length), places)| Dimension {
        label,
        places,
        is_length,
    };
    places.into_iter().map(dimension).collect()
}

/// The value of `shape` that is like `value`, with the size that comes nearest to `size`.
fn with_size(shape: &Shape, value: &Value, size: i128) -> Value {
    match parts::bare(shape, value) {
        Shape::Int(range) => range.clamp(size.into()).into(),
        Shape::Float(range) => Value::Float(range.clamp(size as f64)),
        _ => parts::selection(
            value,
            0..size.min(parts::length(shape, value).unwrap_or(0) as i128) as usize,
        ),
    }
}

impl Experiments<'_> {
    fn resized(&self, dimensions: &[&Dimension], size: i128) -> Value {
        let mut input = self.input.clone();
        for path in dimensions.iter().flat_map(|it| &it.places) {
            if let Some((shape, value)) = parts::part(self.domain, &input, path) {
                let resized = with_size(shape, value, size);
                parts::replace(&mut input, path, resized);
            }
        }
        input
    }

    fn goes_wrong_at(&mut self, dimensions: &[&Dimension], size: i128) -> Result<bool> {
        let input = self.resized(dimensions, size);
        Ok(self.domain.contains(&input) && (self.goes_wrong)(&input)?)
    }

    /// The suspects without any one of which all is well. If it takes several, it is all of them.
    fn blamed<'d>(&mut self, suspects: &'d [Dimension]) -> Result<Vec<&'d Dimension>> {
        let all = Vec::from_iter(suspects);
        if all.is_empty() || self.goes_wrong_at(&all, 0)? {
            return Ok(Vec::new());
        }
        let mut blamed = Vec::new();
        for suspect in suspects {
            if !self.goes_wrong_at(&[suspect], 0)? {
                blamed.push(suspect);
            }
        }
        Ok(if blamed.is_empty() { all } else { blamed })
    }

    /// The size up to which all is well, on one side of zero. `None` if no size goes wrong there.
    fn largest_safe(&mut self, dimensions: &[&Dimension], sign: i128) -> Result<Option<i128>> {
        let powers = std::iter::successors(Some(1i128), |power| {
            (*power < LARGEST).then_some(power * 10)
        });
        let mut safe = 0;
        for size in powers.flat_map(|power| [power, 2 * power, 5 * power]) {
            if !self.goes_wrong_at(dimensions, sign * size)? {
                safe = size;
                continue;
            }
            let mut wrong = size;
            while self.precision == Precision::Exact && wrong - safe > 1 {
                let middle = safe + (wrong - safe) / 2;
                if self.goes_wrong_at(dimensions, sign * middle)? {
                    wrong = middle;
                } else {
                    safe = middle;
                }
            }
            return Ok(Some(safe));
        }
        Ok(None)
    }

    /// Whether the domain goes on beyond `bound`, in the direction of `sign`.
    fn is_narrowed_by(&self, dimension: &Dimension, bound: i128, sign: i128) -> bool {
        self.resized(&[dimension], bound) != self.resized(&[dimension], sign * LARGEST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;
    use twinfuzz_value::{IntRange, Json, Length, RecordType};

    /// The bounds for `(a: int, b: int from 0, xs: list[int])`, as `path min max max_len`.
    fn bounds(
        input: &str,
        precision: Precision,
        is_wrong: fn(i128, i128, usize) -> bool,
    ) -> Vec<String> {
        let int = |min: i64| {
            Shape::Int(IntRange {
                min: Some(min.into()),
                max: Some(i32::MAX.into()),
            })
        };
        let fields = ["a", "b", "xs"].map(String::from).to_vec();
        let shapes = vec![
            int(i32::MIN.into()),
            int(0),
            Shape::List(Box::new(int(0)), Length::ANY),
        ];
        let domain = Shape::Record(
            Arc::new(RecordType {
                name: String::new(),
                fields,
            }),
            shapes,
        );
        let input = domain.read_json(&Json::parse(input).unwrap()).unwrap();
        let mut goes_wrong = |input: &Value| match Vec::from_iter(input.children())[..] {
            [Value::Int(a), Value::Int(b), Value::List(xs)] => Ok(is_wrong(*a, *b, xs.len())),
            _ => unreachable!(),
        };
        let found = safe_bounds(&domain, &input, precision, &mut goes_wrong).unwrap();
        found
            .iter()
            .map(|it| format!("{} {:?} {:?} {:?}", it.path, it.min, it.max, it.max_len))
            .collect()
    }

    #[test]
    fn both_factors_of_a_product_get_the_root_of_the_limit() {
        let found = bounds("[2, 1073741824, [7]]", Precision::Exact, |a, b, _| {
            (a * b).abs() > i32::MAX.into()
        });
        assert_eq!(
            found,
            ["a None Some(46340) None", "b None Some(46340) None"]
        );
    }

    #[test]
    fn a_loop_that_never_ends_below_zero_and_is_slow_above_gets_both_bounds() {
        let found = bounds("[-1, 5, []]", Precision::Round, |a, _, _| {
            !(0..=30_000).contains(&a)
        });
        assert_eq!(found, ["a Some(0) Some(20000) None"]);
    }

    #[test]
    fn a_length_is_bounded_if_no_number_is_to_blame_and_nothing_if_size_is_no_cause() {
        let input = "[1, 1, [1, 2, 3, 4, 5, 6, 7]]";
        assert_eq!(
            bounds(input, Precision::Round, |_, _, length| length > 6),
            ["xs None None Some(5)"]
        );
        assert!(bounds(input, Precision::Round, |_, _, _| true).is_empty());
    }
}
