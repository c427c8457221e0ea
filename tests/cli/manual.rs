//! The README and the pages in `docs/` are true. Each page gets a scratch project, and its fenced blocks are taken in
//! order:
//!
//! | block | what happens |
//! |---|---|
//! | any whose first line is a comment that is just a path, as `# up.py` or `// port.rs` | the rest is written there |
//! | `console` | each `$ ` line runs in bash. It must exit 0, or N if it ends with `# exit N`. It must print the lines below it, in order, among others; a final `…` stands for the rest of a line |
//! | `sh` | nothing runs, but twinfuzz must accept the flags of each `twinfuzz` command. So too in `yaml` |
//! | `text`, in the README | it is an excerpt of a `console` block in `docs/` |
//! | `json` | it must parse |
//! | any other `toml` | it is a manifest, or a part of one, and must parse |
//!
//! A command that names a pair of this repository gets a copy of it. Keep `console` commands quick with `--runs`.

mod reference;

use crate::support::{Project, Run, repository, tool};
use regex::Regex;
use std::fs;
use std::path::PathBuf;

struct Block {
    language: String,
    /// The path in its first line.
    file: Option<String>,
    text: String,
}

struct Page {
    path: PathBuf,
    text: String,
    blocks: Vec<Block>,
}

/// The README comes last.
fn pages() -> Vec<Page> {
    let fence =
        Regex::new(r"(?ms)^```(\w*)\n(?:(?:#|//|--|;) ([\w./-]+\.\w+)\n)?(.*?)^```$").unwrap();
    let paths = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths
        .chain([repository().join("README.md")])
        .filter(|path| path.is_file());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let blocks = fence.captures_iter(&text).map(|parts| Block {
            language: parts[1].to_owned(),
            file: parts.get(2).map(|file| file.as_str().to_owned()),
            text: parts[3].to_owned(),
        });
        let blocks: Vec<_> = blocks.collect();
        assert_eq!(
            text.matches("```").count(),
            2 * blocks.len(),
            "{path:?} has a block that is indented or left open"
        );
        Page { path, text, blocks }
    };
    paths.map(read).collect()
}

fn blocks_in(language: &str) -> Vec<Block> {
    pages()
        .into_iter()
        .flat_map(|page| page.blocks)
        .filter(|block| block.language == language)
        .collect()
}

fn copy_named_pairs(project: &Project, command: &str) {
    for word in command
        .split([' ', '/'])
        .filter(|word| word.starts_with(char::is_alphabetic))
    {
        for folder in ["harnesses", "corpora", "mutants"].map(|kind| format!("{kind}/{word}")) {
            if repository().join(&folder).is_dir() && !project.path(&folder).exists() {
                project.copy_from_repository(folder);
            }
        }
    }
}

fn has_toolchains(block: &Block) -> bool {
    let needs = [
        ("z3 ", "z3"),
        ("twinfuzz prove ", "z3"),
        (".lean", "lean"),
        ("twinfuzz model ", "lean"),
        (".fs", "dotnet"),
        (".c:", "clang"),
        (".ts:", "node"),
        ("cargo fuzz", "cargo-fuzz"),
        ("$ pytest ", "pytest"),
    ];
    needs
        .iter()
        .all(|(sign, program)| !block.text.contains(sign) || tool(program).is_some())
}

/// What is untrue of a command and the output that is shown below it.
fn untruth(project: &Project, step: &str) -> Option<String> {
    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
    copy_named_pairs(project, command);
    let code = command
        .rsplit_once("# exit ")
        .map_or(0, |(_, code)| code.trim().parse().unwrap());
    // The package is taken from the repository, so pytest must be told of its plugin.
    let package = format!(
        "export PYTHONPATH={} PYTHONDONTWRITEBYTECODE=1 PYTEST_PLUGINS=twinfuzz.pytest_plugin; ",
        repository().join("python").display()
    );
    let setup = if command.starts_with("pytest ") {
        &package
    } else {
        ""
    };
    let run = project.shell(&format!("{setup}{command}"));
    let printed = run.text();
    let mut lines = printed.lines();
    let mut is_next = |shown: &str| {
        lines.any(|line| {
            shown
                .strip_suffix('…')
                .map_or(line == shown, |start| line.starts_with(start))
        })
    };
    let problem = match shown
        .lines()
        .find(|shown| !shown.is_empty() && !is_next(shown))
    {
        _ if run.code != Some(code) => format!("exit {:?}", run.code),
        missing => format!("no line {:?}", missing?),
    };
    Some(format!("{problem} from {command}\n{printed}"))
}

