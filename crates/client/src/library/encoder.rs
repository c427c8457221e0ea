//! Writes any `Serialize` value as twinfuzz's JSON. serde_json would write NaN and `Some(None)` as
//! `null`, and refuse a map whose keys are tuples.

use super::Error;
use serde::ser::{self, Serialize};
use serde_json::Error as Failure;

/// How serde_json's `RawValue` and big `Number` ask to be written as they are.
const VERBATIM: &str = "$serde_json::private::";

/// The JSON of a whole input.
pub fn arguments<T: Serialize + ?Sized>(input: &T) -> Result<String, Error> {
    input
        .serialize(Encoder { is_input: true })
        .map_err(|error| Error(format!("cannot serialize the input: {error}")))
}

fn json<T: Serialize + ?Sized>(value: &T) -> Result<String, Failure> {
    value.serialize(Encoder { is_input: false })
}

/// An object with one key, which is the form of a variant with a payload.
fn tagged(name: &str, content: &str) -> Result<String, Failure> {
    Ok(format!("{{{}:{content}}}", json(name)?))
}

struct Encoder {
    /// Whether the value is the whole input, rather than a part of one.
    is_input: bool,
}

/// A list, a map or a struct that is being written. Its items and keys are JSON already.
#[derive(Default)]
struct Compound {
    items: Vec<String>,
    /// `None` for a list.
    keys: Option<Vec<String>>,
    /// The variant whose payload it is.
    variant: Option<&'static str>,
    /// Whether it is a list that is the whole input, and so needs a list of arguments around it.
    is_only_argument: bool,
    /// Whether its one item is a text that holds JSON.
    is_verbatim: bool,
}

macro_rules! as_serde_json_does {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Result<String, Failure> {
            serde_json::to_string(&value)
        }
    )*};
}

impl ser::Serializer for Encoder {
    type Ok = String;
    type Error = Failure;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    as_serde_json_does!(
        serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i128: i128, serialize_u128: u128
    );

    fn serialize_f32(self, value: f32) -> Result<String, Failure> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<String, Failure> {
        Ok(format!("{value:?}").replace("inf", "Infinity"))
    }

    fn serialize_none(self) -> Result<String, Failure> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, content: &T) -> Result<String, Failure> {
        let content = content.serialize(self)?;
        // Content stands bare, unless it would then be taken for `None` or for a shallower `Some`.
        let is_null = content
            .trim_start_matches(r#"{"Some":"#)
            .trim_end_matches('}')
            == "null";
        if is_null {
            tagged("Some", &content)
        } else {
            Ok(content)
        }
    }

    fn serialize_unit(self) -> Result<String, Failure> {
        Ok("null".into())
    }

    fn serialize_unit_struct(self, _: &str) -> Result<String, Failure> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<String, Failure> {
        json(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        content: &T,
    ) -> Result<String, Failure> {
        content.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        payload: &T,
    ) -> Result<String, Failure> {
        tagged(variant, &json(payload)?)
    }

    /// A tuple is the arguments, but a sequence is one argument.
    fn serialize_seq(self, _: Option<usize>) -> Result<Compound, Failure> {
        Ok(Compound {
            is_only_argument: self.is_input,
            ..Compound::default()
        })
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound, Failure> {
        Ok(Compound::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Compound, Failure> {
        Ok(Compound::default())
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound, Failure> {
        Ok(Compound {
            variant: Some(variant),
            ..Compound::default()
        })
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound, Failure> {
        Ok(Compound {
            keys: Some(Vec::new()),
            ..Compound::default()
        })
    }

    fn serialize_struct(self, name: &str, _: usize) -> Result<Compound, Failure> {
        Ok(Compound {
            is_verbatim: name.starts_with(VERBATIM),
            ..self.serialize_map(None)?
        })
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound, Failure> {
        Ok(Compound {
            variant: Some(variant),
            ..self.serialize_map(None)?
        })
    }
}

impl Compound {
    fn finish(self) -> Result<String, Failure> {
        let entries = |keys: &[String], write: fn(&str, &str) -> String| {
            keys.iter()
                .zip(&self.items)
                .map(|(key, item)| write(key, item))
                .collect::<Vec<_>>()
                .join(",")
        };
        let text = match &self.keys {
            _ if self.is_verbatim => serde_json::from_str(&self.items.concat())?,
            Some(keys) if keys.iter().all(|key| key.starts_with('"')) => {
                format!("{{{}}}", entries(keys, |key, item| format!("{key}:{item}")))
            }
            Some(keys) => format!("[{}]", entries(keys, |key, item| format!("[{key},{item}]"))),
            None if self.is_only_argument => format!("[[{}]]", self.items.join(",")),
            None => format!("[{}]", self.items.join(",")),
        };
        match self.variant {
            Some(variant) => tagged(variant, &text),
            None => Ok(text),
        }
    }
}

macro_rules! compounds {
    ($($name:ident: $method:ident($($key:ident)?)),*) => {$(
        impl ser::$name for Compound {
            type Ok = String;
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($key: &'static str,)?
                item: &T,
            ) -> Result<(), Failure> {
                $(ser::SerializeMap::serialize_key(self, $key)?;)?
                ser::SerializeMap::serialize_value(self, item)
            }

            fn end(self) -> Result<String, Failure> {
                self.finish()
            }
        }
    )*};
}

compounds!(
    SerializeSeq: serialize_element(), SerializeTuple: serialize_element(),
    SerializeTupleStruct: serialize_field(), SerializeTupleVariant: serialize_field(),
    SerializeStruct: serialize_field(key), SerializeStructVariant: serialize_field(key)
);

impl ser::SerializeMap for Compound {
    type Ok = String;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Failure> {
        self.keys.get_or_insert_default().push(json(key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Failure> {
        self.items.push(json(item)?);
        Ok(())
    }

    fn end(self) -> Result<String, Failure> {
        self.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::arguments;
    use std::collections::BTreeMap;

    #[test]
    fn a_tuple_is_the_arguments_and_a_sequence_is_one() {
        assert_eq!(arguments(&(1, vec![2])).unwrap(), "[1,[2]]");
        assert_eq!(arguments(&vec![1, 2]).unwrap(), "[[1,2]]");
    }

    #[test]
    fn what_serde_json_would_lose_is_kept() {
        let input = (
            f64::NAN,
            f64::NEG_INFINITY,
            Some(None::<u8>),
            BTreeMap::from([((1, 2), 3)]),
        );
        assert_eq!(
            arguments(&input).unwrap(),
            r#"[NaN,-Infinity,{"Some":null},[[[1,2],3]]]"#
        );
    }
}
