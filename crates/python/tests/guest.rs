//! Runs the unit tests of the guest's Python package, which are in `test_guest.py`.

use std::process::Command;

#[test]
fn the_guests_unit_tests_pass() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/test_guest.py");
    let output = Command::new("python3")
        .args(["-B", script])
        .output()
        .expect("python3 is on PATH");
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
}