#[test]
fn the_commands_of_each_page_print_and_exit_as_it_says() {
    let (mut commands, mut untrue) = (0, Vec::new());
    for Page { path, blocks, .. } in pages() {
        let project = Project::new(&[]).with_solver();
        for block in blocks {
            if let Some(file) = &block.file {
                project.write(file, &block.text);
            } else if block.language == "console" && has_toolchains(&block) {
                for step in block
                    .text
                    .replace("\\\n", "")
                    .strip_prefix("$ ")
                    .unwrap()
                    .split("\n$ ")
                {
                    untrue.extend(
                        untruth(&project, step)
                            .map(|problem| format!("{}: {problem}", path.display())),
                    );
                    commands += 1;
                }
            }
        }
    }
    assert!(commands > 0 && untrue.is_empty(), "{}", untrue.join("\n"));
}

#[test]
fn the_output_in_the_readme_is_that_of_commands_which_run() {
    let (sessions, mut excerpts) = (blocks_in("console"), pages().pop().unwrap().blocks);
    excerpts.retain(|block| block.language == "text");
    assert!(!excerpts.is_empty());
    for Block { text, .. } in excerpts {
        assert!(
            sessions.iter().any(|session| session.text.contains(&text)),
            "no page runs into:\n{text}"
        );
    }
}

#[test]
fn the_json_that_pages_show_parses() {
    let blocks = blocks_in("json");
    assert!(!blocks.is_empty());
    for Block { text, .. } in blocks {
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<serde_json::Value>();
        assert!(values.all(|value| value.is_ok()), "{text}");
    }
}

#[test]
fn the_example_of_the_library_compiles() {
    // Inside a function, its tests are compiled and never run.
    #[allow(unnameable_test_items, dead_code)]
    mod example {
        include!("manual/example.rs");
    }
    assert!(
        blocks_in("rust")
            .iter()
            .any(|block| block.text == include_str!("manual/example.rs"))
    );
}

#[test]
fn every_command_that_a_page_shows_has_real_flags() {
    let command =
        Regex::new(r"(?m)(?:^\s*|\| |run: |&& )twinfuzz ([a-z].*?)(?: -- .*| [|>#&].*)?$").unwrap();
    let variable = Regex::new(r"\$\{\{.*?\}\}|\$\(\(.*?\)\)|\$\w+").unwrap();
    let project = Project::new(&[]);
    let mut commands = 0;
    for Page {
        path: page, blocks, ..
    } in pages()
    {
        for block in blocks
            .iter()
            .filter(|block| ["sh", "yaml"].contains(&block.language.as_str()))
        {
            for found in command.captures_iter(&block.text.replace("\\\n", "")) {
                // The parser reads from the left, so `--help` is reached only after valid arguments.
                let run = Run::of(
                    project
                        .command(&variable.replace_all(&found[1], "1"))
                        .arg("--help"),
                );
                assert_eq!(
                    run.code,
                    Some(0),
                    "{}: {}\n{}",
                    page.display(),
                    &found[0],
                    run.text()
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

#[test]
fn every_manifest_that_a_page_shows_parses() {
    let project = Project::new(&[]);
    let mut manifests = 0;
    for Page {
        path: page, blocks, ..
    } in pages()
    {
        let is_manifest = |block: &&Block| {
            block
                .file
                .as_ref()
                .is_none_or(|file| file.ends_with("pair.toml"))
        };
        for block in blocks
            .iter()
            .filter(|block| block.language == "toml")
            .filter(is_manifest)
        {
            let mut manifest: toml::Table = block
                .text
                .parse()
                .unwrap_or_else(|error| panic!("{page:?}: {error}"));
            if ["dependencies", "dev-dependencies", "waiver"]
                .iter()
                .any(|key| manifest.contains_key(*key))
            {
                continue;
            }
            // Sources are sought only once the whole manifest is understood.
            let target = if manifest.contains_key("functions") {
                "absent.py"
            } else {
                "absent.py:f"
            };
            manifest.extend(["upstream", "port"].map(|side| (side.to_owned(), target.into())));
            manifest.entry("format").or_insert(1.into());
            project.write("harnesses/p/pair.toml", manifest.to_string());
            let run = project.run("replay p").exits(2);
            assert!(
                run.stderr.contains("absent.py"),
                "{}:\n{}\n{}",
                page.display(),
                block.text,
                run.stderr
            );
            manifests += 1;
        }
    }
    assert!(manifests > 0);
}
