//! Whether two errors are the same error.
//!
//! Errors are compared by name and by their fields that are not text. Across languages the names
//! often differ, so there a name binds only if the other side has it too.

use super::collections::named_entries;
use super::unordered::Unordered;
use super::values::Comparator;
use twinfuzz_side::{Language, Quirks};
use twinfuzz_value::{Failure, FailureCause, Value, same_name};

#[derive(Clone, Debug)]
pub(super) struct ErrorRules {
    /// The quirks of both sides' language, if they have the same.
    one_language: Option<Quirks>,
    /// The manifest's `[compare] errors`: each of upstream's errors with its partners in the port.
    listed: Vec<(String, Vec<String>)>,
    /// The names of the errors that upstream and the port declare.
    declared: [Vec<String>; 2],
}

/// A field that is not text, with its name if it has one.
pub type Field<'a> = (Option<&'a str>, &'a Value);

/// An error taken apart. `Parse(TooLong { by: 3 })` has the names `Parse` and `TooLong`, and the
/// field `by`.
pub struct ErrorParts<'a> {
    /// The names, from the outermost to the innermost.
    pub names: Vec<&'a str>,
    /// Text holds messages, which a port may word otherwise or drop, so it is left out.
    pub fields: Vec<Field<'a>>,
}

/// When two failures agree, once their kinds and names are known. Fields go by their indices in
/// [`ErrorParts::fields`].
pub enum FieldRule {
    Never,
    /// Each of these fields of upstream's must agree with that of the port's.
    Pairwise(Vec<(usize, usize)>),
    /// Each field must agree with one of the other's, of which there are as many.
    AnyOrder,
    /// The two values agree as wholes, or else this rule holds.
    WholeOr(Box<FieldRule>),
}

impl FieldRule {
    pub(super) const ALWAYS: Self = Self::Pairwise(Vec::new());

    pub(super) fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::Never }
    }

    pub(super) fn holds(
        &self,
        comparator: Comparator<'_>,
        upstream: &Failure,
        port: &Failure,
    ) -> bool {
        let comparator = Comparator {
            ignore_text: true,
            ..comparator
        };
        let agree = |a, b| comparator.agree(a, b, Unordered::NOWHERE);
        let [ours, theirs] = [upstream, port].map(|error| ErrorParts::of(error).fields);
        match self {
            Self::Never => false,
            Self::Pairwise(partners) => {
                let mut partners = partners.iter();
                partners.all(|&(a, b)| agree(ours[a].1, theirs[b].1))
            }
            Self::AnyOrder => {
                let [a, b] = [ours, theirs]
                    .map(|fields| Vec::from_iter(fields.iter().map(|it| it.1.clone())));
                comparator.sets_agree(&a, &b, Unordered::NOWHERE)
            }
            Self::WholeOr(rule) => {
                let wholes = upstream.value.as_ref().zip(port.value.as_ref());
                wholes.is_some_and(|(a, b)| agree(a, b)) || rule.holds(comparator, upstream, port)
            }
        }
    }
}

impl<'a> ErrorParts<'a> {
    pub fn of(error: &'a Failure) -> Self {
        let mut names = Vec::from_iter(error.name.as_deref());
        let mut payload = error.value.as_ref();
        while let Some(Value::Variant(name, inner)) = payload {
            names.push(name);
            payload = inner.as_deref();
        }
        let mut fields: Vec<Field<'_>> = match payload {
            Some(Value::Record(record)) => record
                .fields()
                .map(|(name, value)| (Some(name), value))
                .collect(),
            Some(Value::Map(entries)) if named_entries(entries).count() == entries.len() => {
                named_entries(entries)
                    .map(|(name, value)| (Some(name), value))
                    .collect()
            }
            Some(Value::List(items)) => items.iter().map(|item| (None, item)).collect(),
            only => only.map(|value| (None, value)).into_iter().collect(),
        };
        fields.retain(|(_, value)| !is_text(value));
        for field in &fields {
            if let (Some("kind"), Value::Variant(name, _)) = field {
                names.push(name);
            }
        }
        Self { names, fields }
    }

    fn has_name(&self, wanted: &str) -> bool {
        self.names.iter().any(|name| same_name(name, wanted))
    }

    fn field(&self, wanted: &str) -> Option<usize> {
        self.fields
            .iter()
            .position(|(name, _)| name.is_some_and(|name| same_name(name, wanted)))
    }

    /// The one field whose name starts with `wanted` or is its start, as `pos` is of `position`.
    /// A field that has a namesake in `other` is already taken.
    fn field_like(&self, wanted: &str, other: &Self) -> Option<usize> {
        let mut alike = (0..self.fields.len()).filter(|&at| {
            let name = self.fields[at].0;
            name.is_some_and(|name| is_abbreviation(name, wanted) && other.field(name).is_none())
        });
        alike.next().filter(|_| alike.next().is_none())
    }

    fn has_named_fields(&self) -> bool {
        self.fields.iter().any(|(name, _)| name.is_some())
    }
}

