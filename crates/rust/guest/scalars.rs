//! Numbers, booleans and text.

use crate::wire::{Tag, Token};
use crate::{Data, Decoder, Encoder, Type};
use std::num::NonZero;

macro_rules! integer {
    ($put:ident: $($type:ident $({ $($more:item)* })?),*) => {$(
        impl Data for $type {
            fn describe() -> Type {
                Type::Int(Self::MIN as i128, Self::MAX as u128)
            }

            #[inline(never)]
            fn decode(input: &mut Decoder) -> Self {
                input.integer()
            }

            #[inline]
            fn encode(&self, output: &mut Encoder) {
                output.$put(*self as _);
            }

            $($($more)*)?
        }

        /// A signed zero is in the description, and is refused when it comes.
        impl Data for NonZero<$type> {
            fn describe() -> Type {
                Type::Int(Self::MIN.get() as i128, $type::MAX as u128)
            }

            fn decode(input: &mut Decoder) -> Self {
                let number = Self::new($type::decode(input));
                input.accept(number)
            }

            fn encode(&self, output: &mut Encoder) {
                self.get().encode(output);
            }
        }
    )*};
}

integer!(signed: i8, i16, i32, i64, i128, isize);
integer!(unsigned: u16, u32, u64, u128, usize, u8 {
    fn describe_sequence(length: Option<usize>) -> Type {
        Type::Bytes(length)
    }

    #[inline(never)]
    fn decode_sequence(input: &mut Decoder) -> Vec<Self> {
        input.bytes().to_vec()
    }

    fn borrow_sequence<'a>(input: &mut Decoder) -> &'a [Self] {
        input.bytes()
    }

    fn encode_sequence(items: &[Self], output: &mut Encoder) {
        output.blob(Tag::Bytes, items);
    }
});

macro_rules! plain {
    ($type:ty, $json:literal, |$input:ident| $decode:expr, |$value:pat_param, $output:ident| $encode:expr) => {
        impl Data for $type {
            fn describe() -> Type {
                Type::Plain($json)
            }

            #[inline(never)]
            fn decode($input: &mut Decoder) -> Self {
                $decode
            }

            #[inline(never)]
            fn encode(&self, $output: &mut Encoder) {
                let $value = self;
                $encode
            }
        }
    };
}

plain!(
    bool,
    r#"{"kind":"bool"}"#,
    |input| input.boolean(),
    |flag, output| output.boolean(*flag)
);
plain!(
    f64,
    r#"{"kind":"float"}"#,
    |input| input.float(),
    |number, output| output.float(*number)
);
plain!(
    f32,
    r#"{"kind":"float","single":true}"#,
    |input| input.float() as f32,
    |number, output| output.float(f64::from(*number))
);
plain!(
    String,
    r#"{"kind":"text"}"#,
    |input| input.text().to_owned(),
    |text, output| output.blob(Tag::Text, text.as_bytes())
);
plain!(
    char,
    r#"{"kind":"text","min_len":1,"max_len":1}"#,
    |input| input.parsed(),
    |letter, output| output.blob(Tag::Text, letter.encode_utf8(&mut [0; 4]).as_bytes())
);
plain!(
    (),
    r#"{"kind":"unit"}"#,
    |input| unit(input),
    |_, output| output.null()
);

fn unit(input: &mut Decoder) {
    if !matches!(input.token(), Token::Null | Token::Tuple(0)) {
        input.refuse();
    }
}
