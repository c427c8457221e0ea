//! Tests through the real binary. They are one target, so that they link once.

mod ci;
mod domain;
mod html;
mod keeping;
mod kills;
mod manifest;
mod manual;
mod misbehaving;
mod mutants;
mod mutants_rust;
mod mutants_waivers;
mod oracle;
mod rust_builds;
mod rust_libraries;
mod rust_types;
mod python_rewriting;
mod python_targets;
mod python_values;
mod record;
mod support;
mod terminal;
