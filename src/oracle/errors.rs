//! Whether two errors are the same error.

use super::unordered::Unordered;
use super::values::Comparer;
use crate::side::Language;
use crate::value::{Failure, Value, same_name};

#[derive(Clone, Debug)]
pub(super) struct ErrorRules {
    /// The language of both sides, if they have the same.
    language: Option<Language>,
    /// `[compare] errors`.
    listed: Vec<(String, Vec<String>)>,
}

impl ErrorRules {
    pub fn new([upstream, port]: [Language; 2], listed: Vec<(String, Vec<String>)>) -> Self {
        // Nothing says that two commands are written in one language.
        Self { language: (upstream == port && upstream != Language::Command).then_some(upstream), listed }
    }

    pub fn all_agree(&self) -> bool {
        self.language.is_none() && self.listed.is_empty()
    }

    pub fn agree(&self, comparer: Comparer<'_>, upstream: &Failure, port: &Failure) -> bool {
        let is_named = |failure: &Failure, name: &str| failure.name.as_deref().is_some_and(|own| same_name(own, name));
        let names_port = |partners: &[String]| partners.iter().any(|name| is_named(port, name));
        if let Some((_, partners)) = self.listed.iter().find(|(name, _)| is_named(upstream, name)) {
            return names_port(partners);
        }
        let alike = upstream.name.as_deref().is_some_and(|name| is_named(port, name));
        if !alike && self.listed.iter().any(|(_, partners)| names_port(partners)) {
            return false;
        }
        match self.language {
            None => true,
            _ if upstream.name.is_none() || port.name.is_none() => true,
            Some(Language::Python) => alike,
            Some(_) => alike && fields_agree(comparer, upstream.value.as_ref(), port.value.as_ref()),
        }
    }
}

/// Fields that are text hold messages, which a port may word otherwise or drop.
fn fields_agree(comparer: Comparer<'_>, a: Option<&Value>, b: Option<&Value>) -> bool {
    let comparer = Comparer { ignore_text: true, ..comparer };
    if a.zip(b).is_some_and(|(a, b)| comparer.agree(a, b, Unordered::NOWHERE)) {
        return true;
    }
    let (ours, theirs) = (other_than_text(a), other_than_text(b));
    ours.len() == theirs.len()
        && ours.iter().enumerate().all(|(at, (name, a))| {
            let by_name =
                |name: &str| theirs.iter().find(|(other, _)| other.is_some_and(|other| same_name(name, other)));
            let partner = match (name, theirs[at].0) {
                (Some(name), Some(_)) => by_name(name),
                _ => theirs.get(at),
            };
            partner.is_some_and(|(_, b)| comparer.agree(a, b, Unordered::NOWHERE))
        })
}

fn other_than_text(fields: Option<&Value>) -> Vec<(Option<&str>, &Value)> {
    fn is_text(value: &Value) -> bool {
        matches!(value, Value::Text(_)) || matches!(value, Value::List(items) if items.iter().all(is_text))
    }
    let mut fields: Vec<_> = match fields {
        Some(Value::Record(record)) => record.fields().map(|(name, value)| (Some(name), value)).collect(),
        Some(Value::List(items)) => items.iter().map(|item| (None, item)).collect(),
        only => only.map(|value| (None, value)).into_iter().collect(),
    };
    fields.retain(|(_, value)| !is_text(value));
    fields
}
