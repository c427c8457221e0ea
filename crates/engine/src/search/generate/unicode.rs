//! The chars beyond ASCII on which two classifications or case mappings may differ.
//!
//! Unicode is cut into cells, each of the chars that have the same properties. A draw takes a
//! property, then a cell that has it, and then a member. So a cell of one char, such as the only
//! capital whose lower case depends on its neighbours, is as likely as a cell of thousands.

use super::grammar::member;
use crate::search::random::RngExt;
use fastrand::Rng;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use unicode_normalization::UnicodeNormalization;

/// What the classifications of text libraries are built from. The blocks at the end are what
/// people mostly write, and the limits of one byte, UTF-8 and UTF-16.
const CLASSES: &str = r"
    \p{Lu} \p{Ll} \p{Lt} \p{Lm} \p{Lo} \p{Mn} \p{Mc} \p{Me} \p{Nd} \p{Nl} \p{No} \p{Pc} \p{P} \p{S}
    \p{Zs} [\p{Zl}\p{Zp}] \p{Cc} \p{Cf} [\p{Co}\p{Cn}] \p{White_Space} \p{Other_Alphabetic}
    \p{Other_Uppercase} \p{Other_Lowercase} \p{Case_Ignorable} \p{Default_Ignorable_Code_Point}
    [\p{ID_Continue}~~\p{XID_Continue}] [\p{Other_ID_Start}\p{Other_ID_Continue}]
    \p{Emoji_Presentation} \p{Grapheme_Cluster_Break=Regional_Indicator} \p{Join_Control}
    [\p{Age=16.0}--\p{Age=13.0}] [一二三十百千万]
    [\x{80}-\x{ff}] [\x{c0}-\x{24f}] [\x{370}-\x{4ff}] [\x{3041}-\x{30ff}\x{4e00}-\x{9fff}]
    [\x{ff01}-\x{ff5e}] [\x{10000}-\x{10ffff}]
    [\x{80}\x{ff}\x{100}\x{7ff}\x{800}\x{d7ff}\x{e000}\x{feff}\x{fffd}\x{ffff}\x{10000}\x{10ffff}]";

/// The ways in which a case mapping is irregular, given a char in its own, lower and upper case.
const IRREGULARITIES: [fn(&str, &str, &str) -> bool; 9] = [
    |_, lower, _| lower.chars().count() > 1,
    |_, _, upper| upper.chars().count() > 1,
    |_, _, upper| upper.chars().count() > 2,
    |own, lower, upper| lower.len().min(upper.len()) < own.len(),
    |own, lower, upper| lower.len().max(upper.len()) > own.len(),
    |_, lower, upper| lower.is_ascii() || upper.is_ascii(),
    |_, lower, upper| upper.to_lowercase() != lower,
    |_, lower, upper| lower.to_uppercase() != upper,
    |own, lower, _| !format!("a{own}").to_lowercase().ends_with(lower),
];

/// Where Unicode keeps the compatibility forms and the accented forms of ASCII.
const DECOMPOSABLE: &str = r"[\x{a0}-\x{24f}\x{2000}-\x{24ff}\x{fb00}-\x{fb06}\x{ff01}-\x{ff5e}]";

/// For each property, the cells that have it.
static PROPERTIES: LazyLock<Vec<Vec<ClassUnicode>>> = LazyLock::new(|| {
    let mut properties: Vec<ClassUnicode> = CLASSES.split_whitespace().map(class).collect();
    let cases: Vec<(char, [String; 3])> = cased().collect();
    for is_irregular in IRREGULARITIES {
        let irregular = cases
            .iter()
            .filter(|(_, [own, lower, upper])| is_irregular(own, lower, upper));
        let ranges = irregular.map(|&(c, _)| ClassUnicodeRange::new(c, c));
        properties.push(ClassUnicode::new(ranges));
    }
    let cells = cells(&properties);
    let having = |property: usize| {
        let cells = cells.iter().filter(|(bits, _)| *bits >> property & 1 == 1);
        Vec::from_iter(cells.map(|(_, ranges)| ClassUnicode::new(ranges.iter().copied())))
    };
    (0..properties.len()).map(having).collect()
});

/// A char beyond ASCII, and the ASCII that some code takes it for.
type Lookalike = (String, char);

/// The lookalikes by case, by the value of a digit, as white space and by normalization. Each list
/// is sorted, and its ASCII is in lower case.
static LOOKALIKES: LazyLock<[Vec<Lookalike>; 4]> = LazyLock::new(|| {
    let ascii_start = |text: &str| {
        let start = text.chars().take_while(char::is_ascii);
        String::from_iter(start.map(|c| c.to_ascii_lowercase()))
    };
    let by_case = cased()
        .flat_map(|(c, [_, lower, upper])| [lower, upper].map(|mapped| (ascii_start(&mapped), c)));
    // The digits of each script stand in a row, from zero to nine.
    let by_value = ('0'..='9').cycle().zip(members(r"\p{Nd}"));
    let as_space = members(r"[\p{White_Space}\p{Cc}]")
        .flat_map(|c| [" ", "\n", "\t"].map(|space| (space.to_owned(), c)));
    let normalized = members(DECOMPOSABLE).map(|c| (ascii_start(&String::from_iter(c.nfkd())), c));
    let lists = [
        Vec::from_iter(by_case),
        by_value.map(|(digit, c)| (digit.into(), c)).collect(),
        as_space.collect(),
        normalized.collect(),
    ];
    lists.map(|mut list| {
        list.retain(|(ascii, _)| !ascii.is_empty());
        list.sort_unstable();
        list
    })
});

