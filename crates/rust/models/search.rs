//! Searching, splitting and trimming text by a pattern.
//!
//! The standard library searches lazily, and these models all at once. So a pattern that is a
//! closure must have no effects.

use crate::intrinsics::*;
use crate::slice::{begins, finishes, with_separator};
use std::str::pattern::{DoubleEndedSearcher, Pattern, ReverseSearcher};
use std::str::{self, Lines, SplitAsciiWhitespace, SplitWhitespace};

represent!(iterator ['a, P: Pattern] str::Split<'a, P> = List<&'a str>);
represent!(iterator ['a, P: Pattern] str::SplitN<'a, P> = List<&'a str>);
represent!(iterator ['a, P: Pattern] str::SplitTerminator<'a, P> = List<&'a str>);
represent!(iterator ['a, P: Pattern] str::Matches<'a, P> = List<&'a str>);
represent!(iterator ['a, P: Backward] str::RSplit<'a, P> = List<&'a str>);
represent!(iterator ['a, P: Backward] str::RSplitN<'a, P> = List<&'a str>);
represent!(iterator ['a] Lines<'a> = List<&'a str>);
represent!(iterator ['a] SplitWhitespace<'a> = List<&'a str>);
represent!(iterator ['a] SplitAsciiWhitespace<'a> = List<&'a str>);

trait Backward: for<'a> Pattern<Searcher<'a>: ReverseSearcher<'a>> {}

/// How many characters a match has.
fn span<P>(pattern: &P) -> Int {
    if is_text::<P>() {
        cast::<&P, Text>(pattern).len()
    } else {
        1
    }
}

/// Whether a match starts at this character.
fn matches_at<P>(pattern: &P, text: Text, at: Int) -> bool {
    let end = at + span(pattern);
    end <= text.len()
        && if is_text::<P>() {
            equal(&text.slice(at, end), pattern)
        } else {
            takes(pattern, text.at(at))
        }
}

/// Whether a pattern for single characters matches this one.
fn takes<P>(pattern: &P, c: char) -> bool {
    refuse()
}

fn closure_takes<F: FnMut(char) -> bool>(pattern: &F, c: char) -> bool {
    real!(takes(pattern, c));
    quietly(copy(pattern)(c))
}

fn char_takes(pattern: &char, c: char) -> bool {
    real!(takes(pattern, c));
    *pattern == c
}

fn array_takes<const N: usize>(pattern: &[char; N], c: char) -> bool {
    real!(takes(pattern, c));
    pattern.contains(&c)
}

fn array_reference_takes<const N: usize>(pattern: &&[char; N], c: char) -> bool {
    real!(takes(pattern, c));
    pattern.contains(&c)
}

fn slice_takes(pattern: &&[char], c: char) -> bool {
    real!(takes(pattern, c));
    pattern.contains(&c)
}

/// The position of the first match.
fn first<P>(pattern: &P, text: Text) -> Option<Int> {
    for at in range(0, text.len() + 1 - span(pattern)) {
        if matches_at(pattern, text, at) {
            return Some(at);
        }
    }
    None
}

fn last<P>(pattern: &P, text: Text) -> Option<Int> {
    for at in range(0, text.len() + 1 - span(pattern)).reversed() {
        if matches_at(pattern, text, at) {
            return Some(at);
        }
    }
    None
}

/// What comes before and after the match at a position.
fn around<'a, P>(pattern: &P, text: Text, at: Int) -> (&'a str, &'a str) {
    cast((
        text.slice(0, at),
        text.slice(at + span(pattern), text.len()),
    ))
}

/// The parts between matches. If the limit is positive, there are at most so many.
fn parts<P>(pattern: &P, text: Text, limit: Int) -> List<Text> {
    let (mut all, mut start) = (empty(), 0);
    for at in range(0, text.len() + 1 - span(pattern)) {
        if at >= start && (limit <= 0 || all.len() + 1 < limit) && matches_at(pattern, text, at) {
            all = all.join(one(text.slice(start, at)));
            start = at + span(pattern);
        }
    }
    all.join(one(text.slice(start, text.len())))
}

/// As `parts`, from the end.
fn parts_back<P>(pattern: &P, text: Text, limit: Int) -> List<Text> {
    let (mut all, mut end) = (empty(), text.len());
    for at in range(0, text.len() + 1 - span(pattern)).reversed() {
        if at + span(pattern) <= end
            && (limit <= 0 || all.len() + 1 < limit)
            && matches_at(pattern, text, at)
        {
            all = all.join(one(text.slice(at + span(pattern), end)));
            end = at;
        }
    }
    all.join(one(text.slice(0, end)))
}

fn offset(text: Text, at: Int) -> usize {
    cast::<Text, &str>(text.slice(0, at)).len()
}

fn contains<P: Pattern>(text: &str, pattern: P) -> bool {
    real!(text.contains(pattern));
    first(&pattern, state(text)).is_some()
}

fn starts_with<P: Pattern>(text: &str, pattern: P) -> bool {
    real!(text.starts_with(pattern));
    matches_at(&pattern, state(text), 0)
}

fn ends_with<P: Backward>(text: &str, pattern: P) -> bool {
    real!(text.ends_with(pattern));
    let at = state(text).len() - span(&pattern);
    at >= 0 && matches_at(&pattern, state(text), at)
}

fn find<P: Pattern>(text: &str, pattern: P) -> Option<usize> {
    real!(text.find(pattern));
    Some(offset(state(text), first(&pattern, state(text))?))
}

fn rfind<P: Backward>(text: &str, pattern: P) -> Option<usize> {
    real!(text.rfind(pattern));
    Some(offset(state(text), last(&pattern, state(text))?))
}

fn strip_prefix<P: Pattern>(text: &str, pattern: P) -> Option<&str> {
    real!(text.strip_prefix(pattern));
    if text.starts_with(copy(&pattern)) {
        Some(around(&pattern, state(text), 0).1)
    } else {
        None
    }
}

fn strip_suffix<P: Backward>(text: &str, pattern: P) -> Option<&str> {
    real!(text.strip_suffix(pattern));
    let end = state(text).len() - span(&pattern);
    if text.ends_with(pattern) {
        Some(cast(state(text).slice(0, end)))
    } else {
        None
    }
}

fn split_once<P: Pattern>(text: &str, pattern: P) -> Option<(&str, &str)> {
    real!(text.split_once(pattern));
    Some(around(&pattern, state(text), first(&pattern, state(text))?))
}

fn rsplit_once<P: Backward>(text: &str, pattern: P) -> Option<(&str, &str)> {
    real!(text.rsplit_once(pattern));
    Some(around(&pattern, state(text), last(&pattern, state(text))?))
}

fn split<P: Pattern>(text: &str, pattern: P) -> str::Split<'_, P> {
    real!(text.split(pattern));
    cast(parts(&pattern, state(text), 0))
}

fn rsplit<P: Backward>(text: &str, pattern: P) -> str::RSplit<'_, P> {
    real!(text.rsplit(pattern));
    cast(parts_back(&pattern, state(text), 0))
}

fn splitn<P: Pattern>(text: &str, limit: usize, pattern: P) -> str::SplitN<'_, P> {
    real!(text.splitn(limit, pattern));
    cast(if limit == 0 {
        empty()
    } else {
        parts(&pattern, state(text), int(limit))
    })
}

fn rsplitn<P: Backward>(text: &str, limit: usize, pattern: P) -> str::RSplitN<'_, P> {
    real!(text.rsplitn(limit, pattern));
    cast(if limit == 0 {
        empty()
    } else {
        parts_back(&pattern, state(text), int(limit))
    })
}

fn split_terminator<P: Pattern>(text: &str, pattern: P) -> str::SplitTerminator<'_, P> {
    real!(text.split_terminator(pattern));
    let all = parts(&pattern, state(text), 0);
    let last = all.len() - 1;
    cast(if last >= 0 && all.at(last).len() == 0 {
        all.slice(0, last)
    } else {
        all
    })
}

fn split_whitespace(text: &str) -> SplitWhitespace<'_> {
    real!(text.split_whitespace());
    make(crate::consumer::listed(
        text.split(char::is_whitespace).filter(|it| !it.is_empty()),
    ))
}

fn split_ascii_whitespace(text: &str) -> SplitAsciiWhitespace<'_> {
    real!(text.split_ascii_whitespace());
    make(crate::consumer::listed(
        text.split(|c: char| c.is_ascii_whitespace())
            .filter(|it| !it.is_empty()),
    ))
}

/// A carriage return goes only with a line feed.
fn lines(text: &str) -> Lines<'_> {
    real!(text.lines());
    let mut all: Vec<&str> = text.split('\n').collect();
    let last = all.pop().filter(|it| !it.is_empty());
    let ended = all
        .into_iter()
        .map(|line| line.strip_suffix('\r').unwrap_or(line));
    make(crate::consumer::listed(ended.chain(last)))
}

fn matches<P: Pattern>(text: &str, pattern: P) -> str::Matches<'_, P> {
    real!(text.matches(pattern));
    let text = state(text);
    let (mut all, mut start) = (empty(), 0);
    for at in range(0, text.len() + 1 - span(&pattern)) {
        if at >= start && matches_at(&pattern, text, at) {
            start = at + span(&pattern);
            all = all.join(one(text.slice(at, start)));
        }
    }
    cast(all)
}

fn replace<P: Pattern>(text: &str, pattern: P, by: &str) -> String {
    real!(text.replace(pattern, by));
    make(with_separator(parts(&pattern, state(text), 0), state(by)))
}

fn replacen<P: Pattern>(text: &str, pattern: P, by: &str, count: usize) -> String {
    real!(text.replacen(pattern, by, count));
    make(with_separator(
        parts(&pattern, state(text), int(count) + 1),
        state(by),
    ))
}

fn trim_start_matches<P: Pattern>(text: &str, pattern: P) -> &str {
    real!(text.trim_start_matches(pattern));
    let text = state(text);
    let mut start = 0;
    for _ in text {
        if !matches_at(&pattern, text, start) {
            break;
        }
        start += span(&pattern);
    }
    cast(text.slice(start, text.len()))
}

fn trim_end_matches<P: Backward>(text: &str, pattern: P) -> &str {
    real!(text.trim_end_matches(pattern));
    let text = state(text);
    let mut end = text.len();
    for _ in text {
        let at = end - span(&pattern);
        if at < 0 || !matches_at(&pattern, text, at) {
            break;
        }
        end = at;
    }
    cast(text.slice(0, end))
}

fn trim_matches<P: Backward>(text: &str, pattern: P) -> &str
where
    for<'a> P::Searcher<'a>: DoubleEndedSearcher<'a>,
{
    real!(text.trim_matches(pattern));
    text.trim_start_matches(copy(&pattern))
        .trim_end_matches(pattern)
}

fn trim(text: &str) -> &str {
    real!(text.trim());
    text.trim_start().trim_end()
}

fn trim_start(text: &str) -> &str {
    real!(text.trim_start());
    text.trim_start_matches(char::is_whitespace)
}

fn trim_end(text: &str) -> &str {
    real!(text.trim_end());
    text.trim_end_matches(char::is_whitespace)
}

fn trim_ascii(text: &str) -> &str {
    real!(text.trim_ascii());
    text.trim_matches(|c: char| c.is_ascii_whitespace())
}
