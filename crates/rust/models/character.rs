//! Characters, and bytes as ASCII.

use crate::intrinsics::*;

macro_rules! ascii {
    ($module:ident, $type:ty) => {
        pub mod $module {
            use crate::intrinsics::*;

            fn within(c: &$type, low: char, high: char) -> bool {
                int(low) <= int(*c) && int(*c) <= int(high)
            }
            fn is_ascii(c: &$type) -> bool {
                real!(c.is_ascii());
                int(*c) < 128
            }

            fn is_ascii_digit(c: &$type) -> bool {
                real!(c.is_ascii_digit());
                within(c, '0', '9')
            }

            fn is_ascii_uppercase(c: &$type) -> bool {
                real!(c.is_ascii_uppercase());
                within(c, 'A', 'Z')
            }

            fn is_ascii_lowercase(c: &$type) -> bool {
                real!(c.is_ascii_lowercase());
                within(c, 'a', 'z')
            }

            fn is_ascii_alphabetic(c: &$type) -> bool {
                real!(c.is_ascii_alphabetic());
                c.is_ascii_uppercase() || c.is_ascii_lowercase()
            }

            fn is_ascii_alphanumeric(c: &$type) -> bool {
                real!(c.is_ascii_alphanumeric());
                c.is_ascii_alphabetic() || c.is_ascii_digit()
            }

            fn is_ascii_hexdigit(c: &$type) -> bool {
                real!(c.is_ascii_hexdigit());
                c.is_ascii_digit() || within(c, 'a', 'f') || within(c, 'A', 'F')
            }

            fn is_ascii_graphic(c: &$type) -> bool {
                real!(c.is_ascii_graphic());
                within(c, '!', '~')
            }

            fn is_ascii_punctuation(c: &$type) -> bool {
                real!(c.is_ascii_punctuation());
                c.is_ascii_graphic() && !c.is_ascii_alphanumeric()
            }

            fn is_ascii_control(c: &$type) -> bool {
                real!(c.is_ascii_control());
                int(*c) < 32 || int(*c) == 127
            }

            fn is_ascii_whitespace(c: &$type) -> bool {
                real!(c.is_ascii_whitespace());
                matches!(int(*c), 9 | 10 | 12 | 13 | 32)
            }

            fn to_ascii_lowercase(c: &$type) -> $type {
                real!(c.to_ascii_lowercase());
                if c.is_ascii_uppercase() {
                    narrow(int(*c) + 32)
                } else {
                    *c
                }
            }

            fn to_ascii_uppercase(c: &$type) -> $type {
                real!(c.to_ascii_uppercase());
                if c.is_ascii_lowercase() {
                    narrow(int(*c) - 32)
                } else {
                    *c
                }
            }

            fn eq_ignore_ascii_case(a: &$type, b: &$type) -> bool {
                real!(a.eq_ignore_ascii_case(b));
                a.to_ascii_lowercase() == b.to_ascii_lowercase()
            }
        }
    };
}

ascii!(of_char, char);
ascii!(of_byte, u8);

represent!(iterator [] std::char::ToLowercase = Text);
represent!(iterator [] std::char::ToUppercase = Text);

fn is_whitespace(c: char) -> bool {
    real!(c.is_whitespace());
    matches!(int(c), 9..=13 | 32 | 0x85 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000)
}

fn is_control(c: char) -> bool {
    real!(c.is_control());
    matches!(int(c), 0..=31 | 127..=159)
}

fn is_alphabetic(c: char) -> bool {
    real!(c.is_alphabetic());
    if c.is_ascii() {
        c.is_ascii_alphabetic()
    } else {
        unknown("`is_alphabetic` beyond ASCII", c)
    }
}

fn is_numeric(c: char) -> bool {
    real!(c.is_numeric());
    if c.is_ascii() {
        c.is_ascii_digit()
    } else {
        unknown("`is_numeric` beyond ASCII", c)
    }
}

fn is_alphanumeric(c: char) -> bool {
    real!(c.is_alphanumeric());
    c.is_alphabetic() || c.is_numeric()
}

fn is_uppercase(c: char) -> bool {
    real!(c.is_uppercase());
    if c.is_ascii() {
        c.is_ascii_uppercase()
    } else {
        unknown("`is_uppercase` beyond ASCII", c)
    }
}

fn is_lowercase(c: char) -> bool {
    real!(c.is_lowercase());
    if c.is_ascii() {
        c.is_ascii_lowercase()
    } else {
        unknown("`is_lowercase` beyond ASCII", c)
    }
}

fn to_lowercase(c: char) -> std::char::ToLowercase {
    real!(c.to_lowercase());
    if c.is_ascii() {
        make(one(c.to_ascii_lowercase()))
    } else {
        unknown("`to_lowercase` beyond ASCII", c)
    }
}

fn to_uppercase(c: char) -> std::char::ToUppercase {
    real!(c.to_uppercase());
    if c.is_ascii() {
        make(one(c.to_ascii_uppercase()))
    } else {
        unknown("`to_uppercase` beyond ASCII", c)
    }
}

fn len_utf8(c: char) -> usize {
    real!(c.len_utf8());
    match int(c) {
        ..0x80 => 1,
        ..0x800 => 2,
        ..0x10000 => 3,
        _ => 4,
    }
}

fn len_utf16(c: char) -> usize {
    real!(c.len_utf16());
    if int(c) < 0x10000 { 1 } else { 2 }
}

fn to_digit(c: char, radix: u32) -> Option<u32> {
    real!(c.to_digit(radix));
    if radix < 2 || radix > 36 {
        panic()
    }
    let value = match c {
        '0'..='9' => int(c) - 48,
        'a'..='z' => int(c) - 87,
        'A'..='Z' => int(c) - 55,
        _ => 36,
    };
    if value < int(radix) {
        Some(narrow(value))
    } else {
        None
    }
}

fn is_digit(c: char, radix: u32) -> bool {
    real!(c.is_digit(radix));
    c.to_digit(radix).is_some()
}

fn from_digit(digit: u32, radix: u32) -> Option<char> {
    real!(char::from_digit(digit, radix));
    if radix > 36 {
        panic()
    }
    if digit < radix {
        Some(narrow(int(digit) + if digit < 10 { 48 } else { 87 }))
    } else {
        None
    }
}

fn from_u32(number: u32) -> Option<char> {
    real!(char::from_u32(number));
    match number {
        0xD800..=0xDFFF | 0x110000.. => None,
        _ => Some(narrow(int(number))),
    }
}

fn free_from_digit(digit: u32, radix: u32) -> Option<char> {
    real!(std::char::from_digit(digit, radix));
    char::from_digit(digit, radix)
}

fn free_from_u32(number: u32) -> Option<char> {
    real!(std::char::from_u32(number));
    char::from_u32(number)
}

fn last() -> char {
    real!(char::MAX);
    '\u{10FFFF}'
}
