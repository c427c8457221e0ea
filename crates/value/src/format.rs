//! Types such as dates and decimals, whose values are text in an input. Each side parses that text
//! into its own type.

use crate::Pattern;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextFormat {
    Decimal,
    Fraction,
    Date,
    Time,
    Datetime,
    /// ISO 8601, as `P3DT4.5S`.
    Duration,
    Uuid,
    Ipv4,
    Ipv6,
    /// Either version.
    Ip,
    Path,
}

impl TextFormat {
    /// A regular expression for its texts. A few matches, such as 30 February, are refused by the
    /// side.
    pub fn grammar(self) -> String {
        const DATE: &str = concat!(
            "(000[1-9]|[12][0-9]{3}|[0-9]{3}[1-9]|[1-9][0-9]{3}|0[0-9][1-9]0|0[1-9]00)",
            "-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
        );
        const TIME: &str = concat!(
            r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{6})?",
            "([+-]([01][0-9]|2[0-3]):[0-5][0-9])?",
        );
        const IPV4: &str = concat!(
            r"(([0-9]|[1-9][0-9]|1[0-9]{2}|2[0-4][0-9]|25[0-5])\.){3}",
            "([0-9]|[1-9][0-9]|1[0-9]{2}|2[0-4][0-9]|25[0-5])",
        );
        const IPV6: &str = concat!(
            "([0-9a-f]{1,4}(:[0-9a-f]{1,4}){0,5})?::([0-9a-f]{1,4}(:[0-9a-f]{1,4}){0,5})?",
            "|([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}",
        );
        match self {
            Self::Decimal => r"-?(0|[1-9][0-9]*)(\.[0-9]+)?".into(),
            Self::Fraction => r"-?(0|[1-9][0-9]*)(/[1-9][0-9]*)?".into(),
            Self::Date => DATE.into(),
            Self::Time => TIME.into(),
            Self::Datetime => format!("{DATE}T{TIME}"),
            Self::Duration => r"-?P([0-9]{1,9}D|([0-9]{1,9}D)?T[0-9]{1,9}(\.[0-9]{1,6})?S)".into(),
            Self::Uuid => r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}".into(),
            Self::Ipv4 => IPV4.into(),
            Self::Ipv6 => IPV6.into(),
            Self::Ip => format!("{IPV4}|{IPV6}"),
            Self::Path => r"[^\x00]*".into(),
        }
    }

    /// One of its texts, for messages.
    pub fn example(self) -> &'static str {
        match self {
            Self::Decimal => "-12.50",
            Self::Fraction => "-1/3",
            Self::Date => "2024-01-31",
            Self::Time => "09:30:00.250000",
            Self::Datetime => "2024-01-31T09:30:00.250000+00:00",
            Self::Duration => "P3DT4.5S",
            Self::Uuid => "123e4567-e89b-12d3-a456-426614174000",
            Self::Ipv4 | Self::Ip => "192.0.2.1",
            Self::Ipv6 => "2001:db8::1",
            Self::Path => "a/b.txt",
        }
    }

    pub(super) fn admits(self, text: &str) -> bool {
        // `Path` is the last format.
        const COUNT: usize = TextFormat::Path as usize + 1;
        static PATTERNS: [OnceLock<Pattern>; COUNT] = [const { OnceLock::new() }; COUNT];
        PATTERNS[self as usize]
            .get_or_init(|| Pattern::new(&self.grammar()).expect("a valid grammar"))
            .matches(text)
    }
}
