//! Infers an annotation from the JSON of some values, such as the recorded arguments of a parameter.
//!
//! `--save` adds inputs of the inferred type to those values. So the rules must give the same type
//! again from the values that it holds.

use std::collections::BTreeSet;
use twinfuzz_value::Json;

/// How inputs write the floats that JSON has no number for.
const SPECIAL_FLOATS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
/// How inputs name the member of a union, as in `{"int": 3}`.
const MEMBER_NAMES: [&str; 8] = [
    "bool",
    "int",
    "float",
    "str",
    "list",
    "tuple",
    "dict",
    RECORD_NAME,
];
const RECORD_NAME: &str = "Record";

type Entries = [(String, Json)];

/// `None` if there are no values, or only empty containers at some place in them.
pub fn annotation_of(values: &[&Json]) -> Option<String> {
    let is_union = values
        .iter()
        .any(|value| !matches!(value, Json::Object(_) | Json::Null));
    let values: Vec<&Json> = values
        .iter()
        .map(|&value| if is_union { untagged(value) } else { value })
        .collect();
    let has_floats = values
        .iter()
        .any(|value| matches!(value, Json::Number(digits) if !is_integer(digits)));
    let mut members = BTreeSet::new();
    let mut lists = Vec::new();
    let mut objects = Vec::new();
    for value in &values {
        match value {
            Json::Null => {}
            Json::Bool(_) => members.extend(["bool".to_owned()]),
            Json::Number(digits) if is_integer(digits) => members.extend(["int".to_owned()]),
            Json::Number(_) => members.extend(["float".to_owned()]),
            Json::Text(text) if has_floats && SPECIAL_FLOATS.contains(&text.as_str()) => {}
            Json::Text(_) => members.extend(["str".to_owned()]),
            Json::List(items) => lists.push(&items[..]),
            Json::Object(entries) => objects.push(&entries[..]),
        }
    }
    let mut members = Vec::from_iter(members);
    if !lists.is_empty() {
        members.push(of_lists(&lists)?);
    }
    if !objects.is_empty() {
        members.push(of_objects(&objects)?);
    }
    if values.contains(&&Json::Null) {
        members.push("None".into());
    }
    (!members.is_empty()).then(|| members.join(" | "))
}

fn is_integer(digits: &str) -> bool {
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

fn untagged(value: &Json) -> &Json {
    match value {
        Json::Object(entries)
            if entries.len() == 1 && MEMBER_NAMES.contains(&entries[0].0.as_str()) =>
        {
            &entries[0].1
        }
        _ => value,
    }
}

/// Lists of one length, with another type at each place, were tuples.
fn of_lists(lists: &[&[Json]]) -> Option<String> {
    let length = lists[0].len();
    if lists.iter().all(|list| list.len() == length) {
        let at = |place| annotation_of(&Vec::from_iter(lists.iter().map(|list| &list[place])));
        let places: Option<Vec<_>> = (0..length).map(at).collect();
        if let Some(places) = places.filter(|places| are_unlike(places)) {
            return Some(format!("tuple[{}]", places.join(", ")));
        }
    }
    let items: Vec<_> = lists.iter().copied().flatten().collect();
    Some(format!("list[{}]", annotation_of(&items)?))
}

/// Objects are records if they share a key and their keys are names. Otherwise they are mappings.
fn of_objects(objects: &[&Entries]) -> Option<String> {
    let entries = || objects.iter().copied().flatten();
    let values_of = |key: &str| {
        Vec::from_iter(
            entries()
                .filter(|(name, _)| name == key)
                .map(|(_, value)| value),
        )
    };
    let is_shared = |key: &str| values_of(key).len() == objects.len();
    let is_name = |key: &str| {
        key.starts_with(char::is_alphabetic)
            && !key.contains(['\'', '\\'])
            && !key.contains(char::is_control)
    };
    let is_record =
        objects[0].iter().any(|(key, _)| is_shared(key)) && entries().all(|(key, _)| is_name(key));
    if !is_record {
        let values: Vec<_> = entries().map(|(_, value)| value).collect();
        return Some(format!("dict[str, {}]", annotation_of(&values)?));
    }
    let mut fields = Vec::new();
    for key in BTreeSet::from_iter(entries().map(|(key, _)| key)) {
        let annotation = annotation_of(&values_of(key))?;
        fields.push(if is_shared(key) {
            format!("'{key}': {annotation}")
        } else {
            format!("'{key}': NotRequired[{annotation}]")
        });
    }
    Some(format!(
        "TypedDict('{RECORD_NAME}', {{{}}})",
        fields.join(", ")
    ))
}

/// Whether some of the annotations differ in more than the kind of their numbers.
fn are_unlike(annotations: &[String]) -> bool {
    let members = |annotation: &String| {
        let annotation = annotation.replace("float", "int");
        let members = annotation.split(" | ").filter(|member| *member != "None");
        BTreeSet::from_iter(members.map(str::to_owned))
    };
    BTreeSet::from_iter(annotations.iter().map(members)).len() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_have_the_type_that_a_person_would_give_them() {
        for (values, expected) in [
            ("[1, -2, null]", Some("int | None")),
            (r#"[1.5, "NaN"]"#, Some("float")),
            (r#"["NaN"]"#, Some("str")),
            (r#"[1, {"str": "a"}, {"int": 2}]"#, Some("int | str")),
            ("[[], [1, 2]]", Some("list[int]")),
            ("[[1, 2.5]]", Some("list[float | int]")),
            (r#"[[["a", 1], ["b", 2]]]"#, Some("list[tuple[str, int]]")),
            (r#"[{"a": 1}, {"b": 2}, {}]"#, Some("dict[str, int]")),
            (
                r#"[{"id": 1}, {"id": 2, "tag": "x"}]"#,
                Some("TypedDict('Record', {'id': int, 'tag': NotRequired[str]})"),
            ),
            ("[[]]", None),
            ("[]", None),
        ] {
            let Ok(Json::List(values)) = Json::parse(values) else {
                panic!("{values} is no list");
            };
            assert_eq!(annotation_of(&Vec::from_iter(&values)).as_deref(), expected);
        }
    }
}
