//! One translation unit, as clang's preprocessor and parser see it.

use crate::ast::{self, Tree};
use crate::flags::{Flags, is_cpp};
use crate::tokens;
use crate::toolchain::Toolchain;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use twinfuzz_base::cache;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files;
use twinfuzz_base::tool::{abridged, printed};

/// For each of some files, the file that is compiled in its place.
pub type Replacements = BTreeMap<PathBuf, PathBuf>;

/// A file, and how it is compiled.
pub struct Compilation {
    pub path: PathBuf,
    pub flags: Flags,
    pub is_cpp: bool,
}

pub struct Unit {
    pub compilation: Compilation,
    pub preprocessed: Preprocessed,
    pub tree: Tree,
    /// It changes with anything that the compiler reads.
    pub key: String,
}

#[derive(Default)]
pub struct Preprocessed {
    /// The files that it reads, other than the system's headers.
    pub own_files: BTreeSet<PathBuf>,
    pub macros: HashMap<String, Macro>,
    /// The headers of the system that its own files include, as `<vector>`.
    system_headers: Vec<String>,
}

pub struct Macro {
    pub file: PathBuf,
    pub line: usize,
    pub takes_arguments: bool,
    /// What follows its name.
    pub text: String,
}

impl Compilation {
    /// Adds the arguments with which clang reads the unit, but for the file itself.
    pub fn apply<'c>(
        &self,
        command: &'c mut Command,
        replacements: &Replacements,
    ) -> &'c mut Command {
        command.args(["-x", if self.is_cpp { "c++" } else { "c" }]);
        command.args(&self.flags.compiler);
        // The first has `isdigit` and the like called, so that their arguments are ordinary code.
        command.args([
            "-D__NO_CTYPE",
            "-U_FORTIFY_SOURCE",
            "-w",
            "-fPIC",
            "-fsanitize=address",
        ]);
        for (file, replacement) in replacements {
            let both = format!("{};{}", file.display(), replacement.display());
            command.args(["-Xclang", "-remap-file", "-Xclang", &both]);
        }
        command
    }

    pub fn refusal(&self, output: &Output, root: &Path) -> Error {
        let printed = printed(output).replace(&format!("{}/", root.display()), "");
        let advice = if printed.contains("file not found") {
            "\nIf the header is in another folder, have the build write compile_commands.json, or \
             name the folder in the pair's manifest:\n  { target = \"…\", flags = [\"-Iinclude\"] }"
        } else {
            ""
        };
        let file = self.path.strip_prefix(root).unwrap_or(&self.path).display();
        Error::Build(format!(
            "{file} does not compile:\n{}{advice}",
            abridged(&printed)
        ))
    }

    /// Drops the flags that are only for another compiler, as far as `output` names them.
    fn drop_unknown_flags(&mut self, output: &Output) -> bool {
        let printed = printed(output);
        let mut complaints = printed.lines().filter(|line| {
            line.contains("error: unknown argument") || line.contains("error: unsupported option")
        });
        let count = self.flags.compiler.len();
        for flag in complaints
            .by_ref()
            .filter_map(|line| line.split('\'').nth(1))
        {
            tracing::debug!(flag, "dropped a flag that clang does not know");
            self.flags.compiler.retain(|it| it != flag);
        }
        self.flags.compiler.len() < count
    }
}

impl Unit {
    pub fn read(
        path: &Path,
        flags: Flags,
        replacements: &Replacements,
        toolchain: &Toolchain<'_>,
    ) -> Result<Self> {
        let mut compilation = Compilation {
            path: path.to_owned(),
            is_cpp: is_cpp(path) || flags.compiler.windows(2).any(|it| it == ["-x", "c++"]),
            flags,
        };
        let text = loop {
            let arguments = ["-E", "-dD", "-dI"];
            let output = toolchain.run(|it| {
                compilation
                    .apply(it, replacements)
                    .args(arguments)
                    .arg(path)
            })?;
            if output.status.success() {
                break output.stdout;
            }
            if !compilation.drop_unknown_flags(&output) {
                let stdout = Vec::new();
                return Err(compilation.refusal(&Output { stdout, ..output }, toolchain.root));
            }
        };
        let preprocessed = Preprocessed::read(&String::from_utf8_lossy(&text), path);
        let about = format!(
            "{} {:?} {}",
            toolchain.key,
            compilation.flags,
            env!("CARGO_PKG_VERSION")
        );
        let mut parts = vec![about.into_bytes(), include_bytes!("ast.rs").to_vec(), text];
        // Comments move the offsets that the tree has, and the preprocessor drops them.
        for file in &preprocessed.own_files {
            parts.push(std::fs::read(replacements.get(file).unwrap_or(file)).unwrap_or_default());
        }
        let key = cache::key(parts);
        let folder =
            toolchain
                .cache
                .entry(&format!("c/unit-{key}"), toolchain.control, |folder| {
                    let tree = parse(&compilation, &preprocessed, replacements, folder, toolchain)?;
                    let json =
                        serde_json::to_vec(&tree).context(|| "cannot write a syntax tree")?;
                    files::write(&folder.join("tree.json"), json)
                })?;
        let reading = || format!("cannot read {}", folder.display());
        let json = std::fs::read(folder.join("tree.json")).context(reading)?;
        Ok(Self {
            tree: ast::from_json(&json).context(reading)?,
            compilation,
            preprocessed,
            key,
        })
    }
}

