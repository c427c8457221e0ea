//! A source file with its unreached lines and survivors marked.

use serde::Serialize;
use twinfuzz_engine::gate::{Listing, PORT, PairReport, Survivor};

/// In a longer file, only the functions that were entered are shown.
const LONGEST_WHOLE_FILE: usize = 300;
const CONTEXT_LINES: usize = 5;

#[derive(Serialize)]
pub struct Source<'a> {
    side: &'static str,
    path: &'a str,
    unreached: usize,
    survivors: usize,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    number: usize,
    text: &'a str,
    /// `None` for a line without code, or outside the functions that were entered.
    reached_by: Option<usize>,
    /// Their numbers in the pair's list, from 1.
    survivors: Vec<usize>,
    /// Lines before it are left out.
    after_gap: bool,
}

impl<'a> Source<'a> {
    pub fn of(listing: &'a Listing, pair: &PairReport) -> Self {
        let in_file = |(_, survivor): &(usize, &Survivor)| {
            listing.side == PORT && survivor.file == listing.path
        };
        let survivors: Vec<_> = (1..).zip(&pair.survivors).filter(in_file).collect();
        let is_whole =
            listing.lines.is_empty() || listing.text.lines().count() <= LONGEST_WHOLE_FILE;
        let mut rows: Vec<Row> = Vec::new();
        for (number, text) in (1usize..).zip(listing.text.trim_start_matches('\u{feff}').lines()) {
            let here: Vec<_> = survivors
                .iter()
                .filter(|(_, it)| it.line == number)
                .map(|&(index, _)| index)
                .collect();
            let near_code = listing
                .lines
                .range(number.saturating_sub(CONTEXT_LINES)..=number + CONTEXT_LINES)
                .next()
                .is_some();
            if is_whole || near_code || !here.is_empty() {
                let after_gap = rows.last().map_or(0, |row| row.number) + 1 != number;
                let reached_by = listing.lines.get(&number).map(|line| line.reached_by);
                rows.push(Row {
                    number,
                    text,
                    reached_by,
                    survivors: here,
                    after_gap,
                });
            }
        }
        Self {
            side: ["upstream", "port"][listing.side],
            path: &listing.path,
            unreached: rows.iter().filter(|row| row.reached_by == Some(0)).count(),
            survivors: survivors.len(),
            rows,
        }
    }
}
