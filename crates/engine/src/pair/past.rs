//! Builds a side from a past revision.
//!
//! A front end sees the revision's copy as the project. The paths that it reports get the revision
//! in front here, as in `main:price.py`, so that they are never taken for today's files.

use std::path::Path;
use std::sync::Arc;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Inventory, Side, Snapshot};

pub(super) fn build(
    request: &BuildRequest,
    snapshot: &Snapshot,
    context: &BuildContext,
) -> Result<Vec<Result<Side>>> {
    let context = BuildContext {
        root: snapshot.root(&context.root),
        ..context.clone()
    };
    // The project may be younger than the revision. Paths such as `../old.py` must still lead on.
    std::fs::create_dir_all(&context.root).context(|| context.root.display())?;
    let sides = request.target.language.frontend.build(request, &context)?;
    let with_revision = |side: Result<Side>| with_revision(side?, snapshot, &context.root);
    Ok(sides.into_iter().map(with_revision).collect())
}

fn with_revision(mut side: Side, snapshot: &Snapshot, root: &Path) -> Result<Side> {
    let (snapshot, root) = (snapshot.clone(), root.to_owned());
    let revision = snapshot.revision.clone();
    let show = move |path: &str| {
        let file = root.join(path).canonicalize();
        if file.is_ok_and(|file| file.starts_with(&snapshot.copy)) {
            snapshot.shown(path)
        } else {
            path.to_owned()
        }
    };
    // Otherwise both sides would run one installed copy, and could never differ.
    if side.sources.keys().all(|path| show(path) == *path) {
        return Err(Error::Usage(format!(
            "the target's code is not among the files of `{revision}`: name its file in the \
             repository, rather than an installed module"
        )));
    }
    side.sources = side
        .sources
        .into_iter()
        .map(|(path, hash)| (show(&path), hash))
        .collect();
    side.scope = side.scope.iter().map(|name| show(name)).collect();
    let list = side.inventory;
    side.inventory = Arc::new(move || {
        let mut inventory: Inventory = list()?;
        for file in inventory
            .files
            .iter_mut()
            .filter(|file| file.library.is_none())
        {
            file.path = show(&file.path);
        }
        for file in inventory
            .opaque
            .iter_mut()
            .filter_map(|it| it.file.as_mut())
        {
            *file = show(file);
        }
        Ok(inventory)
    });
    Ok(side)
}
