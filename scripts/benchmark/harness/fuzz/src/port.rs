//! The fuzz target for each case's `port.rs`.
#![no_main]

#[macro_use]
#[path = "../../src/twin.rs"]
mod twin;
#[macro_use]
mod target;
#[path = "../../src/port/mod.rs"]
mod cases;

use target::Case;