fn class(source: &str) -> ClassUnicode {
    match regex_syntax::parse(source).map(|parsed| parsed.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => class,
        _ => unreachable!("`{source}` is a class of chars"),
    }
}

fn members(source: &str) -> impl Iterator<Item = char> + use<> {
    let ranges = class(source).ranges().to_vec();
    ranges.into_iter().flat_map(|it| it.start()..=it.end())
}

/// Each char beyond ASCII that a case mapping changes, in its own, lower and upper case.
fn cased() -> impl Iterator<Item = (char, [String; 3])> {
    members(r"[\p{Changes_When_Casemapped}--\p{ASCII}]").map(|c| {
        let cases = [
            c.into(),
            c.to_lowercase().collect(),
            c.to_uppercase().collect(),
        ];
        (c, cases)
    })
}

/// The ranges of each cell beyond ASCII, under a bit for each of the `properties` that it has.
fn cells(properties: &[ClassUnicode]) -> BTreeMap<u64, Vec<ClassUnicodeRange>> {
    // A property is toggled at the start of each of its ranges, and after the end.
    let mut toggles = Vec::new();
    for (property, class) in properties.iter().enumerate() {
        for range in class.ranges() {
            let codes = [u32::from(range.start()), u32::from(range.end()) + 1];
            toggles.extend(codes.map(|code| (code.max(0x80), 1_u64 << property)));
        }
    }
    toggles.sort_by_key(|&(code, _)| code);
    let mut cells = BTreeMap::<u64, Vec<ClassUnicodeRange>>::new();
    let mut bits = 0;
    for pair in toggles.windows(2) {
        let (start, end) = (pair[0].0, pair[1].0 - 1);
        bits ^= pair[0].1;
        if let (true, Ok(start), Ok(end)) = (start <= end, start.try_into(), end.try_into()) {
            let range = ClassUnicodeRange::new(start, end);
            cells.entry(bits).or_default().push(range);
        }
    }
    cells
}

pub fn rare_char(rng: &mut Rng) -> char {
    let cell = rng.pick(&PROPERTIES).and_then(|cells| rng.pick(cells));
    let drawn = cell.and_then(|cell| member(cell, rng, false));
    drawn.unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// A char that some code takes for the start of `text`, and how many chars of `text` it stands for.
/// The Kelvin sign passes for `k`, a ligature for `fi`, and an Arabic digit for `3`.
pub fn lookalike(text: &str, rng: &mut Rng) -> Option<(char, usize)> {
    let text = text.to_ascii_lowercase();
    let first = text.get(..1)?;
    let alike = |list: &'static Vec<Lookalike>| {
        let start = list.partition_point(|(ascii, _)| ascii.as_str() < first);
        let count = list[start..].partition_point(|(ascii, _)| ascii.starts_with(first));
        (count > 0).then(|| &list[start..start + count])
    };
    let lists: Vec<&[Lookalike]> = LOOKALIKES.iter().filter_map(alike).collect();
    let (ascii, c) = rng.pick(&lists).and_then(|list| rng.pick(list))?;
    let covered = if text.starts_with(ascii) {
        ascii.len()
    } else {
        1
    };
    Some((*c, covered))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_char_that_is_alone_of_its_kind_is_soon_drawn() {
        let mut rng = Rng::with_seed(1);
        let drawn: String = (0..5000).map(|_| rare_char(&mut rng)).collect();
        for c in "Σςİıſßµ\u{212a}\u{345}\u{85}\u{a0}\u{2028}\u{200d}\u{feff}\u{10ffff}".chars()
        {
            assert!(drawn.contains(c), "{c:?}");
        }
        assert!(!drawn.chars().any(|c| c.is_ascii()));
    }

    #[test]
    fn a_lookalike_stands_for_what_it_maps_to() {
        let mut rng = Rng::with_seed(1);
        let cases = [
            ("Kg", '\u{212a}', 1),
            ("fix", 'ﬁ', 2),
            ("SS", 'ß', 2),
            ("3", '٣', 1),
            ("2", '²', 1),
            (" ", '\u{3000}', 1),
        ];
        for (text, c, covered) in cases {
            let mut draws = (0..2000).map(|_| lookalike(text, &mut rng));
            assert!(draws.any(|drawn| drawn == Some((c, covered))), "{text}");
        }
        assert_eq!(lookalike("é", &mut rng), None);
    }
}