impl ErrorRules {
    pub fn new(
        [upstream, port]: [&Language; 2],
        listed: Vec<(String, Vec<String>)>,
        declared: [Vec<String>; 2],
    ) -> Self {
        // Nothing says that two commands are written in one language.
        let is_one_language = upstream == port && !upstream.quirks.speaks_json;
        Self {
            one_language: is_one_language.then_some(upstream.quirks),
            listed,
            declared,
        }
    }

    /// Whether every error agrees with its namesake. Listing other partners for one prevents that.
    pub fn namesakes_agree(&self) -> bool {
        self.listed
            .iter()
            .all(|(name, partners)| partners.iter().any(|partner| same_name(name, partner)))
    }

    /// Applies the rules under "Errors" in docs/values.md.
    pub fn rule_for(&self, upstream: &Failure, port: &Failure) -> FieldRule {
        let [ours, theirs] = [upstream, port].map(ErrorParts::of);
        let lists_port = |partners: &[String]| partners.iter().any(|name| theirs.has_name(name));
        if let Some((_, partners)) = self.listed.iter().find(|(name, _)| ours.has_name(name)) {
            return named_fields(&ours, &theirs).only_if(lists_port(partners));
        }
        let are_namesakes = ours
            .names
            .first()
            .zip(theirs.names.first())
            .is_some_and(|(a, b)| same_name(a, b));
        let is_listed_for_another = self.listed.iter().any(|(_, partners)| lists_port(partners));
        if !are_namesakes && (port.cause == FailureCause::Accident || is_listed_for_another) {
            return FieldRule::Never;
        }
        match self.one_language {
            // An opaque error, such as a `String`, has no name to compare.
            Some(_) if ours.names.is_empty() || theirs.names.is_empty() => FieldRule::ALWAYS,
            Some(quirks) if quirks.errors_are_classes => {
                let is_kept =
                    |(name, _): &Field<'_>| name.is_none_or(|name| theirs.field(name).is_some());
                shared_fields(&ours, &theirs)
                    .only_if(are_namesakes && ours.fields.iter().all(is_kept))
            }
            Some(_) => {
                FieldRule::WholeOr(Box::new(all_fields(&ours, &theirs))).only_if(are_namesakes)
            }
            None => self.rule_across_languages(&ours, &theirs),
        }
    }

    fn rule_across_languages(&self, ours: &ErrorParts<'_>, theirs: &ErrorParts<'_>) -> FieldRule {
        let is_alike = |a: &str, b: &str| stem(a) == stem(b);
        // The innermost name that the other side declares must be among the other error's.
        let is_matched = |error: &ErrorParts<'_>, other: &ErrorParts<'_>, declared: &[String]| {
            let binding = error
                .names
                .iter()
                .rfind(|name| declared.iter().any(|known| is_alike(known, name)));
            binding.is_none_or(|name| other.names.iter().any(|other| is_alike(name, other)))
        };
        let has_innermost_name_of = |error: &ErrorParts<'_>, other: &ErrorParts<'_>| {
            other
                .names
                .last()
                .is_some_and(|innermost| error.names.iter().any(|name| is_alike(name, innermost)))
        };
        if has_innermost_name_of(ours, theirs) || has_innermost_name_of(theirs, ours) {
            return shared_fields(ours, theirs);
        }
        named_fields(ours, theirs).only_if(
            is_matched(ours, theirs, &self.declared[1])
                && is_matched(theirs, ours, &self.declared[0]),
        )
    }