fn parse(
    compilation: &Compilation,
    preprocessed: &Preprocessed,
    replacements: &Replacements,
    folder: &Path,
    toolchain: &Toolchain<'_>,
) -> Result<Tree> {
    let dump = |more: &[&Path]| {
        toolchain.run(|it| {
            let arguments = ["-fsyntax-only", "-Xclang", "-ast-dump=json"];
            compilation
                .apply(it, replacements)
                .args(arguments)
                .args(more)
                .arg(&compilation.path)
        })
    };
    let mut dumped = None;
    // The tree of C++'s library would take hundreds of megabytes. What is precompiled is not dumped.
    if compilation.is_cpp {
        let [header, precompiled] = ["system.hpp", "system.pch"].map(|name| folder.join(name));
        let lines = preprocessed
            .system_headers
            .iter()
            .map(|it| format!("#include {it}\n"));
        files::write(&header, String::from_iter(lines))?;
        toolchain.run(|it| {
            let command = compilation.apply(it, &Replacements::new());
            command
                .args(["-x", "c++-header", "-o"])
                .args([&precompiled, &header])
        })?;
        dumped = Some(dump(&[Path::new("-include-pch"), &precompiled])?);
        let _ = std::fs::remove_file(precompiled);
    }
    let mut output = match dumped {
        Some(output) if output.status.success() => output,
        _ => dump(&[])?,
    };
    if !output.status.success() {
        output.stdout.clear();
        return Err(compilation.refusal(&output, toolchain.root));
    }
    Tree::of_dump(&output.stdout).context(|| "cannot read clang's syntax tree")
}

impl Preprocessed {
    /// Reads the directives of the preprocessor's output. A line such as `# 1 "a.h" 1 3` enters (1)
    /// a header of the system (3).
    fn read(text: &str, main: &Path) -> Self {
        let mut read = Self::default();
        read.own_files.insert(main.to_owned());
        let (mut file, mut line, mut is_system) = (main.to_owned(), 0, false);
        let mut paths = HashMap::new();
        let mut last_header = None;
        for text in text.lines() {
            line += 1;
            if let Some(definition) = text.strip_prefix("#define ") {
                let name = definition.split([' ', '(']).next().unwrap_or_default();
                let defined = Macro {
                    file: file.clone(),
                    line,
                    takes_arguments: definition[name.len()..].starts_with('('),
                    text: definition[name.len()..].trim().to_owned(),
                };
                read.macros.insert(name.to_owned(), defined);
            } else if let Some(header) = text.strip_prefix("#include ") {
                last_header = header.split(" /*").next().filter(|_| !is_system);
            } else if let Some((number, rest)) =
                text.strip_prefix("# ").and_then(|it| it.split_once(' '))
            {
                let (name, flags) = rest.split_at(rest.rfind('"').map_or(0, |end| end + 1));
                file.clone_from(paths.entry(name).or_insert_with(|| {
                    let path =
                        PathBuf::from(String::from_utf8_lossy(&tokens::unquoted(name)).as_ref());
                    path.canonicalize().unwrap_or(path)
                }));
                line = number.parse().unwrap_or(1usize).saturating_sub(1);
                is_system = flags.contains('3');
                if flags.contains('1') && file.is_file() {
                    let header = last_header.take().filter(|it| !it.ends_with(".hpp>"));
                    if is_system {
                        read.system_headers.extend(header.map(str::to_owned));
                    } else {
                        read.own_files.insert(file.clone());
                    }
                }
            }
        }
        read
    }
}
