//! The supervisor's calls that only Linux has. A port to another system replaces this module.

#[cfg(not(target_os = "linux"))]
compile_error!(
    "twinfuzz supports only Linux. On macOS or Windows, run it in a container or in WSL."
);

mod memory;
mod sandbox;
mod spawn;

pub use memory::*;
pub use sandbox::confine;
pub use spawn::{ChildGuard, spawn, spawn_with};
