//! Outlines a file for `--against`, from its tokens alone: a file of another revision or another
//! platform need not compile. Where in doubt, it has a definition use too much.

use crate::flags::{is_cpp, is_header};
use crate::tokens::{self, Token};
use std::path::Path;
use twinfuzz_side::{Definition, DefinitionKind};

/// Calls that write files, start programs or use the network.
const EFFECTS: [&str; 18] = [
    "fopen", "open", "creat", "remove", "unlink", "rename", "mkdir", "rmdir", "system", "popen",
    "fork", "execv", "execvp", "execl", "execlp", "kill", "socket", "connect",
];
const KEYWORDS: [&str; 12] = [
    "void",
    "char",
    "int",
    "long",
    "short",
    "unsigned",
    "float",
    "double",
    "struct",
    "enum",
    "union",
    "__attribute__",
];

/// `path` is the file's in the repository.
pub fn of(text: &str, path: &Path) -> Vec<Definition> {
    let is_test = |part: &std::ffi::OsStr| {
        let part = part.to_string_lossy();
        let mut words = part.split(['_', '-', '.']);
        words.any(|word| {
            matches!(
                word,
                "test" | "tests" | "bench" | "fuzz" | "example" | "examples"
            )
        })
    };
    let mut outline = Outline {
        definitions: Vec::new(),
        is_header: is_header(path),
        is_cpp: is_cpp(path),
        is_support: path.iter().any(is_test),
        scopes: Vec::new(),
    };
    let mut tokens = tokens::from(text, 0).peekable();
    let (mut item, mut depth) = (Vec::new(), 0);
    // The depth at each open `#if`, as each of its branches may open the same bracket.
    let mut conditions = Vec::new();
    while let Some(token) = tokens.next() {
        if token.text == "#" && token.starts_line {
            let line = std::iter::from_fn(|| tokens.next_if(|it: &Token<'_>| !it.starts_line));
            let line: Vec<_> = line.map(|it| it.text).collect();
            match line.first().copied() {
                Some("if" | "ifdef" | "ifndef") => conditions.push(depth),
                Some("else" | "elif") => depth = conditions.last().copied().unwrap_or(depth),
                Some("endif") => drop(conditions.pop()),
                _ => {}
            }
            outline.directive(&line, !item.is_empty());
            item.extend(if item.is_empty() { Vec::new() } else { line });
            continue;
        }
        item.push(token.text);
        match item[..] {
            ["extern", _, "{"] | ["namespace", .., "{"] if depth == 0 => {
                outline.scopes.push(item[0] == "extern");
                item.clear();
            }
            ["}"] => {
                outline.scopes.pop();
                item.clear();
            }
            _ => depth += tokens::nesting(token.text),
        }
        if depth <= 0 && (token.text == ";" || token.text == "}" && function_name(&item).is_some())
        {
            outline.item(&std::mem::take(&mut item));
            depth = 0;
        }
    }
    outline.item(&item);
    outline.definitions
}

struct Outline {
    definitions: Vec<Definition>,
    is_header: bool,
    is_cpp: bool,
    is_support: bool,
    /// For each open namespace or `extern "C"`, whether it is the latter.
    scopes: Vec<bool>,
}

impl Outline {
    fn add(&mut self, name: &str, words: &[&str]) -> &mut Definition {
        let names = words
            .iter()
            .filter(|it| tokens::is_word(it))
            .map(|&it| it.to_owned());
        let names: Vec<_> = names.collect();
        let calls = words.windows(2).filter(|it| it[1] == "(").map(|it| it[0]);
        self.definitions.push(Definition {
            name: name.to_owned(),
            is_local: !self.is_header
                && words
                    .first()
                    .is_some_and(|it| matches!(*it, "static" | "define")),
            is_support: self.is_support,
            code: words.join(" "),
            effect: calls
                .into_iter()
                .find(|it| EFFECTS.contains(it))
                .map(str::to_owned),
            local_names: names.clone(),
            foreign_names: names,
            ..Definition::default()
        });
        let last = self.definitions.len() - 1;
        &mut self.definitions[last]
    }

    fn directive(&mut self, words: &[&str], is_inside_item: bool) {
        match words {
            ["define", name, ..] => drop(self.add(name, words)),
            ["include", header] => {
                // Any other file may hold anything, such as the entries of a table.
                let file = Path::new(header.trim_matches('"'));
                let name = file
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                let stem = file
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                let added = self.add("", words);
                added.modules.push(stem);
                added
                    .foreign_names
                    .extend((!is_header(file)).then_some(name));
            }
            // The system's headers are the same in both revisions.
            ["include", "<", ..] => {}
            _ if !is_inside_item => drop(self.add("", words)),
            _ => {}
        }
    }

    fn item(&mut self, words: &[&str]) {
        if let Some(name) = function_name(words) {
            let is_c = !self.is_cpp || words[0] == "extern" || self.scopes.last() == Some(&true);
            let is_static = words
                .iter()
                .take_while(|it| **it != name)
                .any(|it| *it == "static");
            let is_public = is_c && (!is_static || self.is_header);
            let added = self.add(name, words);
            if is_c && name != "main" {
                added.kind = DefinitionKind::Function;
                added.is_public = is_public;
            }
            return;
        }
        for name in declared_names(words) {
            self.add(name, words);
        }
    }
}

/// The words that are outside all brackets, each with its index.
fn outermost<'a>(words: &[&'a str]) -> impl Iterator<Item = (usize, &'a str)> {
    let mut depth = 0;
    words.iter().copied().enumerate().filter(move |(_, word)| {
        let before = depth;
        depth += tokens::nesting(word);
        before == 0
    })
}