    /// Whether two errors that agree would do so whatever their fields held, given the forms of
    /// those fields.
    pub fn fields_are_irrelevant(&self, upstream: &Failure, port: &Failure) -> bool {
        let errors = [upstream, port];
        if errors.into_iter().any(fields_may_hold_a_name) {
            return false;
        }
        let must_keep_fields =
            self.one_language.is_some() && errors.iter().all(|error| error.name.is_some());
        if must_keep_fields {
            upstream.value.is_none() && port.value.is_none()
        } else {
            upstream.value.is_none() || port.value.is_none()
        }
    }
}

/// Whether an inner name is in the error's fields, or could be another time: a `kind` that is null
/// may be an optional variant.
fn fields_may_hold_a_name(error: &Failure) -> bool {
    let parts = ErrorParts::of(error);
    let outer_names = usize::from(error.name.is_some());
    parts.names.len() > outer_names || parts.fields.contains(&(Some("kind"), &Value::Null))
}

/// A name without case, underscores, and a final `Error` or `Exception`.
fn stem(name: &str) -> String {
    let letters = name.replace('_', "").to_lowercase();
    let stem = letters
        .strip_suffix("error")
        .or_else(|| letters.strip_suffix("exception"));
    stem.filter(|stem| !stem.is_empty())
        .unwrap_or(&letters)
        .to_owned()
}

/// Whether one name is the other cut short within a word. `line` and `line_count` are two things.
fn is_abbreviation(a: &str, b: &str) -> bool {
    const SHORTEST: usize = 3;
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let rest = long.strip_prefix(short);
    short.len() >= SHORTEST && rest.is_some_and(|rest| rest.chars().all(char::is_lowercase))
}

fn is_text(value: &Value) -> bool {
    matches!(value, Value::Text(_))
        || matches!(value, Value::List(items) if items.iter().all(is_text))
}

/// Compares the fields that both errors have by name. For errors of different names, only a field's
/// name says that both mean the same by it.
fn named_fields(ours: &ErrorParts<'_>, theirs: &ErrorParts<'_>) -> FieldRule {
    let partner = |name| theirs.field(name).or_else(|| theirs.field_like(name, ours));
    let fields = ours.fields.iter().enumerate();
    let partners = fields.filter_map(|(at, &(name, _))| Some((at, partner(name?)?)));
    FieldRule::Pairwise(partners.collect())
}

/// Compares the fields of two errors of one name. Fields without names are the same fields if there
/// are as many.
fn shared_fields(ours: &ErrorParts<'_>, theirs: &ErrorParts<'_>) -> FieldRule {
    let count = ours.fields.len();
    match (ours.has_named_fields(), theirs.has_named_fields()) {
        (true, true) => named_fields(ours, theirs),
        _ if count != theirs.fields.len() => FieldRule::ALWAYS,
        (false, false) => FieldRule::Pairwise((0..count).zip(0..count).collect()),
        // The order in which a constructor stores its attributes says nothing.
        _ => FieldRule::AnyOrder,
    }
}

/// Compares every name and field, as in one typed language a port can have all that upstream has.
fn all_fields(ours: &ErrorParts<'_>, theirs: &ErrorParts<'_>) -> FieldRule {
    let mut names = ours.names.iter().zip(&theirs.names);
    let are_alike = ours.names.len() == theirs.names.len()
        && names.all(|(a, b)| same_name(a, b))
        && ours.fields.len() == theirs.fields.len();
    let fields = ours.fields.iter().zip(&theirs.fields).enumerate();
    let partners = fields.map(|(at, (ours, other))| match (ours.0, other.0) {
        (Some(name), Some(_)) => Some((at, theirs.field(name)?)),
        _ => Some((at, at)),
    });
    match partners.collect() {
        Some(partners) if are_alike => FieldRule::Pairwise(partners),
        _ => FieldRule::Never,
    }
}
