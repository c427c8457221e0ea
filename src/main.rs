//! The twinfuzz binary. A module imports only from those that `docs/architecture.md` lists before it.

mod control;
mod error;
mod gate;
mod oracle;
mod pair;
mod runtime;
mod side;
mod value;
mod worker;

fn main() {}