/// The name of the function that the words define, if they do.
fn function_name<'a>(words: &[&'a str]) -> Option<&'a str> {
    let head: Vec<_> = outermost(words).take_while(|it| it.1 != "=").collect();
    let body = head.iter().position(|it| it.1 == "{")?;
    let calls = head[..body]
        .windows(2)
        .filter(|it| it[1].1 == "(" && tokens::is_word(it[0].1));
    let name = calls.map(|it| it[0].1).rfind(|it| !KEYWORDS.contains(it))?;
    (words[0] != "typedef").then_some(name)
}

/// The variables, types and enumerators that the words may declare. A prototype declares none.
fn declared_names<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let ends_name = |at: usize| {
        words
            .get(at + 1)
            .is_some_and(|it| matches!(*it, "=" | "[" | ";" | "," | "{"))
    };
    let mut names: Vec<_> = outermost(words)
        .filter(|it| ends_name(it.0))
        .map(|it| it.1)
        .collect();
    let is_enum = words.contains(&"enum");
    for triple in words.windows(3) {
        match triple {
            ["(", "*", name] => names.push(name),
            ["{" | ",", name, "=" | "," | "}"] if is_enum => names.push(name),
            _ => {}
        }
    }
    names.retain(|it| tokens::is_word(it) && !KEYWORDS.contains(it));
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_listed_under_the_names_that_it_declares() {
        let text = "#include <stdio.h>\n#define MAX 3 /* c */\ntypedef enum { A, B = 2 } kind;\n\
            int f(int a, int b);\nstatic const int T[] = { g(1) };\n\
            #if X\nstatic int g(int a) {\n#else\nstatic int g(long a) {\n#endif\n return MAX; }\n\
            char *f(struct p *q) { return 0; }";
        let outline = of(text, Path::new("src/a.c"));
        let named = outline.iter().filter(|it| !it.name.is_empty());
        let listed: Vec<_> = named.map(|it| (&*it.name, it.is_public)).collect();
        let private = ["MAX", "kind", "A", "B", "T", "g"].map(|name| (name, false));
        assert_eq!(listed, [&private[..], &[("f", true)]].concat());
    }
}
