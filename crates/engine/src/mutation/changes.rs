//! The code that has changed since a revision, to which `--since` limits mutants and `unreached`
//! lines.
//!
//! It compares lines, and passes over blank ones and comments. Where it cannot tell, as for a file
//! that git does not track, all the lines count.

use super::source_text::line_at;
use crate::git::Repository;
use crate::pair::Pair;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, Inventory, Mutant, SourceFile};

pub struct Changes {
    repository: Repository,
    /// Where the current branch left the revision. What others have done since is not its change.
    base: String,
    /// The earlier path of each file that was renamed.
    renamed: BTreeMap<PathBuf, PathBuf>,
    context: BuildContext,
    /// By the path that reports show.
    known: RefCell<BTreeMap<String, ChangedLines>>,
}

/// Lines of one file, counted from 1.
#[derive(Clone, Debug, Default)]
struct ChangedLines {
    changed: BTreeSet<usize>,
    /// The lines of code that follow a changed one, which may be the condition that leads to them.
    following: BTreeSet<usize>,
    /// The constants that the changed lines define.
    constants: BTreeSet<String>,
}

/// The changes in the files of one inventory.
pub struct ChangedCode<'a> {
    inventory: &'a Inventory,
    files: Vec<ChangedLines>,
}

impl Changes {
    pub fn since(revision: &str, context: &BuildContext) -> Result<Self> {
        let repository = Repository::around(&context.root, &context.control)?;
        let base = repository.merge_base(repository.commit(revision)?)?;
        let files = repository.changed_files(&base)?.into_iter();
        Ok(Self {
            renamed: files.filter_map(|file| file.now.zip(file.then)).collect(),
            repository,
            base,
            context: context.clone(),
            known: RefCell::default(),
        })
    }

    pub fn in_side<'a>(
        &self,
        pair: &Pair,
        side: usize,
        inventory: &'a Inventory,
    ) -> Result<ChangedCode<'a>> {
        let mut files = Vec::new();
        for file in &inventory.files {
            let known = self.known.borrow().get(&file.path).cloned();
            let lines = match known {
                Some(lines) => lines,
                None => self.lines_of(pair, side, file)?,
            };
            self.known
                .borrow_mut()
                .insert(file.path.clone(), lines.clone());
            files.push(lines);
        }
        // A constant's new value changes what the lines that use it do, in any file.
        let constants: BTreeSet<_> = files.iter().flat_map(|it| it.constants.clone()).collect();
        for (lines, file) in files.iter_mut().zip(&inventory.files) {
            if file.library.is_none() {
                lines.add_uses(
                    &constants,
                    &lines_of_code(&file.text, self.comment_in(file)),
                );
            }
        }
        Ok(ChangedCode { inventory, files })
    }

    fn comment_in(&self, file: &SourceFile) -> Option<&'static str> {
        let language = self.context.languages.of_file(&file.path);
        language.map(|language| language.syntax.line_comment)
    }

    fn lines_of(&self, pair: &Pair, side: usize, file: &SourceFile) -> Result<ChangedLines> {
        if file.library.is_some() {
            return Ok(ChangedLines::default());
        }
        let path = pair.path_of_source(&file.path, &self.context.root);
        let other = match pair.snapshot(side) {
            // The file is from the past. What counts in it is what the working tree has changed.
            Some(snapshot) if self.has_file(&snapshot.now(&path))? => {
                std::fs::read(snapshot.now(&path)).ok()
            }
            Some(_) => return Ok(ChangedLines::default()),
            None if path.is_file() => self.at_base(&path)?,
            None => None,
        };
        let other = other.unwrap_or_default();
        Ok(ChangedLines::between(
            &String::from_utf8_lossy(&other),
            &file.text,
            self.comment_in(file),
        ))
    }

    /// Whether the file at an absolute path differs from what it was.
    pub fn has_file(&self, path: &Path) -> Result<bool> {
        Ok(self.at_base(path)? != std::fs::read(path).ok())
    }

    fn at_base(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let Ok(path) = path.strip_prefix(&self.repository.top) else {
            return Ok(None);
        };
        let earlier = self.renamed.get(path).map_or(path, PathBuf::as_path);
        self.repository.file_at(&self.base, earlier)
    }
}

