//! The folder that keeps builds.

use crate::support::{Project, Run};
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

const SOURCE: &str = "pub fn f(x: bool) -> bool { x }";

fn fuzz(project: &Project, binary: &Path) {
    let mut command = project.program(binary);
    command
        .args(["fuzz", "f.rs:f", "f.rs:f", "--jobs", "1"])
        .env("TWINFUZZ_CACHE", project.path("cache"));
    Run::of(&mut command).exits(0);
}

fn files(project: &Project, ending: &str) -> Vec<std::path::PathBuf> {
    let all = walkdir::WalkDir::new(project.path("cache"))
        .sort_by_file_name()
        .into_iter();
    all.map(|entry| entry.unwrap().into_path())
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .collect()
}

fn age(path: &Path, days: u64) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
        .unwrap();
}

#[test]
fn a_build_outlives_a_reinstall_and_goes_only_after_a_month_without_use() {
    let (project, binary) = (
        Project::new(&[("f.rs", SOURCE)]),
        Path::new(env!("CARGO_BIN_EXE_twinfuzz")),
    );
    fuzz(&project, binary);
    let built = files(&project, "side.so");
    assert_eq!(built.len(), 1);

    let reinstalled = project.path("twinfuzz");
    Run::of(project.program("cp").arg(binary).arg(&reinstalled)).exits(0);
    let (stale, foreign) = (
        "cache/lean/module-0123456789abcdef01234567",
        "cache/python/notes",
    );
    for name in [stale, foreign] {
        project.write(format!("{name}/file"), "");
        project.write(format!("{name}.lock"), "");
        project.write(format!("{name}.json"), "");
    }
    files(&project, ".lock")
        .iter()
        .for_each(|lock| age(lock, 29));
    age(&project.path(format!("{stale}.lock")), 31);
    age(&project.path(format!("{foreign}.lock")), 31);
    fuzz(&project, &reinstalled);

    assert_eq!(files(&project, "side.so"), built);
    assert_eq!(fs::read_dir(project.path("cache/lean")).unwrap().count(), 0);
    assert!(project.path(foreign).exists());
    let lock = built[0].ancestors().nth(2).unwrap().with_extension("lock");
    let last_use = fs::metadata(lock).unwrap().modified().unwrap();
    assert!(last_use > SystemTime::now() - Duration::from_secs(86_400));
}
