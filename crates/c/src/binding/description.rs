//! Writes a binding as the JSON that `twinfuzz_value::Signature::from_description` reads.

use super::form::{Form, Items, Variant};
use super::{Binding, Returned};
use serde_json::{Value as Json, json};

/// A longer bound would only clutter the domain in reports. The guest refuses what is beyond it.
const MOST_SHOWN_LENGTH: i128 = u16::MAX as i128;

impl Binding<'_> {
    pub fn description(&self) -> String {
        let parameters = self.arguments.iter().map(|it| {
            json!({"name": it.field.name, "shape": shape(&it.field.form), "mutable": it.is_mutable})
        });
        let errors = match &self.returned {
            Returned::Status { names, .. } => Some(Vec::from_iter(names.iter().map(|it| &it.name))),
            _ => None,
        };
        let values = |is_written| {
            let enums = self.enums.iter().filter(|it| it.is_written == is_written);
            Vec::from_iter(enums.map(variant))
        };
        let description = json!({
            "text": self.text,
            "parameters": Vec::from_iter(parameters),
            "fallible": errors.is_some(),
            "errors": errors.unwrap_or_default(),
            "members": Vec::from_iter(self.enums.iter().map(variant)),
            "enum_values": values(true),
            "counted_enum_values": values(false),
        });
        description.to_string()
    }
}

fn variant(variant: &Variant) -> Json {
    json!({"name": variant.name, "int": variant.value.to_string()})
}

fn shape(form: &Form) -> Json {
    match form {
        Form::Bool => json!({"kind": "bool"}),
        Form::Int(range) => {
            json!({"kind": "int", "min": range.start().to_string(), "max": range.end().to_string()})
        }
        Form::Byte => shape(&Form::Int(0..=255)),
        Form::Letter => {
            json!({"kind": "text", "min_len": 1, "max_len": 1, "pattern": r"[\x00-\x7f]"})
        }
        Form::Float { is_single } => json!({"kind": "float", "single": is_single}),
        Form::Enum(name, variants) => {
            json!({"kind": "enum", "name": name, "variants": Vec::from_iter(variants.iter().map(variant))})
        }
        Form::Record(name, fields) => {
            let fields = fields.iter().map(|it| json!([it.name, shape(&it.form)]));
            json!({"kind": "record", "name": name, "fields": Vec::from_iter(fields)})
        }
        Form::Chars(size) | Form::Fixed(Items::Text, size) => {
            list(&Items::Text, 0, Some(size.saturating_sub(1)))
        }
        Form::Array(items, length) | Form::Fixed(items, length) => {
            list(items, *length, Some(*length))
        }
        Form::String { is_text } => list(
            if *is_text {
                &Items::Text
            } else {
                &Items::Bytes
            },
            0,
            None,
        ),
        Form::Pointer(target) => shape(target),
        Form::Counted(items, length) => list(
            items,
            0,
            (length.most <= MOST_SHOWN_LENGTH).then_some(length.most as usize),
        ),
        Form::Nullable(pointer) => json!({"kind": "option", "item": shape(pointer)}),
    }
}

fn list(items: &Items, least: usize, most: Option<usize>) -> Json {
    let mut list = match items {
        Items::Text => json!({"kind": "text"}),
        Items::Bytes => json!({"kind": "bytes"}),
        Items::Of(item) => json!({"kind": "list", "item": shape(item)}),
    };
    list["min_len"] = least.into();
    list["max_len"] = most.into();
    list
}
