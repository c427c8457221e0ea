//! Runs the reader in `guest/reader/`, which prints the compiler's typed tree. Each tree is cached
//! by the content of its sources.

use crate::assembly::Assembly;
use crate::sdk::Sdk;
use crate::standalone::library_arguments;
use crate::typed::{Origin, Tree};
use std::path::{Path, PathBuf};
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_side::BuildContext;

/// The reader's files, in the order in which they are compiled.
const READER: [(&str, &str); 3] = [
    ("Types.fs", include_str!("../guest/reader/Types.fs")),
    ("Terms.fs", include_str!("../guest/reader/Terms.fs")),
    ("Reader.fs", include_str!("../guest/reader/Reader.fs")),
];
const MODELS: &str = include_str!("../guest/Models.fs");
/// What the key of each definition in `Models.fs` begins with.
const MODEL_PREFIX: &str = "[Models]Models.";

/// In a cache entry: the tree, or else why the compiler's service refuses the code.
const TREE: &str = "tree.json";
const REFUSAL: &str = "refusal";

pub struct Reader<'a> {
    sdk: &'a Sdk,
    context: &'a BuildContext,
    program: PathBuf,
}

impl<'a> Reader<'a> {
    pub fn new(sdk: &'a Sdk, context: &'a BuildContext) -> Result<Self> {
        let libraries = ["FSharp.Compiler.Service.dll"];
        let program = sdk.guest("TwinfuzzReader", &READER, &libraries, context)?;
        Ok(Self {
            sdk,
            context,
            program,
        })
    }

    /// The models of library functions.
    pub fn models(&self) -> Result<Tree> {
        let entry = self.entry([MODELS], |folder| {
            let file = folder.join("Models.fs");
            write(&file, MODELS)?;
            let arguments = library_arguments("Models.dll", &file);
            self.dump(&file, &arguments, folder, folder)
        })?;
        let tree = load(&entry, &|_| None)?;
        let tree = tree.map_err(|why| Error::Toolchain(format!("the models of F#: {why}")))?;
        Ok(tree.into_models(MODEL_PREFIX))
    }

    /// The user's code. The inner error says why it has no tree.
    pub fn code(&self, assembly: &Assembly) -> Result<Result<Tree, String>> {
        let compilation = &assembly.compilation;
        if compilation.arguments.is_empty() {
            return Ok(Err("MSBuild did not report the compiler's arguments".into()));
        }
        let identity = format!("{} {compilation:?}", assembly.key);
        let texts = assembly.sources.iter().map(|source| source.text.as_str());
        let entry = self.entry(texts.chain([identity.as_str()]), |folder| {
            let shown = assembly.sources[0].shown(&self.context.root);
            let step = Progress::Step(format!("reading {shown}"));
            self.context.control.report(step);
            let (target, arguments) = (&compilation.target, &compilation.arguments);
            self.dump(target, arguments, &compilation.folder, folder)
        })?;
        let copies = compilation.copies.canonicalize().ok();
        load(&entry, &|given| {
            let given = compilation.folder.join(given).canonicalize().ok()?;
            let path = match copies.as_ref().and_then(|it| given.strip_prefix(it).ok()) {
                Some(copied) => compilation.originals.join(copied),
                None => given,
            };
            let index = assembly.sources.iter().position(|it| it.path == path)?;
            let added_lines = if index == 0 {
                compilation.added_lines
            } else {
                0
            };
            Some(Origin::new(
                index,
                &assembly.sources[index].text,
                added_lines,
            ))
        })
    }

    fn entry<'b>(
        &self,
        parts: impl IntoIterator<Item = &'b str>,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let key = key([key(parts), self.program.display().to_string()]);
        let BuildContext { cache, control, .. } = self.context;
        cache.entry(&format!("fsharp/tree-{key}"), control, fill)
    }

    /// Fills `entry` for the definitions in `file`.
    fn dump(&self, file: &Path, arguments: &str, folder: &Path, entry: &Path) -> Result<()> {
        let listed = entry.join("arguments");
        write(&listed, arguments)?;
        let words = [&self.program, self.sdk.compiler(), file, &listed];
        let mut command = self.sdk.program(words).command();
        command.current_dir(folder);
        let printed = Sdk::run(command, &self.context.control)?
            .map_err(|failure| failure.abridged())
            .context(|| format!("cannot get the typed tree of {}", file.display()))?;
        let name = if printed.starts_with(b"{") {
            TREE
        } else {
            REFUSAL
        };
        write(&entry.join(name), printed)
    }
}

fn load(entry: &Path, origin: &dyn Fn(&Path) -> Option<Origin>) -> Result<Result<Tree, String>> {
    if let Ok(why) = std::fs::read_to_string(entry.join(REFUSAL)) {
        return Ok(Err(why.trim().to_owned()));
    }
    let damaged = || format!("{} is damaged: delete it", entry.display());
    let bytes = std::fs::read(entry.join(TREE)).context(damaged)?;
    Tree::read(&bytes, origin).context(damaged).map(Ok)
}
