//! The fuzz target for each case's `broken.rs`.
#![no_main]

#[macro_use]
#[path = "../../src/twin.rs"]
mod twin;
#[macro_use]
mod target;
#[path = "../../src/broken/mod.rs"]
mod cases;

use target::Case;
