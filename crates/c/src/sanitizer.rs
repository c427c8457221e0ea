//! Loads AddressSanitizer into workers, and finds the line of each of its findings.

use crate::program::{Definition, Program};
use crate::scope::Scope;
use crate::tokens;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};
use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use twinfuzz_side::worker::Sanitizer;
use twinfuzz_value::{Failure, Place};

/// The guest handles signals and finds places itself. The rest keeps allocation quick, since the
/// other side allocates through this runtime too.
const OPTIONS: &str = "detect_leaks=0:symbolize=0:print_legend=0:handle_segv=0:handle_sigbus=0:\
    handle_sigfpe=0:use_sigaltstack=0:allocator_may_return_null=1:malloc_context_size=0:\
    quarantine_size_mb=4:detect_odr_violation=0:alloc_dealloc_mismatch=0:verify_asan_link_order=0:\
    detect_stack_use_after_return=1:max_uar_stack_size_log=16";

#[derive(Debug)]
pub struct Sanitizers {
    runtime: PathBuf,
    library: PathBuf,
    files: HashMap<PathBuf, File>,
    /// What each address that has come up stands for.
    places: Mutex<HashMap<u64, Option<Arc<Place>>>>,
}

#[derive(Debug)]
struct File {
    shown: String,
    text: String,
    functions: Vec<(String, RangeInclusive<usize>)>,
}

impl Sanitizers {
    /// A finding is placed in the innermost of `definitions` that is running.
    pub fn new(
        runtime: &Path,
        library: &Path,
        program: &Program,
        definitions: &[Definition<'_>],
        scope: &Scope<'_>,
    ) -> Self {
        let mut files = HashMap::new();
        for definition in definitions.iter().filter(|it| it.is_function()) {
            let (source, Some([first, last])) =
                (program.source(definition.file), definition.node.ends)
            else {
                continue;
            };
            let file = files.entry(definition.file.to_owned()).or_insert_with(|| {
                let shown = scope.shown(definition.file);
                let past = scope
                    .target
                    .snapshot
                    .as_ref()
                    .filter(|it| definition.file.starts_with(&it.copy));
                File {
                    shown: past.map_or(shown.clone(), |it| it.shown(&shown)),
                    text: source.text.clone(),
                    functions: Vec::new(),
                }
            });
            let lines = source.line(first.at.offset)..=source.line(last.at.offset);
            file.functions.push((definition.name.clone(), lines));
        }
        Self {
            runtime: runtime.to_owned(),
            library: library.to_owned(),
            files,
            places: Mutex::default(),
        }
    }

    fn look_up(&self, address: u64) -> Option<Arc<Place>> {
        let (path, line) = line_at(&std::fs::read(&self.library).ok()?, address)?;
        let file = self.files.get(&path)?;
        let (function, _) = file
            .functions
            .iter()
            .find(|(_, lines)| lines.contains(&line))?;
        let text = file.text.lines().nth(line - 1)?;
        Some(Arc::new(Place {
            file: file.shown.clone(),
            line,
            function: function.clone(),
            code: tokens::joined(text, &(0..text.len())),
        }))
    }
}

/// The file and line of an address, from the debug information of a library.
fn line_at(library: &[u8], address: u64) -> Option<(PathBuf, usize)> {
    let library = object::File::parse(library).ok()?;
    let dwarf = Dwarf::load(|id| {
        let section = library.section_by_name(id.name());
        let bytes = section.map_or(Ok(&[][..]), |it| it.data());
        bytes.map(|it| EndianSlice::new(it, LittleEndian))
    });
    let lines = addr2line::Context::from_dwarf(dwarf.ok()?).ok()?;
    let location = lines.find_location(address).ok()??;
    Some((
        Path::new(location.file?).canonicalize().ok()?,
        location.line? as usize,
    ))
}

impl Sanitizer for Sanitizers {
    fn environment(&self) -> Vec<(OsString, OsString)> {
        let mut preloaded = self.runtime.clone().into_os_string();
        if let Some(others) = std::env::var_os("LD_PRELOAD") {
            preloaded.push(":");
            preloaded.push(others);
        }
        vec![
            ("LD_PRELOAD".into(), preloaded),
            ("ASAN_OPTIONS".into(), OPTIONS.into()),
        ]
    }

    /// The guest's message is its finding, and then an address on each line, from the innermost call
    /// outwards.
    fn locate(&self, failure: &mut Failure) {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lines = failure.message.lines();
        let finding = lines.next().unwrap_or_default();
        let mut addresses = lines.filter_map(|line| u64::from_str_radix(line, 16).ok());
        failure.place =
            addresses.find_map(|it| places.entry(it).or_insert_with(|| self.look_up(it)).clone());
        failure.message = match &failure.place {
            Some(place) => format!("{finding}, at {}:{}", place.file, place.line),
            None => finding.to_owned(),
        };
    }
}
