//! The standard library's enums and records, and its types that travel as text.

use crate::wire::Tag;
use crate::{Data, Decoder, Encoder, Type, data, standing_for, textual};
use std::cmp::Ordering;
use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::{Bound, Range, RangeInclusive};
use std::time::Duration;

data! {
    [T: Data, E: Data] [Result<T, E>] [] "Result" enum = true sealed = false
    0 [Self::Ok] "Ok" Single 1 [] { 0 value "0": T } {}
    1 [Self::Err] "Err" Single 1 [] { 0 error "0": E } {}
}

data! {
    [T: Data] [Bound<T>] [] "Bound" enum = true sealed = false
    0 [Self::Unbounded] "Unbounded" Unit 0 [] {} {}
    1 [Self::Included] "Included" Single 1 [] { 0 end "0": T } {}
    2 [Self::Excluded] "Excluded" Single 1 [] { 0 end "0": T } {}
}

data! {
    [T: Data] [Range<T>] [] "Range" enum = false sealed = false
    0 [Self] "Range" Named 2 [] { start start "start": T, end end "end": T } {}
}

data! {
    [] [Ordering] [] "Ordering" enum = true sealed = false
    0 [Self::Less] "Less" Unit 0 [-1] {} {}
    1 [Self::Equal] "Equal" Unit 0 [0] {} {}
    2 [Self::Greater] "Greater" Unit 0 [1] {} {}
}

data! { [] [Infallible] [] "Infallible" enum = true sealed = false }

standing_for!(
    [T: Data] RangeInclusive<T>, Range<T>, |ends: Range<T>| ends.start..=ends.end,
    |range, output| (range.start()..range.end()).encode(output)
);

textual!([] IpAddr, "ip", Text);
textual!([] Ipv4Addr, "ipv4", Text);
textual!([] Ipv6Addr, "ipv6", Text);

/// These can only be errors, and are named by their kind.
macro_rules! named_by_io_kind {
    ($type:ty, |$error:ident| $kind:expr) => {
        impl Data for $type {
            fn describe() -> Type {
                Type::Unsupported(std::any::type_name::<Self>())
            }

            fn decode(input: &mut Decoder) -> Self {
                input.refuse()
            }

            fn encode(&self, output: &mut Encoder) {
                let $error = self;
                output.displayed(Tag::UnitVariant, &format_args!("{:?}", $kind));
            }
        }
    };
}

named_by_io_kind!(std::io::Error, |error| error.kind());
named_by_io_kind!(std::io::ErrorKind, |kind| kind);

const DAY: u64 = 86_400;
const NANOSECOND_DIGITS: usize = 9;

impl Data for Duration {
    fn describe() -> Type {
        Type::Formatted("duration")
    }

    fn decode(input: &mut Decoder) -> Self {
        let (negative, duration) = input.duration();
        input.accept((!negative || duration.is_zero()).then_some(duration))
    }

    fn encode(&self, output: &mut Encoder) {
        output.duration(false, *self);
    }
}

impl Decoder {
    /// ISO 8601, as `-P3DT4.5S`: whether it is negative, and its length.
    #[inline(never)]
    pub fn duration(&mut self) -> (bool, Duration) {
        let text = self.text();
        let (negative, text) = text
            .strip_prefix('-')
            .map_or((false, text), |rest| (true, rest));
        (negative, self.accept(parse_duration(text)))
    }
}

fn parse_duration(text: &str) -> Option<Duration> {
    let mut parts = text
        .strip_prefix('P')?
        .split_inclusive(char::is_alphabetic)
        .filter(|part| *part != "T");
    parts.try_fold(Duration::ZERO, |total, part| {
        let units = [('D', DAY), ('H', 3600), ('M', 60), ('S', 1)];
        let (number, unit) = units
            .iter()
            .find_map(|&(letter, unit)| Some((part.strip_suffix(letter)?, unit)))?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.len() > NANOSECOND_DIGITS {
            return None;
        }
        let nanoseconds = format!("{fraction:0<NANOSECOND_DIGITS$}").parse().ok()?;
        total.checked_add(Duration::new(whole.parse().ok()?, nanoseconds).checked_mul(unit as u32)?)
    })
}

impl Encoder {
    #[inline(never)]
    pub fn duration(&mut self, negative: bool, length: Duration) {
        let sign = if negative { "-" } else { "" };
        let days = length.as_secs() / DAY;
        let seconds = length.as_secs() % DAY;
        let fraction = format!(".{:09}", length.subsec_nanos());
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        let date = if days > 0 {
            format!("{days}D")
        } else {
            String::new()
        };
        let whole_days = days > 0 && seconds == 0 && fraction.is_empty();
        let time = if whole_days {
            String::new()
        } else {
            format!("T{seconds}{fraction}S")
        };
        self.displayed(Tag::Text, &format_args!("{sign}P{date}{time}"));
    }

    /// `clock` is a date and time, or a time, down to seconds. Fractions are written as Python's
    /// `isoformat` does.
    #[inline(never)]
    pub fn moment(&mut self, clock: &dyn std::fmt::Display, nanoseconds: u32, zone: &str) {
        let fraction = match nanoseconds {
            0 => String::new(),
            _ if nanoseconds.is_multiple_of(1000) => format!(".{:06}", nanoseconds / 1000),
            _ => format!(".{nanoseconds:09}"),
        };
        self.displayed(Tag::Text, &format_args!("{clock}{fraction}{zone}"));
    }
}
