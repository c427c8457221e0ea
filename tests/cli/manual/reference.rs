//! The manual's prose and tables name what there is, and leave nothing out.

use super::{Page, pages};
use crate::support::{Project, repository};
use regex::Regex;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading
        .trim()
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_to_a_file_and_heading_and_the_readme_to_every_page() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let readme = page("README.md");
    for Page { path, text, .. } in pages() {
        let name = path.strip_prefix(repository()).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("]({name})")),
            "the README lacks {name}"
        );
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() {
                path.clone()
            } else {
                path.with_file_name(&found[1])
            };
            assert!(target.exists(), "{name}: {}", &found[0]);
            let Some(wanted) = found.get(2) else { continue };
            let target = fs::read_to_string(target).unwrap();
            let mut headings = target.lines().filter(|line| line.starts_with('#'));
            assert!(
                headings.any(|line| anchor(line.trim_matches('#')) == wanted.as_str()),
                "{name}: {}",
                &found[0]
            );
        }
    }
}

#[test]
fn the_manual_has_every_flag_and_neither_it_nor_the_help_invents_one() {
    let project = Project::new(&[]);
    let overview = project.run("--help").exits(0).stdout;
    let commands = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1);
    let commands = commands
        .map_while(|line| line.split_whitespace().next())
        .filter(|&command| command != "help");
    let helps: BTreeMap<_, _> = commands
        .map(|name| (name, project.run(&format!("{name} --help")).stdout))
        .collect();
    let flag = Regex::new(r"--[a-z][a-z-]*").unwrap();
    let flags = |text: &str| {
        flag.find_iter(text)
            .map(|found| found.as_str().to_owned())
            .collect::<Vec<_>>()
    };
    let real = |command: &str| flags(helps[command].split("\nExample").next().unwrap());

    let reference = page("docs/commands.md") + &page("docs/audit.md");
    let mut documented = flags(&reference);
    documented.push("--help".into());
    for command in helps.keys() {
        assert!(
            reference.contains(&format!("| `twinfuzz {command}")),
            "{command}"
        );
        real(command)
            .iter()
            .for_each(|flag| assert!(documented.contains(flag), "{command} {flag}"));
    }
    documented.iter().for_each(|flag| {
        assert!(
            helps.keys().any(|command| real(command).contains(flag)),
            "{flag}"
        )
    });

    let mention = Regex::new(r"(?m)(?:`|^  )twinfuzz ([a-z]+)([^`\n]*)").unwrap();
    for text in pages()
        .iter()
        .map(|page| &page.text)
        .chain(helps.values())
        .chain([&overview])
    {
        for found in mention.captures_iter(text) {
            assert!(helps.contains_key(&found[1]), "{}", &found[0]);
            flags(&found[2])
                .iter()
                .for_each(|flag| assert!(real(&found[1]).contains(flag), "{}", &found[0]));
        }
    }
}

#[test]
fn the_manual_names_every_field_of_the_json_report() {
    let project = Project::new(&[
        (
            "old.py",
            "def weak(b: bool): return b or b\ndef off(b: bool): return [1]\ndef lone(b: bool): pass\n",
        ),
        (
            "new.py",
            "def weak(b: bool): return b or b\ndef off(b: bool): return [2]\n",
        ),
        (
            "corpora/weak/counterexamples/z3.txt",
            "sat\n((define-fun b () Bool true))\nunknown\n",
        ),
    ]);
    let report = project.report("check old.py new.py --jobs 1").exits(1).json;
    let pairs = report["pairs"].as_array().unwrap();
    let mut objects = vec![&report, &report["unpaired"][0]];
    objects.extend(
        pairs
            .iter()
            .flat_map(|pair| [pair, &pair["stored"], &pair["mutants"]]),
    );
    for list in ["differences", "survivors", "gaps", "replayed"] {
        objects.push(
            pairs
                .iter()
                .find_map(|pair| pair[list].get(0))
                .unwrap_or_else(|| panic!("no {list}")),
        );
    }
    let reference = page("docs/commands.md");
    for field in objects
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|object| object.keys())
    {
        assert!(reference.contains(&format!("`{field}`")), "{field}");
    }
}
