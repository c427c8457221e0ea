//! Tests through the real binary. They are one target, so that they link once.

mod cargo_fuzz;
mod ci;
mod counterexamples;
mod domain;
mod html;
mod input_files;
mod keeping;
mod kills;
mod library;
mod manifest;
mod manual;
mod misbehaving;
mod mutants;
mod mutants_rust;
mod mutants_waivers;
mod oracle;
mod python_rewriting;
mod python_targets;
mod python_values;
mod record;
mod rust_builds;
mod rust_libraries;
mod rust_types;
mod support;
mod terminal;
