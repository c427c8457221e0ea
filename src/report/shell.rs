//! Commands to paste into a shell.

use super::excerpt::json;
use super::text::visible;
use twinfuzz_engine::gate::{Difference, PairReport};

/// A command that would be longer with its input inside it names the file of differences instead.
const LONGEST_COMMAND: usize = 2000;

fn quoted(word: &str) -> String {
    if word.contains(['\n', '\t']) || visible(word) != word {
        // Plain quotes would put the hidden characters on the terminal.
        return format!("$'{}'", word.as_bytes().escape_ascii());
    }
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-./:@_".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn replay_from(pair: &PairReport, file: &str) -> String {
    let words = pair
        .arguments
        .iter()
        .map(String::as_str)
        .chain(["--input", file]);
    format!(
        "twinfuzz replay {}",
        words.map(quoted).collect::<Vec<_>>().join(" ")
    )
}

/// Replays the pair's differences on the machine that found them.
pub fn replay(pair: &PairReport) -> Option<String> {
    let first = pair.differences.first()?;
    Some(match &pair.differences_file {
        Some(file) => replay_from(pair, file),
        None => inline(pair, first),
    })
}

/// Replays one difference on any machine, unless its input is too long for that.
pub fn replay_anywhere(pair: &PairReport, difference: &Difference) -> String {
    let command = inline(pair, difference);
    match &pair.differences_file {
        Some(file) if command.len() > LONGEST_COMMAND => replay_from(pair, file),
        _ => command,
    }
}

fn inline(pair: &PairReport, difference: &Difference) -> String {
    format!(
        "printf %s {} | {}",
        quoted(&json(&difference.input)),
        replay_from(pair, "-")
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_shell_reads_each_quoted_word_back() {
        for word in [
            "a.py:f",
            "",
            "it's $(x) `y` \\ !z *",
            "~",
            "é \u{202e}\x1b[0m'\\\"\n",
        ] {
            let quoted = super::quoted(word);
            let output = std::process::Command::new("bash")
                .args(["-c", &format!("printf %s {quoted}")])
                .output();
            assert_eq!(output.unwrap().stdout, word.as_bytes());
            assert!(!quoted.contains(['\x1b', '\n', '\u{202e}']));
        }
    }
}
