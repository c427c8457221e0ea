//! The rules that `docs/architecture.md` states for the source.

use crate::support::repository;
use regex::Regex;
use std::fs;

/// The top-level modules of `src/`, in the order of the table of folders.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Folders")).unwrap();
    let cells = table.lines().filter_map(|row| row.strip_prefix("| `")?.split(" | ").next());
    let name = Regex::new(r"(\w+)(?:/|\.rs)`").unwrap();
    cells.flat_map(|cell| name.captures_iter(cell)).map(|found| found[1].to_owned()).collect()
}

/// Each Rust file of `src/`: its top-level module, its path, and its code without comments and texts.
fn sources() -> Vec<(String, String, String)> {
    let prose = Regex::new(r##"//.*|'\\?"'|r#"(?s:.*?)"#|\br"[^"]*"|"(?:[^"\\]|\\(?s:.))*""##).unwrap();
    let src = repository().join("src");
    let files = walkdir::WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |file: std::path::PathBuf| {
        let path = file.strip_prefix(&src).unwrap().display().to_string();
        let module = path.split(['/', '.']).next().unwrap().to_owned();
        (module, path, prose.replace_all(&fs::read_to_string(file).unwrap(), "").into_owned())
    };
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).map(source).collect()
}

#[test]
fn a_module_imports_only_from_those_listed_before_it() {
    let (layers, import) = (layers(), Regex::new(r"\bcrate::(\w+)").unwrap());
    let rank = |module: &str| layers.iter().position(|layer| layer == module);
    for (module, path, code) in sources() {
        let own = rank(&module).unwrap_or_else(|| panic!("the table of folders lacks {module}"));
        for imported in import.captures_iter(&code) {
            assert!(rank(&imported[1]).is_none_or(|other| other <= own), "{path} imports {}", &imported[0]);
        }
    }
}

#[test]
fn only_front_ends_print_and_only_runtime_and_worker_are_unsafe() {
    let printing = Regex::new(r"\b(e?print(ln)?|dbg)!|\b(io|anstream)::std(out|err)\b").unwrap();
    let unsafety = Regex::new(r"\bunsafe\s*(\{|fn|impl|extern)").unwrap();
    for (module, path, code) in sources() {
        // What is in `runtime/` runs in other processes: fuzz targets and workers.
        let may_print = ["cli", "mcp", "report", "runtime"].contains(&&*module);
        assert!(may_print || !printing.is_match(&code), "{path} prints");
        assert!(["runtime", "worker"].contains(&&*module) || !unsafety.is_match(&code), "{path} is unsafe");
    }
}
