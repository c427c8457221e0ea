//! `Data` for well-known libraries, whose fields are not what their values mean.

/// A call of it, with a library's name, is appended to the root of that library.
#[macro_export]
macro_rules! adapt {
    (num_bigint) => {
        const _: () = {
            use $crate::wire::Token;
            use $crate::{Data, Decoder, Encoder, Type};

            impl Data for BigInt {
                fn describe() -> Type {
                    Type::Plain(r#"{"kind":"int"}"#)
                }

                fn decode(input: &mut Decoder) -> Self {
                    match input.token() {
                        Token::Int(small) => small.into(),
                        Token::BigInt { negative, magnitude } => {
                            Self::from_bytes_le(if negative { Sign::Minus } else { Sign::Plus }, magnitude)
                        }
                        _ => input.refuse(),
                    }
                }

                fn encode(&self, output: &mut Encoder) {
                    match <i64 as $crate::std::convert::TryFrom<_>>::try_from(self) {
                        Ok(small) => Data::encode(&small, output),
                        Err(_) => output.big(self.sign() == Sign::Minus, &self.magnitude().to_bytes_le()),
                    }
                }
            }

            impl Data for BigUint {
                fn describe() -> Type {
                    Type::Plain(r#"{"kind":"int","min":"0"}"#)
                }

                fn decode(input: &mut Decoder) -> Self {
                    let number = BigInt::decode(input).to_biguint();
                    input.accept(number)
                }

                fn encode(&self, output: &mut Encoder) {
                    BigInt::from(self.clone()).encode(output);
                }
            }
        };
    };
    (num_rational) => {
        $crate::textual!(
            [T: Clone + Integer + $crate::std::str::FromStr + $crate::std::fmt::Display] Ratio<T>, "fraction", Decimal
        );
    };
    (rust_decimal) => {
        impl $crate::Data for Decimal {
            fn describe() -> $crate::Type {
                $crate::Type::Formatted("decimal")
            }

            fn decode(input: &mut $crate::Decoder) -> Self {
                let text = input.text();
                // Its `FromStr` would round what does not fit.
                let exact = if text.contains(['e', 'E']) { Self::from_scientific } else { Self::from_str_exact };
                input.accept(exact(text).ok())
            }

            fn encode(&self, output: &mut $crate::Encoder) {
                output.displayed($crate::wire::Tag::Decimal, self);
            }
        }
    };
    (bigdecimal) => {
        $crate::textual!([] BigDecimal, "decimal", Decimal);
    };
    (uuid) => {
        $crate::textual!([] Uuid, "uuid", Text);
    };
    (chrono) => {
        const _: () = {
            use $crate::std::string::ToString;
            use $crate::{Data, Decoder, Encoder, Type};

            $crate::textual!([] NaiveDate, "date", Text);
            $crate::adapt!(moment NaiveTime, "time", |it| (it.with_nanosecond(0).unwrap_or(*it), ""));
            $crate::adapt!(moment NaiveDateTime, "datetime", |it| (Clock(*it), ""));
            $crate::adapt!(moment DateTime<Utc>, "datetime", |it| (Clock(it.naive_utc()), "+00:00"));
            $crate::adapt!(moment DateTime<FixedOffset>, "datetime", |it| {
                (Clock(it.naive_local()), it.offset().to_string())
            });

            struct Clock(NaiveDateTime);

            impl $crate::std::fmt::Display for Clock {
                fn fmt(&self, f: &mut $crate::std::fmt::Formatter<'_>) -> $crate::std::fmt::Result {
                    write!(f, "{:?}", self.0.with_nanosecond(0).unwrap_or(self.0))
                }
            }

            impl Data for Duration {
                fn describe() -> Type {
                    Type::Formatted("duration")
                }

                fn decode(input: &mut Decoder) -> Self {
                    let (negative, length) = input.duration();
                    let length = input.accept(Self::from_std(length).ok());
                    if negative { -length } else { length }
                }

                fn encode(&self, output: &mut Encoder) {
                    output.duration(*self < Self::zero(), self.abs().to_std().unwrap_or_default());
                }
            }
        };
    };
    (moment $type:ty, $format:literal, |$value:ident| $clock_and_zone:expr) => {
        $crate::textual!([] $type, $format, |$value, output| {
            let (clock, zone) = $clock_and_zone;
            output.moment(&clock, $value.nanosecond(), &zone)
        });
    };
    (indexmap) => {
        $crate::adapt!(hashed ordered IndexSet IndexMap);
    };
    (hashbrown) => {
        $crate::adapt!(hashed sorted HashSet HashMap);
    };
    (hashed $order:ident $set:ident $map:ident) => {
        const _: () = {
            use $crate::Data;
            use $crate::std::hash::{BuildHasher, Hash};

            $crate::collection!([T: Data + Hash + Eq, S: BuildHasher + Default] $set<T, S>, $order set of T);
            $crate::collection!(
                [K: Data + Hash + Eq, V: Data, S: BuildHasher + Default] $map<K, V, S>, $order map of K V
            );
        };
    };
    (smallvec) => {
        $crate::standing_for!(
            [A: Array<Item: $crate::Data>] SmallVec<A>,
            $crate::std::vec::Vec<A::Item>,
            Self::from_vec,
            |items, output| <A::Item as $crate::Data>::encode_sequence(items, output)
        );
    };
    (bytes) => {
        $crate::standing_for!([] Bytes, &[u8], Self::copy_from_slice, |bytes, output| {
            output.blob($crate::wire::Tag::Bytes, bytes)
        });
    };
    (serde_json) => {
        const _: () = {
            use $crate::std::string::{String, ToString};
            use $crate::wire::Token;
            use $crate::{Data, Decoder, Encoder, Type};

            $crate::collection!([] Map<String, Value>, ordered map of String Value);

            impl Data for Value {
                fn describe() -> Type {
                    Type::Plain(r#"{"kind":"any"}"#)
                }

                fn decode(input: &mut Decoder) -> Self {
                    match input.peek() {
                        Token::Int(_) => i64::decode(input).into(),
                        Token::BigInt { .. } => u64::decode(input).into(),
                        Token::Float(number) if number.is_finite() => f64::decode(input).into(),
                        Token::Bool(_) => bool::decode(input).into(),
                        Token::Text(_) => String::decode(input).into(),
                        Token::List(_) | Token::Tuple(_) => Self::Array(Data::decode(input)),
                        Token::Map(_) => Self::Object(Data::decode(input)),
                        _ => match input.token() {
                            Token::Null => Self::Null,
                            Token::Record { fields, .. } => {
                                (0..fields).map(|_| (input.label().to_string(), Self::decode(input))).collect()
                            }
                            _ => input.refuse(),
                        },
                    }
                }

                fn encode(&self, output: &mut Encoder) {
                    match self {
                        Self::Null => output.null(),
                        Self::Bool(flag) => flag.encode(output),
                        Self::Number(number) => match (number.as_i64(), number.as_u64()) {
                            (Some(signed), _) => signed.encode(output),
                            (_, Some(unsigned)) => unsigned.encode(output),
                            _ => number.as_f64().encode(output),
                        },
                        Self::String(text) => Data::encode(text, output),
                        Self::Array(items) => items.encode(output),
                        Self::Object(entries) => entries.encode(output),
                    }
                }
            }
        };
    };
}
