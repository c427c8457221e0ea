//! The macros of the standard library and of common crates whose meaning the rewriter knows.

/// These never return.
pub const DIVERGING: [&str; 4] = ["panic", "todo", "unimplemented", "bail"];

/// What they do is dropped, or is off in a release build.
pub const UNOBSERVABLE: [&str; 15] = [
    "print",
    "println",
    "eprint",
    "eprintln",
    "dbg",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "unreachable",
    "compile_error",
];

/// The walk either rewrites their arguments, or knows that they hold no logic.
const UNDERSTOOD: [&str; 22] = [
    "matches",
    "assert",
    "assert_eq",
    "assert_ne",
    "ensure",
    "format",
    "format_args",
    "write",
    "writeln",
    "vec",
    "anyhow",
    "eyre",
    "format_err",
    "cfg",
    "env",
    "option_env",
    "stringify",
    "include",
    "intern",
    "span",
    "event",
    "is_x86_feature_detected",
];

pub fn is_known(name: &str) -> bool {
    [&DIVERGING[..], &UNOBSERVABLE, &UNDERSTOOD]
        .iter()
        .any(|names| names.contains(&name))
}