impl ChangedCode<'_> {
    pub fn has_mutant(&self, mutant: &Mutant) -> bool {
        let file = self.inventory.functions[mutant.function].file;
        let text = &self.inventory.files[file].text;
        let lines = line_at(text, mutant.span.start)..=line_at(text, mutant.span.end);
        self.files[file].changed.range(lines).next().is_some()
    }

    /// Whether some lines of a function have changed, or the line that leads to them.
    pub fn leads_to_lines(&self, function: usize, first: usize, last: usize) -> bool {
        let lines = &self.files[self.inventory.functions[function].file];
        lines.following.contains(&first) || lines.changed.range(first..=last).next().is_some()
    }
}

impl ChangedLines {
    /// The lines of `text` that `other` lacks, and those beside lines that only `other` has.
    fn between(other: &str, text: &str, comment: Option<&str>) -> Self {
        let [other, code] = [other, text].map(|text| lines_of_code(text, comment));
        let joined = |lines: &[(usize, &str)]| -> String {
            lines.iter().flat_map(|(_, line)| [line, "\n"]).collect()
        };
        let [before, after] = [joined(&other), joined(&code)];
        let patch = diffy::DiffOptions::new()
            .set_context_len(0)
            .create_patch(&before, &after);
        let mut positions = BTreeSet::new();
        for hunk in patch.hunks() {
            // An empty range starts at the line before the gap, and any other at its first line.
            let range = hunk.new_range();
            let length = if range.is_empty() { 2 } else { range.len() };
            positions.extend(range.start().saturating_sub(1)..range.start() + length - 1);
        }
        let mut lines = Self::default();
        for at in positions {
            lines.add(at, &code);
            let constant = code.get(at).and_then(|(_, line)| defined_constant(line));
            lines.constants.extend(constant.map(str::to_owned));
        }
        lines
    }

    fn add(&mut self, at: usize, code: &[(usize, &str)]) {
        let number = |at: usize| code.get(at).map(|&(number, _)| number);
        self.changed.extend(number(at));
        self.following.extend(number(at + 1));
    }

    fn add_uses(&mut self, constants: &BTreeSet<String>, code: &[(usize, &str)]) {
        for (at, (_, line)) in code.iter().enumerate() {
            if words(line).any(|word| constants.contains(word)) {
                self.add(at, code);
            }
        }
    }
}

/// The lines that are neither blank nor a comment, with their numbers.
fn lines_of_code<'a>(text: &'a str, comment: Option<&str>) -> Vec<(usize, &'a str)> {
    let is_comment = |line: &str| comment.is_some_and(|start| line.trim_start().starts_with(start));
    let lines = (1..).zip(
        text.trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim_end),
    );
    lines
        .filter(|(_, line)| !line.is_empty() && !is_comment(line))
        .collect()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The name in capitals that a line assigns to, as in `const LIMIT: u8 = 3;`.
fn defined_constant(line: &str) -> Option<&str> {
    let (left, value) = line.split_once('=')?;
    if value.starts_with(['=', '>']) || left.ends_with(['<', '>', '!']) {
        return None;
    }
    words(left).find(|word| word.contains(char::is_uppercase) && !word.contains(char::is_lowercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(before: &str, after: &str) -> Vec<usize> {
        let mut lines = ChangedLines::between(before, after, Some("#"));
        lines.add_uses(&lines.constants.clone(), &lines_of_code(after, Some("#")));
        Vec::from_iter(lines.changed)
    }

    #[test]
    fn comments_blank_lines_and_line_ends_are_no_change() {
        assert_eq!(changed("a\nb\nc", "# new\r\na \r\n\r\nb\r\nC\r\n"), [5]);
    }

    #[test]
    fn a_removed_line_changes_its_neighbours() {
        assert_eq!(changed("a\nb\nc\nd\ne", "a\nb\nd\ne"), [2, 3]);
        assert_eq!(changed("a\nb\nc", "b\nc"), [1]);
    }

    #[test]
    fn a_changed_constant_changes_the_lines_that_use_it() {
        let code = |limit| format!("LIMIT = {limit}\nother\nif n > LIMIT:\n  LIMITS\n");
        assert_eq!(changed(&code(3), &code(4)), [1, 3]);
    }
}
