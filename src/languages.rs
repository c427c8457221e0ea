//! The languages that this binary knows. A new language is one more entry here.

use twinfuzz_side::Languages;

pub static LANGUAGES: Languages = Languages {
    all: &[
        &twinfuzz_python::PYTHON,
        &twinfuzz_rust::RUST,
        &twinfuzz_fsharp::FSHARP,
        &twinfuzz_lean::LEAN,
        &twinfuzz_c::C,
        &twinfuzz_javascript::JAVASCRIPT,
    ],
    scripting: &twinfuzz_python::Python,
    assistant: Some(&twinfuzz_lean::model::Lean),
};
